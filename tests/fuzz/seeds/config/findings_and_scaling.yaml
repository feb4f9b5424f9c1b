findings:
  start_up: 5m
  coverage: 80%
  hung: {for: 10m, power: 0.3, traffic: 1MiB}
  oversized_request: {cpu_hours: 100}
  filesystem_full: {used: 0.9, until: 0.8}
  hardware_fault:
    hold: 1h
    fabric_errors: 10
    xids:
      63: warning
      200: {class: fatal, text: It broke., action: Replace it}
  severity: {hung: critical}
  exempt:
    - {kinds: [idle_accelerator], users: "ada,bo", nodes: "test[1-2]", job_names: [x]}
scaling:
  mode: act
  interval: 1m
  max_removals_per_hour: 4
  groups:
    workers: {min: 0, max: 8, idle_for: 30m, cool_down: 0, reserved: no}
