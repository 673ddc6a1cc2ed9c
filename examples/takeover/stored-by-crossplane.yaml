# What Crossplane's chart and its controllers have added. The Deployments never get a pod, since there is no node.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: crossplane
  namespace: crossplane-system
  labels: {app: crossplane}
spec:
  selector:
    matchLabels: {app: crossplane}
  template:
    metadata:
      labels: {app: crossplane}
    spec:
      containers:
        - name: crossplane
          image: xpkg.crossplane.io/crossplane/crossplane:v2.3.4
          args: [core, start, --enable-pipeline-inspector]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: crossplane-rbac-manager
  namespace: crossplane-system
  labels: {app: crossplane-rbac-manager}
spec:
  selector:
    matchLabels: {app: crossplane-rbac-manager}
  template:
    metadata:
      labels: {app: crossplane-rbac-manager}
    spec:
      containers:
        - name: crossplane
          image: xpkg.crossplane.io/crossplane/crossplane:v2.3.4
          args: [rbac, start]
---
apiVersion: pkg.crossplane.io/v1
kind: ProviderRevision
metadata:
  name: provider-aws-s3-4f1c7be20a9d
  labels: {pkg.crossplane.io/package: provider-aws-s3}
  finalizers: [revision.pkg.crossplane.io]
spec:
  desiredState: Active
  image: xpkg.upbound.io/upbound/provider-aws-s3:v2.1.0
  revision: 1
status:
  objectRefs:
    - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: buckets.s3.aws.upbound.io}
---
apiVersion: pkg.crossplane.io/v1
kind: FunctionRevision
metadata:
  name: function-patch-and-transform-a523bc954fcd
  labels: {pkg.crossplane.io/package: function-patch-and-transform}
  finalizers: [revision.pkg.crossplane.io]
spec:
  desiredState: Active
  image: xpkg.crossplane.io/crossplane-contrib/function-patch-and-transform:v0.9.0
  revision: 1
status:
  capabilities: [composition]
---
apiVersion: example.org/v1
kind: XStorage
metadata:
  name: invoices
  labels: {crossplane.io/composite: invoices}
  finalizers: [composite.apiextensions.crossplane.io]
spec:
  team: billing
  compositionRef: {name: storage}
  compositionUpdatePolicy: Automatic
  resourceRefs:
    - {apiVersion: s3.aws.upbound.io/v1beta2, kind: Bucket, name: invoices-69f0a507ad44}
status:
  conditions:
    - {type: Synced, status: "True", reason: ReconcileSuccess, lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Ready, status: "True", reason: Available, lastTransitionTime: "2026-01-01T00:00:00Z"}
