# An API behind a shared Gateway. In a cluster without the Gateway API the pods and the Service run all the same, the
# stack reports GatewayAPIMissing, and the route follows once the API is installed.
apiVersion: apps.htunn.io/v1alpha1
kind: AppStack
metadata:
  name: orders
spec:
  image: registry.example.com/shop/orders:5.0.3
  port: 8080
  replicas: 2
  httpRoute:
    parentRefs:
      - {name: public, namespace: gateways, sectionName: https}
    hostnames: [api.example.com]
    paths:
      - path: /orders
      - {path: /openapi/orders.json, pathType: Exact}
  disruptionBudget:
    minAvailable: 50%
