# An init container fetches an index into a shared volume, and a sidecar exports metrics. The Service lists its own
# ports, to expose the sidecar's as well.
apiVersion: apps.htunn.io/v1alpha1
kind: AppStack
metadata:
  name: search
spec:
  image: registry.example.com/shop/search:2.4.0
  ports:
    - {name: http, containerPort: 8080}
    - {name: grpc, containerPort: 9090}
  startupProbe:
    grpc: {port: 9090}
    periodSeconds: 2
    failureThreshold: 60
  volumeMounts:
    - {name: index, mountPath: /var/lib/search, readOnly: true}
  pod:
    annotations:
      prometheus.io/scrape: "true"
      prometheus.io/port: "9100"
    initContainers:
      - name: fetch-index
        image: registry.example.com/shop/search:2.4.0
        args: [fetch-index, --into=/index]
        volumeMounts:
          - {name: index, mountPath: /index}
    containers:
      - name: exporter
        image: registry.example.com/shop/search-exporter:0.9.2
        ports:
          - {name: metrics, containerPort: 9100}
    volumes:
      - name: index
        emptyDir: {sizeLimit: 2Gi}
  service:
    ports:
      - {name: http, port: 80, targetPort: http}
      - {name: grpc, port: 9090, targetPort: grpc, appProtocol: kubernetes.io/h2c}
      - {name: metrics, port: 9100, targetPort: metrics}
