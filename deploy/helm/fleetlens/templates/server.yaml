{{- $name := include "fleetlens.name" . }}
{{- $server := .Values.server }}
{{- $selector := include "fleetlens.selector" (list . "server") }}
{{- $files := include "fleetlens.serverFiles" . }}
{{- $apart := dict "weight" 100 "podAffinityTerm" (dict
      "topologyKey" "kubernetes.io/hostname" "labelSelector" (dict "matchLabels" (fromYaml $selector))) }}
{{- $affinity := deepCopy ($server.affinity | default dict) }}
{{- if not (hasKey $affinity "podAntiAffinity") }}
{{- $_ := set $affinity "podAntiAffinity" (dict "preferredDuringSchedulingIgnoredDuringExecution" (list $apart)) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-server
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "server") | nindent 4 }}
data: {{- $files | nindent 2 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}-server
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "server") | nindent 4 }}
spec:
  replicas: {{ $server.replicas }}
  serviceName: {{ $name }}-replicas
  # No replica needs another.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- include "fleetlens.labelsWith" (list . "server" $server.podLabels) | nindent 8 }}
      annotations: {{- merge (dict "checksum/config" (sha256sum $files)) $server.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "fleetlens.podSpec" (list . $server) | nindent 6 }}
      serviceAccountName: {{ $name }}-server
      affinity: {{- toYaml $affinity | nindent 8 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 8470
        runAsGroup: 8470
        fsGroup: 8470
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          {{- include "fleetlens.image" . | nindent 10 }}
          args: [server, --config, /etc/fleetlens/config/$(POD_NAME).yaml]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            # For commands that are run with kubectl exec.
            - name: FLEETLENS_TOKEN_FILE
              value: /etc/fleetlens/tokens/viewer.token
            {{- with $server.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: http, containerPort: 8470}
          {{- include "fleetlens.probes" "http" | nindent 10 }}
          resources: {{- toYaml $server.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/fleetlens/config, readOnly: true}
            - {name: tokens, mountPath: /etc/fleetlens/tokens, readOnly: true}
            - {name: data, mountPath: /var/lib/fleetlens}
            - {name: tmp, mountPath: /tmp}
            {{- with $server.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: config
          configMap: {name: {{ $name }}-server}
        - name: tokens
          secret:
            secretName: {{ include "fleetlens.tokenSecret" . | quote }}
            defaultMode: 288  # 0440
        # SQLite's, for large sorts.
        - {name: tmp, emptyDir: {}}
        {{- if not $server.persistence.enabled }}
        - name: data
          emptyDir: {sizeLimit: {{ $server.persistence.size }}}
        {{- end }}
        {{- with $server.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
  {{- if $server.persistence.enabled }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $server.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ $server.persistence.size }}}
  {{- end }}
{{- if gt (int $server.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}-server
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "server") | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- end }}
