{{- $name := include "fleetlens.name" . }}
{{- $service := .Values.server.service }}
{{- $sticky := gt (int .Values.server.replicas) 1 }}
{{- $annotations := dict }}
{{- if $sticky }}
{{- /* Traefik reads this from the Service, not from the Ingress. */}}
{{- $_ := set $annotations "traefik.ingress.kubernetes.io/service.sticky.cookie" "true" }}
{{- end }}
# For readers.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "page") | nindent 4 }}
  {{- with mergeOverwrite $annotations $service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $service.type }}
  # AWS's own provider of load balancers refuses a Service with affinity.
  sessionAffinity: {{ and $sticky (ne $service.type "LoadBalancer") | ternary "ClientIP" "None" }}
  selector: {{- include "fleetlens.selector" (list . "server") | nindent 4 }}
  ports:
    - {name: http, port: {{ $service.port }}, targetPort: http}
---
# It gives each replica a name, for the agents and for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-replicas
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "server") | nindent 4 }}
spec:
  clusterIP: None
  # Otherwise resolvers remember for a while that a restarting replica had no name.
  publishNotReadyAddresses: true
  selector: {{- include "fleetlens.selector" (list . "server") | nindent 4 }}
  ports:
    - {name: http, port: 8470, targetPort: http}
---
# For Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "agent") | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "fleetlens.selector" (list . "agent") | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.agent.port }}, targetPort: metrics}
