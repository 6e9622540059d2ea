{{- define "appstack.webhook.container" -}}
{{- if .Values.certManager.enabled }}
volumeMounts:
  - name: certificate
    mountPath: /certificate
    readOnly: true
{{- end }}
{{- end }}

{{- define "appstack.webhook.certManagerPod" -}}
automountServiceAccountToken: {{ .Values.webhook.preflight }}
volumes:
  - name: certificate
    secret:
      secretName: appstack-webhook-cert-manager
{{- end }}

{{- $server := dict "root" . "component" "webhook" "container" "appstack.webhook.container" }}
{{- if .Values.certManager.enabled }}
{{- $_ := set $server "pod" "appstack.webhook.certManagerPod" }}
{{- $_ := set $server "args" (list "--webhook-cert-path=/certificate") }}
{{- else }}
{{- $_ := set $server "args" (list
  "--guard-crd"
  "--cert-secret=appstack-webhook-tls"
  "--service=appstack-webhook"
  "--webhook-configuration=appstack"
  (print "--cert-lifetime=" .Values.webhook.certificateLifetime)
  (print "--ca-lifetime=" .Values.webhook.caLifetime)
) }}
{{- end }}
{{- $_ := set $server "httpsPort" (.Values.webhook.port | default 9443 | int) }}
{{- $_ := set $server "args" (append $server.args (print "--webhook-bind-address=:" $server.httpsPort)) }}
{{- if .Values.webhook.preflight }}
{{- $_ := set $server "args" (append $server.args "--preflight") }}
{{- end }}
{{- if not (dig "direct" true (.Values.checks | default dict)) }}
{{- $_ := set $server "args" (append $server.args "--direct-checks=false") }}
{{- end }}
{{- if ((.Values.checks).prometheus).url }}
{{- $_ := set $server "args" (append $server.args "--prometheus-checks") }}
{{- end }}
{{- if (.Values.secrets).follow }}
{{- $_ := set $server "args" (append $server.args "--follow-secrets") }}
{{- end }}
{{- include "appstack.server" $server }}
---
apiVersion: v1
kind: Service
metadata:
  name: appstack-webhook
  namespace: {{ include "appstack.namespace" . | quote }}
  labels:
    {{- include "appstack.labels" "webhook" | nindent 4 }}
spec:
  selector:
    {{- include "appstack.labels" "webhook" | nindent 4 }}
  ports:
    - name: https
      port: 443
      targetPort: https
