apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata:
  name: random
spec:
  package: terraform://hashicorp/random:3.9.0
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata:
  name: postgresql
spec:
  package: terraform://cyrilgdn/postgresql:1.26.0
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata:
  name: vault
spec:
  package: terraform://hashicorp/vault:5.9.0
---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-go-templating
spec:
  package: xpkg.crossplane.io/crossplane-contrib/function-go-templating:v0.11.0
---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-auto-ready
spec:
  package: xpkg.crossplane.io/crossplane-contrib/function-auto-ready:v0.5.0
