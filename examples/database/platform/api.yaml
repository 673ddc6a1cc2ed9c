apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: appdatabases.platform.example.org
spec:
  group: platform.example.org
  names: {kind: AppDatabase, plural: appdatabases}
  versions:
    - name: v1alpha1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                connectionLimit: {type: integer, default: 20}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: appdatabase
spec:
  compositeTypeRef: {apiVersion: platform.example.org/v1alpha1, kind: AppDatabase}
  mode: Pipeline
  pipeline:
    - step: compose
      functionRef: {name: function-go-templating}
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            {{- $xr := .observed.composite.resource }}
            {{- $name := printf "%s_%s" $xr.metadata.namespace $xr.metadata.name }}
            {{- $sibling := "selector: {matchControllerRef: true}" }}
            {{- $password := printf "apiVersion: random.tf.m.sailplane.dev/v1alpha1, kind: Password, %s" $sibling }}
            {{- $postgres := printf "apiVersion: postgresql.tf.m.sailplane.dev/v1alpha1, %s" $sibling }}
            ---
            apiVersion: random.tf.m.sailplane.dev/v1alpha1
            kind: Password
            metadata:
              annotations:
                {{ setResourceNameAnnotation "password" }}
            spec:
              forProvider: {length: 32, special: false}
              writeConnectionSecretToRef: {name: {{ $xr.metadata.name }}-password}
            ---
            apiVersion: postgresql.tf.m.sailplane.dev/v1alpha1
            kind: Role
            metadata:
              annotations:
                {{ setResourceNameAnnotation "role" }}
                sailplane.dev/references: |
                  - to: spec.forProvider.passwordSecretRef
                    from: { {{ $password }}, secretKey: attribute.result }
            spec:
              forProvider: {name: {{ $name }}, login: true, connectionLimit: {{ $xr.spec.connectionLimit }}}
            ---
            apiVersion: postgresql.tf.m.sailplane.dev/v1alpha1
            kind: Database
            metadata:
              annotations:
                {{ setResourceNameAnnotation "database" }}
                sailplane.dev/references: |
                  - to: spec.forProvider.owner
                    from: { {{ $postgres }}, kind: Role, fieldPath: status.atProvider.name }
            spec:
              forProvider: {name: {{ $name }}}
            ---
            apiVersion: vault.tf.m.sailplane.dev/v1alpha1
            kind: GenericSecret
            metadata:
              annotations:
                {{ setResourceNameAnnotation "entry" }}
                sailplane.dev/references: |
                  - to: spec.forProvider.dataJsonSecretRef
                    jsonKey: password
                    from: { {{ $password }}, secretKey: attribute.result }
                  - to: spec.forProvider.dataJsonSecretRef
                    jsonKey: username
                    from: { {{ $postgres }}, kind: Role, fieldPath: status.atProvider.name }
                  - to: spec.forProvider.dataJsonSecretRef
                    jsonKey: database
                    from: { {{ $postgres }}, kind: Database, fieldPath: status.atProvider.name }
            spec:
              forProvider: {path: secret/{{ $name }}, deleteAllVersions: true}
    - step: ready
      functionRef: {name: function-auto-ready}
