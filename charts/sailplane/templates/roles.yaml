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
---
{{ toYaml $object }}
{{- end }}
{{- end }}
