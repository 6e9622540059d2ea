apiVersion: apps.htunn.io/v1alpha1
kind: AppStack
metadata:
  name: api-service
  namespace: production
spec:
  image: ghcr.io/htunn/api-service:v1.2.0
  port: 8080
  replicas: 3
  env:
    - name: LOG_LEVEL
      value: info
  autoscaling:
    enabled: true
    minReplicas: 2
    maxReplicas: 10
    cpuTargetPercent: 60
