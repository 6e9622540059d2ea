# Each release is tried on one extra pod first. See docs/canary.md.
apiVersion: apps.htunn.io/v1alpha1
kind: AppStack
metadata:
  name: catalog
spec:
  image: registry.example/catalog:1.4.2
  port: 18080
  replicas: 3
  rollout:
    canary:
      checks:
        - {name: products, httpGet: {path: /products}}
        - {name: errors, errorRate: {}}
