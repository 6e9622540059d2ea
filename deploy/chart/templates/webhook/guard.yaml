{{- define "appstack.webhook.guardRules" -}}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [appstacks.apps.htunn.io]
  verbs: [list, watch]
# The webhook creates by an apply, which has a name. Some clusters ask for `delete` before an owner may be changed.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames: [appstack-crd-guard]
  verbs: [list, watch, create, patch, update, delete]
{{- end }}

{{- /* A hook is no part of the release, so uninstalling leaves it. */ -}}
{{- define "appstack.guard.metadata" -}}
name: appstack-crd-guard
annotations:
  helm.sh/hook: post-install,post-upgrade
  helm.sh/hook-delete-policy: before-hook-creation
  {{- include "appstack.keep" . | nindent 2 }}
{{- end }}

{{- /* RBAC cannot limit what a policy says, so only a webhook that can rewrite its configurations may write one. */ -}}
{{- if not .Values.certManager.enabled }}
{{- include "appstack.grant" (dict "root" . "component" "webhook" "name" "appstack-webhook-crd-guard" "rules" "appstack.webhook.guardRules") }}
{{- else }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "appstack.guard.metadata" . | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ["*"]
        resources: [customresourcedefinitions]
        operations: [DELETE]
        scope: "*"
  matchConditions:
    - name: is-the-crd
      expression: oldObject.metadata.name == 'appstacks.apps.htunn.io'
  validations:
    - expression: oldObject.metadata.?annotations[?'apps.htunn.io/allow-deletion'].orValue('') == 'true'
      message: >-
        deleting this CRD deletes every AppStack and its pods. To keep the pods, first run
        `kubectl delete appstacks --all --all-namespaces --cascade=orphan`. To allow the deletion, run
        `kubectl annotate crd appstacks.apps.htunn.io apps.htunn.io/allow-deletion=true`
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "appstack.guard.metadata" . | nindent 2 }}
spec:
  policyName: appstack-crd-guard
  validationActions: [Deny]
{{- end }}
