{{- $manager := .Values.rbacManager }}
{{- if $manager.deploy }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "sailplane.metadata" (list . "rbac-manager" dict) | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "sailplane.metadata" (list . "crossplane-rbac-manager" .Values.customAnnotations) | nindent 2 }}
spec:
  replicas: {{ $manager.replicas }}
  {{- with $manager.revisionHistoryLimit }}
  revisionHistoryLimit: {{ . }}
  {{- end }}
  strategy:
    type: {{ .Values.deploymentStrategy }}
  selector:
    matchLabels: {app: crossplane-rbac-manager, release: {{ .Release.Name }}}
  template:
    metadata:
      labels:
        app: crossplane-rbac-manager
        release: {{ .Release.Name }}
        {{- include "sailplane.labels" . | nindent 8 }}
      {{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/path" "/metrics" "prometheus.io/port" "8080" }}
      {{- with merge dict (.Values.customAnnotations | default dict) (.Values.metrics.enabled | ternary $scrape dict) }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: rbac-manager
      {{- include "sailplane.placement" (list . $manager .Values.podSecurityContextRBACManager) | nindent 6 }}
      containers:
        - name: crossplane
          args: {{ concat (list "rbac" "start") ($manager.args | default list) | toJson }}
          {{- include "sailplane.container" (list . .Values.resourcesRBACManager .Values.securityContextRBACManager .Values.extraEnvVarsRBACManager) | nindent 10 }}
            - {name: LEADER_ELECTION, value: {{ quote $manager.leaderElection }}}
            - {name: HEALTH_PROBE_PORT, value: "8081"}
            - {name: METRICS_PORT, value: {{ .Values.metrics.enabled | ternary 8080 0 | quote }}}
          ports:
            - {name: readyz, containerPort: 8081}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: 8080}
            {{- end }}
          {{- include "sailplane.probes" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
{{- end }}
