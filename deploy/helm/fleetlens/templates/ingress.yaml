{{- $ingress := .Values.ingress }}
{{- if $ingress.enabled }}
{{- /* A class can have any name, and each controller ignores the others' annotations, so all are given. */}}
{{- $annotations := dict
      "alb.ingress.kubernetes.io/target-type" "ip"
      "alb.ingress.kubernetes.io/healthcheck-path" "/readyz" }}
{{- /* A login, like the ids of runs, belongs to one replica. */}}
{{- if gt (int .Values.server.replicas) 1 }}
{{- $_ := merge $annotations (dict
      "alb.ingress.kubernetes.io/target-group-attributes" "stickiness.enabled=true,stickiness.type=lb_cookie"
      "nginx.ingress.kubernetes.io/affinity" "cookie"
      "nginx.ingress.kubernetes.io/affinity-mode" "persistent"
      "nginx.ingress.kubernetes.io/session-cookie-name" "fleetlens-replica") }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "fleetlens.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "page") | nindent 4 }}
  annotations: {{- mergeOverwrite $annotations $ingress.annotations | toYaml | nindent 4 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - secretName: {{ quote . }}
      {{- with $ingress.host }}
      hosts: [{{ quote . }}]
      {{- end }}
  {{- end }}
  rules:
    - http:
        paths:
          - path: {{ include "fleetlens.basePath" . | default "/" | quote }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "fleetlens.name" . }}
                port: {name: http}
      {{- with $ingress.host }}
      host: {{ quote . }}
      {{- end }}
{{- end }}
