{{- $name := include "fleetlens.name" . }}
{{- /* Releases of one name can be in several namespaces. */}}
{{- $role := printf "%s:%s" $name .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}-server
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "server") | nindent 4 }}
  {{- with .Values.server.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels: {{- include "fleetlens.labels" (list . "server") | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [get, list, watch]
  # A pod names only its ReplicaSet or Job, and those name the Deployment or JobSet.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role }}
  labels: {{- include "fleetlens.labels" (list . "server") | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $role }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}-server
    namespace: {{ .Release.Namespace | quote }}
---
# It has no rights. It is there to be given an AWS role, or an exception from a pod policy.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "agent") | nindent 4 }}
automountServiceAccountToken: false
