{{- /* A template, since Helm never upgrades what is in crds/. Kept, since deleting it deletes every application. */ -}}
{{- $annotations := include "appstack.keep" . | nindent 4 -}}
{{ .Files.Get "files/crd.yaml" | replace "\nmetadata:\n" (printf "\nmetadata:\n  annotations:%s\n" $annotations) | trim }}
