# A Shop is a DynamoDB table for orders, and a log group. The manual's pages on plans and on guards use it.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: shops.example.org
spec:
  group: example.org
  names: {kind: Shop, plural: shops}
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
              required: [key]
              properties:
                key: {type: string, description: The table's partition key.}
                logDays: {type: integer, description: How long logs are kept. Without it there is no log group.}
