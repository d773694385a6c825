apiVersion: valkey.example.com/v1
kind: Valkey
metadata:
  name: cache
spec:
  replicas: 3
