{{- if include "fleetlens.makes" (list . "PrometheusRule") }}
{{- $labels := include "fleetlens.selectedBy" (list . "PrometheusRule" "ruleSelector") | fromYaml }}
{{- $rules := .Files.Get "rules.yml" | fromYaml }}
{{- if not $rules.groups }}
{{- fail "the chart's rules.yml has no rules. It is a link into deploy/prometheus: use the chart in its checkout, or make a copy with 'helm package'" }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "fleetlens.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labelsWith" (list . "monitoring" $labels) | nindent 4 }}
spec: {{- include "fleetlens.asScraped" (list . (toYaml $rules)) | nindent 2 }}
{{- end }}
