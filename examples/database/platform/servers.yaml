# A PostgreSQL server on this machine, and `vault server -dev -dev-root-token-id=root`.
apiVersion: v1
kind: Secret
metadata:
  name: servers
  namespace: crossplane-system
stringData:
  postgres: postgres
  vault: root
---
apiVersion: postgresql.tf.m.sailplane.dev/v1alpha1
kind: ClusterProviderConfig
metadata:
  name: default
spec:
  host: 127.0.0.1
  port: 5432
  sslmode: disable
  username: postgres
  passwordSecretRef: {namespace: crossplane-system, name: servers, key: postgres}
---
apiVersion: vault.tf.m.sailplane.dev/v1alpha1
kind: ClusterProviderConfig
metadata:
  name: default
spec:
  address: http://127.0.0.1:8200
  tokenSecretRef: {namespace: crossplane-system, name: servers, key: vault}
  # A child token would run out after 20 minutes, and the plugin runs for longer.
  skipChildToken: true
