{{- if not .Values.tokens.existingSecret }}
{{- $name := include "fleetlens.tokenSecret" . }}
{{- $present := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "server") | nindent 4 }}
  annotations:
    # Like the volumes, it outlasts the release. It also survives being named as tokens.existingSecret.
    helm.sh/resource-policy: keep
data:
  {{- range list "agent.token" "viewer.token" "admin.token" }}
  {{ . }}: {{ get $present . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
