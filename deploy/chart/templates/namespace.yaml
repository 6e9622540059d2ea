{{- if include "appstack.holdsNamespace" . -}}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ include "appstack.namespace" . | quote }}
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  annotations:
    {{- include "appstack.keep" . | nindent 4 }}
{{- end }}
