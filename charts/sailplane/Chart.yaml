apiVersion: v2
name: sailplane
description: A Crossplane-compatible control plane. It takes the values of Crossplane's chart.
type: application
# This is the version in pyproject.toml.
version: 0.1.0
# `make image` gives its image this tag. `make dist` puts the version here.
appVersion: dev
kubeVersion: ">=1.30.0-0"
