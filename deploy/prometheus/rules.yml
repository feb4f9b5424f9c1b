# Rules of fleetlens, for a Prometheus or as a rule groups namespace of Amazon Managed Prometheus.
#
# The fleetlens server judges jobs and nodes itself. These pass its verdicts on, and watch what it cannot
# see: its own death, and the way that samples travel.
groups:
  - name: fleetlens-recording
    rules:
      # As on the dashboards: a MIG instance has only the engine's activity, neuron-monitor's script lists each
      # core for every runtime, and a series that is repeated for each job on a GPU counts once. The parts
      # of a device that pods share, which have the label shared_by, are added up.
      - record: node:fleetlens_accelerator_utilization:ratio
        expr: |
          avg by (cluster, node) (
            sum by (cluster, node, UUID, GPU_I_ID) (
              max by (cluster, node, UUID, GPU_I_ID, namespace, pod, container) (DCGM_FI_DEV_GPU_UTIL{node!="", shared_by!=""}) / 100
                or max by (cluster, node, UUID, GPU_I_ID, namespace, pod, container) (DCGM_FI_PROF_GR_ENGINE_ACTIVE{node!="", shared_by!=""})
            )
              or max by (cluster, node, UUID, GPU_I_ID) (DCGM_FI_DEV_GPU_UTIL{node!=""} <= 100) / 100
              or max by (cluster, node, UUID, GPU_I_ID) (DCGM_FI_PROF_GR_ENGINE_ACTIVE{node!=""} <= 1)
              or sum by (cluster, node, neuroncore) (
                max by (cluster, node, neuroncore, namespace, pod, container) (fleetlens_neuroncore_utilization_ratio{node!="", shared_by!=""})
              )
              or max by (cluster, node, neuroncore) (fleetlens_neuroncore_utilization_ratio{node!=""})
              or clamp_max(sum by (cluster, node, neuroncore) (
                max by (cluster, node, neuroncore, runtime_tag) (neuroncore_utilization_ratio{node!=""})
              ), 1)
          )

      # Of the accelerators that each running job holds. Several jobs can hold shards of one GPU.
      - record: job_id:fleetlens_accelerator_utilization:ratio
        expr: |
          avg by (cluster, job_id) (
            max by (cluster, job_id, UUID, GPU_I_ID) (fleetlens_run_gpu_info)
              * on (cluster, UUID, GPU_I_ID) group_left ()
            (
              sum by (cluster, UUID, GPU_I_ID) (
                max by (cluster, UUID, GPU_I_ID, namespace, pod, container) (DCGM_FI_DEV_GPU_UTIL{shared_by!=""}) / 100
                  or max by (cluster, UUID, GPU_I_ID, namespace, pod, container) (DCGM_FI_PROF_GR_ENGINE_ACTIVE{shared_by!=""})
              )
                or max by (cluster, UUID, GPU_I_ID) (DCGM_FI_DEV_GPU_UTIL <= 100) / 100
                or max by (cluster, UUID, GPU_I_ID) (DCGM_FI_PROF_GR_ENGINE_ACTIVE <= 1)
            )
          )
          or avg by (cluster, job_id) (
            max by (cluster, job_id, node, neuroncore) (fleetlens_run_neuroncore_info)
              * on (cluster, node, neuroncore) group_left ()
            (
              sum by (cluster, node, neuroncore) (
                max by (cluster, node, neuroncore, namespace, pod, container) (fleetlens_neuroncore_utilization_ratio{shared_by!=""})
              )
                or max by (cluster, node, neuroncore) (fleetlens_neuroncore_utilization_ratio)
                or clamp_max(sum by (cluster, node, neuroncore) (
                  max by (cluster, node, neuroncore, runtime_tag) (neuroncore_utilization_ratio)
                ), 1)
            )
          )

      # Of the hours that were measured: the others are unknown, not useful.
      - record: cluster:fleetlens_waste:ratio
        expr: |
          1 - (
            sum by (cluster, window, unit) (fleetlens_waste_hours{class="useful"})
              or 0 * sum by (cluster, window, unit) (fleetlens_waste_hours)
          ) / (sum by (cluster, window, unit) (fleetlens_waste_hours{class!="unmeasured"}) > 0)

  - name: fleetlens-alerts
    rules:
      # A server with an Alertmanager or a webhook of its own tells more, so this then keeps quiet.
      - alert: FleetlensFinding
        expr: |
          max by (cluster, kind, severity) (fleetlens_alerts_firing{severity!="info"}) > 0
            unless on (cluster) fleetlens_alert_queue_length
        annotations:
          summary: "{{ $labels.cluster }}: alerts of the kind {{ $labels.kind }}: {{ $value }}"
          advice: Run 'fleetlens alerts' for the jobs and nodes, and what to do about each.

      - alert: FleetlensServerNotScraped
        expr: max by (cluster) (up{job="fleetlens-server"}) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.cluster }}: Prometheus cannot scrape the fleetlens server"
          advice: Start the server. If it runs, Prometheus's page of targets has the cause, such as a wrong token.

      # It also covers a server that pushes, and so has no 'up'. The longest interval evaluates every 10 minutes.
      # One that started before Slurm pushed no 'cluster' at first, and the end of that series is no death.
      - alert: FleetlensServerNotJudging
        expr: |
          time() - max by (cluster) (
            max_over_time(fleetlens_alerts_last_evaluation_timestamp_seconds{cluster!=""}[1d])
              or on (job, instance) max_over_time(fleetlens_alerts_last_evaluation_timestamp_seconds{cluster=""}[1d])
          ) > 900
            unless on (cluster) up{job="fleetlens-server"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.cluster }}: the fleetlens server is not known to have judged anything for {{ $value | humanizeDuration }}"
          advice: See that the server runs. Its log tells of a full disk, or a remote write target that takes nothing.

      # One exporter that answers is enough, since not every node has GPUs.
      - alert: FleetlensNodeNotScraped
        expr: |
          max by (cluster, node) (up{job=~"fleetlens(-.+)?", node!=""}) == 0
            unless on (cluster, node) fleetlens_finding_start_timestamp_seconds{kind=~"node_silent|node_down"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cluster }}: {{ $labels.node }} is up, and Prometheus cannot scrape it"
          advice: Start the agent or the exporters there, and let Prometheus through the node's firewall or security group.

      - alert: FleetlensSeriesTwice
        expr: |
          count by (cluster) (count by (cluster, node) (node_boot_time_seconds{node!=""}) > 1)
            or max by (cluster) (count by (cluster, replica) (fleetlens_alerts_last_evaluation_timestamp_seconds)) > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cluster }}: series of nodes or of the server arrive twice, which doubles sums"
          advice: Look at 'job' and 'instance' of node_boot_time_seconds and fleetlens_build_info, and keep one scrape or push of each.

      - alert: FleetlensSamplesLost
        expr: |
          count by (cluster, url) (
            increase(fleetlens_push_dropped_bytes_total[15m]) > 0
              or increase(fleetlens_push_dropped_samples_total[15m]) > 0
              or increase(fleetlens_push_requests_total{outcome="rejected"}[15m]) > 0
          )
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cluster }}: samples for {{ $labels.url }} were dropped"
          advice: The sender's log has the target's answer. If the queue filled during an outage, raise --queue-size.

      - alert: FleetlensSamplesRefused
        expr: |
          sum by (cluster, outcome) (
            rate(fleetlens_received_samples_total{outcome=~"bad_labels|too_early|too_late"}[10m])
          ) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cluster }}: the fleetlens server keeps dropping samples as {{ $labels.outcome }}"
          advice: For too_early and too_late, set the nodes' clocks. For bad_labels, keep the labels that name the node and the device.

      - alert: FleetlensCloudWatchCapReached
        expr: max by (cluster) (fleetlens_cloudwatch_metrics{state="held_back"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cluster }}: metrics that were chosen for CloudWatch are held back by the cap"
          advice: See them and their cost with --cloudwatch-dry-run, and choose fewer or raise the cap.

      - alert: FleetlensBackupFailing
        expr: max by (cluster) (fleetlens_backup_failing) == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cluster }}: the fleetlens server cannot back up its ledger"
          advice: Run 'fleetlens doctor' for the cause.

      - alert: FleetlensGpuDriverHung
        expr: max by (cluster, node) (fleetlens_nvml_hung) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cluster }}: NVIDIA's driver on {{ $labels.node }} does not answer"
          advice: Look for Xids in the node's dmesg. If nvidia-smi hangs too, drain the node and reboot it.

      # Writes fail when one storage target is full, while the file system as a whole still has room.
      - alert: FleetlensFsxFilling
        expr: |
          min by (cluster, file_system_id) (predict_linear(fleetlens_fsx_fullest_target_free_bytes[2h], 6 * 3600)) < 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cluster }}: a storage target of {{ $labels.file_system_id }} will be full within 6 hours"
          advice: Find it with 'lfs df -h'. Delete files, spread large ones with 'lfs migrate', or add capacity.
