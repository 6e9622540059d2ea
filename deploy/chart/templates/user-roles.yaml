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
