apiVersion: v1
kind: Service
metadata:
  {{- include "sailplane.metadata" (list . "crossplane-webhooks" .Values.service.customAnnotations) | nindent 2 }}
spec:
  selector: {app: crossplane, release: {{ .Release.Name }}}
  ports:
    - {protocol: TCP, port: 9443, targetPort: webhooks}
{{- if .Values.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "sailplane.metadata" (list . "crossplane" .Values.serviceAccount.customAnnotations) | nindent 2 }}
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}
{{- /* `core init` fills these. Rendering them empty keeps `helm template` the same from run to run. */}}
{{- range list "crossplane-root-ca" "crossplane-tls-server" "crossplane-tls-client" }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "sailplane.metadata" (list $ . $.Values.secrets.customAnnotations) | nindent 2 }}
type: Opaque
{{- end }}
{{- range .Values.extraObjects }}
---
{{ tpl (kindIs "string" . | ternary . (toYaml .)) $ }}
{{- end }}
