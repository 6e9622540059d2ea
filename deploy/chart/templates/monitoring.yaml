{{- define "appstack.jobLabel" -}}
relabelings:
  - action: replace
    sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
    targetLabel: job
    replacement: appstack-$1
{{- end }}

{{- $namespace := include "appstack.namespace" . | quote }}
{{- $perStack := include "appstack.perStackMetrics" . }}
{{- $labels := include "appstack.labels" "metrics" -}}
apiVersion: v1
kind: Service
metadata:
  name: appstack-metrics
  namespace: {{ $namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  # A server that is not ready is the one whose metrics are wanted.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: appstack
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
    {{- if $perStack }}
    - name: stack-metrics
      port: 8443
      targetPort: stack-metrics
    {{- end }}
{{- with .Values.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: appstack
  namespace: {{ $namespace }}
  labels:
    {{- merge (fromYaml $labels) (.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      {{- include "appstack.jobLabel" . | nindent 6 }}
    {{- if $perStack }}
    - port: stack-metrics
      interval: {{ .interval }}
      scheme: https
      # The operator signs its own certificate. So it gets a token that can read metrics only, and not Prometheus' own.
      tlsConfig:
        insecureSkipVerify: true
      authorization:
        credentials:
          name: appstack-scraper-token
          key: token
      # Or a stack's namespace would give way to the operator's.
      honorLabels: true
      {{- include "appstack.jobLabel" . | nindent 6 }}
    {{- end }}
{{- end }}
{{- end }}
{{- if .Values.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: appstack
  namespace: {{ $namespace }}
  labels:
    {{- merge (fromYaml $labels) (.Values.alerts.labels | default dict) | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "runbook_url: docs/" (printf "runbook_url: %s/" (.Values.alerts.docsUrl | default "docs" | trimSuffix "/")) | trim | nindent 2 }}
{{- end }}
