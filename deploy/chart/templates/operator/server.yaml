{{- $args := list "--leader-elect" }}
{{- range .Values.watchNamespaces }}
{{- $args = append $args (print "--namespace=" .) }}
{{- end }}
{{- include "appstack.server" (dict "root" . "component" "operator" "args" $args) }}
