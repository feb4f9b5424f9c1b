{{/* Short enough for a StatefulSet, whose name may have 52 characters, after "-server" is added. */}}
{{- define "fleetlens.name" -}}
{{- $name := contains "fleetlens" .Release.Name | ternary .Release.Name (print .Release.Name "-fleetlens") -}}
{{- /* A Service's name has no dots, and starts with a letter. */ -}}
{{- regexReplaceAll "^([0-9])" ($name | replace "." "-") "fleetlens-${1}" | trunc 45 | trimAll "-" -}}
{{- end -}}

{{- define "fleetlens.tokenSecret" -}}
{{- .Values.tokens.existingSecret | default (print (include "fleetlens.name" .) "-tokens") -}}
{{- end -}}

{{/* These two take (list $ COMPONENT). Selectors cannot change, so they hold no version. */}}
{{- define "fleetlens.selector" -}}
app.kubernetes.io/name: fleetlens
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "fleetlens.labels" -}}
{{- $root := first . -}}
{{ include "fleetlens.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end -}}

{{/* The chart's labels over the user's. It takes (list $ COMPONENT LABELS). */}}
{{- define "fleetlens.labelsWith" -}}
{{- merge (include "fleetlens.labels" (initial .) | fromYaml) (last . | default dict) | toYaml -}}
{{- end -}}

{{- define "fleetlens.basePath" -}}
{{- if .Values.ingress.enabled }}{{ trimSuffix "/" .Values.ingress.path }}{{ end -}}
{{- end -}}

{{/* Empty if it is not known. */}}
{{- define "fleetlens.externalUrl" -}}
{{- $ingress := .Values.ingress -}}
{{- if .Values.server.config.external_url -}}
{{- .Values.server.config.external_url -}}
{{- else if and $ingress.enabled $ingress.host -}}
{{- printf "%s://%s%s" (empty $ingress.tlsSecret | ternary "http" "https") $ingress.host (include "fleetlens.basePath" .) -}}
{{- end -}}
{{- end -}}
