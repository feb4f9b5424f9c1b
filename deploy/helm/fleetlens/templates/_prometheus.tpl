{{/* Not empty if an object of this kind is made. It takes (list $ KIND). */}}
{{- define "fleetlens.makes" -}}
{{- $root := first . -}}
{{- $wanted := (get $root.Values (untitle (last .))).enabled -}}
{{- if and $wanted ($root.Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" (last .))) }}yes{{ end -}}
{{- end -}}

{{/* The cluster's Prometheus objects, under `items`. */}}
{{- define "fleetlens.prometheuses" -}}
{{- if .Capabilities.APIVersions.Has "monitoring.coreos.com/v1/Prometheus" -}}
{{- lookup "monitoring.coreos.com/v1" "Prometheus" "" "" | toYaml -}}
{{- end -}}
{{- end -}}

{{/* The labels by which Prometheus is to select an object. It takes (list $ KIND SELECTOR). */}}
{{- define "fleetlens.selectedBy" -}}
{{- $root := first . -}}
{{- $labels := (get $root.Values (untitle (index . 1))).labels -}}
{{- if not $labels -}}
{{- $found := (include "fleetlens.prometheuses" $root | fromYaml).items | default list -}}
{{- if eq (len $found) 1 }}{{ $labels = (get (first $found).spec (last .) | default dict).matchLabels }}{{ end -}}
{{- end -}}
{{- $labels | default dict | toYaml -}}
{{- end -}}

{{/* The node_exporter series that our dashboards and rules cannot do without, as a pattern. */}}
{{- define "fleetlens.neededHostSeries" -}}
node_(boot_time_seconds|memory_Mem(?:Total|Available)_bytes|filesystem_(?:avail|size)_bytes)
{{- end -}}

{{/* A dashboard or rules, with the names that the ServiceMonitor gives those series. It takes (list $ TEXT). */}}
{{- define "fleetlens.asScraped" -}}
{{- $root := first . -}}
{{- if and (include "fleetlens.makes" (list $root "ServiceMonitor")) $root.Values.serviceMonitor.besideNodeExporter -}}
{{- regexReplaceAll (printf "\\b%s\\b" (include "fleetlens.neededHostSeries" $root)) (last .) "fleetlens_host_${1}" -}}
{{- else -}}
{{- last . -}}
{{- end -}}
{{- end -}}
