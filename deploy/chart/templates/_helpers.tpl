{{/* The servers' namespace. */}}
{{- define "appstack.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}

{{/* The strictest Pod Security level that admits the servers. Even `baseline` forbids the host's network. */}}
{{- define "appstack.podSecurityLevel" -}}
{{ if .Values.webhook.hostNetwork }}privileged{{ else }}restricted{{ end }}
{{- end }}

{{/* Non-empty if the operator serves the metrics that name a stack. */}}
{{- define "appstack.perStackMetrics" -}}
{{ if dig "perStack" true (.Values.metrics | default dict) }}true{{ end }}
{{- end }}

{{/* The labels of a component, given its name. What has them goes at uninstall. */}}
{{- define "appstack.labels" -}}
app.kubernetes.io/name: appstack
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* The annotations of what must outlive the installation. */}}
{{- define "appstack.keep" -}}
argocd.argoproj.io/sync-options: Prune=false,Delete=false
helm.sh/resource-policy: keep
kustomize.toolkit.fluxcd.io/prune: disabled
{{- end }}

{{/*
Non-empty if the release holds its namespace. It leaves alone one that somebody else made, since `restricted` could
lock out their pods. Helm 3 cannot both --create-namespace and hold it: it would create the namespace twice.
*/}}
{{- define "appstack.holdsNamespace" -}}
{{- $name := include "appstack.namespace" . }}
{{- $live := lookup "v1" "Namespace" "" $name }}
{{- if $live }}
  {{- if eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $live) .Release.Name }}true{{ end }}
{{- else }}
  {{- $installing := lookup "v1" "Namespace" "" "kube-system" }}
  {{- $helm3 := hasPrefix "v3." .Capabilities.HelmVersion.Version }}
  {{- if not (and $installing $helm3 (eq $name .Release.Namespace)) }}true{{ end }}
{{- end }}
{{- end }}

{{/*
A role and its binding to a component's account: in `namespace`, or without one in the whole cluster.
Takes root, component, name, rules and namespace.
*/}}
{{- define "appstack.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "appstack.labels" .component | nindent 4 }}
rules:
  {{- include .rules .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "appstack.labels" .component | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: appstack-{{ .component }}
    namespace: {{ include "appstack.namespace" .root | quote }}
{{- end }}
