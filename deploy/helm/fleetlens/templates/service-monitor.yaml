{{- if include "fleetlens.makes" (list . "ServiceMonitor") }}
{{- $monitor := .Values.serviceMonitor }}
{{- $labels := include "fleetlens.selectedBy" (list . "ServiceMonitor" "serviceMonitorSelector") | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "fleetlens.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "fleetlens.labelsWith" (list . "monitoring" $labels) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- omit (include "fleetlens.selector" (list . "") | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 6 }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [agent, server]}
  # The rules and the dashboards go by job, cluster and node. In our series, namespace, pod and container name
  # the workload; those of the target would make a free GPU look as if the agent held it.
  endpoints:
    - port: metrics
      interval: {{ $monitor.interval }}
      honorLabels: true
      relabelings:
        - {action: labeldrop, regex: namespace|pod|container|service|endpoint}
        - {action: replace, targetLabel: job, replacement: fleetlens}
        - {action: replace, targetLabel: cluster, replacement: {{ quote .Values.clusterName }}}
        - {action: replace, targetLabel: node, sourceLabels: [__meta_kubernetes_pod_node_name]}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_node_name]}
      {{- if or $monitor.besideNodeExporter $monitor.metricRelabelings }}
      metricRelabelings:
        {{- if $monitor.besideNodeExporter }}
        - action: replace
          sourceLabels: [__name__]
          regex: {{ include "fleetlens.neededHostSeries" . | quote }}
          targetLabel: __name__
          replacement: fleetlens_host_${1}
        # node_exporter has no EFA counters, and a pattern cannot say "all but".
        - {action: replace, sourceLabels: [__name__], regex: node_amazonefa_.*, targetLabel: __tmp_efa, replacement: efa}
        - {action: drop, sourceLabels: [__name__, __tmp_efa], regex: node_.*;}
        - {action: labeldrop, regex: __tmp_efa}
        {{- end }}
        {{- with $monitor.metricRelabelings }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- end }}
    - port: http
      interval: {{ $monitor.interval }}
      honorLabels: true
      authorization:
        type: Bearer
        credentials: {name: {{ include "fleetlens.tokenSecret" . | quote }}, key: viewer.token}
      relabelings:
        - {action: labeldrop, regex: namespace|pod|container|service|endpoint}
        - {action: replace, targetLabel: job, replacement: fleetlens-server}
        - {action: replace, targetLabel: cluster, replacement: {{ quote .Values.clusterName }}}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
        - {action: replace, targetLabel: replica, sourceLabels: [__meta_kubernetes_pod_name], regex: ".*-([0-9]+)"}
{{- end }}
