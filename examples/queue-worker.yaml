# A worker. With no port it gets no Service. It has two minutes to finish its job when told to stop.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mailer
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: mailer
data:
  QUEUE_URL: amqp://rabbitmq:5672
  CONCURRENCY: "8"
---
apiVersion: apps.htunn.io/v1alpha1
kind: AppStack
metadata:
  name: mailer
spec:
  image: registry.example.com/shop/mailer:1.12.0
  args: [consume, --queue=outgoing-mail]
  replicas: 2
  envFrom:
    - configMapRef: {name: mailer}
  env:
    - name: CONSUMER_NAME
      valueFrom:
        fieldRef: {fieldPath: metadata.name}
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 256Mi}
  readinessProbe:
    exec: {command: [mailer, ping]}
  pod:
    serviceAccountName: mailer
    terminationGracePeriodSeconds: 120
