{{- define "appstack.operator.container" -}}
volumeMounts:
  - name: prometheus
    mountPath: /prometheus
    readOnly: true
{{- end }}

{{- define "appstack.operator.pod" -}}
volumes:
  - name: prometheus
    projected:
      sources:
        {{- range $key, $secret := dict "ca.crt" .Values.checks.prometheus.caSecret "token" .Values.checks.prometheus.tokenSecret }}
        {{- if $secret }}
        - secret:
            name: {{ quote $secret }}
            items: [{key: {{ $key }}, path: {{ $key }}}]
        {{- end }}
        {{- end }}
{{- end }}

{{- $server := dict "root" . "component" "operator" }}
{{- $args := list "--leader-elect" }}
{{- range .Values.watchNamespaces }}
{{- $args = append $args (print "--namespace=" .) }}
{{- end }}
{{- if not (dig "direct" true (.Values.checks | default dict)) }}
{{- $args = append $args "--direct-checks=false" }}
{{- end }}
{{- if (.Values.secrets).follow }}
{{- $args = append $args "--follow-secrets" }}
{{- end }}
{{- if include "appstack.perStackMetrics" . }}
{{- $_ := set $server "stackMetricsPort" 8443 }}
{{- $args = append $args (print "--stack-metrics-bind-address=:" $server.stackMetricsPort) }}
{{- else }}
{{- $args = append $args "--stack-metrics=false" }}
{{- end }}
{{- with (.Values.checks).prometheus }}
{{- if .url }}
{{- $args = append $args (print "--prometheus-url=" .url) }}
{{- if .caSecret }}
{{- $args = append $args "--prometheus-ca-file=/prometheus/ca.crt" }}
{{- end }}
{{- if .tokenSecret }}
{{- $args = append $args "--prometheus-token-file=/prometheus/token" }}
{{- end }}
{{- if or .caSecret .tokenSecret }}
{{- $server = merge $server (dict "pod" "appstack.operator.pod" "container" "appstack.operator.container") }}
{{- end }}
{{- end }}
{{- end }}
{{- include "appstack.server" (set $server "args" $args) }}
