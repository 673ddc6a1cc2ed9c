# An API with four XRs, for trying the rollout of a Composition. The Composition is in docs/rollouts.md.
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-patch-and-transform
spec:
  package: xpkg.crossplane.io/crossplane-contrib/function-patch-and-transform:v0.9.0
---
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: sites.example.org
spec:
  group: example.org
  names: {kind: Site, plural: sites}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema: {type: object, properties: {spec: {type: object}}}
---
apiVersion: example.org/v1
kind: Site
metadata: {name: shop-dev, namespace: default, labels: {env: dev}}
spec: {}
---
apiVersion: example.org/v1
kind: Site
metadata: {name: shop, namespace: default}
spec: {}
---
apiVersion: example.org/v1
kind: Site
metadata: {name: blog, namespace: default}
spec: {}
---
apiVersion: example.org/v1
kind: Site
metadata: {name: wiki, namespace: default}
spec: {}
