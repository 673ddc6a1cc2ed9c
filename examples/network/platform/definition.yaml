# The API that the platform team offers: a Network, with a region and a private address range.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: networks.example.org
spec:
  scope: Cluster
  group: example.org
  names:
    kind: Network
    plural: networks
  versions:
    - name: v1
      served: true
      referenceable: true
      additionalPrinterColumns:
        - {name: VPC, type: string, jsonPath: .status.vpcId}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [region]
              properties:
                region:
                  type: string
                range:
                  description: The network gets the addresses 10.<range>.0.0/16.
                  type: integer
                  minimum: 0
                  maximum: 255
                  default: 0
            status:
              type: object
              properties:
                vpcId:
                  type: string
