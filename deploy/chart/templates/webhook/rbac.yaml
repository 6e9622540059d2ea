{{- define "appstack.webhook.secretRules" -}}
# RBAC cannot limit a create to one name.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [appstack-webhook-tls]
  verbs: [get, list, watch, update]
{{- end }}

{{- define "appstack.webhook.caBundleRules" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [appstack]
  verbs: [get, list, watch, patch]
{{- end }}

{{- if not .Values.certManager.enabled }}
{{- $webhook := dict "root" . "component" "webhook" }}
{{- $home := include "appstack.namespace" . }}
{{- include "appstack.grant" (merge (dict "name" "appstack-webhook-certificate" "rules" "appstack.webhook.secretRules" "namespace" $home) $webhook) }}
{{- include "appstack.grant" (merge (dict "name" "appstack-webhook-ca-bundle" "rules" "appstack.webhook.caBundleRules") $webhook) }}
{{- end }}
