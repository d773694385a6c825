apiVersion: example.com/v1
kind: Website
metadata:
  name: hello
spec:
  replicas: 2
  page: <h1>Hello</h1>
