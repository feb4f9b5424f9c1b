{{- define "fleetlens.image" -}}
{{- $advice := "image.repository is not set. No image is published: build the Dockerfile, push the image, and add --set image.repository=REGISTRY/fleetlens" -}}
image: {{ printf "%s:%s" (required $advice .Values.image.repository) (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end -}}

{{/* What the specs of both kinds of pod have. It takes (list $ VALUES), with the server's values or the agent's. */}}
{{- define "fleetlens.podSpec" -}}
# Kubernetes would make variables named FLEETLENS_* from our Services.
enableServiceLinks: false
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key, $value := pick (last .) "nodeSelector" "tolerations" "priorityClassName" "runtimeClassName" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end -}}

{{/* It takes the port's name. The start may take 10 minutes, for a server that migrates its ledger. */}}
{{- define "fleetlens.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: {{ . }}}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 300
livenessProbe:
  httpGet: {path: /healthz, port: {{ . }}}
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: {{ . }}}
  periodSeconds: 10
  timeoutSeconds: 5
{{- end -}}
