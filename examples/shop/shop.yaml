apiVersion: example.org/v1
kind: Shop
metadata:
  name: books
  namespace: default
spec:
  key: id
  logDays: 30
