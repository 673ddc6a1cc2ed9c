apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: greeting
spec:
  package: python://greeting
---
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: greetings.tutorial.example.org
spec:
  group: tutorial.example.org
  names: {kind: Greeting, plural: greetings}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                names: {type: array, items: {type: string}}
            status:
              type: object
              properties:
                greeted: {type: integer}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: greeting
spec:
  compositeTypeRef: {apiVersion: tutorial.example.org/v1, kind: Greeting}
  mode: Pipeline
  pipeline:
    - step: greet
      functionRef: {name: greeting}
---
apiVersion: tutorial.example.org/v1
kind: Greeting
metadata:
  name: everyone
  namespace: default
spec:
  names: [world, moon]
