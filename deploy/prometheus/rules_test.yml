# promtool test rules rules_test.yml
#
# In each case the cluster "bad" has what the rule looks for, and the others come close to it.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: utilisation of nodes and jobs
    interval: 1m
    input_series:
      - {series: 'DCGM_FI_DEV_GPU_UTIL{cluster="c", node="g1", UUID="a"}', values: 100}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{cluster="c", node="g1", UUID="b"}', values: 50}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{cluster="c", node="g1", UUID="no reading"}', values: 2147483632}
      - {series: 'fleetlens_neuroncore_utilization_ratio{cluster="c", node="t1", neuroncore="0"}', values: 0.25}
      - {series: 'fleetlens_run_gpu_info{cluster="c", job_id="1", node="g1", UUID="a"}', values: 1}
      - {series: 'fleetlens_run_gpu_info{cluster="c", job_id="1", node="g1", UUID="b"}', values: 1}
      - {series: 'fleetlens_run_gpu_info{cluster="c", job_id="2", node="g1", UUID="b"}', values: 1}
      - {series: 'fleetlens_run_gpu_info{cluster="c", job_id="3", node="g1", UUID="no reading"}', values: 1}
      - {series: 'fleetlens_run_neuroncore_info{cluster="c", job_id="4", node="t1", neuroncore="0"}', values: 1}
    promql_expr_test:
      - expr: 1 * node:fleetlens_accelerator_utilization:ratio
        exp_samples:
          - {labels: '{cluster="c", node="g1"}', value: 0.75}
          - {labels: '{cluster="c", node="t1"}', value: 0.25}
      - expr: 1 * job_id:fleetlens_accelerator_utilization:ratio
        exp_samples:
          - {labels: '{cluster="c", job_id="1"}', value: 0.75}
          - {labels: '{cluster="c", job_id="2"}', value: 0.5}
          - {labels: '{cluster="c", job_id="4"}', value: 0.25}

  - name: utilisation of MIG instances, and from the stock exporters
    interval: 1m
    input_series:
      - {series: 'DCGM_FI_PROF_GR_ENGINE_ACTIVE{cluster="c", node="mig", UUID="m", GPU_I_ID="1"}', values: 1}
      - {series: 'DCGM_FI_PROF_GR_ENGINE_ACTIVE{cluster="c", node="mig", UUID="m", GPU_I_ID="2"}', values: 0.5}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{cluster="c", node="g1", UUID="a", hpc_job="7"}', values: 100}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{cluster="c", node="g1", UUID="a", hpc_job="8"}', values: 100}
      - {series: 'DCGM_FI_PROF_GR_ENGINE_ACTIVE{cluster="c", node="g1", UUID="a", hpc_job="7"}', values: 0.25}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{cluster="c", node="g1", UUID="b"}', values: 0}
      - {series: 'neuroncore_utilization_ratio{cluster="c", node="t1", neuroncore="0", runtime_tag="a"}', values: 0.5}
      - {series: 'neuroncore_utilization_ratio{cluster="c", node="t1", neuroncore="0", runtime_tag="b"}', values: 0}
      - {series: 'fleetlens_run_gpu_info{cluster="c", job_id="1", node="mig", UUID="m", GPU_I_ID="2"}', values: 1}
      - {series: 'fleetlens_run_neuroncore_info{cluster="c", job_id="2", node="t1", neuroncore="0"}', values: 1}
    promql_expr_test:
      - expr: 1 * node:fleetlens_accelerator_utilization:ratio
        exp_samples:
          - {labels: '{cluster="c", node="mig"}', value: 0.75}
          - {labels: '{cluster="c", node="g1"}', value: 0.5}
          - {labels: '{cluster="c", node="t1"}', value: 0.5}
      - expr: 1 * job_id:fleetlens_accelerator_utilization:ratio
        exp_samples:
          - {labels: '{cluster="c", job_id="1"}', value: 0.5}
          - {labels: '{cluster="c", job_id="2"}', value: 0.5}

  - name: a GPU that pods time-slice counts once and in full, also when it is both pushed and scraped
    interval: 1m
    input_series:
      - {series: 'DCGM_FI_DEV_GPU_UTIL{cluster="c", node="g1", UUID="a", pod="p", shared_by="2"}', values: 50}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{cluster="c", node="g1", UUID="a", pod="p", shared_by="2", job="scraped"}', values: 50}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{cluster="c", node="g1", UUID="a", pod="q", shared_by="2"}', values: 50}
      - {series: 'DCGM_FI_PROF_GR_ENGINE_ACTIVE{cluster="c", node="g1", UUID="a", pod="q", shared_by="2"}', values: 0.25}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{cluster="c", node="g1", UUID="b", pod="r"}', values: 50}
      - {series: 'fleetlens_run_gpu_info{cluster="c", job_id="1", node="g1", UUID="a"}', values: 1}
    promql_expr_test:
      - expr: 1 * node:fleetlens_accelerator_utilization:ratio
        exp_samples: [{labels: '{cluster="c", node="g1"}', value: 0.75}]
      - expr: 1 * job_id:fleetlens_accelerator_utilization:ratio
        exp_samples: [{labels: '{cluster="c", job_id="1"}', value: 1}]

  - name: a NeuronCore that pods share counts in full
    interval: 1m
    input_series:
      - {series: 'fleetlens_neuroncore_utilization_ratio{cluster="c", node="t1", neuroncore="0", pod="p", shared_by="2"}', values: 0.5}
      - {series: 'fleetlens_neuroncore_utilization_ratio{cluster="c", node="t1", neuroncore="0", pod="q", shared_by="2"}', values: 0.5}
      - {series: 'fleetlens_neuroncore_utilization_ratio{cluster="c", node="t1", neuroncore="1", pod="r"}', values: 0.5}
      - {series: 'fleetlens_run_neuroncore_info{cluster="c", job_id="1", node="t1", neuroncore="0"}', values: 1}
    promql_expr_test:
      - expr: 1 * node:fleetlens_accelerator_utilization:ratio
        exp_samples: [{labels: '{cluster="c", node="t1"}', value: 0.75}]
      - expr: 1 * job_id:fleetlens_accelerator_utilization:ratio
        exp_samples: [{labels: '{cluster="c", job_id="1"}', value: 1}]

  - name: waste
    interval: 1m
    input_series:
      - {series: 'fleetlens_waste_hours{cluster="c", window="1h", unit="accelerator", class="useful"}', values: 3}
      - {series: 'fleetlens_waste_hours{cluster="c", window="1h", unit="accelerator", class="idle"}', values: 1}
      - {series: 'fleetlens_waste_hours{cluster="c", window="1h", unit="accelerator", class="unmeasured"}', values: 9}
      - {series: 'fleetlens_waste_hours{cluster="c", window="1h", unit="core", class="unallocated"}', values: 2}
      - {series: 'fleetlens_waste_hours{cluster="c", window="1h", unit="node", class="useful"}', values: 0}
      - {series: 'fleetlens_waste_hours{cluster="c", window="1h", unit="node", class="unmeasured"}', values: 2}
    promql_expr_test:
      - expr: 1 * cluster:fleetlens_waste:ratio
        exp_samples:
          - {labels: '{cluster="c", window="1h", unit="accelerator"}', value: 0.25}
          - {labels: '{cluster="c", window="1h", unit="core"}', value: 1}

  - name: findings
    interval: 1m
    input_series:
      - {series: 'fleetlens_alerts_firing{cluster="bad", kind="hardware_fault", severity="critical"}', values: 0 2}
      - {series: 'fleetlens_alerts_firing{cluster="bad", kind="input_bound", severity="info"}', values: 1 1}
      - {series: 'fleetlens_alerts_firing{cluster="tells", kind="hung", severity="warning"}', values: 1 1}
      - {series: 'fleetlens_alert_queue_length{cluster="tells", target="on-call"}', values: 0 0}
    alert_rule_test:
      - {alertname: FleetlensFinding, eval_time: 0m}
      - alertname: FleetlensFinding
        eval_time: 1m
        exp_alerts:
          - exp_labels: {cluster: bad, kind: hardware_fault, severity: critical}
            exp_annotations:
              summary: "bad: alerts of the kind hardware_fault: 2"
              advice: Run 'fleetlens alerts' for the jobs and nodes, and what to do about each.

  - name: a scraped server dies, which is one alert and not two
    interval: 1m
    input_series:
      - {series: 'up{cluster="bad", job="fleetlens-server"}', values: 1 0x30}
      - {series: 'fleetlens_alerts_last_evaluation_timestamp_seconds{cluster="bad"}', values: 0 stale}
      - {series: 'up{cluster="restarted", job="fleetlens-server"}', values: 1 0 0 1x28}
    alert_rule_test:
      - {alertname: FleetlensServerNotScraped, eval_time: 2m}
      - {alertname: FleetlensServerNotJudging, eval_time: 30m}
      - alertname: FleetlensServerNotScraped
        eval_time: 30m
        exp_alerts:
          - exp_labels: {cluster: bad, severity: critical}
            exp_annotations:
              summary: "bad: Prometheus cannot scrape the fleetlens server"
              advice: Start the server. If it runs, Prometheus's page of targets has the cause, such as a wrong token.

  - name: a server that pushes dies
    interval: 1m
    input_series:
      - {series: 'fleetlens_alerts_last_evaluation_timestamp_seconds{cluster="bad"}', values: 0}
      - {series: 'fleetlens_alerts_last_evaluation_timestamp_seconds{cluster="slow"}', values: 0x9 600x9 1200x9}
      - {series: 'fleetlens_alerts_last_evaluation_timestamp_seconds{instance="early"}', values: 0 stale}
      - {series: 'fleetlens_alerts_last_evaluation_timestamp_seconds{cluster="named later", instance="early"}', values: _ 60+60x30}
    alert_rule_test:
      - {alertname: FleetlensServerNotJudging, eval_time: 15m}
      - alertname: FleetlensServerNotJudging
        eval_time: 25m
        exp_alerts:
          - exp_labels: {cluster: bad, severity: critical}
            exp_annotations:
              summary: "bad: the fleetlens server is not known to have judged anything for 25m 0s"
              advice: See that the server runs. Its log tells of a full disk, or a remote write target that takes nothing.

  - name: nodes that cannot be scraped
    interval: 1m
    input_series:
      - {series: 'up{cluster="bad", job="fleetlens", node="g1"}', values: 0x15}
      - {series: 'up{cluster="c", job="fleetlens-node", node="no-gpus"}', values: 1x15}
      - {series: 'up{cluster="c", job="fleetlens-dcgm", node="no-gpus"}', values: 0x15}
      - {series: 'up{cluster="c", job="fleetlens-server"}', values: 0x15}
      - {series: 'up{cluster="c", job="fleetlens", node="known"}', values: 0x15}
      - {series: 'fleetlens_finding_start_timestamp_seconds{cluster="c", kind="node_silent", node="known"}', values: 1x15}
    alert_rule_test:
      - {alertname: FleetlensNodeNotScraped, eval_time: 9m}
      - alertname: FleetlensNodeNotScraped
        eval_time: 15m
        exp_alerts:
          - exp_labels: {cluster: bad, node: g1, severity: warning}
            exp_annotations:
              summary: "bad: g1 is up, and Prometheus cannot scrape it"
              advice: Start the agent or the exporters there, and let Prometheus through the node's firewall or security group.

  - name: series that arrive twice
    interval: 1m
    input_series:
      - {series: 'node_boot_time_seconds{cluster="bad", node="g1", job="fleetlens"}', values: 1x20}
      - {series: 'node_boot_time_seconds{cluster="bad", node="g1", job="fleetlens-node"}', values: 1x20}
      - {series: 'node_boot_time_seconds{cluster="replaced", node="g1", instance_id="i-1"}', values: 1x5}
      - {series: 'node_boot_time_seconds{cluster="replaced", node="g1", instance_id="i-2"}', values: _x5 1x15}
      - {series: 'fleetlens_alerts_last_evaluation_timestamp_seconds{cluster="worse", instance="head"}', values: 0+60x20}
      - {series: 'fleetlens_alerts_last_evaluation_timestamp_seconds{cluster="worse", instance="head:8470"}', values: 0+60x20}
    alert_rule_test:
      - {alertname: FleetlensSeriesTwice, eval_time: 8m}
      - alertname: FleetlensSeriesTwice
        eval_time: 20m
        exp_alerts:
          - exp_labels: {cluster: bad, severity: warning}
            exp_annotations:
              summary: "bad: series of nodes or of the server arrive twice, which doubles sums"
              advice: &twice Look at 'job' and 'instance' of node_boot_time_seconds and fleetlens_build_info, and keep one scrape or push of each.
          - exp_labels: {cluster: worse, severity: warning}
            exp_annotations:
              summary: "worse: series of nodes or of the server arrive twice, which doubles sums"
              advice: *twice

  - name: samples that a sender drops
    interval: 1m
    input_series:
      - {series: 'fleetlens_push_dropped_bytes_total{cluster="bad", node="g1", url="full"}', values: 0x4 900x30}
      - {series: 'fleetlens_push_requests_total{cluster="bad", node="g1", url="strict", outcome="rejected"}', values: 0x4 1x30}
      - {series: 'fleetlens_push_dropped_samples_total{cluster="bad", url="timely", reason="too_old"}', values: 0x4 7x30}
      - {series: 'fleetlens_push_requests_total{cluster="c", node="g1", url="slow", outcome="failed"}', values: 0+1x35}
    alert_rule_test:
      - {alertname: FleetlensSamplesLost, eval_time: 4m}
      - {alertname: FleetlensSamplesLost, eval_time: 30m}
      - alertname: FleetlensSamplesLost
        eval_time: 6m
        exp_alerts:
          - exp_labels: {cluster: bad, url: full, severity: warning}
            exp_annotations:
              summary: "bad: samples for full were dropped"
              advice: &lost The sender's log has the target's answer. If the queue filled during an outage, raise --queue-size.
          - exp_labels: {cluster: bad, url: strict, severity: warning}
            exp_annotations:
              summary: "bad: samples for strict were dropped"
              advice: *lost
          - exp_labels: {cluster: bad, url: timely, severity: warning}
            exp_annotations:
              summary: "bad: samples for timely were dropped"
              advice: *lost

  - name: samples that the server drops
    interval: 1m
    input_series:
      - {series: 'fleetlens_received_samples_total{cluster="bad", outcome="too_early"}', values: 0+50x40}
      - {series: 'fleetlens_received_samples_total{cluster="c", outcome="ignored"}', values: 0+50x40}
      - {series: 'fleetlens_received_samples_total{cluster="once", outcome="too_late"}', values: 0 500x39}
    alert_rule_test:
      - {alertname: FleetlensSamplesRefused, eval_time: 5m}
      - alertname: FleetlensSamplesRefused
        eval_time: 40m
        exp_alerts:
          - exp_labels: {cluster: bad, outcome: too_early, severity: warning}
            exp_annotations:
              summary: "bad: the fleetlens server keeps dropping samples as too_early"
              advice: For too_early and too_late, set the nodes' clocks. For bad_labels, keep the labels that name the node and the device.

  - name: the cap on CloudWatch metrics
    interval: 1m
    input_series:
      - {series: 'fleetlens_cloudwatch_metrics{cluster="bad", state="held_back"}', values: 4x20}
      - {series: 'fleetlens_cloudwatch_metrics{cluster="c", state="held_back"}', values: 0x20}
    alert_rule_test:
      - {alertname: FleetlensCloudWatchCapReached, eval_time: 10m}
      - alertname: FleetlensCloudWatchCapReached
        eval_time: 20m
        exp_alerts:
          - exp_labels: {cluster: bad, severity: warning}
            exp_annotations:
              summary: "bad: metrics that were chosen for CloudWatch are held back by the cap"
              advice: See them and their cost with --cloudwatch-dry-run, and choose fewer or raise the cap.

  - name: a driver that hangs
    interval: 1m
    input_series:
      - {series: 'fleetlens_nvml_hung{cluster="bad", node="g1"}', values: 1x10}
      - {series: 'fleetlens_nvml_hung{cluster="c", node="g1"}', values: 1 1 0x8}
    alert_rule_test:
      - {alertname: FleetlensGpuDriverHung, eval_time: 1m}
      - alertname: FleetlensGpuDriverHung
        eval_time: 10m
        exp_alerts:
          - exp_labels: {cluster: bad, node: g1, severity: warning}
            exp_annotations:
              summary: "bad: NVIDIA's driver on g1 does not answer"
              advice: Look for Xids in the node's dmesg. If nvidia-smi hangs too, drain the node and reboot it.

  - name: a backup that keeps failing
    interval: 1m
    input_series:
      - {series: 'fleetlens_backup_failing{cluster="bad"}', values: 1x70}
      - {series: 'fleetlens_backup_failing{cluster="mended"}', values: 1x20 0x50}
    alert_rule_test:
      - {alertname: FleetlensBackupFailing, eval_time: 30m}
      - alertname: FleetlensBackupFailing
        eval_time: 65m
        exp_alerts:
          - exp_labels: {cluster: bad, severity: warning}
            exp_annotations:
              summary: "bad: the fleetlens server cannot back up its ledger"
              advice: Run 'fleetlens doctor' for the cause.

  - name: a storage target that fills
    interval: 1m
    input_series:
      - {series: 'fleetlens_fsx_fullest_target_free_bytes{cluster="bad", file_system_id="fs-1"}', values: 500-1x200}
      - {series: 'fleetlens_fsx_fullest_target_free_bytes{cluster="slow", file_system_id="fs-2"}', values: 5000-1x200}
      - {series: 'fleetlens_fsx_fullest_target_free_bytes{cluster="steady", file_system_id="fs-3"}', values: 10x200}
    alert_rule_test:
      - {alertname: FleetlensFsxFilling, eval_time: 2h}
      - alertname: FleetlensFsxFilling
        eval_time: 3h
        exp_alerts:
          - exp_labels: {cluster: bad, file_system_id: fs-1, severity: warning}
            exp_annotations:
              summary: "bad: a storage target of fs-1 will be full within 6 hours"
              advice: Find it with 'lfs df -h'. Delete files, spread large ones with 'lfs migrate', or add capacity.
