apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: shop
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Shop}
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
            {{- $shop := .observed.composite.resource }}
            ---
            apiVersion: dynamodb.aws.m.upbound.io/v1beta1
            kind: Table
            metadata:
              name: {{ $shop.metadata.name }}-orders
              annotations:
                {{ setResourceNameAnnotation "orders" }}
            spec:
              forProvider:
                region: us-east-1
                billingMode: PAY_PER_REQUEST
                hashKey: {{ $shop.spec.key }}
                attribute: [{name: {{ $shop.spec.key }}, type: S}]
                tags: {team: sales}
            {{- if $shop.spec.logDays }}
            ---
            apiVersion: cloudwatchlogs.aws.m.upbound.io/v1beta1
            kind: Group
            metadata:
              name: {{ $shop.metadata.name }}-logs
              annotations:
                {{ setResourceNameAnnotation "logs" }}
            spec:
              forProvider:
                region: us-east-1
                retentionInDays: {{ $shop.spec.logDays }}
            {{- end }}
    - step: ready
      functionRef: {name: function-auto-ready}
