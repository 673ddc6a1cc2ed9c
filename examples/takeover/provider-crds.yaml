# These stand in for two of the kinds that Upbound's provider installs. The real ones also have full schemas.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: buckets.s3.aws.upbound.io
spec:
  group: s3.aws.upbound.io
  names: {kind: Bucket, plural: buckets, categories: [crossplane, managed, aws]}
  scope: Cluster
  versions:
    - name: v1beta1
      served: true
      storage: false
      <<: &unchecked
        schema:
          openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
        subresources: {status: {}}
        additionalPrinterColumns:
          - {name: SYNCED, type: string, jsonPath: ".status.conditions[?(@.type=='Synced')].status"}
          - {name: READY, type: string, jsonPath: ".status.conditions[?(@.type=='Ready')].status"}
          - {name: EXTERNAL-NAME, type: string, jsonPath: '.metadata.annotations.crossplane\.io/external-name'}
          - {name: AGE, type: date, jsonPath: .metadata.creationTimestamp}
    - name: v1beta2
      served: true
      storage: true
      <<: *unchecked
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: providerconfigs.aws.upbound.io
spec:
  group: aws.upbound.io
  names: {kind: ProviderConfig, plural: providerconfigs, categories: [crossplane, provider, aws]}
  scope: Cluster
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
      subresources: {status: {}}
