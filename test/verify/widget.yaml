apiVersion: example.com/v1
kind: Widget
metadata:
  name: shop
spec:
  image: widget:1
  replicas: 1
  greeting: hello
