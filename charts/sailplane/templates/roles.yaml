{{- range $object := .Files.Get "files/roles.yaml" | replace "NAMESPACE" (quote .Release.Namespace) | fromYamlArray }}
{{- $name := $object.metadata.name }}
{{- $isManagers := hasSuffix "rbac-manager" $name }}
{{- $isPeoples := regexMatch "-(admin|edit|view|browse)$" $name }}
{{- if not (or (and $isManagers (not $.Values.rbacManager.deploy)) (and $isPeoples $.Values.rbacManager.skipAggregatedClusterRoles)) }}
{{- range $object.subjects }}
{{- if eq .name "crossplane" }}
{{- $_ := set . "name" (include "sailplane.account" $) }}
{{- end }}
{{- end }}
{{- $_ := set $object.metadata "labels" (merge ($object.metadata.labels | default dict) (include "sailplane.labels" $ | fromYaml)) }}
{{- /* If one is deleted together with the roles that it sums up, Kubernetes may make it again, as nobody's. */}}
{{- if $object.aggregationRule }}
{{- $_ := set $object.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
