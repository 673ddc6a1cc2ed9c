{{- define "sailplane.labels" -}}
app.kubernetes.io/name: crossplane
app.kubernetes.io/part-of: sailplane
app.kubernetes.io/instance: {{ .Release.Name }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- with .Values.customLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "sailplane.account" -}}
{{ .Values.serviceAccount.create | ternary "crossplane" .Values.serviceAccount.name }}
{{- end }}

{{/* Takes (list root name annotations). */}}
{{- define "sailplane.metadata" -}}
{{- $root := index . 0 -}}
name: {{ index . 1 }}
namespace: {{ quote $root.Release.Namespace }}
labels:
  app: {{ eq (index . 1) "crossplane-rbac-manager" | ternary "crossplane-rbac-manager" "crossplane" }}
  release: {{ $root.Release.Name }}
  {{- include "sailplane.labels" $root | nindent 2 }}
{{- with index . 2 }}
annotations: {{ toJson . }}
{{- end }}
{{- end }}

{{/* Takes (list root resources securityContext variables). It ends within `env`. */}}
{{- define "sailplane.container" -}}
{{- $root := index . 0 -}}
{{- $image := $root.Values.image -}}
image: {{ $image.ignoreTag | ternary $image.repository (printf "%s:%s" $image.repository ($image.tag | default $root.Chart.AppVersion)) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
resources: {{ toJson (index . 1) }}
securityContext: {{ toJson (index . 2) }}
terminationMessagePolicy: FallbackToLogsOnError
env:
  - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
  - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: LOG_FORMAT, value: {{ $root.Values.logFormat }}}
  {{- range $name, $value := index . 3 }}
  - {name: {{ $name | replace "." "_" | quote }}, value: {{ $value | quote }}}
  {{- end }}
{{- end }}

{{/* Takes (list root values podSecurityContext), where `values` has the node settings. */}}
{{- define "sailplane.placement" -}}
{{- $root := index . 0 -}}
enableServiceLinks: false
{{- range $key, $value := merge (pick (index . 1) "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints") (pick $root.Values "priorityClassName" "runtimeClassName") (dict "securityContext" (index . 2)) }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- with $root.Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "sailplane.probes" -}}
startupProbe: {httpGet: {path: /healthz, port: readyz}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 60}
readinessProbe: {httpGet: {path: /readyz, port: readyz}, periodSeconds: 3, timeoutSeconds: 5}
livenessProbe: {httpGet: {path: /healthz, port: readyz}, periodSeconds: 20, timeoutSeconds: 10}
{{- end }}
