# An example, for `helmfile sync --wait`. With a chart repository, list it under `repositories` and name the chart there.
releases:
  - name: crossplane
    namespace: crossplane-system
    chart: ./sailplane
    values:
      - replicas: 2
        provider:
          packages:
            - xpkg.upbound.io/upbound/provider-aws-s3:v1
