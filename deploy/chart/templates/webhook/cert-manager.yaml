{{- if .Values.certManager.enabled }}
{{- $namespace := include "appstack.namespace" . }}
{{- $labels := include "appstack.labels" "webhook" -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: appstack-webhook
  namespace: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  secretName: appstack-webhook-cert-manager
  dnsNames:
    - appstack-webhook.{{ $namespace }}.svc
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    {{- .Values.certManager.issuerRef | default (dict "name" "appstack-webhook-ca") | toYaml | nindent 4 }}
{{- if not .Values.certManager.issuerRef }}
---
# A CA in between, or each renewal would change the caBundle before the kubelet has updated the pods' files.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: appstack-webhook-ca
  namespace: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  ca:
    secretName: appstack-webhook-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: appstack-webhook-ca
  namespace: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  isCA: true
  commonName: appstack-webhook-ca
  secretName: appstack-webhook-ca
  duration: 87600h
  privateKey:
    algorithm: ECDSA
    # With the same key, the renewed CA still vouches for the certificate being served.
    rotationPolicy: Never
  issuerRef:
    name: appstack-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: appstack-self-signed
  namespace: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
