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
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: appstacks.apps.htunn.io
spec:
  group: apps.htunn.io
  names:
    categories:
    - all
    kind: AppStack
    plural: appstacks
    shortNames:
    - ast
    singular: appstack
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .spec.image
      name: Image
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.endpoint
      name: Endpoint
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          An AppStack runs one application. The operator keeps its Deployment, Service
          and autoscaler true to the spec.
        properties:
          spec:
            description: >-
              The application to run. Only `image` is required. Every field of a Kubernetes
              container, such as `env`, `resources` or `readinessProbe`, can be set here and
              describes the main container.
            properties:
              args:
                description: "Arguments to the entrypoint. The container image's CMD is used if this is not provided. Variable references $(VAR_NAME) are expanded using the container's environment. If a variable cannot be resolved, the reference in the input string will be unchanged. Double $$ are reduced to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e. \"$$(VAR_NAME)\" will produce the string literal \"$(VAR_NAME)\". Escaped references will never be expanded, regardless of whether the variable exists or not. Cannot be updated."
                items:
                  type: string
                type: array
              autoscaling:
                description: Lets a HorizontalPodAutoscaler choose the number of pods.
                properties:
                  cpuTargetPercent:
                    description: >-
                      The average CPU use to aim for, as a percentage of the CPU request. With no
                      target at all, it is 80. A container with no CPU request or limit then gets a
                      request of 100m, unless a LimitRange supplies one.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  enabled:
                    description: >-
                      Switches autoscaling on. The number of pods stays as it is until the autoscaler
                      changes it.
                    type: boolean
                  maxReplicas:
                    description: The most pods to run. Required when enabled.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  minReplicas:
                    description: The fewest pods to run. Defaults to 1.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                type: object
              command:
                description: "Entrypoint array. Not executed within a shell. The container image's ENTRYPOINT is used if this is not provided. Variable references $(VAR_NAME) are expanded using the container's environment. If a variable cannot be resolved, the reference in the input string will be unchanged. Double $$ are reduced to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e. \"$$(VAR_NAME)\" will produce the string literal \"$(VAR_NAME)\". Escaped references will never be expanded, regardless of whether the variable exists or not. Cannot be updated."
                items:
                  type: string
                type: array
              env:
                description: List of environment variables to set in the container. Cannot be updated.
                items:
                  properties:
                    name:
                      description: Name of the environment variable.
                      type: string
                    value:
                      description: >-
                        Variable references $(VAR_NAME) are expanded using the previously defined
                        environment variables in the container and any service environment variables.
                      type: string
                    valueFrom:
                      description: Source for the environment variable's value.
                      properties:
                        configMapKeyRef:
                          description: Selects a key of a ConfigMap.
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          - name
                          type: object
                        fieldRef:
                          description: "Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`, spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs."
                          properties:
                            apiVersion:
                              type: string
                            fieldPath:
                              type: string
                          required:
                          - fieldPath
                          type: object
                        fileKeyRef:
                          description: FileKeyRef selects a key of the env file.
                          properties:
                            key:
                              type: string
                            optional:
                              type: boolean
                            path:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - key
                          - path
                          - volumeName
                          type: object
                        resourceFieldRef:
                          description: "Selects a resource of the container: only resources limits and requests (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported."
                          properties:
                            containerName:
                              type: string
                            divisor:
                              title: Quantity
                              x-kubernetes-int-or-string: true
                            resource:
                              type: string
                          required:
                          - resource
                          type: object
                        secretKeyRef:
                          description: Selects a key of a secret in the pod's namespace
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          - name
                          type: object
                      type: object
                  required:
                  - name
                  type: object
                type: array
              envFrom:
                description: >-
                  List of sources to populate environment variables in the container. The keys
                  defined within a source may consist of any printable ASCII characters except '='.
                  When a key exists in multiple sources, the value associated with the last source
                  will take precedence. Values defined by an Env with a duplicate key will take
                  precedence. Cannot be updated.
                items:
                  properties:
                    configMapRef:
                      description: The ConfigMap to select from
                      properties:
                        name:
                          description: Name of the referent.
                          type: string
                        optional:
                          description: Specify whether the ConfigMap must be defined
                          type: boolean
                      required:
                      - name
                      type: object
                    prefix:
                      description: Optional text to prepend to the name of each environment variable.
                      type: string
                    secretRef:
                      description: The Secret to select from
                      properties:
                        name:
                          description: Name of the referent.
                          type: string
                        optional:
                          description: Specify whether the Secret must be defined
                          type: boolean
                      required:
                      - name
                      type: object
                  type: object
                type: array
              image:
                description: The image to run, such as `registry.example/team/app:1.4.2`.
                type: string
              imagePullPolicy:
                description: >-
                  Image pull policy. One of Always, Never, IfNotPresent. Defaults to Always if
                  :latest tag is specified, or IfNotPresent otherwise. Cannot be updated.
                type: string
              lifecycle:
                description: >-
                  Actions that the management system should take in response to container
                  lifecycle events. Cannot be updated.
                properties:
                  postStart:
                    description: PostStart is called immediately after a container is created.
                    properties:
                      exec:
                        description: Exec specifies a command to execute in the container.
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      httpGet:
                        description: HTTPGet specifies an HTTP GET request to perform.
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      sleep:
                        description: Sleep represents a duration that the container should sleep.
                        properties:
                          seconds:
                            format: int64
                            type: integer
                        required:
                        - seconds
                        type: object
                      tcpSocket:
                        description: Deprecated.
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                    type: object
                  preStop:
                    description: >-
                      PreStop is called immediately before a container is terminated due to an API
                      request or management event such as liveness/startup probe failure, preemption,
                      resource contention, etc.
                    properties:
                      exec:
                        description: Exec specifies a command to execute in the container.
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      httpGet:
                        description: HTTPGet specifies an HTTP GET request to perform.
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      sleep:
                        description: Sleep represents a duration that the container should sleep.
                        properties:
                          seconds:
                            format: int64
                            type: integer
                        required:
                        - seconds
                        type: object
                      tcpSocket:
                        description: Deprecated.
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                    type: object
                  stopSignal:
                    description: >-
                      StopSignal defines which signal will be sent to a container when it is being
                      stopped.
                    type: string
                type: object
              livenessProbe:
                description: >-
                  Periodic probe of container liveness. Container will be restarted if the probe
                  fails. Cannot be updated.
                properties:
                  exec:
                    description: Exec specifies a command to execute in the container.
                    properties:
                      command:
                        description: >-
                          Command is the command line to execute inside the container, the working
                          directory for the command  is root ('/') in the container's filesystem.
                        items:
                          type: string
                        type: array
                    type: object
                  failureThreshold:
                    description: >-
                      Minimum consecutive failures for the probe to be considered failed after having
                      succeeded.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  grpc:
                    description: GRPC specifies a GRPC HealthCheckRequest.
                    properties:
                      mode:
                        description: mode specifies the connection mode for the gRPC health probe.
                        type: string
                      port:
                        description: Port number of the gRPC service.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      service:
                        description: >-
                          Service is the name of the service to place in the gRPC HealthCheckRequest (see
                          https://github.com/grpc/grpc/blob/master/doc/health-checking.md).
                        type: string
                    required:
                    - port
                    type: object
                  httpGet:
                    description: HTTPGet specifies an HTTP GET request to perform.
                    properties:
                      host:
                        description: Host name to connect to, defaults to the pod IP.
                        type: string
                      httpHeaders:
                        description: Custom headers to set in the request.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      path:
                        description: Path to access on the HTTP server.
                        type: string
                      port:
                        description: Name or number of the port to access on the container.
                        x-kubernetes-int-or-string: true
                      protocol:
                        description: Protocol selects the wire protocol for the probe connection.
                        type: string
                      scheme:
                        description: Scheme to use for connecting to the host.
                        type: string
                    required:
                    - port
                    type: object
                  initialDelaySeconds:
                    description: >-
                      Number of seconds after the container has started before liveness probes are
                      initiated.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  periodSeconds:
                    description: How often (in seconds) to perform the probe.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  successThreshold:
                    description: >-
                      Minimum consecutive successes for the probe to be considered successful after
                      having failed.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  tcpSocket:
                    description: TCPSocket specifies a connection to a TCP port.
                    properties:
                      host:
                        description: "Optional: Host name to connect to, defaults to the pod IP."
                        type: string
                      port:
                        description: Number or name of the port to access on the container.
                        x-kubernetes-int-or-string: true
                    required:
                    - port
                    type: object
                  terminationGracePeriodSeconds:
                    description: >-
                      Optional duration in seconds the pod needs to terminate gracefully upon probe
                      failure.
                    format: int64
                    type: integer
                  timeoutSeconds:
                    description: Number of seconds after which the probe times out.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                type: object
              port:
                description: >-
                  The TCP port that the application listens on, from 1 to 65535. It is named
                  `http`, and gets a Service with the stack's name. Leave it out for a worker that
                  takes no traffic.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              ports:
                description: >-
                  List of ports to expose from the container. Not specifying a port here DOES NOT
                  prevent that port from being exposed. Any port which is listening on the default
                  "0.0.0.0" address inside a container will be accessible from the network.
                  Modifying this array with strategic merge patch may corrupt the data. For more
                  information See https://github.com/kubernetes/kubernetes/issues/108255. Cannot be updated.
                items:
                  properties:
                    containerPort:
                      description: Number of port to expose on the pod's IP address.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    hostIP:
                      description: What host IP to bind the external port to.
                      type: string
                    hostPort:
                      description: Number of port to expose on the host.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    name:
                      description: If specified, this must be an IANA_SVC_NAME and unique within the pod.
                      type: string
                    protocol:
                      description: Protocol for port.
                      type: string
                  required:
                  - containerPort
                  type: object
                type: array
              readinessProbe:
                description: >-
                  Periodic probe of container service readiness. Container will be removed from
                  service endpoints if the probe fails. Cannot be updated.
                properties:
                  exec:
                    description: Exec specifies a command to execute in the container.
                    properties:
                      command:
                        description: >-
                          Command is the command line to execute inside the container, the working
                          directory for the command  is root ('/') in the container's filesystem.
                        items:
                          type: string
                        type: array
                    type: object
                  failureThreshold:
                    description: >-
                      Minimum consecutive failures for the probe to be considered failed after having
                      succeeded.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  grpc:
                    description: GRPC specifies a GRPC HealthCheckRequest.
                    properties:
                      mode:
                        description: mode specifies the connection mode for the gRPC health probe.
                        type: string
                      port:
                        description: Port number of the gRPC service.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      service:
                        description: >-
                          Service is the name of the service to place in the gRPC HealthCheckRequest (see
                          https://github.com/grpc/grpc/blob/master/doc/health-checking.md).
                        type: string
                    required:
                    - port
                    type: object
                  httpGet:
                    description: HTTPGet specifies an HTTP GET request to perform.
                    properties:
                      host:
                        description: Host name to connect to, defaults to the pod IP.
                        type: string
                      httpHeaders:
                        description: Custom headers to set in the request.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      path:
                        description: Path to access on the HTTP server.
                        type: string
                      port:
                        description: Name or number of the port to access on the container.
                        x-kubernetes-int-or-string: true
                      protocol:
                        description: Protocol selects the wire protocol for the probe connection.
                        type: string
                      scheme:
                        description: Scheme to use for connecting to the host.
                        type: string
                    required:
                    - port
                    type: object
                  initialDelaySeconds:
                    description: >-
                      Number of seconds after the container has started before liveness probes are
                      initiated.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  periodSeconds:
                    description: How often (in seconds) to perform the probe.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  successThreshold:
                    description: >-
                      Minimum consecutive successes for the probe to be considered successful after
                      having failed.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  tcpSocket:
                    description: TCPSocket specifies a connection to a TCP port.
                    properties:
                      host:
                        description: "Optional: Host name to connect to, defaults to the pod IP."
                        type: string
                      port:
                        description: Number or name of the port to access on the container.
                        x-kubernetes-int-or-string: true
                    required:
                    - port
                    type: object
                  terminationGracePeriodSeconds:
                    description: >-
                      Optional duration in seconds the pod needs to terminate gracefully upon probe
                      failure.
                    format: int64
                    type: integer
                  timeoutSeconds:
                    description: Number of seconds after which the probe times out.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                type: object
              replicas:
                default: 1
                description: How many pods to run. Unused while autoscaling is enabled.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              resizePolicy:
                description: >-
                  Resources resize policy for the container. This field cannot be set on
                  ephemeral containers.
                items:
                  properties:
                    resourceName:
                      description: Name of the resource to which this resource resize policy applies.
                      type: string
                    restartPolicy:
                      description: Restart policy to apply when specified resource is resized.
                      type: string
                  required:
                  - resourceName
                  - restartPolicy
                  type: object
                type: array
              resources:
                description: Compute Resources required by this container. Cannot be updated.
                properties:
                  claims:
                    description: >-
                      Claims lists the names of resources, defined in spec.resourceClaims, that are
                      used by this container.
                    items:
                      properties:
                        name:
                          description: >-
                            Name must match the name of one entry in pod.spec.resourceClaims of the Pod
                            where this field is used.
                          type: string
                        request:
                          description: Request is the name chosen for a request in the referenced claim.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  limits:
                    additionalProperties:
                      title: Quantity
                      x-kubernetes-int-or-string: true
                    description: Limits describes the maximum amount of compute resources allowed.
                    type: object
                  requests:
                    additionalProperties:
                      title: Quantity
                      x-kubernetes-int-or-string: true
                    description: Requests describes the minimum amount of compute resources required.
                    type: object
                type: object
              restartPolicy:
                description: "RestartPolicy defines the restart behavior of individual containers in a pod. This overrides the pod-level restart policy. When this field is not specified, the restart behavior is defined by the Pod's restart policy and the container type. Additionally, setting the RestartPolicy as \"Always\" for the init container will have the following effect: this init container will be continually restarted on exit until all regular containers have terminated. Once all regular containers have completed, all init containers with restartPolicy \"Always\" will be shut down. This lifecycle differs from normal init containers and is often referred to as a \"sidecar\" container. Although this init container still starts in the init container sequence, it does not wait for the container to complete before proceeding to the next init container. Instead, the next init container starts immediately after this init container is started, or after any startupProbe has successfully completed."
                type: string
              restartPolicyRules:
                description: "Represents a list of rules to be checked to determine if the container should be restarted on exit. The rules are evaluated in order. Once a rule matches a container exit condition, the remaining rules are ignored. If no rule matches the container exit condition, the Container-level restart policy determines the whether the container is restarted or not. Constraints on the rules: - At most 20 rules are allowed. - Rules can have the same action. - Identical rules are not forbidden in validations. When rules are specified, container MUST set RestartPolicy explicitly even it if matches the Pod's RestartPolicy."
                items:
                  properties:
                    action:
                      description: >-
                        Specifies the action taken on a container exit if the requirements are
                        satisfied.
                      type: string
                    exitCodes:
                      description: Represents the exit codes to check on container exits.
                      properties:
                        operator:
                          description: >-
                            Represents the relationship between the container exit code(s) and the
                            specified values.
                          type: string
                        values:
                          description: Specifies the set of values to check for container exit codes.
                          items:
                            format: int32
                            maximum: 2147483647
                            minimum: -2147483648
                            type: integer
                          type: array
                      required:
                      - operator
                      type: object
                  required:
                  - action
                  type: object
                type: array
              securityContext:
                description: >-
                  SecurityContext defines the security options the container should be run with.
                  If set, the fields of SecurityContext override the equivalent fields of
                  PodSecurityContext.
                properties:
                  allowPrivilegeEscalation:
                    description: >-
                      AllowPrivilegeEscalation controls whether a process can gain more privileges
                      than its parent process.
                    type: boolean
                  appArmorProfile:
                    description: appArmorProfile is the AppArmor options to use by this container.
                    properties:
                      localhostProfile:
                        description: localhostProfile indicates a profile loaded on the node that should be used.
                        type: string
                      type:
                        description: type indicates which kind of AppArmor profile will be applied.
                        type: string
                    required:
                    - type
                    type: object
                  capabilities:
                    description: The capabilities to add/drop when running containers.
                    properties:
                      add:
                        description: Added capabilities
                        items:
                          type: string
                        type: array
                      drop:
                        description: Removed capabilities
                        items:
                          type: string
                        type: array
                    type: object
                  privileged:
                    description: Run container in privileged mode.
                    type: boolean
                  procMount:
                    description: procMount denotes the type of proc mount to use for the containers.
                    type: string
                  readOnlyRootFilesystem:
                    description: Whether this container has a read-only root filesystem.
                    type: boolean
                  runAsGroup:
                    description: The GID to run the entrypoint of the container process.
                    format: int64
                    type: integer
                  runAsNonRoot:
                    description: Indicates that the container must run as a non-root user.
                    type: boolean
                  runAsUser:
                    description: The UID to run the entrypoint of the container process.
                    format: int64
                    type: integer
                  seLinuxOptions:
                    description: The SELinux context to be applied to the container.
                    properties:
                      level:
                        description: Level is SELinux level label that applies to the container.
                        type: string
                      role:
                        description: Role is a SELinux role label that applies to the container.
                        type: string
                      type:
                        description: Type is a SELinux type label that applies to the container.
                        type: string
                      user:
                        description: User is a SELinux user label that applies to the container.
                        type: string
                    type: object
                  seccompProfile:
                    description: The seccomp options to use by this container.
                    properties:
                      localhostProfile:
                        description: >-
                          localhostProfile indicates a profile defined in a file on the node should be
                          used.
                        type: string
                      type:
                        description: type indicates which kind of seccomp profile will be applied.
                        type: string
                    required:
                    - type
                    type: object
                  windowsOptions:
                    description: The Windows specific settings applied to all containers.
                    properties:
                      gmsaCredentialSpec:
                        description: >-
                          GMSACredentialSpec is where the GMSA admission webhook
                          (https://github.com/kubernetes-sigs/windows-gmsa) inlines the contents of the GMSA credential spec named
                          by the GMSACredentialSpecName field.
                        type: string
                      gmsaCredentialSpecName:
                        description: GMSACredentialSpecName is the name of the GMSA credential spec to use.
                        type: string
                      hostProcess:
                        description: >-
                          HostProcess determines if a container should be run as a 'Host Process'
                          container.
                        type: boolean
                      runAsUserName:
                        description: The UserName in Windows to run the entrypoint of the container process.
                        type: string
                    type: object
                type: object
              startupProbe:
                description: >-
                  StartupProbe indicates that the Pod has successfully initialized. If specified,
                  no other probes are executed until this completes successfully. If this probe
                  fails, the Pod will be restarted, just as if the livenessProbe failed. This can be
                  used to provide different probe parameters at the beginning of a Pod's lifecycle,
                  when it might take a long time to load data or warm a cache, than during
                  steady-state operation. This cannot be updated.
                properties:
                  exec:
                    description: Exec specifies a command to execute in the container.
                    properties:
                      command:
                        description: >-
                          Command is the command line to execute inside the container, the working
                          directory for the command  is root ('/') in the container's filesystem.
                        items:
                          type: string
                        type: array
                    type: object
                  failureThreshold:
                    description: >-
                      Minimum consecutive failures for the probe to be considered failed after having
                      succeeded.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  grpc:
                    description: GRPC specifies a GRPC HealthCheckRequest.
                    properties:
                      mode:
                        description: mode specifies the connection mode for the gRPC health probe.
                        type: string
                      port:
                        description: Port number of the gRPC service.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      service:
                        description: >-
                          Service is the name of the service to place in the gRPC HealthCheckRequest (see
                          https://github.com/grpc/grpc/blob/master/doc/health-checking.md).
                        type: string
                    required:
                    - port
                    type: object
                  httpGet:
                    description: HTTPGet specifies an HTTP GET request to perform.
                    properties:
                      host:
                        description: Host name to connect to, defaults to the pod IP.
                        type: string
                      httpHeaders:
                        description: Custom headers to set in the request.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      path:
                        description: Path to access on the HTTP server.
                        type: string
                      port:
                        description: Name or number of the port to access on the container.
                        x-kubernetes-int-or-string: true
                      protocol:
                        description: Protocol selects the wire protocol for the probe connection.
                        type: string
                      scheme:
                        description: Scheme to use for connecting to the host.
                        type: string
                    required:
                    - port
                    type: object
                  initialDelaySeconds:
                    description: >-
                      Number of seconds after the container has started before liveness probes are
                      initiated.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  periodSeconds:
                    description: How often (in seconds) to perform the probe.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  successThreshold:
                    description: >-
                      Minimum consecutive successes for the probe to be considered successful after
                      having failed.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  tcpSocket:
                    description: TCPSocket specifies a connection to a TCP port.
                    properties:
                      host:
                        description: "Optional: Host name to connect to, defaults to the pod IP."
                        type: string
                      port:
                        description: Number or name of the port to access on the container.
                        x-kubernetes-int-or-string: true
                    required:
                    - port
                    type: object
                  terminationGracePeriodSeconds:
                    description: >-
                      Optional duration in seconds the pod needs to terminate gracefully upon probe
                      failure.
                    format: int64
                    type: integer
                  timeoutSeconds:
                    description: Number of seconds after which the probe times out.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                type: object
              stdin:
                description: >-
                  Whether this container should allocate a buffer for stdin in the container
                  runtime. If this is not set, reads from stdin in the container will always result in
                  EOF. Default is false.
                type: boolean
              stdinOnce:
                description: >-
                  Whether the container runtime should close the stdin channel after it has been
                  opened by a single attach. When stdin is true the stdin stream will remain open
                  across multiple attach sessions. If stdinOnce is set to true, stdin is opened on
                  container start, is empty until the first client attaches to stdin, and then
                  remains open and accepts data until the client disconnects, at which time stdin is
                  closed and remains closed until the container is restarted. If this flag is false, a
                  container processes that reads from stdin will never receive an EOF. Default is
                  false
                type: boolean
              suspend:
                description: >-
                  While true, the operator reports status but creates, changes and repairs
                  nothing. Pods keep running.
                type: boolean
              terminationMessagePath:
                description: "Optional: Path at which the file to which the container's termination message will be written is mounted into the container's filesystem. Message written is intended to be brief final status, such as an assertion failure message. Will be truncated by the node if greater than 4096 bytes. The total message length across all containers will be limited to 12kb. Defaults to /dev/termination-log. Cannot be updated."
                type: string
              terminationMessagePolicy:
                description: >-
                  Indicate how the termination message should be populated. File will use the
                  contents of terminationMessagePath to populate the container status message on both
                  success and failure. FallbackToLogsOnError will use the last chunk of container
                  log output if the termination message file is empty and the container exited with
                  an error. The log output is limited to 2048 bytes or 80 lines, whichever is
                  smaller. Defaults to File. Cannot be updated.
                type: string
              tty:
                description: >-
                  Whether this container should allocate a TTY for itself, also requires 'stdin'
                  to be true. Default is false.
                type: boolean
              volumeDevices:
                description: volumeDevices is the list of block devices to be used by the container.
                items:
                  properties:
                    devicePath:
                      description: >-
                        devicePath is the path inside of the container that the device will be mapped
                        to.
                      type: string
                    name:
                      description: name must match the name of a persistentVolumeClaim in the pod
                      type: string
                  required:
                  - devicePath
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - devicePath
                x-kubernetes-list-type: map
              volumeMounts:
                description: Pod volumes to mount into the container's filesystem. Cannot be updated.
                items:
                  properties:
                    bindMountOptions:
                      description: >-
                        bindMountOptions is the list of additional bind mount options to apply when
                        mounting this volume into the container.
                      items:
                        type: string
                      type: array
                    mountPath:
                      description: Path within the container at which the volume should be mounted.
                      type: string
                    mountPropagation:
                      description: >-
                        mountPropagation determines how mounts are propagated from the host to
                        container and the other way around.
                      type: string
                    name:
                      description: This must match the Name of a Volume.
                      type: string
                    readOnly:
                      description: Mounted read-only if true, read-write otherwise (false or unspecified).
                      type: boolean
                    recursiveReadOnly:
                      description: >-
                        RecursiveReadOnly specifies whether read-only mounts should be handled
                        recursively.
                      type: string
                    subPath:
                      description: Path within the volume from which the container's volume should be mounted.
                      type: string
                    subPathExpr:
                      description: >-
                        Expanded path within the volume from which the container's volume should be
                        mounted.
                      type: string
                  required:
                  - mountPath
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - mountPath
                x-kubernetes-list-type: map
              workingDir:
                description: >-
                  Container's working directory. If not specified, the container runtime's
                  default will be used, which might be configured in the container image. Cannot be
                  updated.
                type: string
            required:
            - image
            type: object
          status:
            default:
              observedGeneration: -1
            description: >-
              What the operator last saw. It describes the present spec only if
              `observedGeneration` equals `metadata.generation`.
            properties:
              children:
                description: The objects that the operator keeps for this stack.
                items:
                  properties:
                    kind:
                      description: The child's kind.
                      type: string
                    name:
                      description: The child's name.
                      type: string
                    rendered:
                      description: A digest of what the operator asked for.
                      type: string
                    stored:
                      description: A digest of what the API server made of it.
                      type: string
                  required:
                  - kind
                  - name
                  - rendered
                  - stored
                  type: object
                type: array
              conditions:
                description: Ready, Available, Progressing, Degraded and, only while it is true, Stalled.
                items:
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              endpoint:
                description: The host and port at which other pods reach the stack.
                type: string
              observedGeneration:
                default: -1
                description: >-
                  The generation that this status describes, or -1 until the operator has seen
                  the stack.
                format: int64
                type: integer
              readyReplicas:
                default: 0
                description: The number of pods that are ready.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              replicas:
                default: 0
                description: The number of pods, old and new.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              selector:
                description: The label selector of the stack's pods, as `kubectl get pods -l` takes it.
                type: string
              updatedReplicas:
                default: 0
                description: The number of pods that run the newest template.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}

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
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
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
    app.kubernetes.io/version: "0.1.0"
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
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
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
          image: "localhost/appstack-operator:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --log-format=json
            - --log-level=info
            - --leader-elect
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /livez
              port: probes
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 20m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: appstack-webhook
  namespace: "appstack-system"
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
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
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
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
          image: "localhost/appstack-webhook:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --log-format=json
            - --log-level=info
            - --cert-secret=appstack-webhook-tls
            - --service=appstack-webhook
            - --webhook-configuration=appstack
            - --cert-lifetime=90d
            - --ca-lifetime=3650d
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
              cpu: 20m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: appstack
  labels:
    app.kubernetes.io/name: appstack
    app.kubernetes.io/component: webhook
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
      - name: spec-changes
        expression: oldObject == null || object.spec != oldObject.spec
