# A release in order: the migration, then the web pods, then the worker. Apply both stacks in either order.
apiVersion: apps.htunn.io/v1alpha1
kind: AppStack
metadata:
  name: billing
spec:
  image: registry.example.com/shop/billing:3.2.0
  port: 8080
  resources:
    requests: {cpu: 250m, memory: 256Mi}
  preDeploy:
    - name: migrate
      command: [billing, migrate]
      annotations:
        sidecar.istio.io/inject: "false"
  autoscaling:
    enabled: true
    minReplicas: 2
    maxReplicas: 6
    # kubectl appstack set billing --profile sale
    profiles:
      sale: {minReplicas: 10, maxReplicas: 40, cpuTargetPercent: 50}
---
apiVersion: apps.htunn.io/v1alpha1
kind: AppStack
metadata:
  name: billing-worker
spec:
  image: registry.example.com/shop/billing:3.2.0
  command: [billing, work]
  dependsOn:
    - name: billing
      sameImage: true
