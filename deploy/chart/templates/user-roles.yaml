apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-view
  labels:
    {{- include "appstack.labels" "user-roles" | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [apps.htunn.io]
    resources: [appstacks]
    verbs: [get, list, watch]
  - apiGroups: [apps.htunn.io]
    resources: [appstacks/scale, appstacks/status]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-edit
  labels:
    {{- include "appstack.labels" "user-roles" | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [apps.htunn.io]
    resources: [appstacks]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [apps.htunn.io]
    resources: [appstacks/scale]
    verbs: [update, patch]
  # `run --cron-job` lists its Job in status.active, so that no scheduled run starts beside it.
  - apiGroups: [batch]
    resources: [cronjobs/status]
    verbs: [patch]
{{- /* Neither of these may write a child. Bind them in a namespace, with a RoleBinding. */}}
{{- range $role, $verbs := dict "pipeline" "create, update, patch" "on-call" "patch" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-{{ $role }}
  labels:
    {{- include "appstack.labels" "user-roles" | nindent 4 }}
rules:
  - apiGroups: [apps.htunn.io]
    resources: [appstacks]
    verbs: [get, list, watch, {{ $verbs }}]
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps, limitranges, services]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [controllerrevisions, deployments, replicasets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list]
{{- end }}
