apiVersion: v2
name: appstack
description: One Kubernetes resource that runs an application, with its operator and admission webhook
type: application
version: 0.3.0
appVersion: 0.3.0
# The first version with webhook match conditions and the preStop sleep action both on by default.
kubeVersion: ">=1.30.0-0"
