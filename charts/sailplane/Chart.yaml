apiVersion: v2
name: sailplane
description: A Crossplane-compatible control plane. It takes the values of Crossplane's chart.
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
