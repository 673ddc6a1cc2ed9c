apiVersion: v2
name: sailplane
description: A Crossplane-compatible control plane. It takes the values of Crossplane's chart.
type: application
# `make dist` sets both versions to the one in pyproject.toml. `make image` gives its image the tag `dev`.
version: 0.0.0-dev
appVersion: dev
kubeVersion: ">=1.30.0-0"
