{{/* A size like 20Gi or 50GB, in bytes. The schema has checked its form. */}}
{{- define "fleetlens.bytes" -}}
{{- $units := dict "M" 1e6 "G" 1e9 "T" 1e12 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- mulf (regexFind "^[0-9.]+" .) (regexFind "[MGT]i?" . | get $units) | int64 -}}
{{- end -}}

{{/* The `server:` section of one replica. It takes (list $ ORDINAL). */}}
{{- define "fleetlens.serverSection" -}}
{{- $root := first . -}}
{{- $server := $root.Values.server -}}
{{- $volume := include "fleetlens.bytes" $server.persistence.size -}}
{{- $section := dict
      "listen" ":8470"
      "data" "/var/lib/fleetlens"
      "token_dir" "/etc/fleetlens/tokens"
      "kubernetes" true
      "cluster_name" $root.Values.clusterName
      "retention" $server.retention.time
      "retention_size" ($server.retention.size | default (printf "%dMiB" (div (mul $volume 3) 4194304)))
      (ternary "anonymous" "require_token" $server.anonymous) true -}}
{{- with include "fleetlens.basePath" $root }}{{ $_ := set $section "base_path" . }}{{ end -}}
{{- with include "fleetlens.externalUrl" $root }}{{ $_ := set $section "external_url" . }}{{ end -}}
{{- $section = mergeOverwrite $section (deepCopy $server.config) -}}
{{- if last . }}{{ $section = omit $section "remote_write" "cloudwatch_metric" }}{{ end -}}
{{- toYaml $section -}}
{{- end -}}

{{/* A ConfigMap's data: a file for each replica, named as its pod. */}}
{{- define "fleetlens.serverFiles" -}}
{{- $files := dict -}}
{{- range until (int .Values.server.replicas) -}}
{{- $config := dict "server" (include "fleetlens.serverSection" (list $ .) | fromYaml) -}}
{{- with $.Values.server.findings }}{{ $_ := set $config "findings" . }}{{ end -}}
{{- $_ := set $files (printf "%s-server-%d.yaml" (include "fleetlens.name" $) .) (toYaml $config) -}}
{{- end -}}
{{- toYaml $files -}}
{{- end -}}

{{- define "fleetlens.agentFile" -}}
{{- $name := include "fleetlens.name" . -}}
{{- $section := dict
      "listen" (printf ":%d" (int .Values.agent.port))
      "data" "/var/lib/fleetlens"
      "cluster_name" .Values.clusterName
      "rootfs" "/host"
      "procfs" "/host/proc"
      "sysfs" "/host/sys"
      "cgroupfs" "/host/sys/fs/cgroup"
      "kubelet_socket" "/var/lib/kubelet/pod-resources/kubelet.sock"
      "nvidia_driver_root" (clean (print "/host" .Values.agent.driverRoot)) -}}
{{- range until (int .Values.server.replicas) -}}
{{- $replica := include "fleetlens.serverSection" (list $ .) | fromYaml -}}
{{- /* A server that reads a Prometheus takes samples only to forward them. */ -}}
{{- if or (not $replica.prometheus) $replica.remote_write -}}
{{- $target := dict
      "name" (printf "server-%d" .)
      "url" (printf "http://%s-server-%d.%s-replicas.%s.svc:8470/api/v1/write" $name . $name $.Release.Namespace)
      "token_file" "/etc/fleetlens/tokens/agent.token" -}}
{{- $_ := set $section "push" (append ($section.push | default list) $target) -}}
{{- end -}}
{{- end -}}
{{- dict "agent" (mergeOverwrite $section (deepCopy .Values.agent.config)) | toYaml -}}
{{- end -}}
