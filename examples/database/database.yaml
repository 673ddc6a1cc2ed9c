apiVersion: platform.example.org/v1alpha1
kind: AppDatabase
metadata:
  name: shop
  namespace: default
spec:
  connectionLimit: 10
