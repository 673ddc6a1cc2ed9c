apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata:
  name: notes
spec:
  package: python://notes
---
apiVersion: notes.example.org/v1alpha1
kind: ProviderConfig
metadata:
  name: default
spec:
  folder: /tmp
---
apiVersion: notes.example.org/v1alpha1
kind: Note
metadata:
  name: hello
spec:
  forProvider:
    text: Hello, world
