{{- $values := .Values }}
{{- $metricsPort := $values.metrics.port | default 8080 }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "sailplane.metadata" (list . "crossplane" $values.customAnnotations) | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  {{- with $values.revisionHistoryLimit }}
  revisionHistoryLimit: {{ . }}
  {{- end }}
  strategy:
    type: {{ $values.deploymentStrategy }}
    {{- if eq $values.deploymentStrategy "RollingUpdate" }}
    # With one replica, the new pod must be there before the old goes. With more, a spread constraint may leave it no node.
    rollingUpdate: {maxSurge: 1, maxUnavailable: {{ gt (int $values.replicas) 1 | ternary 1 0 }}}
    {{- end }}
  selector:
    matchLabels: {app: crossplane, release: {{ .Release.Name }}}
  template:
    metadata:
      labels:
        app: crossplane
        release: {{ .Release.Name }}
        {{- include "sailplane.labels" . | nindent 8 }}
      {{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/path" "/metrics" "prometheus.io/port" (toString $metricsPort) }}
      {{- with merge dict ($values.customAnnotations | default dict) ($values.metrics.enabled | ternary $scrape dict) }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "sailplane.account" . }}
      # A create in flight gets 40 s to return its ID.
      terminationGracePeriodSeconds: 60
      hostNetwork: {{ $values.hostNetwork }}
      {{- with $values.dnsPolicy }}
      dnsPolicy: {{ . }}
      {{- end }}
      {{- include "sailplane.placement" (list . $values $values.podSecurityContextCrossplane) | nindent 6 }}
      initContainers:
        - name: crossplane-init
          args:
            - core
            - init
            - --in-chart
            {{- range $kind := list "provider" "configuration" "function" }}
            {{- range (index $values $kind).packages }}
            - {{ printf "--%s=%s" $kind . | quote }}
            {{- end }}
            {{- end }}
            {{- range $values.provider.defaultActivations | default (list "") }}
            - {{ printf "--activation=%s" . | quote }}
            {{- end }}
          {{- include "sailplane.container" (list . $values.resourcesCrossplane $values.securityContextCrossplane $values.extraEnvVarsCrossplaneInit) | nindent 10 }}
            - {name: TLS_SERVER_SECRET_NAME, value: crossplane-tls-server}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: crossplane
          args: {{ concat (list "core" "start") (eq (toString $values.holdDroppedResources) "false" | ternary (list "--no-hold-dropped-resources") list) ($values.args | default list) | toJson }}
          {{- include "sailplane.container" (list . $values.resourcesCrossplane $values.securityContextCrossplane $values.extraEnvVarsCrossplane) | nindent 10 }}
            - {name: POD_DEPLOYMENT, value: crossplane}
            - {name: POD_SERVICE_ACCOUNT, valueFrom: {fieldRef: {fieldPath: spec.serviceAccountName}}}
            - {name: LEADER_ELECTION, value: {{ quote $values.leaderElection }}}
            - {name: TLS_SERVER_SECRET_NAME, value: crossplane-tls-server}
            - {name: XPKG_CACHE_DIR, value: /cache/xpkg}
            - {name: WEBHOOK_PORT, value: {{ $values.webhooks.port | default 9443 | quote }}}
            - {name: HEALTH_PROBE_PORT, value: {{ $values.readiness.port | default 8081 | quote }}}
            - {name: METRICS_PORT, value: {{ $values.metrics.enabled | ternary $metricsPort 0 | quote }}}
            {{- with $values.registryCaBundleConfig.key }}
            - {name: CA_BUNDLE_PATH, value: {{ printf "/certs/%s" . | quote }}}
            {{- end }}
          ports:
            - {name: readyz, containerPort: {{ $values.readiness.port | default 8081 }}}
            - {name: webhooks, containerPort: {{ $values.webhooks.port | default 9443 }}}
            {{- if $values.metrics.enabled }}
            - {name: metrics, containerPort: {{ $metricsPort }}}
            {{- end }}
          {{- include "sailplane.probes" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: package-cache, mountPath: /cache/xpkg}
            - {name: plugin-cache, mountPath: /cache/sailplane}
            {{- if $values.registryCaBundleConfig.name }}
            - {name: ca-certs, mountPath: /certs, readOnly: true}
            {{- end }}
            {{- with $values.extraVolumeMountsCrossplane }}
            {{- tpl (toYaml .) $ | nindent 12 }}
            {{- end }}
        {{- with $values.sidecarsCrossplane }}
        {{- tpl (toYaml .) $ | nindent 8 }}
        {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- range $name, $cache := dict "package-cache" $values.packageCache "plugin-cache" $values.pluginCache }}
        - name: {{ $name }}
          {{- if $cache.pvc }}
          persistentVolumeClaim: {claimName: {{ quote $cache.pvc }}}
          {{- else }}
          emptyDir: {medium: {{ $cache.medium | default "" | quote }}{{ with $cache.sizeLimit }}, sizeLimit: {{ toJson . }}{{ end }}}
          {{- end }}
        {{- end }}
        {{- with $values.registryCaBundleConfig.name }}
        - {name: ca-certs, configMap: {name: {{ quote . }}}}
        {{- end }}
        {{- with $values.extraVolumesCrossplane }}
        {{- tpl (toYaml .) $ | nindent 8 }}
        {{- end }}
{{- if and $values.podDisruptionBudget.enabled (gt (int $values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "sailplane.metadata" (list . "crossplane" dict) | nindent 2 }}
spec:
  maxUnavailable: {{ $values.podDisruptionBudget.maxUnavailable }}
  selector:
    matchLabels: {app: crossplane, release: {{ .Release.Name }}}
{{- end }}
