# A public web application: TLS at an Ingress, autoscaling, a disruption budget, and pods that are spread over zones
# and meet the restricted Pod Security Standard.
apiVersion: apps.htunn.io/v1alpha1
kind: AppStack
metadata:
  name: storefront
spec:
  image: registry.example.com/shop/storefront:3.8.1
  port: 3000
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 512Mi}
  readinessProbe:
    httpGet: {path: /healthz, port: http}
    periodSeconds: 5
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
  pod:
    securityContext:
      runAsNonRoot: true
      seccompProfile: {type: RuntimeDefault}
    topologySpreadConstraints:
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {apps.htunn.io/stack: storefront}
  commonLabels:
    app.kubernetes.io/part-of: shop
  autoscaling:
    enabled: true
    minReplicas: 2
    maxReplicas: 12
    cpuTargetPercent: 70
    behavior:
      scaleDown: {stabilizationWindowSeconds: 600}
  service:
    port: 80
  ingress:
    className: nginx
    annotations:
      cert-manager.io/cluster-issuer: letsencrypt
    hosts: [shop.example.com]
    tls:
      - hosts: [shop.example.com]
        secretName: storefront-tls
  disruptionBudget:
    maxUnavailable: 1
