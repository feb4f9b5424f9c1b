{{- $name := include "fleetlens.name" . }}
{{- $agent := .Values.agent }}
{{- $file := include "fleetlens.agentFile" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "agent") | nindent 4 }}
data: {{- dict "agent.yaml" $file | toYaml | nindent 2 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}-agent
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labels" (list . "agent") | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "fleetlens.selector" (list . "agent") | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 25%}
  template:
    metadata:
      labels: {{- include "fleetlens.labelsWith" (list . "agent" $agent.podLabels) | nindent 8 }}
      annotations: {{- merge (dict "checksum/config" (sha256sum $file)) $agent.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "fleetlens.podSpec" (list . $agent) | nindent 6 }}
      serviceAccountName: {{ $name }}-agent
      automountServiceAccountToken: false
      {{- with $agent.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      # NVML and neuron-monitor list only the processes that their caller can see.
      hostPID: true
      # For the node's own traffic and addresses.
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      containers:
        - name: agent
          {{- include "fleetlens.image" . | nindent 10 }}
          args: [agent, --config, /etc/fleetlens/config/agent.yaml, --node, $(NODE_NAME)]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            # neuron-monitor is the node's.
            - name: PATH
              value: /usr/local/bin:/usr/bin:/bin:/host/opt/aws/neuron/bin
            {{- if $agent.runtimeClassName }}
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
            {{- if $agent.privileged }}
            - {name: NVIDIA_MIG_MONITOR_DEVICES, value: all}
            {{- end }}
            {{- end }}
            {{- with $agent.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: metrics, containerPort: {{ $agent.port }}}
          {{- include "fleetlens.probes" "metrics" | nindent 10 }}
          resources: {{- toYaml $agent.resources | nindent 12 }}
          securityContext:
            # The kubelet's socket is root's.
            runAsUser: 0
            runAsGroup: 0
            readOnlyRootFilesystem: true
            privileged: {{ $agent.privileged }}
            {{- if not $agent.privileged }}
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL], add: [DAC_READ_SEARCH, SYS_PTRACE]}
            seccompProfile: {type: RuntimeDefault}
            {{- end }}
          volumeMounts:
            - {name: config, mountPath: /etc/fleetlens/config, readOnly: true}
            - {name: tokens, mountPath: /etc/fleetlens/tokens, readOnly: true}
            - {name: data, mountPath: /var/lib/fleetlens}
            - {name: tmp, mountPath: /tmp}
            # Later mounts show too, like the GPU Operator's driver.
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            # The folder, since a kubelet that restarts makes a new socket.
            - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true}
            {{- with $agent.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: config
          configMap: {name: {{ $name }}-agent}
        - name: tokens
          secret:
            secretName: {{ include "fleetlens.tokenSecret" . | quote }}
            defaultMode: 256  # 0400
            items:
              - {key: agent.token, path: agent.token}
        - name: data
          {{- with $agent.dataPath }}
          hostPath: {path: {{ quote . }}, type: DirectoryOrCreate}
          {{- else }}
          emptyDir: {}
          {{- end }}
        # For neuron-monitor's config, under doctor and `agent --once`.
        - {name: tmp, emptyDir: {}}
        - name: host
          hostPath: {path: /, type: Directory}
        - name: pod-resources
          hostPath: {path: {{ print $agent.kubeletRoot "/pod-resources" | clean | quote }}, type: Directory}
        {{- with $agent.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
