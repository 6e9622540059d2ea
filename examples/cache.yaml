# A cache whose clients pick a pod by key. The headless Service gives them every pod's address, and a release replaces
# one pod at a time, with a pause for the new one to warm up.
apiVersion: apps.htunn.io/v1alpha1
kind: AppStack
metadata:
  name: cache
spec:
  image: memcached:1.6.39
  args: [--memory-limit=256]
  replicas: 3
  ports:
    - {name: memcache, containerPort: 11211}
  resources:
    requests: {cpu: 50m, memory: 320Mi}
    limits: {memory: 320Mi}
  service:
    clusterIP: None
  rollout:
    minReadySeconds: 5
    strategy:
      rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
