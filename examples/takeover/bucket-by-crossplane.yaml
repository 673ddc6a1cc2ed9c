# The Bucket as Crossplane has composed it. load.sh fills in the UID of its XR.
apiVersion: s3.aws.upbound.io/v1beta2
kind: Bucket
metadata:
  name: invoices-69f0a507ad44
  generateName: invoices-
  labels: {crossplane.io/composite: invoices}
  annotations: {crossplane.io/composition-resource-name: bucket}
  ownerReferences:
    - {apiVersion: example.org/v1, kind: XStorage, name: invoices, uid: XR_UID, controller: true, blockOwnerDeletion: true}
spec:
  forProvider:
    region: us-east-1
    tags: {team: billing}
