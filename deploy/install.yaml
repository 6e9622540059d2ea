# Generated from the chart by `make manifests`. Do not edit.
---
apiVersion: v1
kind: Namespace
metadata:
  name: "appstack-system"
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled

---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: appstack-operator
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: operator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: appstack
      app.kubernetes.io/component: operator

---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: appstack-webhook
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: appstack
      app.kubernetes.io/component: webhook
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: appstack-operator
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: operator
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: appstack-webhook
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: "appstacks.apps.htunn.io"
spec:
  group: "apps.htunn.io"
  names: {"categories":["all"],"kind":"AppStack","plural":"appstacks","shortNames":["ast"],"singular":"appstack"}
  scope: "Namespaced"
  versions:
  - additionalPrinterColumns:
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
      name: "Ready"
      type: "string"
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
      name: "Status"
      type: "string"
    - jsonPath: ".status.revision.image"
      name: "Image"
      type: "string"
    - jsonPath: ".metadata.creationTimestamp"
      name: "Age"
      type: "date"
    - jsonPath: ".status.wantedImage"
      name: "Wanted"
      type: "string"
    - jsonPath: ".status.endpoint"
      name: "Endpoint"
      priority: 1
      type: "string"
    - jsonPath: ".status.conditions[?(@.type==\"Ready\")].message"
      name: "Message"
      priority: 1
      type: "string"
    name: "v1alpha1"
    schema:
      openAPIV3Schema:
        description: "An AppStack runs one application. The operator keeps its Deployment, Service and other children true to the spec, and undoes bad releases."
        properties:
          spec:
            description: "The application to run. Only `image` is required. Every field of a Kubernetes container, such as `env`, `resources` or `readinessProbe`, can be set here and describes the main container."
            properties:
              args:
                description: "Arguments to the entrypoint. The container image's CMD is used if this is not provided. Variable references $(VAR_NAME) are expanded using the container's environment. If a variable cannot be resolved, the reference in the input string will be unchanged. Double $$ are reduced to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e. \"$$(VAR_NAME)\" will produce the string literal \"$(VAR_NAME)\". Escaped references will never be expanded, regardless of whether the variable exists or not. Cannot be updated."
                items: {"type":"string"}
                type: "array"
              autoscaling:
                description: "Lets a HorizontalPodAutoscaler choose the number of pods."
                properties:
                  annotations: {"additionalProperties":{"type":"string"},"description":"Annotations to set.","type":"object"}
                  behavior:
                    description: "How fast to scale up and down, as in a HorizontalPodAutoscaler."
                    properties:
                      scaleDown:
                        description: "scaleDown is scaling policy for scaling Down."
                        properties:
                          policies:
                            items:
                              properties:
                                periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                type: {"type":"string"}
                                value: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              required: ["periodSeconds","type","value"]
                              type: "object"
                            type: "array"
                          selectPolicy: {"type":"string"}
                          stabilizationWindowSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                          tolerance: {"title":"Quantity","x-kubernetes-int-or-string":true}
                        type: "object"
                      scaleUp:
                        description: "scaleUp is scaling policy for scaling Up."
                        properties:
                          policies:
                            items:
                              properties:
                                periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                type: {"type":"string"}
                                value: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              required: ["periodSeconds","type","value"]
                              type: "object"
                            type: "array"
                          selectPolicy: {"type":"string"}
                          stabilizationWindowSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                          tolerance: {"title":"Quantity","x-kubernetes-int-or-string":true}
                        type: "object"
                    type: "object"
                  cpuTargetPercent:
                    description: "The average CPU use to aim for, as a percentage of the CPU request. With no target at all, it is 80. A container with no CPU request or limit then gets a request of 100m, unless a LimitRange supplies one."
                    format: "int32"
                    maximum: 2147483647
                    minimum: -2147483648
                    type: "integer"
                  enabled: {"description":"Switches autoscaling on or off. Required. The number of pods stays as it is until the autoscaler changes it.","type":"boolean"}
                  labels: {"additionalProperties":{"type":"string"},"description":"Labels to set.","type":"object"}
                  maxReplicas: {"description":"The most pods to run. Required when enabled.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  memoryTargetPercent: {"description":"The average memory use to aim for, as a percentage of the memory request.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  metrics:
                    description: "More metrics to scale on, as in a HorizontalPodAutoscaler."
                    items:
                      properties:
                        containerResource:
                          description: "containerResource refers to a resource metric (such as those specified in requests and limits) known to Kubernetes describing a single container in each pod of the current scale target (e.g."
                          properties:
                            container: {"type":"string"}
                            name: {"type":"string"}
                            target:
                              properties:
                                averageUtilization: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                averageValue: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                type: {"type":"string"}
                                value: {"title":"Quantity","x-kubernetes-int-or-string":true}
                              required: ["type"]
                              type: "object"
                          required: ["container","name","target"]
                          type: "object"
                        external:
                          description: "external refers to a global metric that is not associated with any Kubernetes object."
                          properties:
                            metric:
                              properties:
                                name: {"type":"string"}
                                selector:
                                  properties:
                                    matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                  type: "object"
                              required: ["name"]
                              type: "object"
                            target:
                              properties:
                                averageUtilization: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                averageValue: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                type: {"type":"string"}
                                value: {"title":"Quantity","x-kubernetes-int-or-string":true}
                              required: ["type"]
                              type: "object"
                          required: ["metric","target"]
                          type: "object"
                        object:
                          description: "object refers to a metric describing a single kubernetes object (for example, hits-per-second on an Ingress object)."
                          properties:
                            describedObject: {"properties":{"apiVersion":{"type":"string"},"kind":{"type":"string"},"name":{"type":"string"}},"required":["kind","name"],"type":"object"}
                            metric:
                              properties:
                                name: {"type":"string"}
                                selector:
                                  properties:
                                    matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                  type: "object"
                              required: ["name"]
                              type: "object"
                            target:
                              properties:
                                averageUtilization: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                averageValue: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                type: {"type":"string"}
                                value: {"title":"Quantity","x-kubernetes-int-or-string":true}
                              required: ["type"]
                              type: "object"
                          required: ["describedObject","metric","target"]
                          type: "object"
                        pods:
                          description: "pods refers to a metric describing each pod in the current scale target (for example, transactions-processed-per-second)."
                          properties:
                            metric:
                              properties:
                                name: {"type":"string"}
                                selector:
                                  properties:
                                    matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                  type: "object"
                              required: ["name"]
                              type: "object"
                            target:
                              properties:
                                averageUtilization: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                averageValue: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                type: {"type":"string"}
                                value: {"title":"Quantity","x-kubernetes-int-or-string":true}
                              required: ["type"]
                              type: "object"
                          required: ["metric","target"]
                          type: "object"
                        resource:
                          description: "resource refers to a resource metric (such as those specified in requests and limits) known to Kubernetes describing each pod in the current scale target (e.g."
                          properties:
                            name: {"type":"string"}
                            target:
                              properties:
                                averageUtilization: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                averageValue: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                type: {"type":"string"}
                                value: {"title":"Quantity","x-kubernetes-int-or-string":true}
                              required: ["type"]
                              type: "object"
                          required: ["name","target"]
                          type: "object"
                        type: {"description":"type is the type of metric source.","type":"string"}
                      required: ["type"]
                      type: "object"
                    type: "array"
                  minReplicas: {"description":"The fewest pods to run. Defaults to 1.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  name: {"description":"The object's name. Defaults to the stack's.","type":"string"}
                  profiles:
                    additionalProperties:
                      properties:
                        cpuTargetPercent: {"description":"The average CPU use to aim for.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        maxReplicas: {"description":"The most pods to run.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        memoryTargetPercent: {"description":"The average memory use to aim for.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        minReplicas: {"description":"The fewest pods to run.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                      type: "object"
                    description: "Named overrides of the numbers above. The label `apps.htunn.io/scaling-profile` on the stack selects one, until the RFC 3339 time in the annotation `apps.htunn.io/scaling-profile-until`, if there is one."
                    type: "object"
                type: "object"
              command:
                description: "Entrypoint array. Not executed within a shell. The container image's ENTRYPOINT is used if this is not provided. Variable references $(VAR_NAME) are expanded using the container's environment. If a variable cannot be resolved, the reference in the input string will be unchanged. Double $$ are reduced to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e. \"$$(VAR_NAME)\" will produce the string literal \"$(VAR_NAME)\". Escaped references will never be expanded, regardless of whether the variable exists or not. Cannot be updated."
                items: {"type":"string"}
                type: "array"
              commonLabels: {"additionalProperties":{"type":"string"},"description":"Labels for every object that the stack makes, but not for its pods.","type":"object"}
              containerName: {"description":"The name of the main container. Defaults to the stack's.","type":"string"}
              cronJobs:
                description: "Commands that run in the stack's pod on a schedule, always on the revision that serves."
                items:
                  properties:
                    activeDeadlineSeconds: {"description":"How long one run may take in all. Defaults to 1800, but a cron job has no limit unless it is given one.","format":"int64","type":"integer"}
                    affinity:
                      description: "Replaces the pods' affinity."
                      properties:
                        nodeAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  preference:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["preference","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              properties:
                                nodeSelectorTerms:
                                  items:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    type: "object"
                                  type: "array"
                              required: ["nodeSelectorTerms"]
                              type: "object"
                          type: "object"
                        podAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      namespaceSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      namespaces: {"items":{"type":"string"},"type":"array"}
                                      topologyKey: {"type":"string"}
                                    required: ["topologyKey"]
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["podAffinityTerm","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  namespaceSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  namespaces: {"items":{"type":"string"},"type":"array"}
                                  topologyKey: {"type":"string"}
                                required: ["topologyKey"]
                                type: "object"
                              type: "array"
                          type: "object"
                        podAntiAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      namespaceSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      namespaces: {"items":{"type":"string"},"type":"array"}
                                      topologyKey: {"type":"string"}
                                    required: ["topologyKey"]
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["podAffinityTerm","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  namespaceSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  namespaces: {"items":{"type":"string"},"type":"array"}
                                  topologyKey: {"type":"string"}
                                required: ["topologyKey"]
                                type: "object"
                              type: "array"
                          type: "object"
                      type: "object"
                    annotations: {"additionalProperties":{"type":"string"},"description":"Annotations to set.","type":"object"}
                    args: {"description":"Replaces the main container's arguments.","items":{"type":"string"},"type":"array"}
                    backoffLimit: {"description":"How many times a failed run is tried again. Defaults to 0.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                    child:
                      description: "The name, labels and annotations of its Deployment, CronJob or Job alone. The name defaults to the stack's and the process's, and a Job cannot be given one."
                      properties: {"annotations":{"additionalProperties":{"type":"string"},"type":"object"},"labels":{"additionalProperties":{"type":"string"},"type":"object"},"name":{"type":"string"}}
                      type: "object"
                    command: {"description":"Replaces the main container's command, and its arguments too.","items":{"type":"string"},"type":"array"}
                    concurrencyPolicy: {"description":"What to do when a run is due and the last has not ended: `Forbid`, the default, `Allow` or `Replace`.","type":"string"}
                    env:
                      description: "Added to the main container's variables. One of the same name is replaced."
                      items:
                        properties:
                          name: {"type":"string"}
                          value: {"type":"string"}
                          valueFrom:
                            properties:
                              configMapKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                              fieldRef: {"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"required":["fieldPath"],"type":"object"}
                              fileKeyRef: {"properties":{"key":{"type":"string"},"optional":{"type":"boolean"},"path":{"type":"string"},"volumeName":{"type":"string"}},"required":["key","path","volumeName"],"type":"object"}
                              resourceFieldRef: {"properties":{"containerName":{"type":"string"},"divisor":{"title":"Quantity","x-kubernetes-int-or-string":true},"resource":{"type":"string"}},"required":["resource"],"type":"object"}
                              secretKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                            type: "object"
                        required: ["name"]
                        type: "object"
                      type: "array"
                    envFrom:
                      description: "Added to the main container's sources of variables."
                      items:
                        properties:
                          configMapRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                          prefix: {"type":"string"}
                          secretRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                        type: "object"
                      type: "array"
                    failedJobsHistoryLimit: {"description":"How many Jobs that failed to keep. Defaults to 1.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                    image: {"description":"The image to run. Defaults to the main container's.","type":"string"}
                    include:
                      description: "The names of the pod's init containers and sidecars to keep. By default a worker keeps all, and anything else keeps the init containers and native sidecars."
                      items: {"type":"string"}
                      type: "array"
                    labels: {"additionalProperties":{"type":"string"},"description":"Labels to set.","type":"object"}
                    name: {"description":"Names the process and its container, and follows the stack's name in the names of its objects.","type":"string"}
                    nodeSelector: {"additionalProperties":{"type":"string"},"description":"Replaces the pods' node selector.","type":"object"}
                    override:
                      description: "Every other way in which its pod differs from the main pod. It takes `remove`, the fields of a container, and `pod`, as the top of the spec does. Admission checks what is inside."
                      title: "Override"
                      type: "object"
                      x-kubernetes-preserve-unknown-fields: true
                    priorityClassName: {"description":"Replaces the pods' priority class.","type":"string"}
                    resources:
                      description: "Replaces the main container's resources."
                      properties:
                        claims: {"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"required":["name"],"type":"object"},"type":"array"}
                        limits: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                        requests: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                      type: "object"
                    schedule: {"description":"When to run, in cron's format, such as `0 3 * * *`. Required.","type":"string"}
                    serviceAccountName: {"description":"Replaces the pods' service account.","type":"string"}
                    startingDeadlineSeconds: {"description":"How late a run may still start.","format":"int64","type":"integer"}
                    successfulJobsHistoryLimit: {"description":"How many Jobs that succeeded to keep. Defaults to 3.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                    suspend: {"description":"While true, no run starts.","type":"boolean"}
                    terminationGracePeriodSeconds: {"description":"Replaces the time that a pod gets to stop.","format":"int64","type":"integer"}
                    timeZone: {"description":"The time zone of the schedule, such as `Europe/Berlin`. Defaults to that of the cluster's control plane.","type":"string"}
                    tolerations:
                      description: "Replaces the pods' tolerations."
                      items: {"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"format":"int64","type":"integer"},"value":{"type":"string"}},"type":"object"}
                      type: "array"
                  required: ["name"]
                  type: "object"
                type: "array"
                x-kubernetes-list-map-keys: ["name"]
                x-kubernetes-list-type: "map"
              dependsOn:
                description: "Stacks that must be Ready before a new revision of this one goes ahead."
                items:
                  properties:
                    matchLabel: {"description":"A label that must also have the same value on both stacks.","type":"string"}
                    name: {"description":"A stack in the same namespace, which must be Ready at its present generation.","type":"string"}
                    sameImage: {"description":"It must also have the same image as this stack.","type":"boolean"}
                  required: ["name"]
                  type: "object"
                type: "array"
              deployment:
                description: "Labels and annotations for the Deployment."
                properties:
                  annotations: {"additionalProperties":{"type":"string"},"description":"Annotations to set.","type":"object"}
                  labels: {"additionalProperties":{"type":"string"},"description":"Labels to set.","type":"object"}
                type: "object"
              disruptionBudget:
                description: "Limits how many pods a node drain may take down at once."
                properties:
                  annotations: {"additionalProperties":{"type":"string"},"description":"Annotations to set.","type":"object"}
                  labels: {"additionalProperties":{"type":"string"},"description":"Labels to set.","type":"object"}
                  maxUnavailable: {"description":"How many pods, or what percentage, a drain may take down at once.","x-kubernetes-int-or-string":true}
                  minAvailable: {"description":"How many pods, or what percentage, must stay up while nodes are drained. Not together with `maxUnavailable`.","x-kubernetes-int-or-string":true}
                  name: {"description":"The object's name. Defaults to the stack's.","type":"string"}
                  unhealthyPodEvictionPolicy: {"description":"Whether a drain may evict a pod that is not ready: `AlwaysAllow`, the default for a new budget, or only `IfHealthyBudget`.","type":"string"}
                type: "object"
              env:
                description: "List of environment variables to set in the container. Cannot be updated."
                items:
                  properties:
                    name: {"description":"Name of the environment variable.","type":"string"}
                    value: {"description":"Variable references $(VAR_NAME) are expanded using the previously defined environment variables in the container and any service environment variables.","type":"string"}
                    valueFrom:
                      description: "Source for the environment variable's value."
                      properties:
                        configMapKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                        fieldRef: {"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"required":["fieldPath"],"type":"object"}
                        fileKeyRef: {"properties":{"key":{"type":"string"},"optional":{"type":"boolean"},"path":{"type":"string"},"volumeName":{"type":"string"}},"required":["key","path","volumeName"],"type":"object"}
                        resourceFieldRef: {"properties":{"containerName":{"type":"string"},"divisor":{"title":"Quantity","x-kubernetes-int-or-string":true},"resource":{"type":"string"}},"required":["resource"],"type":"object"}
                        secretKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                      type: "object"
                  required: ["name"]
                  type: "object"
                type: "array"
              envFrom:
                description: "List of sources to populate environment variables in the container. The keys defined within a source may consist of any printable ASCII characters except '='. When a key exists in multiple sources, the value associated with the last source will take precedence. Values defined by an Env with a duplicate key will take precedence. Cannot be updated."
                items:
                  properties:
                    configMapRef: {"description":"The ConfigMap to select from","properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                    prefix: {"description":"Optional text to prepend to the name of each environment variable.","type":"string"}
                    secretRef: {"description":"The Secret to select from","properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                  type: "object"
                type: "array"
              httpRoute:
                description: "A Gateway API route that leads to the Service."
                properties:
                  annotations: {"additionalProperties":{"type":"string"},"description":"Annotations to set.","type":"object"}
                  hostnames: {"description":"The host names to answer for. With none, those of the Gateway's listener.","items":{"type":"string"},"type":"array"}
                  labels: {"additionalProperties":{"type":"string"},"description":"Labels to set.","type":"object"}
                  name: {"description":"The object's name. Defaults to the stack's.","type":"string"}
                  parentRefs:
                    description: "The Gateways to attach to. At least one is required."
                    items:
                      properties:
                        group: {"description":"Its API group. Defaults to the Gateway API's.","type":"string"}
                        kind: {"description":"Its kind. Defaults to Gateway.","type":"string"}
                        name: {"description":"The parent's name.","type":"string"}
                        namespace: {"description":"Its namespace. Defaults to the stack's.","type":"string"}
                        port: {"description":"Attach only to the listeners on this port.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        sectionName: {"description":"Attach only to the listener of this name.","type":"string"}
                      required: ["name"]
                      type: "object"
                    type: "array"
                  paths:
                    description: "The paths to route. Defaults to `/`."
                    items:
                      properties:
                        path: {"description":"The path to match. Defaults to `/`.","type":"string"}
                        pathType: {"description":"How to match it: `Prefix`, the default, `Exact`, or another type that the Ingress or the route knows.","type":"string"}
                        port: {"description":"The name or number of the Service's port to send it to. Defaults to the first.","x-kubernetes-int-or-string":true}
                      type: "object"
                    type: "array"
                type: "object"
              image: {"description":"The image to run, such as `registry.example/team/app:1.4.2`.","type":"string"}
              imagePullPolicy: {"description":"Image pull policy. One of Always, Never, IfNotPresent. Defaults to Always if :latest tag is specified, or IfNotPresent otherwise. Cannot be updated.","type":"string"}
              ingress:
                description: "An Ingress that leads to the Service."
                properties:
                  annotations: {"additionalProperties":{"type":"string"},"description":"Annotations to set.","type":"object"}
                  className: {"description":"The `IngressClass` to use. Defaults to the cluster's default.","type":"string"}
                  hosts: {"description":"The host names to answer for. With none, any host.","items":{"type":"string"},"type":"array"}
                  labels: {"additionalProperties":{"type":"string"},"description":"Labels to set.","type":"object"}
                  name: {"description":"The object's name. Defaults to the stack's.","type":"string"}
                  paths:
                    description: "The paths to route on each host. Defaults to `/`."
                    items:
                      properties:
                        path: {"description":"The path to match. Defaults to `/`.","type":"string"}
                        pathType: {"description":"How to match it: `Prefix`, the default, `Exact`, or another type that the Ingress or the route knows.","type":"string"}
                        port: {"description":"The name or number of the Service's port to send it to. Defaults to the first.","x-kubernetes-int-or-string":true}
                      type: "object"
                    type: "array"
                  tls:
                    description: "Which hosts use TLS, and the Secrets that hold their certificates."
                    items:
                      properties:
                        hosts: {"description":"hosts is a list of hosts included in the TLS certificate.","items":{"type":"string"},"type":"array"}
                        secretName: {"description":"secretName is the name of the secret used to terminate TLS traffic on port 443.","type":"string"}
                      type: "object"
                    type: "array"
                type: "object"
              lifecycle:
                description: "Actions that the management system should take in response to container lifecycle events. Cannot be updated."
                properties:
                  postStart:
                    description: "PostStart is called immediately after a container is created."
                    properties:
                      exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                      httpGet:
                        properties:
                          host: {"type":"string"}
                          httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                          path: {"type":"string"}
                          port: {"x-kubernetes-int-or-string":true}
                          protocol: {"type":"string"}
                          scheme: {"type":"string"}
                        required: ["port"]
                        type: "object"
                      sleep: {"properties":{"seconds":{"format":"int64","type":"integer"}},"required":["seconds"],"type":"object"}
                      tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                    type: "object"
                  preStop:
                    description: "PreStop is called immediately before a container is terminated due to an API request or management event such as liveness/startup probe failure, preemption, resource contention, etc."
                    properties:
                      exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                      httpGet:
                        properties:
                          host: {"type":"string"}
                          httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                          path: {"type":"string"}
                          port: {"x-kubernetes-int-or-string":true}
                          protocol: {"type":"string"}
                          scheme: {"type":"string"}
                        required: ["port"]
                        type: "object"
                      sleep: {"properties":{"seconds":{"format":"int64","type":"integer"}},"required":["seconds"],"type":"object"}
                      tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                    type: "object"
                  stopSignal: {"description":"StopSignal defines which signal will be sent to a container when it is being stopped.","type":"string"}
                type: "object"
              livenessProbe:
                description: "Periodic probe of container liveness. Container will be restarted if the probe fails. Cannot be updated."
                properties:
                  exec: {"description":"Exec specifies a command to execute in the container.","properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                  failureThreshold: {"description":"Minimum consecutive failures for the probe to be considered failed after having succeeded.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  grpc:
                    description: "GRPC specifies a GRPC HealthCheckRequest."
                    properties: {"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}}
                    required: ["port"]
                    type: "object"
                  httpGet:
                    description: "HTTPGet specifies an HTTP GET request to perform."
                    properties:
                      host: {"type":"string"}
                      httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                      path: {"type":"string"}
                      port: {"x-kubernetes-int-or-string":true}
                      protocol: {"type":"string"}
                      scheme: {"type":"string"}
                    required: ["port"]
                    type: "object"
                  initialDelaySeconds: {"description":"Number of seconds after the container has started before liveness probes are initiated.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  periodSeconds: {"description":"How often (in seconds) to perform the probe.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  successThreshold: {"description":"Minimum consecutive successes for the probe to be considered successful after having failed.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  tcpSocket: {"description":"TCPSocket specifies a connection to a TCP port.","properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                  terminationGracePeriodSeconds: {"description":"Optional duration in seconds the pod needs to terminate gracefully upon probe failure.","format":"int64","type":"integer"}
                  timeoutSeconds: {"description":"Number of seconds after which the probe times out.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                type: "object"
              pod:
                description: "The pods' labels and annotations, and every field of a Kubernetes pod spec, such as `volumes` or `serviceAccountName`. Its `containers` are sidecars, placed after the main container."
                properties:
                  activeDeadlineSeconds:
                    description: "Optional duration in seconds the pod may be active on the node relative to StartTime before the system will actively try to mark it failed and kill associated containers. Value must be a positive integer."
                    format: "int64"
                    type: "integer"
                  affinity:
                    description: "If specified, the pod's scheduling constraints"
                    properties:
                      nodeAffinity:
                        description: "Describes node affinity scheduling rules for the pod."
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                  type: "object"
                                weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              required: ["preference","weight"]
                              type: "object"
                            type: "array"
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                  type: "object"
                                type: "array"
                            required: ["nodeSelectorTerms"]
                            type: "object"
                        type: "object"
                      podAffinity:
                        description: "Describes pod affinity scheduling rules (e.g."
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                        matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                      type: "object"
                                    matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                    mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                    namespaceSelector:
                                      properties:
                                        matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                        matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                      type: "object"
                                    namespaces: {"items":{"type":"string"},"type":"array"}
                                    topologyKey: {"type":"string"}
                                  required: ["topologyKey"]
                                  type: "object"
                                weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              required: ["podAffinityTerm","weight"]
                              type: "object"
                            type: "array"
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                  type: "object"
                                matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                namespaceSelector:
                                  properties:
                                    matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                  type: "object"
                                namespaces: {"items":{"type":"string"},"type":"array"}
                                topologyKey: {"type":"string"}
                              required: ["topologyKey"]
                              type: "object"
                            type: "array"
                        type: "object"
                      podAntiAffinity:
                        description: "Describes pod anti-affinity scheduling rules (e.g."
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                        matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                      type: "object"
                                    matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                    mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                    namespaceSelector:
                                      properties:
                                        matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                        matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                      type: "object"
                                    namespaces: {"items":{"type":"string"},"type":"array"}
                                    topologyKey: {"type":"string"}
                                  required: ["topologyKey"]
                                  type: "object"
                                weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              required: ["podAffinityTerm","weight"]
                              type: "object"
                            type: "array"
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                  type: "object"
                                matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                namespaceSelector:
                                  properties:
                                    matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                  type: "object"
                                namespaces: {"items":{"type":"string"},"type":"array"}
                                topologyKey: {"type":"string"}
                              required: ["topologyKey"]
                              type: "object"
                            type: "array"
                        type: "object"
                    type: "object"
                  annotations: {"additionalProperties":{"type":"string"},"description":"Annotations to set.","type":"object"}
                  automountServiceAccountToken: {"description":"AutomountServiceAccountToken indicates whether a service account token should be automatically mounted.","type":"boolean"}
                  containers:
                    description: "Sidecars, placed after the main container."
                    items:
                      properties:
                        args: {"items":{"type":"string"},"type":"array"}
                        command: {"items":{"type":"string"},"type":"array"}
                        env:
                          items:
                            properties:
                              name: {"type":"string"}
                              value: {"type":"string"}
                              valueFrom:
                                properties:
                                  configMapKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                                  fieldRef: {"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"required":["fieldPath"],"type":"object"}
                                  fileKeyRef: {"properties":{"key":{"type":"string"},"optional":{"type":"boolean"},"path":{"type":"string"},"volumeName":{"type":"string"}},"required":["key","path","volumeName"],"type":"object"}
                                  resourceFieldRef: {"properties":{"containerName":{"type":"string"},"divisor":{"title":"Quantity","x-kubernetes-int-or-string":true},"resource":{"type":"string"}},"required":["resource"],"type":"object"}
                                  secretKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                                type: "object"
                            required: ["name"]
                            type: "object"
                          type: "array"
                        envFrom:
                          items:
                            properties:
                              configMapRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                              prefix: {"type":"string"}
                              secretRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                            type: "object"
                          type: "array"
                        image: {"type":"string"}
                        imagePullPolicy: {"type":"string"}
                        lifecycle:
                          properties:
                            postStart:
                              properties:
                                exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                                httpGet:
                                  properties:
                                    host: {"type":"string"}
                                    httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                    path: {"type":"string"}
                                    port: {"x-kubernetes-int-or-string":true}
                                    protocol: {"type":"string"}
                                    scheme: {"type":"string"}
                                  required: ["port"]
                                  type: "object"
                                sleep: {"properties":{"seconds":{"format":"int64","type":"integer"}},"required":["seconds"],"type":"object"}
                                tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                              type: "object"
                            preStop:
                              properties:
                                exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                                httpGet:
                                  properties:
                                    host: {"type":"string"}
                                    httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                    path: {"type":"string"}
                                    port: {"x-kubernetes-int-or-string":true}
                                    protocol: {"type":"string"}
                                    scheme: {"type":"string"}
                                  required: ["port"]
                                  type: "object"
                                sleep: {"properties":{"seconds":{"format":"int64","type":"integer"}},"required":["seconds"],"type":"object"}
                                tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                              type: "object"
                            stopSignal: {"type":"string"}
                          type: "object"
                        livenessProbe:
                          properties:
                            exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                            failureThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            grpc: {"properties":{"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}},"required":["port"],"type":"object"}
                            httpGet:
                              properties:
                                host: {"type":"string"}
                                httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                path: {"type":"string"}
                                port: {"x-kubernetes-int-or-string":true}
                                protocol: {"type":"string"}
                                scheme: {"type":"string"}
                              required: ["port"]
                              type: "object"
                            initialDelaySeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            successThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                            terminationGracePeriodSeconds: {"format":"int64","type":"integer"}
                            timeoutSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                          type: "object"
                        name: {"type":"string"}
                        ports:
                          items:
                            properties:
                              containerPort: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              hostIP: {"type":"string"}
                              hostPort: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              name: {"type":"string"}
                              protocol: {"type":"string"}
                            required: ["containerPort"]
                            type: "object"
                          type: "array"
                        readinessProbe:
                          properties:
                            exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                            failureThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            grpc: {"properties":{"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}},"required":["port"],"type":"object"}
                            httpGet:
                              properties:
                                host: {"type":"string"}
                                httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                path: {"type":"string"}
                                port: {"x-kubernetes-int-or-string":true}
                                protocol: {"type":"string"}
                                scheme: {"type":"string"}
                              required: ["port"]
                              type: "object"
                            initialDelaySeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            successThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                            terminationGracePeriodSeconds: {"format":"int64","type":"integer"}
                            timeoutSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                          type: "object"
                        resizePolicy: {"items":{"properties":{"resourceName":{"type":"string"},"restartPolicy":{"type":"string"}},"required":["resourceName","restartPolicy"],"type":"object"},"type":"array"}
                        resources:
                          properties:
                            claims: {"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"required":["name"],"type":"object"},"type":"array"}
                            limits: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                            requests: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                          type: "object"
                        restartPolicy: {"type":"string"}
                        restartPolicyRules:
                          items:
                            properties:
                              action: {"type":"string"}
                              exitCodes: {"properties":{"operator":{"type":"string"},"values":{"items":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"type":"array"}},"required":["operator"],"type":"object"}
                            required: ["action"]
                            type: "object"
                          type: "array"
                        securityContext:
                          properties:
                            allowPrivilegeEscalation: {"type":"boolean"}
                            appArmorProfile: {"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"required":["type"],"type":"object"}
                            capabilities: {"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                            privileged: {"type":"boolean"}
                            procMount: {"type":"string"}
                            readOnlyRootFilesystem: {"type":"boolean"}
                            runAsGroup: {"format":"int64","type":"integer"}
                            runAsNonRoot: {"type":"boolean"}
                            runAsUser: {"format":"int64","type":"integer"}
                            seLinuxOptions: {"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"}
                            seccompProfile: {"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"required":["type"],"type":"object"}
                            windowsOptions: {"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}
                          type: "object"
                        startupProbe:
                          properties:
                            exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                            failureThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            grpc: {"properties":{"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}},"required":["port"],"type":"object"}
                            httpGet:
                              properties:
                                host: {"type":"string"}
                                httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                path: {"type":"string"}
                                port: {"x-kubernetes-int-or-string":true}
                                protocol: {"type":"string"}
                                scheme: {"type":"string"}
                              required: ["port"]
                              type: "object"
                            initialDelaySeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            successThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                            terminationGracePeriodSeconds: {"format":"int64","type":"integer"}
                            timeoutSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                          type: "object"
                        stdin: {"type":"boolean"}
                        stdinOnce: {"type":"boolean"}
                        terminationMessagePath: {"type":"string"}
                        terminationMessagePolicy: {"type":"string"}
                        tty: {"type":"boolean"}
                        volumeDevices:
                          items: {"properties":{"devicePath":{"type":"string"},"name":{"type":"string"}},"required":["devicePath","name"],"type":"object"}
                          type: "array"
                          x-kubernetes-list-map-keys: ["devicePath"]
                          x-kubernetes-list-type: "map"
                        volumeMounts:
                          items:
                            properties:
                              bindMountOptions: {"items":{"type":"string"},"type":"array"}
                              mountPath: {"type":"string"}
                              mountPropagation: {"type":"string"}
                              name: {"type":"string"}
                              readOnly: {"type":"boolean"}
                              recursiveReadOnly: {"type":"string"}
                              subPath: {"type":"string"}
                              subPathExpr: {"type":"string"}
                            required: ["mountPath","name"]
                            type: "object"
                          type: "array"
                          x-kubernetes-list-map-keys: ["mountPath"]
                          x-kubernetes-list-type: "map"
                        workingDir: {"type":"string"}
                      required: ["name"]
                      type: "object"
                    type: "array"
                    x-kubernetes-list-map-keys: ["name"]
                    x-kubernetes-list-type: "map"
                  dnsConfig:
                    description: "Specifies the DNS parameters of a pod. Parameters specified here will be merged to the generated DNS configuration based on DNSPolicy."
                    properties:
                      nameservers: {"description":"A list of DNS name server IP addresses.","items":{"type":"string"},"type":"array"}
                      options: {"description":"A list of DNS resolver options.","items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"type":"object"},"type":"array"}
                      searches: {"description":"A list of DNS search domains for host-name lookup.","items":{"type":"string"},"type":"array"}
                    type: "object"
                  dnsPolicy:
                    description: "Set DNS policy for the pod. Defaults to \"ClusterFirst\". Valid values are 'ClusterFirstWithHostNet', 'ClusterFirst', 'Default' or 'None'. DNS parameters given in DNSConfig will be merged with the policy selected with DNSPolicy. To have DNS options set along with hostNetwork, you have to specify DNS policy explicitly to 'ClusterFirstWithHostNet'."
                    type: "string"
                  enableServiceLinks:
                    description: "EnableServiceLinks indicates whether information about services should be injected into pod's environment variables, matching the syntax of Docker links. Optional: Defaults to true."
                    type: "boolean"
                  evictionResponders:
                    description: "evictionResponders reference responders that react to Evictions based on EvictionRequests. Responders should observe and communicate through the Eviction Resource API to help with the graceful termination of a pod. The responders are selected sequentially, according to their specified priority."
                    items:
                      properties:
                        name: {"description":"name allows you to identify the responder responding to the Eviction.","type":"string"}
                        priority: {"description":"priority for this responder.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                      required: ["name","priority"]
                      type: "object"
                    type: "array"
                  hostAliases:
                    description: "HostAliases is an optional list of hosts and IPs that will be injected into the pod's hosts file if specified."
                    items:
                      properties: {"hostnames":{"description":"Hostnames for the above IP address.","items":{"type":"string"},"type":"array"},"ip":{"description":"IP address of the host file entry.","type":"string"}}
                      required: ["ip"]
                      type: "object"
                    type: "array"
                  hostIPC: {"description":"Use the host's ipc namespace. Optional: Default to false.","type":"boolean"}
                  hostNetwork:
                    description: "Host networking requested for this pod. Use the host's network namespace. When using HostNetwork you should specify ports so the scheduler is aware. When `hostNetwork` is true, specified `hostPort` fields in port definitions must match `containerPort`, and unspecified `hostPort` fields in port definitions are defaulted to match `containerPort`. Default to false."
                    type: "boolean"
                  hostPID: {"description":"Use the host's pid namespace. Optional: Default to false.","type":"boolean"}
                  hostUsers:
                    description: "Use the host's user namespace. Optional: Default to true. If set to true or not present, the pod will be run in the host user namespace, useful for when the pod needs a feature only available to the host user namespace, such as loading a kernel module with CAP_SYS_MODULE. When set to false, a new userns is created for the pod. Setting false is useful for mitigating container breakout vulnerabilities even allowing users to run their containers as root without actually having root privileges on the host."
                    type: "boolean"
                  hostname: {"description":"Specifies the hostname of the Pod If not specified, the pod's hostname will be set to a system-defined value.","type":"string"}
                  hostnameOverride:
                    description: "HostnameOverride specifies an explicit override for the pod's hostname as perceived by the pod. This field only specifies the pod's hostname and does not affect its DNS records. When this field is set to a non-empty string: - It takes precedence over the values set in `hostname` and `subdomain`. - The Pod's hostname will be set to this value. - `setHostnameAsFQDN` must be nil or set to false. - `hostNetwork` must be set to false."
                    type: "string"
                  imagePullSecrets:
                    description: "ImagePullSecrets is an optional list of references to secrets in the same namespace to use for pulling any of the images used by this PodSpec. If specified, these secrets will be passed to individual puller implementations for them to use."
                    items: {"properties":{"name":{"description":"Name of the referent.","type":"string"}},"required":["name"],"type":"object"}
                    type: "array"
                  initContainers:
                    description: "List of initialization containers belonging to the pod. Init containers are executed in order prior to containers being started. If any init container fails, the pod is considered to have failed and is handled according to its restartPolicy. The name for an init container or normal container must be unique among all containers. Init containers may not have Lifecycle actions, Readiness probes, Liveness probes, or Startup probes. The resourceRequirements of an init container are taken into account during scheduling by finding the highest request/limit for each resource type, and then using the max of that value or the sum of the normal containers. Limits are applied to init containers in a similar fashion. Init containers cannot currently be added or removed. Cannot be updated."
                    items:
                      properties:
                        args: {"items":{"type":"string"},"type":"array"}
                        command: {"items":{"type":"string"},"type":"array"}
                        env:
                          items:
                            properties:
                              name: {"type":"string"}
                              value: {"type":"string"}
                              valueFrom:
                                properties:
                                  configMapKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                                  fieldRef: {"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"required":["fieldPath"],"type":"object"}
                                  fileKeyRef: {"properties":{"key":{"type":"string"},"optional":{"type":"boolean"},"path":{"type":"string"},"volumeName":{"type":"string"}},"required":["key","path","volumeName"],"type":"object"}
                                  resourceFieldRef: {"properties":{"containerName":{"type":"string"},"divisor":{"title":"Quantity","x-kubernetes-int-or-string":true},"resource":{"type":"string"}},"required":["resource"],"type":"object"}
                                  secretKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                                type: "object"
                            required: ["name"]
                            type: "object"
                          type: "array"
                        envFrom:
                          items:
                            properties:
                              configMapRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                              prefix: {"type":"string"}
                              secretRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                            type: "object"
                          type: "array"
                        image: {"type":"string"}
                        imagePullPolicy: {"type":"string"}
                        lifecycle:
                          properties:
                            postStart:
                              properties:
                                exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                                httpGet:
                                  properties:
                                    host: {"type":"string"}
                                    httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                    path: {"type":"string"}
                                    port: {"x-kubernetes-int-or-string":true}
                                    protocol: {"type":"string"}
                                    scheme: {"type":"string"}
                                  required: ["port"]
                                  type: "object"
                                sleep: {"properties":{"seconds":{"format":"int64","type":"integer"}},"required":["seconds"],"type":"object"}
                                tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                              type: "object"
                            preStop:
                              properties:
                                exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                                httpGet:
                                  properties:
                                    host: {"type":"string"}
                                    httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                    path: {"type":"string"}
                                    port: {"x-kubernetes-int-or-string":true}
                                    protocol: {"type":"string"}
                                    scheme: {"type":"string"}
                                  required: ["port"]
                                  type: "object"
                                sleep: {"properties":{"seconds":{"format":"int64","type":"integer"}},"required":["seconds"],"type":"object"}
                                tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                              type: "object"
                            stopSignal: {"type":"string"}
                          type: "object"
                        livenessProbe:
                          properties:
                            exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                            failureThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            grpc: {"properties":{"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}},"required":["port"],"type":"object"}
                            httpGet:
                              properties:
                                host: {"type":"string"}
                                httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                path: {"type":"string"}
                                port: {"x-kubernetes-int-or-string":true}
                                protocol: {"type":"string"}
                                scheme: {"type":"string"}
                              required: ["port"]
                              type: "object"
                            initialDelaySeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            successThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                            terminationGracePeriodSeconds: {"format":"int64","type":"integer"}
                            timeoutSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                          type: "object"
                        name: {"type":"string"}
                        ports:
                          items:
                            properties:
                              containerPort: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              hostIP: {"type":"string"}
                              hostPort: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              name: {"type":"string"}
                              protocol: {"type":"string"}
                            required: ["containerPort"]
                            type: "object"
                          type: "array"
                        readinessProbe:
                          properties:
                            exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                            failureThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            grpc: {"properties":{"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}},"required":["port"],"type":"object"}
                            httpGet:
                              properties:
                                host: {"type":"string"}
                                httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                path: {"type":"string"}
                                port: {"x-kubernetes-int-or-string":true}
                                protocol: {"type":"string"}
                                scheme: {"type":"string"}
                              required: ["port"]
                              type: "object"
                            initialDelaySeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            successThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                            terminationGracePeriodSeconds: {"format":"int64","type":"integer"}
                            timeoutSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                          type: "object"
                        resizePolicy: {"items":{"properties":{"resourceName":{"type":"string"},"restartPolicy":{"type":"string"}},"required":["resourceName","restartPolicy"],"type":"object"},"type":"array"}
                        resources:
                          properties:
                            claims: {"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"required":["name"],"type":"object"},"type":"array"}
                            limits: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                            requests: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                          type: "object"
                        restartPolicy: {"type":"string"}
                        restartPolicyRules:
                          items:
                            properties:
                              action: {"type":"string"}
                              exitCodes: {"properties":{"operator":{"type":"string"},"values":{"items":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"type":"array"}},"required":["operator"],"type":"object"}
                            required: ["action"]
                            type: "object"
                          type: "array"
                        securityContext:
                          properties:
                            allowPrivilegeEscalation: {"type":"boolean"}
                            appArmorProfile: {"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"required":["type"],"type":"object"}
                            capabilities: {"properties":{"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                            privileged: {"type":"boolean"}
                            procMount: {"type":"string"}
                            readOnlyRootFilesystem: {"type":"boolean"}
                            runAsGroup: {"format":"int64","type":"integer"}
                            runAsNonRoot: {"type":"boolean"}
                            runAsUser: {"format":"int64","type":"integer"}
                            seLinuxOptions: {"properties":{"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}},"type":"object"}
                            seccompProfile: {"properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"required":["type"],"type":"object"}
                            windowsOptions: {"properties":{"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}},"type":"object"}
                          type: "object"
                        startupProbe:
                          properties:
                            exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                            failureThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            grpc: {"properties":{"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}},"required":["port"],"type":"object"}
                            httpGet:
                              properties:
                                host: {"type":"string"}
                                httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                path: {"type":"string"}
                                port: {"x-kubernetes-int-or-string":true}
                                protocol: {"type":"string"}
                                scheme: {"type":"string"}
                              required: ["port"]
                              type: "object"
                            initialDelaySeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            successThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                            terminationGracePeriodSeconds: {"format":"int64","type":"integer"}
                            timeoutSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                          type: "object"
                        stdin: {"type":"boolean"}
                        stdinOnce: {"type":"boolean"}
                        terminationMessagePath: {"type":"string"}
                        terminationMessagePolicy: {"type":"string"}
                        tty: {"type":"boolean"}
                        volumeDevices:
                          items: {"properties":{"devicePath":{"type":"string"},"name":{"type":"string"}},"required":["devicePath","name"],"type":"object"}
                          type: "array"
                          x-kubernetes-list-map-keys: ["devicePath"]
                          x-kubernetes-list-type: "map"
                        volumeMounts:
                          items:
                            properties:
                              bindMountOptions: {"items":{"type":"string"},"type":"array"}
                              mountPath: {"type":"string"}
                              mountPropagation: {"type":"string"}
                              name: {"type":"string"}
                              readOnly: {"type":"boolean"}
                              recursiveReadOnly: {"type":"string"}
                              subPath: {"type":"string"}
                              subPathExpr: {"type":"string"}
                            required: ["mountPath","name"]
                            type: "object"
                          type: "array"
                          x-kubernetes-list-map-keys: ["mountPath"]
                          x-kubernetes-list-type: "map"
                        workingDir: {"type":"string"}
                      required: ["name"]
                      type: "object"
                    type: "array"
                    x-kubernetes-list-map-keys: ["name"]
                    x-kubernetes-list-type: "map"
                  labels: {"additionalProperties":{"type":"string"},"description":"Labels to set.","type":"object"}
                  nodeName:
                    description: "NodeName indicates in which node this pod is scheduled. If empty, this pod is a candidate for scheduling by the scheduler defined in schedulerName. Once this field is set, the kubelet for this node becomes responsible for the lifecycle of this pod. This field should not be used to express a desire for the pod to be scheduled on a specific node. https://kubernetes.io/docs/concepts/scheduling-eviction/assign-pod-node/#nodename"
                    type: "string"
                  nodeSelector:
                    additionalProperties: {"type":"string"}
                    description: "NodeSelector is a selector which must be true for the pod to fit on a node. Selector which must match a node's labels for the pod to be scheduled on that node."
                    type: "object"
                  os:
                    description: "Specifies the OS of the containers in the pod. Some pod and container fields are restricted if this is set."
                    properties: {"name":{"description":"Name is the name of the operating system.","type":"string"}}
                    required: ["name"]
                    type: "object"
                  overhead:
                    additionalProperties: {"title":"Quantity","x-kubernetes-int-or-string":true}
                    description: "Overhead represents the resource overhead associated with running a pod for a given RuntimeClass. This field will be autopopulated at admission time by the RuntimeClass admission controller. If the RuntimeClass admission controller is enabled, overhead must not be set in Pod create requests. The RuntimeClass admission controller will reject Pod create requests which have the overhead already set. If RuntimeClass is configured and selected in the PodSpec, Overhead will be set to the value defined in the corresponding RuntimeClass, otherwise it will remain unset and treated as zero."
                    type: "object"
                  preemptionPolicy:
                    description: "PreemptionPolicy is the Policy for preempting pods with lower priority. One of Never, PreemptLowerPriority. When Priority Admission Controller is enabled, it prevents users from setting this field. The admission controller populates this field from PriorityClassName. Defaults to PreemptLowerPriority if unset."
                    type: "string"
                  priority:
                    description: "The priority value. Various system components use this field to find the priority of the pod. When Priority Admission Controller is enabled, it prevents users from setting this field. The admission controller populates this field from PriorityClassName. The higher the value, the higher the priority."
                    format: "int32"
                    maximum: 2147483647
                    minimum: -2147483648
                    type: "integer"
                  priorityClassName:
                    description: "If specified, indicates the pod's priority. \"system-node-critical\" and \"system-cluster-critical\" are two special keywords which indicate the highest priorities with the former being the highest priority. Any other name must be defined by creating a PriorityClass object with that name. If not specified, the pod priority will be default or zero if there is no default."
                    type: "string"
                  readinessGates:
                    description: "If specified, all readiness gates will be evaluated for pod readiness. A pod is ready when all its containers are ready AND all conditions specified in the readiness gates have status equal to \"True\""
                    items: {"properties":{"conditionType":{"description":"ConditionType refers to a condition in the pod's condition list with matching type.","type":"string"}},"required":["conditionType"],"type":"object"}
                    type: "array"
                  resourceClaims:
                    description: "ResourceClaims defines which ResourceClaims must be allocated and reserved before the Pod is allowed to start. The resources will be made available to those containers which consume them by name."
                    items:
                      properties:
                        name: {"description":"Name uniquely identifies this resource claim inside the pod.","type":"string"}
                        resourceClaimName: {"description":"ResourceClaimName is the name of a ResourceClaim object in the same namespace as this pod.","type":"string"}
                        resourceClaimTemplateName: {"description":"ResourceClaimTemplateName is the name of a ResourceClaimTemplate object in the same namespace as this pod.","type":"string"}
                      required: ["name"]
                      type: "object"
                    type: "array"
                  resources:
                    description: "Resources is the total amount of CPU and Memory resources required by all containers in the pod. It supports specifying Requests and Limits for \"cpu\", \"memory\" and \"hugepages-\" resource names only. ResourceClaims are not supported."
                    properties:
                      claims:
                        description: "Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container."
                        items: {"properties":{"name":{"type":"string"},"request":{"type":"string"}},"required":["name"],"type":"object"}
                        type: "array"
                      limits: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"description":"Limits describes the maximum amount of compute resources allowed.","type":"object"}
                      requests: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"description":"Requests describes the minimum amount of compute resources required.","type":"object"}
                    type: "object"
                  restartPolicy:
                    description: "Restart policy for all containers within the pod. One of Always, OnFailure, Never. In some contexts, only a subset of those values may be permitted. Default to Always."
                    type: "string"
                  runtimeClassName:
                    description: "RuntimeClassName refers to a RuntimeClass object in the node.k8s.io group, which should be used to run this pod.  If no RuntimeClass resource matches the named class, the pod will not be run. If unset or empty, the \"legacy\" RuntimeClass will be used, which is an implicit class with an empty definition that uses the default runtime handler."
                    type: "string"
                  schedulerName: {"description":"If specified, the pod will be dispatched by specified scheduler. If not specified, the pod will be dispatched by default scheduler.","type":"string"}
                  schedulingGates:
                    description: "SchedulingGates is an opaque list of values that if specified will block scheduling the pod. If schedulingGates is not empty, the pod will stay in the SchedulingGated state and the scheduler will not attempt to schedule the pod."
                    items: {"properties":{"name":{"description":"Name of the scheduling gate.","type":"string"}},"required":["name"],"type":"object"}
                    type: "array"
                  schedulingGroup:
                    description: "SchedulingGroup provides a reference to the immediate scheduling runtime grouping object that this Pod belongs to. This field is used by the scheduler to identify the group and apply the correct group scheduling policies. The association with a group also impacts other lifecycle aspects of a Pod that are relevant in a wider context of scheduling like preemption, resource attachment, etc. If not specified, the Pod is treated as a single unit in all of these aspects. The group object referenced by this field may not exist at the time the Pod is created. This field is immutable, but a group object with the same name may be recreated with different policies. Doing this during pod scheduling may result in the placement not conforming to the expected policies."
                    properties: {"podGroupName":{"description":"PodGroupName specifies the name of the standalone PodGroup object that represents the runtime instance of this group.","type":"string"}}
                    type: "object"
                  securityContext:
                    description: "SecurityContext holds pod-level security attributes and common container settings. Optional: Defaults to empty.  See type description for default values of each field."
                    properties:
                      appArmorProfile:
                        description: "appArmorProfile is the AppArmor options to use by the containers in this pod."
                        properties: {"localhostProfile":{"type":"string"},"type":{"type":"string"}}
                        required: ["type"]
                        type: "object"
                      fsGroup: {"description":"A special supplemental group that applies to all containers in a pod.","format":"int64","type":"integer"}
                      fsGroupChangePolicy: {"description":"fsGroupChangePolicy defines behavior of changing ownership and permission of the volume before being exposed inside Pod.","type":"string"}
                      runAsGroup: {"description":"The GID to run the entrypoint of the container process.","format":"int64","type":"integer"}
                      runAsNonRoot: {"description":"Indicates that the container must run as a non-root user.","type":"boolean"}
                      runAsUser: {"description":"The UID to run the entrypoint of the container process.","format":"int64","type":"integer"}
                      seLinuxChangePolicy: {"description":"seLinuxChangePolicy defines how the container's SELinux label is applied to all volumes used by the Pod.","type":"string"}
                      seLinuxOptions:
                        description: "The SELinux context to be applied to all containers."
                        properties: {"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}}
                        type: "object"
                      seccompProfile: {"description":"The seccomp options to use by the containers in this pod.","properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"required":["type"],"type":"object"}
                      supplementalGroups:
                        description: "A list of groups applied to the first process run in each container, in addition to the container's primary GID and fsGroup (if specified)."
                        items: {"format":"int64","type":"integer"}
                        type: "array"
                      supplementalGroupsPolicy: {"description":"Defines how supplemental groups of the first container processes are calculated.","type":"string"}
                      sysctls:
                        description: "Sysctls hold a list of namespaced sysctls used for the pod."
                        items: {"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"}
                        type: "array"
                      windowsOptions:
                        description: "The Windows specific settings applied to all containers."
                        properties: {"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}}
                        type: "object"
                    type: "object"
                  serviceAccount: {"description":"DeprecatedServiceAccount is a deprecated alias for ServiceAccountName. Deprecated: Use serviceAccountName instead.","type":"string"}
                  serviceAccountName: {"description":"ServiceAccountName is the name of the ServiceAccount to use to run this pod.","type":"string"}
                  setHostnameAsFQDN:
                    description: "If true the pod's hostname will be configured as the pod's FQDN, rather than the leaf name (the default). In Linux containers, this means setting the FQDN in the hostname field of the kernel (the nodename field of struct utsname). In Windows containers, this means setting the registry value of hostname for the registry key HKEY_LOCAL_MACHINE\\\\SYSTEM\\\\CurrentControlSet\\\\Services\\\\Tcpip\\\\Parameters to FQDN. If a pod does not have FQDN, this has no effect. Default to false."
                    type: "boolean"
                  shareProcessNamespace:
                    description: "Share a single process namespace between all of the containers in a pod. When this is set containers will be able to view and signal processes from other containers in the same pod, and the first process in each container will not be assigned PID 1. HostPID and ShareProcessNamespace cannot both be set. Optional: Default to false."
                    type: "boolean"
                  subdomain:
                    description: "If specified, the fully qualified Pod hostname will be \"<hostname>.<subdomain>.<pod namespace>.svc.<cluster domain>\". If not specified, the pod will not have a domainname at all."
                    type: "string"
                  terminationGracePeriodSeconds:
                    description: "Optional duration in seconds the pod needs to terminate gracefully. May be decreased in delete request. Value must be non-negative integer. The value zero indicates stop immediately via the kill signal (no opportunity to shut down). If this value is nil, the default grace period will be used instead. The grace period is the duration in seconds after the processes running in the pod are sent a termination signal and the time when the processes are forcibly halted with a kill signal. Set this value longer than the expected cleanup time for your process. Defaults to 30 seconds."
                    format: "int64"
                    type: "integer"
                  tolerations:
                    description: "If specified, the pod's tolerations."
                    items:
                      properties:
                        effect: {"description":"Effect indicates the taint effect to match.","type":"string"}
                        key: {"description":"Key is the taint key that the toleration applies to.","type":"string"}
                        operator: {"description":"Operator represents a key's relationship to the value.","type":"string"}
                        tolerationSeconds:
                          description: "TolerationSeconds represents the period of time the toleration (which must be of effect NoExecute, otherwise this field is ignored) tolerates the taint."
                          format: "int64"
                          type: "integer"
                        value: {"description":"Value is the taint value the toleration matches to.","type":"string"}
                      type: "object"
                    type: "array"
                  topologySpreadConstraints:
                    description: "TopologySpreadConstraints describes how a group of pods ought to spread across topology domains. Scheduler will schedule pods in a way which abides by the constraints. All topologySpreadConstraints are ANDed."
                    items:
                      properties:
                        labelSelector:
                          description: "LabelSelector is used to find matching pods."
                          properties:
                            matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                            matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                          type: "object"
                        matchLabelKeys: {"description":"MatchLabelKeys is a set of pod label keys to select the pods over which spreading will be calculated.","items":{"type":"string"},"type":"array"}
                        maxSkew: {"description":"MaxSkew describes the degree to which pods may be unevenly distributed.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        minDomains: {"description":"MinDomains indicates a minimum number of eligible domains.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        nodeAffinityPolicy: {"description":"NodeAffinityPolicy indicates how we will treat Pod's nodeAffinity/nodeSelector when calculating pod topology spread skew.","type":"string"}
                        nodeTaintsPolicy: {"description":"NodeTaintsPolicy indicates how we will treat node taints when calculating pod topology spread skew.","type":"string"}
                        topologyKey: {"description":"TopologyKey is the key of node labels.","type":"string"}
                        whenUnsatisfiable: {"description":"WhenUnsatisfiable indicates how to deal with a pod if it doesn't satisfy the spread constraint.","type":"string"}
                      required: ["maxSkew","topologyKey","whenUnsatisfiable"]
                      type: "object"
                    type: "array"
                  volumes:
                    description: "List of volumes that can be mounted by containers belonging to the pod."
                    items:
                      properties:
                        awsElasticBlockStore:
                          description: "awsElasticBlockStore represents an AWS Disk resource that is attached to a kubelet's host machine and then exposed to the pod."
                          properties: {"fsType":{"type":"string"},"partition":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"readOnly":{"type":"boolean"},"volumeID":{"type":"string"}}
                          required: ["volumeID"]
                          type: "object"
                        azureDisk:
                          description: "azureDisk represents an Azure Data Disk mount on the host and bind mount to the pod."
                          properties: {"cachingMode":{"type":"string"},"diskName":{"type":"string"},"diskURI":{"type":"string"},"fsType":{"type":"string"},"kind":{"type":"string"},"readOnly":{"type":"boolean"}}
                          required: ["diskName","diskURI"]
                          type: "object"
                        azureFile:
                          description: "azureFile represents an Azure File Service mount on the host and bind mount to the pod."
                          properties: {"readOnly":{"type":"boolean"},"secretName":{"type":"string"},"shareName":{"type":"string"}}
                          required: ["secretName","shareName"]
                          type: "object"
                        cephfs:
                          description: "cephFS represents a Ceph FS mount on the host that shares a pod's lifetime."
                          properties:
                            monitors: {"items":{"type":"string"},"type":"array"}
                            path: {"type":"string"}
                            readOnly: {"type":"boolean"}
                            secretFile: {"type":"string"}
                            secretRef: {"properties":{"name":{"type":"string"}},"required":["name"],"type":"object"}
                            user: {"type":"string"}
                          required: ["monitors"]
                          type: "object"
                        cinder:
                          description: "cinder represents a cinder volume attached and mounted on kubelets host machine."
                          properties: {"fsType":{"type":"string"},"readOnly":{"type":"boolean"},"secretRef":{"properties":{"name":{"type":"string"}},"required":["name"],"type":"object"},"volumeID":{"type":"string"}}
                          required: ["volumeID"]
                          type: "object"
                        configMap:
                          description: "configMap represents a configMap that should populate this volume"
                          properties:
                            defaultMode: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            defaultUser: {"format":"int64","type":"integer"}
                            items:
                              items:
                                properties: {"key":{"type":"string"},"mode":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"path":{"type":"string"},"user":{"format":"int64","type":"integer"}}
                                required: ["key","path"]
                                type: "object"
                              type: "array"
                            name: {"type":"string"}
                            optional: {"type":"boolean"}
                          required: ["name"]
                          type: "object"
                        csi:
                          description: "csi (Container Storage Interface) represents ephemeral storage that is handled by certain external CSI drivers."
                          properties:
                            driver: {"type":"string"}
                            fsType: {"type":"string"}
                            nodePublishSecretRef: {"properties":{"name":{"type":"string"}},"required":["name"],"type":"object"}
                            readOnly: {"type":"boolean"}
                            volumeAttributes: {"additionalProperties":{"type":"string"},"type":"object"}
                          required: ["driver"]
                          type: "object"
                        downwardAPI:
                          description: "downwardAPI represents downward API about the pod that should populate this volume"
                          properties:
                            defaultMode: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            defaultUser: {"format":"int64","type":"integer"}
                            items:
                              items:
                                properties:
                                  fieldRef: {"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"required":["fieldPath"],"type":"object"}
                                  mode: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                  path: {"type":"string"}
                                  resourceFieldRef: {"properties":{"containerName":{"type":"string"},"divisor":{"title":"Quantity","x-kubernetes-int-or-string":true},"resource":{"type":"string"}},"required":["resource"],"type":"object"}
                                  user: {"format":"int64","type":"integer"}
                                required: ["path"]
                                type: "object"
                              type: "array"
                          type: "object"
                        emptyDir:
                          description: "emptyDir represents a temporary directory that shares a pod's lifetime."
                          properties: {"medium":{"type":"string"},"mode":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"sizeLimit":{"title":"Quantity","x-kubernetes-int-or-string":true}}
                          type: "object"
                        ephemeral:
                          description: "ephemeral represents a volume that is handled by a cluster storage driver."
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata: {"properties":{"annotations":{"additionalProperties":{"type":"string"},"type":"object"},"labels":{"additionalProperties":{"type":"string"},"type":"object"}},"type":"object"}
                                spec:
                                  properties:
                                    accessModes: {"items":{"type":"string"},"type":"array"}
                                    dataSource: {"properties":{"apiGroup":{"type":"string"},"kind":{"type":"string"},"name":{"type":"string"}},"required":["kind","name"],"type":"object"}
                                    dataSourceRef: {"properties":{"apiGroup":{"type":"string"},"kind":{"type":"string"},"name":{"type":"string"},"namespace":{"type":"string"}},"required":["kind","name"],"type":"object"}
                                    resources:
                                      properties:
                                        limits: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                                        requests: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                                      type: "object"
                                    selector:
                                      properties:
                                        matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                        matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                      type: "object"
                                    storageClassName: {"type":"string"}
                                    volumeAttributesClassName: {"type":"string"}
                                    volumeMode: {"type":"string"}
                                    volumeName: {"type":"string"}
                                  type: "object"
                              required: ["spec"]
                              type: "object"
                          type: "object"
                        fc:
                          description: "fc represents a Fibre Channel resource that is attached to a kubelet's host machine and then exposed to the pod."
                          properties:
                            fsType: {"type":"string"}
                            lun: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            readOnly: {"type":"boolean"}
                            targetWWNs: {"items":{"type":"string"},"type":"array"}
                            wwids: {"items":{"type":"string"},"type":"array"}
                          type: "object"
                        flexVolume:
                          description: "flexVolume represents a generic volume resource that is provisioned/attached using an exec based plugin."
                          properties:
                            driver: {"type":"string"}
                            fsType: {"type":"string"}
                            options: {"additionalProperties":{"type":"string"},"type":"object"}
                            readOnly: {"type":"boolean"}
                            secretRef: {"properties":{"name":{"type":"string"}},"required":["name"],"type":"object"}
                          required: ["driver"]
                          type: "object"
                        flocker: {"description":"flocker represents a Flocker volume attached to a kubelet's host machine.","properties":{"datasetName":{"type":"string"},"datasetUUID":{"type":"string"}},"type":"object"}
                        gcePersistentDisk:
                          description: "gcePersistentDisk represents a GCE Disk resource that is attached to a kubelet's host machine and then exposed to the pod."
                          properties: {"fsType":{"type":"string"},"partition":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"pdName":{"type":"string"},"readOnly":{"type":"boolean"}}
                          required: ["pdName"]
                          type: "object"
                        gitRepo:
                          description: "gitRepo represents a git repository at a particular revision."
                          properties: {"directory":{"type":"string"},"repository":{"type":"string"},"revision":{"type":"string"}}
                          required: ["repository"]
                          type: "object"
                        glusterfs:
                          description: "glusterfs represents a Glusterfs mount on the host that shares a pod's lifetime."
                          properties: {"endpoints":{"type":"string"},"path":{"type":"string"},"readOnly":{"type":"boolean"}}
                          required: ["endpoints","path"]
                          type: "object"
                        hostPath:
                          description: "hostPath represents a pre-existing file or directory on the host machine that is directly exposed to the container."
                          properties: {"path":{"type":"string"},"type":{"type":"string"}}
                          required: ["path"]
                          type: "object"
                        image:
                          description: "image represents an OCI object (a container image or artifact) pulled and mounted on the kubelet's host machine."
                          properties: {"pullPolicy":{"type":"string"},"reference":{"type":"string"}}
                          type: "object"
                        iscsi:
                          description: "iscsi represents an ISCSI Disk resource that is attached to a kubelet's host machine and then exposed to the pod."
                          properties:
                            chapAuthDiscovery: {"type":"boolean"}
                            chapAuthSession: {"type":"boolean"}
                            fsType: {"type":"string"}
                            initiatorName: {"type":"string"}
                            iqn: {"type":"string"}
                            iscsiInterface: {"type":"string"}
                            lun: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            portals: {"items":{"type":"string"},"type":"array"}
                            readOnly: {"type":"boolean"}
                            secretRef: {"properties":{"name":{"type":"string"}},"required":["name"],"type":"object"}
                            targetPortal: {"type":"string"}
                          required: ["iqn","lun","targetPortal"]
                          type: "object"
                        name: {"description":"name of the volume.","type":"string"}
                        nfs:
                          description: "nfs represents an NFS mount on the host that shares a pod's lifetime"
                          properties: {"path":{"type":"string"},"readOnly":{"type":"boolean"},"server":{"type":"string"}}
                          required: ["path","server"]
                          type: "object"
                        persistentVolumeClaim:
                          description: "persistentVolumeClaimVolumeSource represents a reference to a PersistentVolumeClaim in the same namespace."
                          properties: {"claimName":{"type":"string"},"readOnly":{"type":"boolean"}}
                          required: ["claimName"]
                          type: "object"
                        photonPersistentDisk:
                          description: "photonPersistentDisk represents a PhotonController persistent disk attached and mounted on kubelets host machine."
                          properties: {"fsType":{"type":"string"},"pdID":{"type":"string"}}
                          required: ["pdID"]
                          type: "object"
                        portworxVolume:
                          description: "portworxVolume represents a portworx volume attached and mounted on kubelets host machine."
                          properties: {"fsType":{"type":"string"},"readOnly":{"type":"boolean"},"volumeID":{"type":"string"}}
                          required: ["volumeID"]
                          type: "object"
                        projected:
                          description: "projected items for all in one resources secrets, configmaps, and downward API"
                          properties:
                            defaultMode: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            defaultUser: {"format":"int64","type":"integer"}
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      name: {"type":"string"}
                                      optional: {"type":"boolean"}
                                      path: {"type":"string"}
                                      signerName: {"type":"string"}
                                      user: {"format":"int64","type":"integer"}
                                    required: ["path"]
                                    type: "object"
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties: {"key":{"type":"string"},"mode":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"path":{"type":"string"},"user":{"format":"int64","type":"integer"}}
                                          required: ["key","path"]
                                          type: "object"
                                        type: "array"
                                      name: {"type":"string"}
                                      optional: {"type":"boolean"}
                                    required: ["name"]
                                    type: "object"
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef: {"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"required":["fieldPath"],"type":"object"}
                                            mode: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                            path: {"type":"string"}
                                            resourceFieldRef: {"properties":{"containerName":{"type":"string"},"divisor":{"title":"Quantity","x-kubernetes-int-or-string":true},"resource":{"type":"string"}},"required":["resource"],"type":"object"}
                                            user: {"format":"int64","type":"integer"}
                                          required: ["path"]
                                          type: "object"
                                        type: "array"
                                    type: "object"
                                  podCertificate:
                                    properties:
                                      certificateChainPath: {"type":"string"}
                                      credentialBundlePath: {"type":"string"}
                                      keyPath: {"type":"string"}
                                      keyType: {"type":"string"}
                                      maxExpirationSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                      signerName: {"type":"string"}
                                      user: {"format":"int64","type":"integer"}
                                      userAnnotations: {"additionalProperties":{"type":"string"},"type":"object"}
                                    required: ["keyType","signerName"]
                                    type: "object"
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties: {"key":{"type":"string"},"mode":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"path":{"type":"string"},"user":{"format":"int64","type":"integer"}}
                                          required: ["key","path"]
                                          type: "object"
                                        type: "array"
                                      name: {"type":"string"}
                                      optional: {"type":"boolean"}
                                    required: ["name"]
                                    type: "object"
                                  serviceAccountToken:
                                    properties: {"audience":{"type":"string"},"expirationSeconds":{"format":"int64","type":"integer"},"path":{"type":"string"},"user":{"format":"int64","type":"integer"}}
                                    required: ["path"]
                                    type: "object"
                                type: "object"
                              type: "array"
                          type: "object"
                        quobyte:
                          description: "quobyte represents a Quobyte mount on the host that shares a pod's lifetime."
                          properties: {"group":{"type":"string"},"readOnly":{"type":"boolean"},"registry":{"type":"string"},"tenant":{"type":"string"},"user":{"type":"string"},"volume":{"type":"string"}}
                          required: ["registry","volume"]
                          type: "object"
                        rbd:
                          description: "rbd represents a Rados Block Device mount on the host that shares a pod's lifetime."
                          properties:
                            fsType: {"type":"string"}
                            image: {"type":"string"}
                            keyring: {"type":"string"}
                            monitors: {"items":{"type":"string"},"type":"array"}
                            pool: {"type":"string"}
                            readOnly: {"type":"boolean"}
                            secretRef: {"properties":{"name":{"type":"string"}},"required":["name"],"type":"object"}
                            user: {"type":"string"}
                          required: ["image","monitors"]
                          type: "object"
                        scaleIO:
                          description: "scaleIO represents a ScaleIO persistent volume attached and mounted on Kubernetes nodes."
                          properties:
                            fsType: {"type":"string"}
                            gateway: {"type":"string"}
                            protectionDomain: {"type":"string"}
                            readOnly: {"type":"boolean"}
                            secretRef: {"properties":{"name":{"type":"string"}},"required":["name"],"type":"object"}
                            sslEnabled: {"type":"boolean"}
                            storageMode: {"type":"string"}
                            storagePool: {"type":"string"}
                            system: {"type":"string"}
                            volumeName: {"type":"string"}
                          required: ["gateway","secretRef","system"]
                          type: "object"
                        secret:
                          description: "secret represents a secret that should populate this volume."
                          properties:
                            defaultMode: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            defaultUser: {"format":"int64","type":"integer"}
                            items:
                              items:
                                properties: {"key":{"type":"string"},"mode":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"path":{"type":"string"},"user":{"format":"int64","type":"integer"}}
                                required: ["key","path"]
                                type: "object"
                              type: "array"
                            optional: {"type":"boolean"}
                            secretName: {"type":"string"}
                          type: "object"
                        storageos:
                          description: "storageOS represents a StorageOS volume attached and mounted on Kubernetes nodes."
                          properties:
                            fsType: {"type":"string"}
                            readOnly: {"type":"boolean"}
                            secretRef: {"properties":{"name":{"type":"string"}},"required":["name"],"type":"object"}
                            volumeName: {"type":"string"}
                            volumeNamespace: {"type":"string"}
                          type: "object"
                        vsphereVolume:
                          description: "vsphereVolume represents a vSphere volume attached and mounted on kubelets host machine."
                          properties: {"fsType":{"type":"string"},"storagePolicyID":{"type":"string"},"storagePolicyName":{"type":"string"},"volumePath":{"type":"string"}}
                          required: ["volumePath"]
                          type: "object"
                      required: ["name"]
                      type: "object"
                    type: "array"
                    x-kubernetes-list-map-keys: ["name"]
                    x-kubernetes-list-type: "map"
                type: "object"
              port:
                description: "The TCP port that the application listens on, from 1 to 65535. It is named `http`, and gets a Service with the stack's name. Leave it out for a worker that takes no traffic."
                format: "int32"
                maximum: 2147483647
                minimum: -2147483648
                type: "integer"
              ports:
                description: "List of ports to expose from the container. Not specifying a port here DOES NOT prevent that port from being exposed. Any port which is listening on the default \"0.0.0.0\" address inside a container will be accessible from the network. Modifying this array with strategic merge patch may corrupt the data. For more information See https://github.com/kubernetes/kubernetes/issues/108255. Cannot be updated."
                items:
                  properties:
                    containerPort: {"description":"Number of port to expose on the pod's IP address.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                    hostIP: {"description":"What host IP to bind the external port to.","type":"string"}
                    hostPort: {"description":"Number of port to expose on the host.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                    name: {"description":"If specified, this must be an IANA_SVC_NAME and unique within the pod.","type":"string"}
                    protocol: {"description":"Protocol for port.","type":"string"}
                  required: ["containerPort"]
                  type: "object"
                type: "array"
              postDeploy:
                description: "Jobs that run, in order, once a release is stable and no pod of an older revision is left."
                items:
                  properties:
                    activeDeadlineSeconds: {"description":"How long one run may take in all. Defaults to 1800, but a cron job has no limit unless it is given one.","format":"int64","type":"integer"}
                    affinity:
                      description: "Replaces the pods' affinity."
                      properties:
                        nodeAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  preference:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["preference","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              properties:
                                nodeSelectorTerms:
                                  items:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    type: "object"
                                  type: "array"
                              required: ["nodeSelectorTerms"]
                              type: "object"
                          type: "object"
                        podAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      namespaceSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      namespaces: {"items":{"type":"string"},"type":"array"}
                                      topologyKey: {"type":"string"}
                                    required: ["topologyKey"]
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["podAffinityTerm","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  namespaceSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  namespaces: {"items":{"type":"string"},"type":"array"}
                                  topologyKey: {"type":"string"}
                                required: ["topologyKey"]
                                type: "object"
                              type: "array"
                          type: "object"
                        podAntiAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      namespaceSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      namespaces: {"items":{"type":"string"},"type":"array"}
                                      topologyKey: {"type":"string"}
                                    required: ["topologyKey"]
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["podAffinityTerm","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  namespaceSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  namespaces: {"items":{"type":"string"},"type":"array"}
                                  topologyKey: {"type":"string"}
                                required: ["topologyKey"]
                                type: "object"
                              type: "array"
                          type: "object"
                      type: "object"
                    annotations: {"additionalProperties":{"type":"string"},"description":"Annotations to set.","type":"object"}
                    args: {"description":"Replaces the main container's arguments.","items":{"type":"string"},"type":"array"}
                    backoffLimit: {"description":"How many times a failed run is tried again. Defaults to 0.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                    child:
                      description: "The name, labels and annotations of its Deployment, CronJob or Job alone. The name defaults to the stack's and the process's, and a Job cannot be given one."
                      properties: {"annotations":{"additionalProperties":{"type":"string"},"type":"object"},"labels":{"additionalProperties":{"type":"string"},"type":"object"},"name":{"type":"string"}}
                      type: "object"
                    command: {"description":"Replaces the main container's command, and its arguments too.","items":{"type":"string"},"type":"array"}
                    env:
                      description: "Added to the main container's variables. One of the same name is replaced."
                      items:
                        properties:
                          name: {"type":"string"}
                          value: {"type":"string"}
                          valueFrom:
                            properties:
                              configMapKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                              fieldRef: {"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"required":["fieldPath"],"type":"object"}
                              fileKeyRef: {"properties":{"key":{"type":"string"},"optional":{"type":"boolean"},"path":{"type":"string"},"volumeName":{"type":"string"}},"required":["key","path","volumeName"],"type":"object"}
                              resourceFieldRef: {"properties":{"containerName":{"type":"string"},"divisor":{"title":"Quantity","x-kubernetes-int-or-string":true},"resource":{"type":"string"}},"required":["resource"],"type":"object"}
                              secretKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                            type: "object"
                        required: ["name"]
                        type: "object"
                      type: "array"
                    envFrom:
                      description: "Added to the main container's sources of variables."
                      items:
                        properties:
                          configMapRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                          prefix: {"type":"string"}
                          secretRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                        type: "object"
                      type: "array"
                    image: {"description":"The image to run. Defaults to the main container's.","type":"string"}
                    include:
                      description: "The names of the pod's init containers and sidecars to keep. By default a worker keeps all, and anything else keeps the init containers and native sidecars."
                      items: {"type":"string"}
                      type: "array"
                    labels: {"additionalProperties":{"type":"string"},"description":"Labels to set.","type":"object"}
                    name: {"description":"Names the process and its container, and follows the stack's name in the names of its objects.","type":"string"}
                    nodeSelector: {"additionalProperties":{"type":"string"},"description":"Replaces the pods' node selector.","type":"object"}
                    override:
                      description: "Every other way in which its pod differs from the main pod. It takes `remove`, the fields of a container, and `pod`, as the top of the spec does. Admission checks what is inside."
                      title: "Override"
                      type: "object"
                      x-kubernetes-preserve-unknown-fields: true
                    priorityClassName: {"description":"Replaces the pods' priority class.","type":"string"}
                    resources:
                      description: "Replaces the main container's resources."
                      properties:
                        claims: {"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"required":["name"],"type":"object"},"type":"array"}
                        limits: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                        requests: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                      type: "object"
                    serviceAccountName: {"description":"Replaces the pods' service account.","type":"string"}
                    terminationGracePeriodSeconds: {"description":"Replaces the time that a pod gets to stop.","format":"int64","type":"integer"}
                    tolerations:
                      description: "Replaces the pods' tolerations."
                      items: {"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"format":"int64","type":"integer"},"value":{"type":"string"}},"type":"object"}
                      type: "array"
                  required: ["name"]
                  type: "object"
                type: "array"
              preDeploy:
                description: "Jobs that must succeed, in order, before the main pods get a new revision. Each inherits the pods' settings."
                items:
                  properties:
                    activeDeadlineSeconds: {"description":"How long one run may take in all. Defaults to 1800, but a cron job has no limit unless it is given one.","format":"int64","type":"integer"}
                    affinity:
                      description: "Replaces the pods' affinity."
                      properties:
                        nodeAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  preference:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["preference","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              properties:
                                nodeSelectorTerms:
                                  items:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    type: "object"
                                  type: "array"
                              required: ["nodeSelectorTerms"]
                              type: "object"
                          type: "object"
                        podAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      namespaceSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      namespaces: {"items":{"type":"string"},"type":"array"}
                                      topologyKey: {"type":"string"}
                                    required: ["topologyKey"]
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["podAffinityTerm","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  namespaceSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  namespaces: {"items":{"type":"string"},"type":"array"}
                                  topologyKey: {"type":"string"}
                                required: ["topologyKey"]
                                type: "object"
                              type: "array"
                          type: "object"
                        podAntiAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      namespaceSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      namespaces: {"items":{"type":"string"},"type":"array"}
                                      topologyKey: {"type":"string"}
                                    required: ["topologyKey"]
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["podAffinityTerm","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  namespaceSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  namespaces: {"items":{"type":"string"},"type":"array"}
                                  topologyKey: {"type":"string"}
                                required: ["topologyKey"]
                                type: "object"
                              type: "array"
                          type: "object"
                      type: "object"
                    annotations: {"additionalProperties":{"type":"string"},"description":"Annotations to set.","type":"object"}
                    args: {"description":"Replaces the main container's arguments.","items":{"type":"string"},"type":"array"}
                    backoffLimit: {"description":"How many times a failed run is tried again. Defaults to 0.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                    child:
                      description: "The name, labels and annotations of its Deployment, CronJob or Job alone. The name defaults to the stack's and the process's, and a Job cannot be given one."
                      properties: {"annotations":{"additionalProperties":{"type":"string"},"type":"object"},"labels":{"additionalProperties":{"type":"string"},"type":"object"},"name":{"type":"string"}}
                      type: "object"
                    command: {"description":"Replaces the main container's command, and its arguments too.","items":{"type":"string"},"type":"array"}
                    env:
                      description: "Added to the main container's variables. One of the same name is replaced."
                      items:
                        properties:
                          name: {"type":"string"}
                          value: {"type":"string"}
                          valueFrom:
                            properties:
                              configMapKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                              fieldRef: {"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"required":["fieldPath"],"type":"object"}
                              fileKeyRef: {"properties":{"key":{"type":"string"},"optional":{"type":"boolean"},"path":{"type":"string"},"volumeName":{"type":"string"}},"required":["key","path","volumeName"],"type":"object"}
                              resourceFieldRef: {"properties":{"containerName":{"type":"string"},"divisor":{"title":"Quantity","x-kubernetes-int-or-string":true},"resource":{"type":"string"}},"required":["resource"],"type":"object"}
                              secretKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                            type: "object"
                        required: ["name"]
                        type: "object"
                      type: "array"
                    envFrom:
                      description: "Added to the main container's sources of variables."
                      items:
                        properties:
                          configMapRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                          prefix: {"type":"string"}
                          secretRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                        type: "object"
                      type: "array"
                    image: {"description":"The image to run. Defaults to the main container's.","type":"string"}
                    include:
                      description: "The names of the pod's init containers and sidecars to keep. By default a worker keeps all, and anything else keeps the init containers and native sidecars."
                      items: {"type":"string"}
                      type: "array"
                    labels: {"additionalProperties":{"type":"string"},"description":"Labels to set.","type":"object"}
                    name: {"description":"Names the process and its container, and follows the stack's name in the names of its objects.","type":"string"}
                    nodeSelector: {"additionalProperties":{"type":"string"},"description":"Replaces the pods' node selector.","type":"object"}
                    override:
                      description: "Every other way in which its pod differs from the main pod. It takes `remove`, the fields of a container, and `pod`, as the top of the spec does. Admission checks what is inside."
                      title: "Override"
                      type: "object"
                      x-kubernetes-preserve-unknown-fields: true
                    priorityClassName: {"description":"Replaces the pods' priority class.","type":"string"}
                    resources:
                      description: "Replaces the main container's resources."
                      properties:
                        claims: {"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"required":["name"],"type":"object"},"type":"array"}
                        limits: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                        requests: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                      type: "object"
                    serviceAccountName: {"description":"Replaces the pods' service account.","type":"string"}
                    terminationGracePeriodSeconds: {"description":"Replaces the time that a pod gets to stop.","format":"int64","type":"integer"}
                    tolerations:
                      description: "Replaces the pods' tolerations."
                      items: {"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"format":"int64","type":"integer"},"value":{"type":"string"}},"type":"object"}
                      type: "array"
                  required: ["name"]
                  type: "object"
                type: "array"
              readinessProbe:
                description: "Periodic probe of container service readiness. Container will be removed from service endpoints if the probe fails. Cannot be updated."
                properties:
                  exec: {"description":"Exec specifies a command to execute in the container.","properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                  failureThreshold: {"description":"Minimum consecutive failures for the probe to be considered failed after having succeeded.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  grpc:
                    description: "GRPC specifies a GRPC HealthCheckRequest."
                    properties: {"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}}
                    required: ["port"]
                    type: "object"
                  httpGet:
                    description: "HTTPGet specifies an HTTP GET request to perform."
                    properties:
                      host: {"type":"string"}
                      httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                      path: {"type":"string"}
                      port: {"x-kubernetes-int-or-string":true}
                      protocol: {"type":"string"}
                      scheme: {"type":"string"}
                    required: ["port"]
                    type: "object"
                  initialDelaySeconds: {"description":"Number of seconds after the container has started before liveness probes are initiated.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  periodSeconds: {"description":"How often (in seconds) to perform the probe.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  successThreshold: {"description":"Minimum consecutive successes for the probe to be considered successful after having failed.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  tcpSocket: {"description":"TCPSocket specifies a connection to a TCP port.","properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                  terminationGracePeriodSeconds: {"description":"Optional duration in seconds the pod needs to terminate gracefully upon probe failure.","format":"int64","type":"integer"}
                  timeoutSeconds: {"description":"Number of seconds after which the probe times out.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                type: "object"
              replicas: {"default":1,"description":"How many pods to run. Unused while autoscaling is enabled.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
              resizePolicy:
                description: "Resources resize policy for the container. This field cannot be set on ephemeral containers."
                items:
                  properties:
                    resourceName: {"description":"Name of the resource to which this resource resize policy applies.","type":"string"}
                    restartPolicy: {"description":"Restart policy to apply when specified resource is resized.","type":"string"}
                  required: ["resourceName","restartPolicy"]
                  type: "object"
                type: "array"
              resources:
                description: "Compute Resources required by this container. Cannot be updated."
                properties:
                  claims:
                    description: "Claims lists the names of resources, defined in spec.resourceClaims, that are used by this container."
                    items: {"properties":{"name":{"type":"string"},"request":{"type":"string"}},"required":["name"],"type":"object"}
                    type: "array"
                  limits: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"description":"Limits describes the maximum amount of compute resources allowed.","type":"object"}
                  requests: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"description":"Requests describes the minimum amount of compute resources required.","type":"object"}
                type: "object"
              restartPolicy:
                description: "RestartPolicy defines the restart behavior of individual containers in a pod. This overrides the pod-level restart policy. When this field is not specified, the restart behavior is defined by the Pod's restart policy and the container type. Additionally, setting the RestartPolicy as \"Always\" for the init container will have the following effect: this init container will be continually restarted on exit until all regular containers have terminated. Once all regular containers have completed, all init containers with restartPolicy \"Always\" will be shut down. This lifecycle differs from normal init containers and is often referred to as a \"sidecar\" container. Although this init container still starts in the init container sequence, it does not wait for the container to complete before proceeding to the next init container. Instead, the next init container starts immediately after this init container is started, or after any startupProbe has successfully completed."
                type: "string"
              restartPolicyRules:
                description: "Represents a list of rules to be checked to determine if the container should be restarted on exit. The rules are evaluated in order. Once a rule matches a container exit condition, the remaining rules are ignored. If no rule matches the container exit condition, the Container-level restart policy determines the whether the container is restarted or not. Constraints on the rules: - At most 20 rules are allowed. - Rules can have the same action. - Identical rules are not forbidden in validations. When rules are specified, container MUST set RestartPolicy explicitly even it if matches the Pod's RestartPolicy."
                items:
                  properties:
                    action: {"description":"Specifies the action taken on a container exit if the requirements are satisfied.","type":"string"}
                    exitCodes:
                      description: "Represents the exit codes to check on container exits."
                      properties: {"operator":{"type":"string"},"values":{"items":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"type":"array"}}
                      required: ["operator"]
                      type: "object"
                  required: ["action"]
                  type: "object"
                type: "array"
              rollout:
                description: "How a new version replaces the old one."
                properties:
                  autoRollback: {"description":"Returns to the revision that served before when a release fails. The spec is left as it is. Defaults to true.","type":"boolean"}
                  canary:
                    description: "Tries a release on a few extra pods first, and compares them with those that serve."
                    properties:
                      checks:
                        description: "What the canary is judged by, beyond the health of its pods."
                        items:
                          properties:
                            errorRate:
                              description: "Compares the share of failed requests, from a counter in the pods' own metrics."
                              properties:
                                by: {"description":"The label that names a route. Each route is judged too. Defaults to a well-known one, such as `route` or `view`.","type":"string"}
                                counter: {"description":"The name of a counter of requests, such as `http_requests_total`. Defaults to a well-known one that the serving pods have.","type":"string"}
                                errors:
                                  additionalProperties: {"type":"string"}
                                  description: "For each label, a regular expression. A series counts as errors if all of them match whole values. Defaults to the server's faults among the HTTP statuses or gRPC codes in a label such as `code` or `status`."
                                  type: "object"
                                httpHeaders:
                                  description: "Headers to send, as in `httpGet`."
                                  items: {"properties":{"name":{"description":"The header field name.","type":"string"},"value":{"description":"The header field value","type":"string"}},"required":["name","value"],"type":"object"}
                                  type: "array"
                                maxSlowdown: {"description":"A sample is slow if the canary's mean time is over this many times the serving pods', and 100 ms more. Defaults to 2. With 0, time is not judged.","format":"double","type":"number"}
                                minRequests: {"description":"A step with traffic is held until the canary has had this many requests from users. Defaults to 0.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                path: {"description":"The path of the metrics. Defaults to `/metrics`.","type":"string"}
                                port: {"description":"The name or number of the port that serves the metrics. Defaults to the first.","x-kubernetes-int-or-string":true}
                                scheme: {"description":"`HTTP`, the default, or `HTTPS`. As in a probe, the certificate is not checked.","type":"string"}
                                timer: {"description":"The name of a histogram or summary of the requests' times, without `_sum`. Defaults to a well-known one.","type":"string"}
                                tolerancePercent: {"description":"With no more than this percentage of errors, only a broken route or slowness fails a canary. Defaults to 1.","format":"double","type":"number"}
                              type: "object"
                            httpGet:
                              description: "A request that is sent to the canary and to the serving pods, before traffic and throughout."
                              properties:
                                bodyContains: {"description":"Text that a good answer has in its first MiB.","type":"string"}
                                httpHeaders:
                                  description: "Headers to send. They replace the `Host` and `X-Forwarded-Proto` that follow from the Ingress or the route."
                                  items: {"properties":{"name":{"description":"The header field name.","type":"string"},"value":{"description":"The header field value","type":"string"}},"required":["name","value"],"type":"object"}
                                  type: "array"
                                maxSlowdown: {"description":"A sample is slow if the canary's mean time is over this many times the serving pods', and 100 ms more. Defaults to 2. With 0, time is not judged.","format":"double","type":"number"}
                                path: {"description":"The path to ask for. Defaults to `/`.","type":"string"}
                                port: {"description":"The name or number of a port that the pod declares. Defaults to the first.","x-kubernetes-int-or-string":true}
                                scheme: {"description":"`HTTP`, the default, or `HTTPS`. As in a probe, the certificate is not checked.","type":"string"}
                                status: {"description":"The status code of a good answer. Defaults to any from 200 to 299.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                timeoutSeconds: {"description":"How long an answer may take, up to 10. Defaults to 2.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              type: "object"
                            job:
                              description: "A command that runs once before traffic, with the canary's address in `CANARY_URL`. It must exit with 0."
                              properties:
                                activeDeadlineSeconds: {"format":"int64","type":"integer"}
                                affinity:
                                  properties:
                                    nodeAffinity:
                                      properties:
                                        preferredDuringSchedulingIgnoredDuringExecution:
                                          items:
                                            properties:
                                              preference:
                                                properties:
                                                  matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                  matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                type: "object"
                                              weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                            required: ["preference","weight"]
                                            type: "object"
                                          type: "array"
                                        requiredDuringSchedulingIgnoredDuringExecution:
                                          properties:
                                            nodeSelectorTerms:
                                              items:
                                                properties:
                                                  matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                  matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                type: "object"
                                              type: "array"
                                          required: ["nodeSelectorTerms"]
                                          type: "object"
                                      type: "object"
                                    podAffinity:
                                      properties:
                                        preferredDuringSchedulingIgnoredDuringExecution:
                                          items:
                                            properties:
                                              podAffinityTerm:
                                                properties:
                                                  labelSelector:
                                                    properties:
                                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                                    type: "object"
                                                  matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                                  mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                                  namespaceSelector:
                                                    properties:
                                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                                    type: "object"
                                                  namespaces: {"items":{"type":"string"},"type":"array"}
                                                  topologyKey: {"type":"string"}
                                                required: ["topologyKey"]
                                                type: "object"
                                              weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                            required: ["podAffinityTerm","weight"]
                                            type: "object"
                                          type: "array"
                                        requiredDuringSchedulingIgnoredDuringExecution:
                                          items:
                                            properties:
                                              labelSelector:
                                                properties:
                                                  matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                  matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                                type: "object"
                                              matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                              mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                              namespaceSelector:
                                                properties:
                                                  matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                  matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                                type: "object"
                                              namespaces: {"items":{"type":"string"},"type":"array"}
                                              topologyKey: {"type":"string"}
                                            required: ["topologyKey"]
                                            type: "object"
                                          type: "array"
                                      type: "object"
                                    podAntiAffinity:
                                      properties:
                                        preferredDuringSchedulingIgnoredDuringExecution:
                                          items:
                                            properties:
                                              podAffinityTerm:
                                                properties:
                                                  labelSelector:
                                                    properties:
                                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                                    type: "object"
                                                  matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                                  mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                                  namespaceSelector:
                                                    properties:
                                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                                    type: "object"
                                                  namespaces: {"items":{"type":"string"},"type":"array"}
                                                  topologyKey: {"type":"string"}
                                                required: ["topologyKey"]
                                                type: "object"
                                              weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                            required: ["podAffinityTerm","weight"]
                                            type: "object"
                                          type: "array"
                                        requiredDuringSchedulingIgnoredDuringExecution:
                                          items:
                                            properties:
                                              labelSelector:
                                                properties:
                                                  matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                  matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                                type: "object"
                                              matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                              mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                              namespaceSelector:
                                                properties:
                                                  matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                                  matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                                type: "object"
                                              namespaces: {"items":{"type":"string"},"type":"array"}
                                              topologyKey: {"type":"string"}
                                            required: ["topologyKey"]
                                            type: "object"
                                          type: "array"
                                      type: "object"
                                  type: "object"
                                annotations: {"additionalProperties":{"type":"string"},"type":"object"}
                                args: {"items":{"type":"string"},"type":"array"}
                                backoffLimit: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                child: {"properties":{"annotations":{"additionalProperties":{"type":"string"},"type":"object"},"labels":{"additionalProperties":{"type":"string"},"type":"object"},"name":{"type":"string"}},"type":"object"}
                                command: {"items":{"type":"string"},"type":"array"}
                                env:
                                  items:
                                    properties:
                                      name: {"type":"string"}
                                      value: {"type":"string"}
                                      valueFrom:
                                        properties:
                                          configMapKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                                          fieldRef: {"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"required":["fieldPath"],"type":"object"}
                                          fileKeyRef: {"properties":{"key":{"type":"string"},"optional":{"type":"boolean"},"path":{"type":"string"},"volumeName":{"type":"string"}},"required":["key","path","volumeName"],"type":"object"}
                                          resourceFieldRef: {"properties":{"containerName":{"type":"string"},"divisor":{"title":"Quantity","x-kubernetes-int-or-string":true},"resource":{"type":"string"}},"required":["resource"],"type":"object"}
                                          secretKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                                        type: "object"
                                    required: ["name"]
                                    type: "object"
                                  type: "array"
                                envFrom:
                                  items:
                                    properties:
                                      configMapRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                                      prefix: {"type":"string"}
                                      secretRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                                    type: "object"
                                  type: "array"
                                image: {"type":"string"}
                                include: {"items":{"type":"string"},"type":"array"}
                                labels: {"additionalProperties":{"type":"string"},"type":"object"}
                                nodeSelector: {"additionalProperties":{"type":"string"},"type":"object"}
                                override: {"title":"Override","type":"object","x-kubernetes-preserve-unknown-fields":true}
                                priorityClassName: {"type":"string"}
                                resources:
                                  properties:
                                    claims: {"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"required":["name"],"type":"object"},"type":"array"}
                                    limits: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                                    requests: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                                  type: "object"
                                serviceAccountName: {"type":"string"}
                                terminationGracePeriodSeconds: {"format":"int64","type":"integer"}
                                tolerations:
                                  items: {"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"format":"int64","type":"integer"},"value":{"type":"string"}},"type":"object"}
                                  type: "array"
                              type: "object"
                            name: {"description":"Names the check in status. Set exactly one of the other fields.","type":"string"}
                            prometheus:
                              description: "A query to the installation's Prometheus, which runs once for the canary and once for the serving pods."
                              properties:
                                max: {"description":"The highest good value.","format":"double","type":"number"}
                                min: {"description":"The lowest good value.","format":"double","type":"number"}
                                query: {"description":"A query that gives one number. `$pods` stands for a regular expression of one side's pod names.","type":"string"}
                              required: ["query"]
                              type: "object"
                          required: ["name"]
                          type: "object"
                        type: "array"
                      preview:
                        description: "Requests that go to the canary whatever its share, once its checks before traffic have passed."
                        properties:
                          header:
                            description: "A request to the `httpRoute` goes to the canary if it has this header, with exactly this value."
                            properties: {"name":{"description":"The header's name.","type":"string"},"value":{"description":"Its value.","type":"string"}}
                            required: ["name","value"]
                            type: "object"
                          hostnames: {"description":"Host names that lead only to the canary, by the stack's `httpRoute` or `ingress`.","items":{"type":"string"},"type":"array"}
                        type: "object"
                      split:
                        description: "`Route` gives the canary its share by the weights of the `httpRoute`, and `Pods` by its number of pods. Defaults to `Route` if the stack has an `httpRoute` and no `ingress`."
                        type: "string"
                      steps:
                        description: "The shares of the traffic that the canary gets, one after the other. Defaults to one step of 10 percent."
                        items:
                          properties:
                            approve: {"description":"After that, wait for `kubectl appstack promote`.","type":"boolean"}
                            percent:
                              description: "The canary's share of the traffic, from 0 to 100. With 100, a full set of new pods takes it all at once. The split `Pods` cannot give a share from 51 to 99."
                              format: "int32"
                              maximum: 2147483647
                              minimum: -2147483648
                              type: "integer"
                            seconds: {"description":"How long the step is watched, with its pods ready. Defaults to 60.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                          required: ["percent"]
                          type: "object"
                        type: "array"
                      sticky: {"description":"With the split `Route`, a cookie keeps each browser on one side for the whole step.","type":"boolean"}
                      warmupSeconds:
                        description: "For this long after a canary pod is ready, `httpGet` and `errorRate` count nothing against it. Defaults to 10."
                        format: "int32"
                        maximum: 2147483647
                        minimum: -2147483648
                        type: "integer"
                    type: "object"
                  failAfterRestarts: {"description":"How many restarts of one container fail the release. Defaults to 2.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  failAfterSeconds:
                    description: "How long a new pod may fail to pull an image or to create a container before the release fails. Defaults to 45."
                    format: "int32"
                    maximum: 2147483647
                    minimum: -2147483648
                    type: "integer"
                  failAfterUnreadySeconds:
                    description: "How long a new pod may run without being ready. It gets longer if its startup probe allows that, and at least three times what the serving pods needed. Defaults to 120."
                    format: "int32"
                    maximum: 2147483647
                    minimum: -2147483648
                    type: "integer"
                  followSecrets: {"description":"Secrets whose change restarts the pods that use them. The installation must allow it.","items":{"type":"string"},"type":"array"}
                  liveConfigMaps: {"description":"ConfigMaps that pods read directly. A change to one of these is no release, and is never rolled back.","items":{"type":"string"},"type":"array"}
                  minReadySeconds: {"description":"How long a new pod must stay ready before it counts as available.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  pinImages: {"description":"Adds the image's digest to its tag after a step or a canary, and in a rollback if the tag has moved. Defaults to true.","type":"boolean"}
                  progressDeadlineSeconds: {"description":"How long a release may make no progress before it fails. Defaults to 600.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  revisionHistoryLimit: {"description":"How many earlier revisions to keep. Defaults to 10.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  stabilizationSeconds:
                    description: "How long a release must be ready, with no restart and no failing check, before it can no longer fail. Defaults to 60."
                    format: "int32"
                    maximum: 2147483647
                    minimum: -2147483648
                    type: "integer"
                  strategy:
                    description: "How old pods are replaced with new ones, as in a Deployment."
                    properties:
                      rollingUpdate: {"description":"Rolling update config params.","properties":{"maxSurge":{"x-kubernetes-int-or-string":true},"maxUnavailable":{"x-kubernetes-int-or-string":true}},"type":"object"}
                      type: {"description":"Type of deployment.","type":"string"}
                    type: "object"
                  zeroDowntime:
                    description: "Fills in what a release needs to drop no request, wherever you set nothing yourself. With a Service: a TCP readiness probe, a `preStop` sleep of 5 seconds and `maxUnavailable: 0`. With no readiness probe: `minReadySeconds: 10`. Defaults to true."
                    type: "boolean"
                type: "object"
              securityContext:
                description: "SecurityContext defines the security options the container should be run with. If set, the fields of SecurityContext override the equivalent fields of PodSecurityContext."
                properties:
                  allowPrivilegeEscalation: {"description":"AllowPrivilegeEscalation controls whether a process can gain more privileges than its parent process.","type":"boolean"}
                  appArmorProfile: {"description":"appArmorProfile is the AppArmor options to use by this container.","properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"required":["type"],"type":"object"}
                  capabilities:
                    description: "The capabilities to add/drop when running containers."
                    properties: {"add":{"items":{"type":"string"},"type":"array"},"drop":{"items":{"type":"string"},"type":"array"}}
                    type: "object"
                  privileged: {"description":"Run container in privileged mode.","type":"boolean"}
                  procMount: {"description":"procMount denotes the type of proc mount to use for the containers.","type":"string"}
                  readOnlyRootFilesystem: {"description":"Whether this container has a read-only root filesystem.","type":"boolean"}
                  runAsGroup: {"description":"The GID to run the entrypoint of the container process.","format":"int64","type":"integer"}
                  runAsNonRoot: {"description":"Indicates that the container must run as a non-root user.","type":"boolean"}
                  runAsUser: {"description":"The UID to run the entrypoint of the container process.","format":"int64","type":"integer"}
                  seLinuxOptions:
                    description: "The SELinux context to be applied to the container."
                    properties: {"level":{"type":"string"},"role":{"type":"string"},"type":{"type":"string"},"user":{"type":"string"}}
                    type: "object"
                  seccompProfile: {"description":"The seccomp options to use by this container.","properties":{"localhostProfile":{"type":"string"},"type":{"type":"string"}},"required":["type"],"type":"object"}
                  windowsOptions:
                    description: "The Windows specific settings applied to all containers."
                    properties: {"gmsaCredentialSpec":{"type":"string"},"gmsaCredentialSpecName":{"type":"string"},"hostProcess":{"type":"boolean"},"runAsUserName":{"type":"string"}}
                    type: "object"
                type: "object"
              selector:
                description: "Selects the stack's pods, and cannot be changed. Set it only to match an existing Deployment, and give the pods its labels in `pod.labels`."
                properties:
                  matchExpressions:
                    description: "matchExpressions is a list of label selector requirements."
                    items: {"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"}
                    type: "array"
                  matchLabels: {"additionalProperties":{"type":"string"},"description":"matchLabels is a map of {key,value} pairs.","type":"object"}
                type: "object"
              service:
                description: "The Service's name and metadata, and every field of a Kubernetes service spec. By default it is a ClusterIP Service with one port for each port of the main container."
                properties:
                  allocateLoadBalancerNodePorts:
                    description: "allocateLoadBalancerNodePorts defines if NodePorts will be automatically allocated for services with type LoadBalancer.  Default is \"true\". It may be set to \"false\" if the cluster load-balancer does not rely on NodePorts.  If the caller requests specific NodePorts (by specifying a value), those requests will be respected, regardless of this field. This field may only be set for services with type LoadBalancer and will be cleared if the type is changed to any other type."
                    type: "boolean"
                  annotations: {"additionalProperties":{"type":"string"},"description":"Annotations to set.","type":"object"}
                  clusterIP:
                    description: "clusterIP is the IP address of the service and is usually assigned randomly. If an address is specified manually, is in-range (as per system configuration), and is not in use, it will be allocated to the service; otherwise creation of the service will fail. This field may not be changed through updates unless the type field is also being changed to ExternalName (which requires this field to be blank) or the type field is being changed from ExternalName (in which case this field may optionally be specified, as describe above).  Valid values are \"None\", empty string (\"\"), or a valid IP address. Setting this to \"None\" makes a \"headless service\" (no virtual IP), which is useful when direct endpoint connections are preferred and proxying is not required.  Only applies to types ClusterIP, NodePort, and LoadBalancer. If this field is specified when creating a Service of type ExternalName, creation will fail. This field will be wiped when updating a Service to type ExternalName."
                    type: "string"
                  clusterIPs:
                    description: "ClusterIPs is a list of IP addresses assigned to this service, and are usually assigned randomly.  If an address is specified manually, is in-range (as per system configuration), and is not in use, it will be allocated to the service; otherwise creation of the service will fail. This field may not be changed through updates unless the type field is also being changed to ExternalName (which requires this field to be empty) or the type field is being changed from ExternalName (in which case this field may optionally be specified, as describe above).  Valid values are \"None\", empty string (\"\"), or a valid IP address.  Setting this to \"None\" makes a \"headless service\" (no virtual IP), which is useful when direct endpoint connections are preferred and proxying is not required.  Only applies to types ClusterIP, NodePort, and LoadBalancer. If this field is specified when creating a Service of type ExternalName, creation will fail. This field will be wiped when updating a Service to type ExternalName.  If this field is not specified, it will be initialized from the clusterIP field.  If this field is specified, clients must ensure that clusterIPs[0] and clusterIP have the same value."
                    items: {"type":"string"}
                    type: "array"
                  enabled: {"description":"Set to false for a stack that has ports but needs no Service.","type":"boolean"}
                  externalIPs:
                    description: "externalIPs is a list of IP addresses for which nodes in the cluster will also accept traffic for this service.  These IPs are not managed by Kubernetes.  The user is responsible for ensuring that traffic arrives at a node with this IP.  A common example is external load-balancers that are not part of the Kubernetes system."
                    items: {"type":"string"}
                    type: "array"
                  externalName:
                    description: "externalName is the external reference that discovery mechanisms will return as an alias for this service (e.g. a DNS CNAME record). No proxying will be involved.  Must be a lowercase RFC-1123 hostname (https://tools.ietf.org/html/rfc1123) and requires `type` to be \"ExternalName\"."
                    type: "string"
                  externalTrafficPolicy:
                    description: "externalTrafficPolicy describes how nodes distribute service traffic they receive on one of the Service's \"externally-facing\" addresses (NodePorts, ExternalIPs, and LoadBalancer IPs). If set to \"Local\", the proxy will configure the service in a way that assumes that external load balancers will take care of balancing the service traffic between nodes, and so each node will deliver traffic only to the node-local endpoints of the service, without masquerading the client source IP. (Traffic mistakenly sent to a node with no endpoints will be dropped.) The default value, \"Cluster\", uses the standard behavior of routing to all endpoints evenly (possibly modified by topology and other features). Note that traffic sent to an External IP or LoadBalancer IP from within the cluster will always get \"Cluster\" semantics, but clients sending to a NodePort from within the cluster may need to take traffic policy into account when picking a node."
                    type: "string"
                  healthCheckNodePort:
                    description: "healthCheckNodePort specifies the healthcheck nodePort for the service. This only applies when type is set to LoadBalancer and externalTrafficPolicy is set to Local. If a value is specified, is in-range, and is not in use, it will be used.  If not specified, a value will be automatically allocated.  External systems (e.g. load-balancers) can use this port to determine if a given node holds endpoints for this service or not.  If this field is specified when creating a Service which does not need it, creation will fail. This field will be wiped when updating a Service to no longer need it (e.g. changing type). This field cannot be updated once set."
                    format: "int32"
                    maximum: 2147483647
                    minimum: -2147483648
                    type: "integer"
                  internalTrafficPolicy:
                    description: "InternalTrafficPolicy describes how nodes distribute service traffic they receive on the ClusterIP. If set to \"Local\", the proxy will assume that pods only want to talk to endpoints of the service on the same node as the pod, dropping the traffic if there are no local endpoints. The default value, \"Cluster\", uses the standard behavior of routing to all endpoints evenly (possibly modified by topology and other features)."
                    type: "string"
                  ipFamilies:
                    description: "IPFamilies is a list of IP families (e.g. IPv4, IPv6) assigned to this service. This field is usually assigned automatically based on cluster configuration and the ipFamilyPolicy field. If this field is specified manually, the requested family is available in the cluster, and ipFamilyPolicy allows it, it will be used; otherwise creation of the service will fail. This field is conditionally mutable: it allows for adding or removing a secondary IP family, but it does not allow changing the primary IP family of the Service. Valid values are \"IPv4\" and \"IPv6\".  This field only applies to Services of types ClusterIP, NodePort, and LoadBalancer, and does apply to \"headless\" services. This field will be wiped when updating a Service to type ExternalName."
                    items: {"type":"string"}
                    type: "array"
                  ipFamilyPolicy:
                    description: "IPFamilyPolicy represents the dual-stack-ness requested or required by this Service. If there is no value provided, then this field will be set to SingleStack. Services can be \"SingleStack\" (a single IP family), \"PreferDualStack\" (two IP families on dual-stack configured clusters or a single IP family on single-stack clusters), or \"RequireDualStack\" (two IP families on dual-stack configured clusters, otherwise fail). The ipFamilies and clusterIPs fields depend on the value of this field. This field will be wiped when updating a service to type ExternalName."
                    type: "string"
                  labels: {"additionalProperties":{"type":"string"},"description":"Labels to set.","type":"object"}
                  loadBalancerClass:
                    description: "loadBalancerClass is the class of the load balancer implementation this Service belongs to. If specified, the value of this field must be a label-style identifier, with an optional prefix, e.g. \"internal-vip\" or \"example.com/internal-vip\". Unprefixed names are reserved for end-users. This field can only be set when the Service type is 'LoadBalancer'. If not set, the default load balancer implementation is used, today this is typically done through the cloud provider integration, but should apply for any default implementation. If set, it is assumed that a load balancer implementation is watching for Services with a matching class. Any default load balancer implementation (e.g. cloud providers) should ignore Services that set this field. This field can only be set when creating or updating a Service to type 'LoadBalancer'. Once set, it can not be changed. This field will be wiped when a service is updated to a non 'LoadBalancer' type."
                    type: "string"
                  loadBalancerIP:
                    description: "Only applies to Service Type: LoadBalancer. This feature depends on whether the underlying cloud-provider supports specifying the loadBalancerIP when a load balancer is created. This field will be ignored if the cloud-provider does not support the feature. Deprecated: This field was under-specified and its meaning varies across implementations. Using it is non-portable and it may not support dual-stack. Users are encouraged to use implementation-specific annotations when available."
                    type: "string"
                  loadBalancerSourceRanges:
                    description: "If specified and supported by the platform, this will restrict traffic through the cloud-provider load-balancer will be restricted to the specified client IPs. This field will be ignored if the cloud-provider does not support the feature.\""
                    items: {"type":"string"}
                    type: "array"
                  name: {"description":"The object's name. Defaults to the stack's.","type":"string"}
                  port: {"description":"The Service's number for `spec.port`, if it is to differ. Not together with `ports`.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  ports:
                    description: "The list of ports that are exposed by this service."
                    items:
                      properties:
                        appProtocol: {"description":"The application protocol for this port.","type":"string"}
                        name: {"description":"The name of this port within the service.","type":"string"}
                        nodePort: {"description":"The port on each node on which this service is exposed when type is NodePort or LoadBalancer.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        port: {"description":"The port that will be exposed by this service.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        protocol: {"description":"The IP protocol for this port.","type":"string"}
                        targetPort: {"description":"Number or name of the port to access on the pods targeted by the service.","x-kubernetes-int-or-string":true}
                      required: ["port"]
                      type: "object"
                    type: "array"
                  publishNotReadyAddresses:
                    description: "publishNotReadyAddresses indicates that any agent which deals with endpoints for this Service should disregard any indications of ready/not-ready. The primary use case for setting this field is for a StatefulSet's Headless Service to propagate SRV DNS records for its Pods for the purpose of peer discovery. The Kubernetes controllers that generate Endpoints and EndpointSlice resources for Services interpret this to mean that all endpoints are considered \"ready\" even if the Pods themselves are not. Agents which consume only Kubernetes generated endpoints through the Endpoints or EndpointSlice resources can safely assume this behavior."
                    type: "boolean"
                  selector:
                    additionalProperties: {"type":"string"}
                    description: "Route service traffic to pods with label keys and values matching this selector. If empty or not present, the service is assumed to have an external process managing its endpoints, which Kubernetes will not modify. Only applies to types ClusterIP, NodePort, and LoadBalancer. Ignored if type is ExternalName."
                    type: "object"
                  sessionAffinity: {"description":"Supports \"ClientIP\" and \"None\". Used to maintain session affinity. Enable client IP based session affinity. Must be ClientIP or None. Defaults to None.","type":"string"}
                  sessionAffinityConfig:
                    description: "sessionAffinityConfig contains the configurations of session affinity."
                    properties:
                      clientIP:
                        description: "clientIP contains the configurations of Client IP based session affinity."
                        properties: {"timeoutSeconds":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}}
                        type: "object"
                    type: "object"
                  trafficDistribution:
                    description: "TrafficDistribution offers a way to express preferences for how traffic is distributed to Service endpoints. Implementations can use this field as a hint, but are not required to guarantee strict adherence. If the field is not set, the implementation will apply its default routing strategy. If set to \"PreferClose\", implementations should prioritize endpoints that are in the same zone."
                    type: "string"
                  type:
                    description: "type determines how the Service is exposed. Defaults to ClusterIP. Valid options are ExternalName, ClusterIP, NodePort, and LoadBalancer. \"ClusterIP\" allocates a cluster-internal IP address for load-balancing to endpoints. Endpoints are determined by the selector or if that is not specified, by manual construction of an Endpoints object or EndpointSlice objects. If clusterIP is \"None\", no virtual IP is allocated and the endpoints are published as a set of endpoints rather than a virtual IP. \"NodePort\" builds on ClusterIP and allocates a port on every node which routes to the same endpoints as the clusterIP. \"LoadBalancer\" builds on NodePort and creates an external load-balancer (if supported in the current cloud) which routes to the same endpoints as the clusterIP. \"ExternalName\" aliases this service to the specified externalName. Several other fields do not apply to ExternalName services."
                    type: "string"
                type: "object"
              startupProbe:
                description: "StartupProbe indicates that the Pod has successfully initialized. If specified, no other probes are executed until this completes successfully. If this probe fails, the Pod will be restarted, just as if the livenessProbe failed. This can be used to provide different probe parameters at the beginning of a Pod's lifecycle, when it might take a long time to load data or warm a cache, than during steady-state operation. This cannot be updated."
                properties:
                  exec: {"description":"Exec specifies a command to execute in the container.","properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                  failureThreshold: {"description":"Minimum consecutive failures for the probe to be considered failed after having succeeded.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  grpc:
                    description: "GRPC specifies a GRPC HealthCheckRequest."
                    properties: {"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}}
                    required: ["port"]
                    type: "object"
                  httpGet:
                    description: "HTTPGet specifies an HTTP GET request to perform."
                    properties:
                      host: {"type":"string"}
                      httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                      path: {"type":"string"}
                      port: {"x-kubernetes-int-or-string":true}
                      protocol: {"type":"string"}
                      scheme: {"type":"string"}
                    required: ["port"]
                    type: "object"
                  initialDelaySeconds: {"description":"Number of seconds after the container has started before liveness probes are initiated.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  periodSeconds: {"description":"How often (in seconds) to perform the probe.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  successThreshold: {"description":"Minimum consecutive successes for the probe to be considered successful after having failed.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  tcpSocket: {"description":"TCPSocket specifies a connection to a TCP port.","properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                  terminationGracePeriodSeconds: {"description":"Optional duration in seconds the pod needs to terminate gracefully upon probe failure.","format":"int64","type":"integer"}
                  timeoutSeconds: {"description":"Number of seconds after which the probe times out.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                type: "object"
              stdin:
                description: "Whether this container should allocate a buffer for stdin in the container runtime. If this is not set, reads from stdin in the container will always result in EOF. Default is false."
                type: "boolean"
              stdinOnce:
                description: "Whether the container runtime should close the stdin channel after it has been opened by a single attach. When stdin is true the stdin stream will remain open across multiple attach sessions. If stdinOnce is set to true, stdin is opened on container start, is empty until the first client attaches to stdin, and then remains open and accepts data until the client disconnects, at which time stdin is closed and remains closed until the container is restarted. If this flag is false, a container processes that reads from stdin will never receive an EOF. Default is false"
                type: "boolean"
              suspend: {"description":"While true, the operator reports status but creates, changes and repairs nothing. Pods keep running.","type":"boolean"}
              terminationMessagePath:
                description: "Optional: Path at which the file to which the container's termination message will be written is mounted into the container's filesystem. Message written is intended to be brief final status, such as an assertion failure message. Will be truncated by the node if greater than 4096 bytes. The total message length across all containers will be limited to 12kb. Defaults to /dev/termination-log. Cannot be updated."
                type: "string"
              terminationMessagePolicy:
                description: "Indicate how the termination message should be populated. File will use the contents of terminationMessagePath to populate the container status message on both success and failure. FallbackToLogsOnError will use the last chunk of container log output if the termination message file is empty and the container exited with an error. The log output is limited to 2048 bytes or 80 lines, whichever is smaller. Defaults to File. Cannot be updated."
                type: "string"
              tty: {"description":"Whether this container should allocate a TTY for itself, also requires 'stdin' to be true. Default is false.","type":"boolean"}
              volumeDevices:
                description: "volumeDevices is the list of block devices to be used by the container."
                items:
                  properties:
                    devicePath: {"description":"devicePath is the path inside of the container that the device will be mapped to.","type":"string"}
                    name: {"description":"name must match the name of a persistentVolumeClaim in the pod","type":"string"}
                  required: ["devicePath","name"]
                  type: "object"
                type: "array"
                x-kubernetes-list-map-keys: ["devicePath"]
                x-kubernetes-list-type: "map"
              volumeMounts:
                description: "Pod volumes to mount into the container's filesystem. Cannot be updated."
                items:
                  properties:
                    bindMountOptions: {"description":"bindMountOptions is the list of additional bind mount options to apply when mounting this volume into the container.","items":{"type":"string"},"type":"array"}
                    mountPath: {"description":"Path within the container at which the volume should be mounted.","type":"string"}
                    mountPropagation: {"description":"mountPropagation determines how mounts are propagated from the host to container and the other way around.","type":"string"}
                    name: {"description":"This must match the Name of a Volume.","type":"string"}
                    readOnly: {"description":"Mounted read-only if true, read-write otherwise (false or unspecified).","type":"boolean"}
                    recursiveReadOnly: {"description":"RecursiveReadOnly specifies whether read-only mounts should be handled recursively.","type":"string"}
                    subPath: {"description":"Path within the volume from which the container's volume should be mounted.","type":"string"}
                    subPathExpr: {"description":"Expanded path within the volume from which the container's volume should be mounted.","type":"string"}
                  required: ["mountPath","name"]
                  type: "object"
                type: "array"
                x-kubernetes-list-map-keys: ["mountPath"]
                x-kubernetes-list-type: "map"
              workers:
                description: "Deployments that run the stack's pod with another command, and take no traffic. They are released and rolled back with it."
                items:
                  properties:
                    affinity:
                      description: "Replaces the pods' affinity."
                      properties:
                        nodeAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  preference:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["preference","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              properties:
                                nodeSelectorTerms:
                                  items:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchFields: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                    type: "object"
                                  type: "array"
                              required: ["nodeSelectorTerms"]
                              type: "object"
                          type: "object"
                        podAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      namespaceSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      namespaces: {"items":{"type":"string"},"type":"array"}
                                      topologyKey: {"type":"string"}
                                    required: ["topologyKey"]
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["podAffinityTerm","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  namespaceSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  namespaces: {"items":{"type":"string"},"type":"array"}
                                  topologyKey: {"type":"string"}
                                required: ["topologyKey"]
                                type: "object"
                              type: "array"
                          type: "object"
                        podAntiAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                      namespaceSelector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                      namespaces: {"items":{"type":"string"},"type":"array"}
                                      topologyKey: {"type":"string"}
                                    required: ["topologyKey"]
                                    type: "object"
                                  weight: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                required: ["podAffinityTerm","weight"]
                                type: "object"
                              type: "array"
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  matchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  mismatchLabelKeys: {"items":{"type":"string"},"type":"array"}
                                  namespaceSelector:
                                    properties:
                                      matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                      matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                    type: "object"
                                  namespaces: {"items":{"type":"string"},"type":"array"}
                                  topologyKey: {"type":"string"}
                                required: ["topologyKey"]
                                type: "object"
                              type: "array"
                          type: "object"
                      type: "object"
                    annotations: {"additionalProperties":{"type":"string"},"description":"Annotations to set.","type":"object"}
                    args: {"description":"Replaces the main container's arguments.","items":{"type":"string"},"type":"array"}
                    autoscaling:
                      description: "Lets a HorizontalPodAutoscaler choose the number of pods."
                      properties:
                        annotations: {"additionalProperties":{"type":"string"},"type":"object"}
                        behavior:
                          properties:
                            scaleDown:
                              properties:
                                policies:
                                  items:
                                    properties:
                                      periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                      type: {"type":"string"}
                                      value: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                    required: ["periodSeconds","type","value"]
                                    type: "object"
                                  type: "array"
                                selectPolicy: {"type":"string"}
                                stabilizationWindowSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                tolerance: {"title":"Quantity","x-kubernetes-int-or-string":true}
                              type: "object"
                            scaleUp:
                              properties:
                                policies:
                                  items:
                                    properties:
                                      periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                      type: {"type":"string"}
                                      value: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                    required: ["periodSeconds","type","value"]
                                    type: "object"
                                  type: "array"
                                selectPolicy: {"type":"string"}
                                stabilizationWindowSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                tolerance: {"title":"Quantity","x-kubernetes-int-or-string":true}
                              type: "object"
                          type: "object"
                        cpuTargetPercent: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        enabled: {"type":"boolean"}
                        labels: {"additionalProperties":{"type":"string"},"type":"object"}
                        maxReplicas: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        memoryTargetPercent: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        metrics:
                          items:
                            properties:
                              containerResource:
                                properties:
                                  container: {"type":"string"}
                                  name: {"type":"string"}
                                  target:
                                    properties:
                                      averageUtilization: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                      averageValue: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                      type: {"type":"string"}
                                      value: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                    required: ["type"]
                                    type: "object"
                                required: ["container","name","target"]
                                type: "object"
                              external:
                                properties:
                                  metric:
                                    properties:
                                      name: {"type":"string"}
                                      selector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                    required: ["name"]
                                    type: "object"
                                  target:
                                    properties:
                                      averageUtilization: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                      averageValue: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                      type: {"type":"string"}
                                      value: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                    required: ["type"]
                                    type: "object"
                                required: ["metric","target"]
                                type: "object"
                              object:
                                properties:
                                  describedObject: {"properties":{"apiVersion":{"type":"string"},"kind":{"type":"string"},"name":{"type":"string"}},"required":["kind","name"],"type":"object"}
                                  metric:
                                    properties:
                                      name: {"type":"string"}
                                      selector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                    required: ["name"]
                                    type: "object"
                                  target:
                                    properties:
                                      averageUtilization: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                      averageValue: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                      type: {"type":"string"}
                                      value: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                    required: ["type"]
                                    type: "object"
                                required: ["describedObject","metric","target"]
                                type: "object"
                              pods:
                                properties:
                                  metric:
                                    properties:
                                      name: {"type":"string"}
                                      selector:
                                        properties:
                                          matchExpressions: {"items":{"properties":{"key":{"type":"string"},"operator":{"type":"string"},"values":{"items":{"type":"string"},"type":"array"}},"required":["key","operator"],"type":"object"},"type":"array"}
                                          matchLabels: {"additionalProperties":{"type":"string"},"type":"object"}
                                        type: "object"
                                    required: ["name"]
                                    type: "object"
                                  target:
                                    properties:
                                      averageUtilization: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                      averageValue: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                      type: {"type":"string"}
                                      value: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                    required: ["type"]
                                    type: "object"
                                required: ["metric","target"]
                                type: "object"
                              resource:
                                properties:
                                  name: {"type":"string"}
                                  target:
                                    properties:
                                      averageUtilization: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                                      averageValue: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                      type: {"type":"string"}
                                      value: {"title":"Quantity","x-kubernetes-int-or-string":true}
                                    required: ["type"]
                                    type: "object"
                                required: ["name","target"]
                                type: "object"
                              type: {"type":"string"}
                            required: ["type"]
                            type: "object"
                          type: "array"
                        minReplicas: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        name: {"type":"string"}
                        profiles:
                          additionalProperties:
                            properties:
                              cpuTargetPercent: {"description":"The average CPU use to aim for.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              maxReplicas: {"description":"The most pods to run.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              memoryTargetPercent: {"description":"The average memory use to aim for.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                              minReplicas: {"description":"The fewest pods to run.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                            type: "object"
                          type: "object"
                      type: "object"
                    child:
                      description: "The name, labels and annotations of its Deployment, CronJob or Job alone. The name defaults to the stack's and the process's, and a Job cannot be given one."
                      properties: {"annotations":{"additionalProperties":{"type":"string"},"type":"object"},"labels":{"additionalProperties":{"type":"string"},"type":"object"},"name":{"type":"string"}}
                      type: "object"
                    command: {"description":"Replaces the main container's command, and its arguments too.","items":{"type":"string"},"type":"array"}
                    disruptionBudget:
                      description: "Limits how many pods a node drain may take down at once."
                      properties:
                        annotations: {"additionalProperties":{"type":"string"},"type":"object"}
                        labels: {"additionalProperties":{"type":"string"},"type":"object"}
                        maxUnavailable: {"x-kubernetes-int-or-string":true}
                        minAvailable: {"x-kubernetes-int-or-string":true}
                        name: {"type":"string"}
                        unhealthyPodEvictionPolicy: {"type":"string"}
                      type: "object"
                    env:
                      description: "Added to the main container's variables. One of the same name is replaced."
                      items:
                        properties:
                          name: {"type":"string"}
                          value: {"type":"string"}
                          valueFrom:
                            properties:
                              configMapKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                              fieldRef: {"properties":{"apiVersion":{"type":"string"},"fieldPath":{"type":"string"}},"required":["fieldPath"],"type":"object"}
                              fileKeyRef: {"properties":{"key":{"type":"string"},"optional":{"type":"boolean"},"path":{"type":"string"},"volumeName":{"type":"string"}},"required":["key","path","volumeName"],"type":"object"}
                              resourceFieldRef: {"properties":{"containerName":{"type":"string"},"divisor":{"title":"Quantity","x-kubernetes-int-or-string":true},"resource":{"type":"string"}},"required":["resource"],"type":"object"}
                              secretKeyRef: {"properties":{"key":{"type":"string"},"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["key","name"],"type":"object"}
                            type: "object"
                        required: ["name"]
                        type: "object"
                      type: "array"
                    envFrom:
                      description: "Added to the main container's sources of variables."
                      items:
                        properties:
                          configMapRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                          prefix: {"type":"string"}
                          secretRef: {"properties":{"name":{"type":"string"},"optional":{"type":"boolean"}},"required":["name"],"type":"object"}
                        type: "object"
                      type: "array"
                    image: {"description":"The image to run. Defaults to the main container's.","type":"string"}
                    include:
                      description: "The names of the pod's init containers and sidecars to keep. By default a worker keeps all, and anything else keeps the init containers and native sidecars."
                      items: {"type":"string"}
                      type: "array"
                    labels: {"additionalProperties":{"type":"string"},"description":"Labels to set.","type":"object"}
                    lifecycle:
                      description: "As in a container. The main container's is not inherited."
                      properties:
                        postStart:
                          properties:
                            exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                            httpGet:
                              properties:
                                host: {"type":"string"}
                                httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                path: {"type":"string"}
                                port: {"x-kubernetes-int-or-string":true}
                                protocol: {"type":"string"}
                                scheme: {"type":"string"}
                              required: ["port"]
                              type: "object"
                            sleep: {"properties":{"seconds":{"format":"int64","type":"integer"}},"required":["seconds"],"type":"object"}
                            tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                          type: "object"
                        preStop:
                          properties:
                            exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                            httpGet:
                              properties:
                                host: {"type":"string"}
                                httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                                path: {"type":"string"}
                                port: {"x-kubernetes-int-or-string":true}
                                protocol: {"type":"string"}
                                scheme: {"type":"string"}
                              required: ["port"]
                              type: "object"
                            sleep: {"properties":{"seconds":{"format":"int64","type":"integer"}},"required":["seconds"],"type":"object"}
                            tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                          type: "object"
                        stopSignal: {"type":"string"}
                      type: "object"
                    livenessProbe:
                      description: "As in a container. The main container's is not inherited."
                      properties:
                        exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                        failureThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        grpc: {"properties":{"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}},"required":["port"],"type":"object"}
                        httpGet:
                          properties:
                            host: {"type":"string"}
                            httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                            path: {"type":"string"}
                            port: {"x-kubernetes-int-or-string":true}
                            protocol: {"type":"string"}
                            scheme: {"type":"string"}
                          required: ["port"]
                          type: "object"
                        initialDelaySeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        successThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                        terminationGracePeriodSeconds: {"format":"int64","type":"integer"}
                        timeoutSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                      type: "object"
                    name: {"description":"Names the process and its container, and follows the stack's name in the names of its objects.","type":"string"}
                    nodeSelector: {"additionalProperties":{"type":"string"},"description":"Replaces the pods' node selector.","type":"object"}
                    override:
                      description: "Every other way in which its pod differs from the main pod. It takes `remove`, the fields of a container, and `pod`, as the top of the spec does. Admission checks what is inside."
                      title: "Override"
                      type: "object"
                      x-kubernetes-preserve-unknown-fields: true
                    ports:
                      description: "The container's ports, for probes or metrics. A worker gets no Service."
                      items:
                        properties:
                          containerPort: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                          hostIP: {"type":"string"}
                          hostPort: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                          name: {"type":"string"}
                          protocol: {"type":"string"}
                        required: ["containerPort"]
                        type: "object"
                      type: "array"
                    priorityClassName: {"description":"Replaces the pods' priority class.","type":"string"}
                    readinessProbe:
                      description: "As in a container. The main container's is not inherited."
                      properties:
                        exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                        failureThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        grpc: {"properties":{"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}},"required":["port"],"type":"object"}
                        httpGet:
                          properties:
                            host: {"type":"string"}
                            httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                            path: {"type":"string"}
                            port: {"x-kubernetes-int-or-string":true}
                            protocol: {"type":"string"}
                            scheme: {"type":"string"}
                          required: ["port"]
                          type: "object"
                        initialDelaySeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        successThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                        terminationGracePeriodSeconds: {"format":"int64","type":"integer"}
                        timeoutSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                      type: "object"
                    replicas:
                      description: "How many pods to run. With neither this nor `autoscaling`, the worker starts with 1, and its count is left to others, such as KEDA."
                      format: "int32"
                      maximum: 2147483647
                      minimum: -2147483648
                      type: "integer"
                    resources:
                      description: "Replaces the main container's resources."
                      properties:
                        claims: {"items":{"properties":{"name":{"type":"string"},"request":{"type":"string"}},"required":["name"],"type":"object"},"type":"array"}
                        limits: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                        requests: {"additionalProperties":{"title":"Quantity","x-kubernetes-int-or-string":true},"type":"object"}
                      type: "object"
                    serviceAccountName: {"description":"Replaces the pods' service account.","type":"string"}
                    startupProbe:
                      description: "As in a container. The main container's is not inherited."
                      properties:
                        exec: {"properties":{"command":{"items":{"type":"string"},"type":"array"}},"type":"object"}
                        failureThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        grpc: {"properties":{"mode":{"type":"string"},"port":{"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"},"service":{"type":"string"}},"required":["port"],"type":"object"}
                        httpGet:
                          properties:
                            host: {"type":"string"}
                            httpHeaders: {"items":{"properties":{"name":{"type":"string"},"value":{"type":"string"}},"required":["name","value"],"type":"object"},"type":"array"}
                            path: {"type":"string"}
                            port: {"x-kubernetes-int-or-string":true}
                            protocol: {"type":"string"}
                            scheme: {"type":"string"}
                          required: ["port"]
                          type: "object"
                        initialDelaySeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        periodSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        successThreshold: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                        tcpSocket: {"properties":{"host":{"type":"string"},"port":{"x-kubernetes-int-or-string":true}},"required":["port"],"type":"object"}
                        terminationGracePeriodSeconds: {"format":"int64","type":"integer"}
                        timeoutSeconds: {"format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                      type: "object"
                    strategy:
                      description: "How old pods are replaced with new ones, as in a Deployment."
                      properties: {"rollingUpdate":{"properties":{"maxSurge":{"x-kubernetes-int-or-string":true},"maxUnavailable":{"x-kubernetes-int-or-string":true}},"type":"object"},"type":{"type":"string"}}
                      type: "object"
                    terminationGracePeriodSeconds: {"description":"Replaces the time that a pod gets to stop.","format":"int64","type":"integer"}
                    tolerations:
                      description: "Replaces the pods' tolerations."
                      items: {"properties":{"effect":{"type":"string"},"key":{"type":"string"},"operator":{"type":"string"},"tolerationSeconds":{"format":"int64","type":"integer"},"value":{"type":"string"}},"type":"object"}
                      type: "array"
                  required: ["name"]
                  type: "object"
                type: "array"
                x-kubernetes-list-map-keys: ["name"]
                x-kubernetes-list-type: "map"
              workingDir: {"description":"Container's working directory. If not specified, the container runtime's default will be used, which might be configured in the container image. Cannot be updated.","type":"string"}
            required: ["image"]
            type: "object"
          status:
            default: {"observedGeneration":-1}
            description: "What the operator last saw. It describes the present spec only if `observedGeneration` equals `metadata.generation`."
            properties:
              canary:
                description: "The canary, while it is being judged."
                properties:
                  checks:
                    description: "The latest result of each check."
                    items:
                      properties:
                        before:
                          description: "After promotion: what the pods of the previous revision last showed."
                          properties:
                            bad: {"description":"How many of them were bad.","format":"int64","type":"integer"}
                            milliseconds: {"description":"Their mean time in the latest sample.","format":"int64","type":"integer"}
                            requests: {"description":"How many requests were counted.","format":"int64","type":"integer"}
                            value: {"description":"The latest value of a query.","type":"string"}
                          type: "object"
                        canary:
                          description: "What was measured of the canary."
                          properties:
                            bad: {"description":"How many of them were bad.","format":"int64","type":"integer"}
                            milliseconds: {"description":"Their mean time in the latest sample.","format":"int64","type":"integer"}
                            requests: {"description":"How many requests were counted.","format":"int64","type":"integer"}
                            value: {"description":"The latest value of a query.","type":"string"}
                          type: "object"
                        message: {"description":"Why, where the numbers do not say.","type":"string"}
                        name: {"description":"The check's name.","type":"string"}
                        result: {"description":"`Passing`, `Undecided`, `Failing`, `Inconclusive`, `Unavailable` or `NoData`.","type":"string"}
                        serving:
                          description: "What was measured of the serving pods."
                          properties:
                            bad: {"description":"How many of them were bad.","format":"int64","type":"integer"}
                            milliseconds: {"description":"Their mean time in the latest sample.","format":"int64","type":"integer"}
                            requests: {"description":"How many requests were counted.","format":"int64","type":"integer"}
                            value: {"description":"The latest value of a query.","type":"string"}
                          type: "object"
                        servingFails: {"description":"True if the serving pods fail the check.","type":"boolean"}
                      required: ["name","result"]
                      type: "object"
                    type: "array"
                  endpoint: {"description":"The host and port at which other pods reach only the canary.","type":"string"}
                  image: {"description":"The image of its main container.","type":"string"}
                  percent: {"description":"The share of the traffic that it really has.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  pods: {"description":"How many pods it has in this step.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  revision: {"description":"The number of the revision that it runs.","format":"int64","type":"integer"}
                  secondsLeft: {"description":"How much longer the step had to be watched at `updatedAt`.","format":"int64","type":"integer"}
                  step: {"description":"The step that it is in, counted from 1. It is 0 while the checks before traffic run.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  steps: {"description":"How many steps there are.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  updatedAt: {"description":"When these numbers were taken.","format":"date-time","type":"string"}
                  urls: {"description":"The addresses of its preview, once they lead to it.","items":{"type":"string"},"type":"array"}
                  wantedPercent: {"description":"The share that the step asks for.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  wayBack: {"description":"True if it runs the previous revision, to show whether going back would help.","type":"boolean"}
                required: ["revision","image","step","steps","pods","percent","updatedAt"]
                type: "object"
              children:
                description: "The objects that the operator keeps for this stack."
                items:
                  properties:
                    kind: {"description":"The child's kind.","type":"string"}
                    name: {"description":"The child's name.","type":"string"}
                    rendered: {"description":"A digest of what the operator asked for.","type":"string"}
                    stored: {"description":"A digest of what the API server made of it.","type":"string"}
                  required: ["kind","name","rendered","stored"]
                  type: "object"
                type: "array"
              conditions:
                description: "Ready, Available, Progressing, Degraded and, only while it is true, Stalled."
                items:
                  properties:
                    lastTransitionTime: {"description":"lastTransitionTime is the last time the condition transitioned from one status to another.","format":"date-time","type":"string"}
                    message: {"description":"message is a human readable message indicating details about the transition.","type":"string"}
                    observedGeneration: {"description":"observedGeneration represents the .metadata.generation that the condition was set based upon.","format":"int64","type":"integer"}
                    reason: {"description":"reason contains a programmatic identifier indicating the reason for the condition's last transition.","type":"string"}
                    status: {"description":"status of the condition, one of True, False, Unknown.","type":"string"}
                    type: {"description":"type of condition in CamelCase or in foo.example.com/CamelCase.","type":"string"}
                  required: ["lastTransitionTime","message","reason","status","type"]
                  type: "object"
                type: "array"
                x-kubernetes-list-map-keys: ["type"]
                x-kubernetes-list-type: "map"
              cronJobs:
                description: "Each cron job that has a CronJob."
                items:
                  properties:
                    lastFailure:
                      description: "Present while the last run that ended has failed."
                      properties:
                        job: {"description":"The name of its Job.","type":"string"}
                        message: {"description":"The cause, in words.","type":"string"}
                        startedAt: {"description":"When its Job was created.","format":"date-time","type":"string"}
                      required: ["job","message","startedAt"]
                      type: "object"
                    name: {"description":"The cron job's name.","type":"string"}
                    revision: {"description":"The number of the revision that its next run uses.","format":"int64","type":"integer"}
                  required: ["name"]
                  type: "object"
                type: "array"
              endpoint: {"description":"The host and port at which other pods reach the stack.","type":"string"}
              ignoredReplicas: {"description":"The count that the stack was scaled to, while its autoscaling overrules that.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
              lastFailure:
                description: "The latest release that failed."
                properties:
                  changedBy: {"description":"Who made the change, if that is known.","type":"string"}
                  image: {"description":"The image of its main container.","type":"string"}
                  message: {"description":"The cause, in words.","type":"string"}
                  reason: {"description":"The kind of failure, such as `ImagePullFailed` or `ContainerCrashed`.","type":"string"}
                  revision: {"description":"The number of the revision that failed.","format":"int64","type":"integer"}
                  time: {"description":"When the release was found to have failed.","format":"date-time","type":"string"}
                required: ["revision","image","reason","message","time"]
                type: "object"
              notifications:
                description: "The milestones that some receiver has yet to get, the oldest first."
                items:
                  properties:
                    changeCause: {"description":"Why, if that is known.","type":"string"}
                    changedBy: {"description":"Who made the change, if that is known.","type":"string"}
                    command: {"description":"What to run next.","type":"string"}
                    detail: {"description":"The cause or the evidence, in words.","type":"string"}
                    id: {"description":"It is the same each time that this is sent.","type":"string"}
                    image: {"description":"The image of its main container.","type":"string"}
                    milestone: {"description":"Such as `WaitingForApproval` or `RolledBack`.","type":"string"}
                    reason: {"description":"For a failure or a hold: its kind, such as `CheckFailed`.","type":"string"}
                    receivers: {"description":"The receivers that have yet to get it.","items":{"type":"string"},"type":"array"}
                    revision: {"description":"The number of the revision that reached it.","format":"int64","type":"integer"}
                    step: {"description":"The canary's step, for a milestone of one step.","format":"uint","minimum":0,"type":"integer"}
                    summary: {"description":"What happened. It holds no text of a user's.","type":"string"}
                    time: {"description":"When the operator noted the milestone.","format":"date-time","type":"string"}
                  required: ["id","milestone","time","revision","image","summary","receivers"]
                  type: "object"
                type: "array"
              observedAbort: {"description":"The same for `apps.htunn.io/abort`.","type":"string"}
              observedConfig:
                additionalProperties: {"type":"string"}
                description: "A digest of each ConfigMap's contents as this status knows them, or an empty string for one that is absent. A change to a ConfigMap moves no generation."
                type: "object"
              observedGeneration: {"default":-1,"description":"The generation that this status describes, or -1 until the operator has seen the stack.","format":"int64","type":"integer"}
              observedPromote: {"description":"The same for `apps.htunn.io/promote`.","type":"string"}
              observedRestart: {"description":"The same for `apps.htunn.io/restart`.","type":"string"}
              observedRetry: {"description":"The value of the annotation `apps.htunn.io/retry` that this status knows of.","type":"string"}
              pendingSteps: {"description":"The `postDeploy` steps that have yet to succeed for the revision that serves.","items":{"type":"string"},"type":"array"}
              readyReplicas: {"default":0,"description":"The number of pods that are ready.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
              release:
                description: "How far the latest release has got, and how to steer it."
                properties:
                  abort: {"description":"The value for the annotation `apps.htunn.io/abort`, while that needs no `--force`.","type":"string"}
                  holds: {"description":"The causes for which it has been held in this step, or since its last.","items":{"type":"string"},"type":"array"}
                  milestones: {"description":"The milestones that it has reached, but for `Held`. Those of a canary's step leave the list when that step ends.","items":{"type":"string"},"type":"array"}
                  promote: {"description":"The value for the annotation `apps.htunn.io/promote` that ends this step, while that is possible.","type":"string"}
                  promoteAll: {"description":"The same for all remaining steps, or for the checks after promotion.","type":"string"}
                  revision: {"description":"The number of its revision.","format":"int64","type":"integer"}
                  step: {"description":"The step that its canary is in, until that has passed.","format":"uint","minimum":0,"type":"integer"}
                required: ["revision"]
                type: "object"
              replicas: {"default":0,"description":"The number of pods, old and new.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
              revision:
                description: "The revision that serves. Absent until one has rolled out."
                properties:
                  digest: {"description":"The digest of the code that its tag stood for, if the nodes have reported one that suits them all.","type":"string"}
                  image: {"description":"The image of its main container.","type":"string"}
                  number: {"description":"The revision's number.","format":"int64","type":"integer"}
                  pinned: {"description":"True if new pods get that digest, wherever the tag has moved.","type":"boolean"}
                  stable: {"description":"True once it has outlasted `rollout.stabilizationSeconds`, and so can no longer be rolled back.","type":"boolean"}
                required: ["number","image"]
                type: "object"
              scalingProfile:
                description: "The scaling profile in force."
                properties: {"name":{"description":"The profile's name.","type":"string"},"until":{"description":"When the base values return.","format":"date-time","type":"string"}}
                required: ["name"]
                type: "object"
              selector: {"description":"The label selector of the stack's pods, as `kubectl get pods -l` takes it.","type":"string"}
              stabilization:
                description: "The checks of a release that has been promoted, until it is stable."
                properties:
                  checks:
                    description: "The latest result of each check, for the serving pods."
                    items:
                      properties:
                        before:
                          description: "After promotion: what the pods of the previous revision last showed."
                          properties:
                            bad: {"description":"How many of them were bad.","format":"int64","type":"integer"}
                            milliseconds: {"description":"Their mean time in the latest sample.","format":"int64","type":"integer"}
                            requests: {"description":"How many requests were counted.","format":"int64","type":"integer"}
                            value: {"description":"The latest value of a query.","type":"string"}
                          type: "object"
                        canary:
                          description: "What was measured of the canary."
                          properties:
                            bad: {"description":"How many of them were bad.","format":"int64","type":"integer"}
                            milliseconds: {"description":"Their mean time in the latest sample.","format":"int64","type":"integer"}
                            requests: {"description":"How many requests were counted.","format":"int64","type":"integer"}
                            value: {"description":"The latest value of a query.","type":"string"}
                          type: "object"
                        message: {"description":"Why, where the numbers do not say.","type":"string"}
                        name: {"description":"The check's name.","type":"string"}
                        result: {"description":"`Passing`, `Undecided`, `Failing`, `Inconclusive`, `Unavailable` or `NoData`.","type":"string"}
                        serving:
                          description: "What was measured of the serving pods."
                          properties:
                            bad: {"description":"How many of them were bad.","format":"int64","type":"integer"}
                            milliseconds: {"description":"Their mean time in the latest sample.","format":"int64","type":"integer"}
                            requests: {"description":"How many requests were counted.","format":"int64","type":"integer"}
                            value: {"description":"The latest value of a query.","type":"string"}
                          type: "object"
                        servingFails: {"description":"True if the serving pods fail the check.","type":"boolean"}
                      required: ["name","result"]
                      type: "object"
                    type: "array"
                  secondsLeft: {"description":"How much longer the checks had to go well at `updatedAt`.","format":"int64","type":"integer"}
                  updatedAt: {"description":"When these numbers were taken.","format":"date-time","type":"string"}
                required: ["secondsLeft","checks","updatedAt"]
                type: "object"
              step:
                description: "The step whose Job is running."
                properties:
                  job: {"description":"The name of its Job.","type":"string"}
                  name: {"description":"The step's name.","type":"string"}
                  release: {"description":"The value for the annotation `apps.htunn.io/abort` that aborts the release that waits for it, if one does.","type":"string"}
                  stage: {"description":"The list that it is in.","enum":["preDeploy","postDeploy"],"type":"string"}
                  stopping: {"description":"True once it has been told to stop.","type":"boolean"}
                required: ["name","stage","job"]
                type: "object"
              updatedReplicas: {"default":0,"description":"The number of pods that run the newest template.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
              urls: {"description":"The addresses of the Ingress and the route, up to 20.","items":{"type":"string"},"type":"array"}
              wantedImage: {"description":"The image in the spec, while that is not the one that serves.","type":"string"}
              workers:
                description: "Each worker that has a Deployment."
                items:
                  properties:
                    name: {"description":"The worker's name.","type":"string"}
                    readyReplicas: {"description":"The number of pods that are ready.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                    replicas: {"description":"The number of pods, old and new.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                    untried: {"description":"True if it had no pods when its release rolled out, and has none now.","type":"boolean"}
                    updatedReplicas: {"description":"The number of pods that run the newest template.","format":"int32","maximum":2147483647,"minimum":-2147483648,"type":"integer"}
                  required: ["name","replicas","readyReplicas","updatedReplicas"]
                  type: "object"
                type: "array"
            type: "object"
        required: ["spec"]
        type: "object"
    served: true
    storage: true
    subresources: {"scale":{"labelSelectorPath":".status.selector","specReplicasPath":".spec.replicas","statusReplicasPath":".status.replicas"},"status":{}}

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-operator
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: operator
rules:
  - apiGroups: [apps.htunn.io]
    resources: [appstacks]
    verbs: [get, list, watch]
  - apiGroups: [apps.htunn.io]
    resources: [appstacks/status]
    verbs: [patch]
  # Some clusters ask for this before an owner reference may set blockOwnerDeletion.
  - apiGroups: [apps.htunn.io]
    resources: [appstacks/finalizers]
    verbs: [update]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, update, delete]
  # A canary gets its weight only once its Service has endpoints.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, list, watch, create, update, delete]
  # To note the success of a run that an injected container keeps going.
  - apiGroups: [batch]
    resources: [cronjobs/status]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get, list, watch, create, patch, delete]
  # The ConfigMaps that pods use, and their snapshots.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  # Read on a rollback, to return to the very pods that are running, and to make sure whose pod a check asks.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list]
  # One pod of a failed release is stopped and kept, for its log. A canary's are labelled behind a readiness gate.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch, delete]
  # To open a canary's readiness gate, where a Service that the stack does not own selects it.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # Read before a label is left out of a worker that such a Service selects.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-scraper-review
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: operator
rules:
  # These are questions, and store nothing: whose a scraper's token is, and whether that user may get /metrics.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-metrics-reader
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: metrics
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-view
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: user-roles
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
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: user-roles
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [apps.htunn.io]
    resources: [appstacks]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [apps.htunn.io]
    resources: [appstacks/scale]
    verbs: [update, patch]
  # `run --cron-job` lists its Job in status.active, so that no scheduled run starts beside it.
  - apiGroups: [batch]
    resources: [cronjobs/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-on-call
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: user-roles
rules:
  - apiGroups: [apps.htunn.io]
    resources: [appstacks]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps, limitranges, services]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [controllerrevisions, deployments, replicasets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-pipeline
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: user-roles
rules:
  - apiGroups: [apps.htunn.io]
    resources: [appstacks]
    verbs: [get, list, watch, create, update, patch]
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps, limitranges, services]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [controllerrevisions, deployments, replicasets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list]

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-webhook-crd-guard
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [appstacks.apps.htunn.io]
    verbs: [list, watch]
  # The webhook creates by an apply, which has a name. Some clusters ask for `delete` before an owner may be changed.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [appstack-crd-guard]
    verbs: [list, watch, create, patch, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-webhook-preflight
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
rules:
  # A dry-run needs the same rights as a write. The policy appstack-webhook-dry-run refuses the write.
  - apiGroups: ["apps"]
    resources: [deployments]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, create, update]
  - apiGroups: ["autoscaling"]
    resources: [horizontalpodautoscalers]
    verbs: [get, create, update]
  - apiGroups: ["policy"]
    resources: [poddisruptionbudgets]
    verbs: [get, create, update]
  - apiGroups: ["networking.k8s.io"]
    resources: [ingresses]
    verbs: [get, create, update]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [httproutes]
    verbs: [get, create, update]
  - apiGroups: ["batch"]
    resources: [cronjobs]
    verbs: [get, create, update]
  - apiGroups: ["batch"]
    resources: [jobs]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appstack-webhook-ca-bundle
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [appstack]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: appstack-operator
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: appstack-operator
subjects:
  - kind: ServiceAccount
    name: appstack-operator
    namespace: "appstack-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: appstack-scraper-review
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: appstack-scraper-review
subjects:
  - kind: ServiceAccount
    name: appstack-operator
    namespace: "appstack-system"

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: appstack-webhook-crd-guard
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: appstack-webhook-crd-guard
subjects:
  - kind: ServiceAccount
    name: appstack-webhook
    namespace: "appstack-system"

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: appstack-webhook-preflight
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: appstack-webhook-preflight
subjects:
  - kind: ServiceAccount
    name: appstack-webhook
    namespace: "appstack-system"

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: appstack-webhook-ca-bundle
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: appstack-webhook-ca-bundle
subjects:
  - kind: ServiceAccount
    name: appstack-webhook
    namespace: "appstack-system"

---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: appstack-leader-election
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: operator
rules:
  # RBAC cannot limit a create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [appstack-operator]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: appstack-webhook-certificate
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
rules:
  # RBAC cannot limit a create to one name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [appstack-webhook-tls]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: appstack-leader-election
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: appstack-leader-election
subjects:
  - kind: ServiceAccount
    name: appstack-operator
    namespace: "appstack-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: appstack-webhook-certificate
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: appstack-webhook-certificate
subjects:
  - kind: ServiceAccount
    name: appstack-webhook
    namespace: "appstack-system"
---
apiVersion: v1
kind: Service
metadata:
  name: appstack-metrics
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  # A server that is not ready is the one whose metrics are wanted.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: appstack
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
    - name: stack-metrics
      port: 8443
      targetPort: stack-metrics

---
apiVersion: v1
kind: Service
metadata:
  name: appstack-webhook
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
spec:
  selector:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
  ports:
    - name: https
      port: 443
      targetPort: https

---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: appstack-operator
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.3.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: appstack
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/name: appstack
    spec:
      serviceAccountName: appstack-operator
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      # The images name their user. OpenShift assigns another, and refuses a pod that asks for one.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      # Preferences, so that a cluster of one node runs every replica.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: appstack
              app.kubernetes.io/component: operator
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: appstack
              app.kubernetes.io/component: operator
      containers:
        - name: operator
          image: "localhost/appstack-operator:0.3.0"
          imagePullPolicy: IfNotPresent
          args:
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --log-format=json
            - --log-level=info
            - --leader-elect
            - --stack-metrics-bind-address=:8443
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
            - name: stack-metrics
              containerPort: 8443
          livenessProbe:
            httpGet:
              path: /livez
              port: probes
            periodSeconds: 10
            timeoutSeconds: 5
            # A restart does not help a server that is only short of CPU, and the next one comes later each time.
            failureThreshold: 12
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 100m
              memory: 40Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: appstack-webhook
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.3.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: appstack
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/name: appstack
    spec:
      serviceAccountName: appstack-webhook
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      # The images name their user. OpenShift assigns another, and refuses a pod that asks for one.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      # Preferences, so that a cluster of one node runs every replica.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: appstack
              app.kubernetes.io/component: webhook
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: appstack
              app.kubernetes.io/component: webhook
      containers:
        - name: webhook
          image: "localhost/appstack-webhook:0.3.0"
          imagePullPolicy: IfNotPresent
          args:
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --log-format=json
            - --log-level=info
            - --guard-crd
            - --cert-secret=appstack-webhook-tls
            - --service=appstack-webhook
            - --webhook-configuration=appstack
            - --cert-lifetime=90d
            - --ca-lifetime=3650d
            - --webhook-bind-address=:9443
            - --preflight
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
            - name: https
              containerPort: 9443
          livenessProbe:
            httpGet:
              path: /livez
              port: probes
            periodSeconds: 10
            timeoutSeconds: 5
            # A restart does not help a server that is only short of CPU, and the next one comes later each time.
            failureThreshold: 12
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 16Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: appstack
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
  annotations:
    # Or AKS rewrites namespaceSelector, and the next server-side apply conflicts with it.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: mutate.apps.htunn.io
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 10
    clientConfig:
      service:
        name: appstack-webhook
        namespace: "appstack-system"
        path: /mutate
    rules:
      - apiGroups: [apps.htunn.io]
        apiVersions: [v1alpha1]
        resources: [appstacks]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    # The operator applies the same defaults, so nothing depends on their being stored.
    failurePolicy: Ignore
    matchConditions:
      - name: spec-or-author-changes
        expression: >-
          oldObject == null || object.?spec != oldObject.?spec ||
          object.metadata.?annotations[?'apps.htunn.io/changed-by'] !=
          oldObject.metadata.?annotations[?'apps.htunn.io/changed-by']
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: appstack
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
  annotations:
    # Or AKS rewrites namespaceSelector, and the next server-side apply conflicts with it.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: validate.apps.htunn.io
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 10
    clientConfig:
      service:
        name: appstack-webhook
        namespace: "appstack-system"
        path: /validate
    rules:
      - apiGroups: [apps.htunn.io]
        apiVersions: [v1alpha1]
        resources: [appstacks]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    failurePolicy: Fail
    # Otherwise a dead webhook would block the removal of a finalizer, and with it deletion.
    matchConditions:
      - name: spec-or-profile-changes
        expression: >-
          oldObject == null || object.spec != oldObject.spec ||
          object.metadata.?labels[?'apps.htunn.io/scaling-profile'] !=
          oldObject.metadata.?labels[?'apps.htunn.io/scaling-profile'] ||
          object.metadata.?annotations[?'apps.htunn.io/scaling-profile-until'] !=
          oldObject.metadata.?annotations[?'apps.htunn.io/scaling-profile-until']

---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: appstack-webhook-dry-run
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
spec:
  failurePolicy: Fail
  # With its defaults spelled out, since a server-side apply compares it as a whole.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: ["apps"]
        apiVersions: ["*"]
        resources: [deployments]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [services]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["autoscaling"]
        apiVersions: ["*"]
        resources: [horizontalpodautoscalers]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["policy"]
        apiVersions: ["*"]
        resources: [poddisruptionbudgets]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["networking.k8s.io"]
        apiVersions: ["*"]
        resources: [ingresses]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["gateway.networking.k8s.io"]
        apiVersions: ["*"]
        resources: [httproutes]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        resources: [cronjobs]
        operations: [CREATE, UPDATE]
        scope: "*"
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        resources: [jobs]
        operations: [CREATE, UPDATE]
        scope: "*"
  # In any namespace and with any prefix or suffix: kustomize moves and renames the account, but not inside this text.
  matchConditions:
    - name: is-the-webhook
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:[^:]*appstack-webhook[^:]*$')
  validations:
    - expression: request.?dryRun.orValue(false)
      message: the AppStack webhook may only dry-run
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: appstack-webhook-dry-run
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
spec:
  policyName: appstack-webhook-dry-run
  validationActions: [Deny]
