# What Upbound's provider has added to the Bucket since.
apiVersion: s3.aws.upbound.io/v1beta2
kind: Bucket
metadata:
  name: invoices-69f0a507ad44
  finalizers: [finalizer.managedresource.crossplane.io]
  annotations:
    crossplane.io/external-name: invoices-69f0a507ad44
    crossplane.io/external-create-pending: "2026-01-01T00:00:00Z"
    crossplane.io/external-create-succeeded: "2026-01-01T00:00:00Z"
spec:
  deletionPolicy: Delete
  managementPolicies: ["*"]
  providerConfigRef: {name: default}
  forProvider:
    region: us-east-1
    tags:
      crossplane-kind: bucket.s3.aws.upbound.io
      crossplane-name: invoices-69f0a507ad44
      crossplane-providerconfig: default
status:
  atProvider:
    id: invoices-69f0a507ad44
    arn: arn:aws:s3:::invoices-69f0a507ad44
    region: us-east-1
  conditions:
    - {type: Synced, status: "True", reason: ReconcileSuccess, lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Ready, status: "True", reason: Available, lastTransitionTime: "2026-01-01T00:00:00Z"}
