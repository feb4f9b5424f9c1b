{{- $dashboards := .Values.dashboards }}
{{- $enabled := toString $dashboards.enabled }}
{{- if or (eq $enabled "true") (and (eq $enabled "auto") (include "fleetlens.makes" (list . "ServiceMonitor"))) }}
{{- range $path, $content := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "fleetlens.name" $ }}-dashboard-{{ base $path | trimSuffix ".json" }}
  namespace: {{ $dashboards.namespace | default $.Release.Namespace | quote }}
  labels: {{- include "fleetlens.labelsWith" (list $ "monitoring" $dashboards.labels) | nindent 4 }}
  {{- with $dashboards.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  # Grafana's sidecar writes the keys of all ConfigMaps into one folder.
  fleetlens-{{ base $path }}: {{ include "fleetlens.asScraped" (list $ (toString $content)) | toJson }}
{{- end }}
{{- end }}
