{{/*
What both servers have: an account, a Deployment and a disruption budget.
Takes root, component and args; and optionally httpsPort, stackMetricsPort, and `container` and `pod`, the names of
templates that add fields.
*/}}
{{- define "appstack.server" -}}
{{- $values := index .root.Values .component }}
{{- $labels := include "appstack.labels" .component }}
{{- $ports := dict "metrics" ($values.metricsPort | default 8080 | int) "probes" ($values.probePort | default 8081 | int) }}
{{- with .httpsPort }}
{{- $_ := set $ports "https" . }}
{{- end }}
{{- if ne (len $ports) (values $ports | uniq | len) }}
{{- fail "webhook.port, webhook.metricsPort and webhook.probePort must all differ" }}
{{- end }}
{{- $namespace := include "appstack.namespace" .root | quote -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: appstack-{{ .component }}
  namespace: {{ $namespace }}
  labels:
    {{- $labels | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: appstack-{{ .component }}
  namespace: {{ $namespace }}
  labels:
    {{- $labels | nindent 4 }}
    app.kubernetes.io/version: {{ quote .root.Chart.AppVersion }}
spec:
  replicas: {{ $values.replicas }}
  strategy:
    rollingUpdate:
      {{- if $values.hostNetwork }}
      # A new pod needs a node whose ports are free, and there may be none until an old pod has gone.
      maxSurge: 0
      maxUnavailable: 1
      {{- else }}
      maxSurge: 1
      maxUnavailable: 0
      {{- end }}
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (fromYaml $labels) ($values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: appstack-{{ .component }}
      enableServiceLinks: false
      {{- if $values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      nodeSelector:
        {{- merge (dict) ($values.nodeSelector | default dict) (dict "kubernetes.io/os" "linux") | toYaml | nindent 8 }}
      # The images name their user. OpenShift assigns another, and refuses a pod that asks for one.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      # Preferences, so that a cluster of one node runs every replica.
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- $labels | nindent 14 }}
        {{- end }}
      {{- with .root.Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field, $value := pick $values "affinity" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with .pod }}
      {{- include . $.root | nindent 6 }}
      {{- end }}
      containers:
        - name: {{ .component }}
          {{- with $values.image }}
          {{- $version := .digest | empty | ternary (print ":" (.tag | default $.root.Chart.AppVersion)) (print "@" .digest) }}
          image: {{ print .repository $version | quote }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - --metrics-bind-address=:{{ $ports.metrics }}
            - --health-probe-bind-address=:{{ $ports.probes }}
            - --log-format={{ .root.Values.logFormat }}
            - --log-level={{ .root.Values.logLevel }}
            {{- concat .args ($values.extraArgs | default list) | toYaml | nindent 12 }}
          ports:
            - name: metrics
              containerPort: {{ $ports.metrics }}
            - name: probes
              containerPort: {{ $ports.probes }}
            {{- with $ports.https }}
            - name: https
              containerPort: {{ . }}
            {{- end }}
            {{- with .stackMetricsPort }}
            - name: stack-metrics
              containerPort: {{ . }}
            {{- end }}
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
          {{- with $values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          {{- with .container }}
          {{- include . $.root | nindent 10 }}
          {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: appstack-{{ .component }}
  namespace: {{ $namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- $labels | nindent 6 }}
{{- end }}
