{{- /* Who may read the metrics that name a stack. */ -}}
{{- $namespace := include "appstack.namespace" . | quote }}
{{- $labels := include "appstack.labels" "metrics" }}
{{- if include "appstack.perStackMetrics" . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-metrics-reader
  labels:
    {{- $labels | nindent 4 }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- if (.Values.serviceMonitor).enabled }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: appstack-scraper
  namespace: {{ $namespace }}
  labels:
    {{- $labels | nindent 4 }}
automountServiceAccountToken: false
---
# Kubernetes fills it. OpenShift, and any Prometheus that denies access to its files, drop a ServiceMonitor that names a
# token by its file.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: appstack-scraper-token
  namespace: {{ $namespace }}
  labels:
    {{- $labels | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: appstack-scraper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: appstack-scraper
  labels:
    {{- $labels | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: appstack-metrics-reader
subjects:
  - kind: ServiceAccount
    name: appstack-scraper
    namespace: {{ $namespace }}
{{- end }}
{{- end }}
