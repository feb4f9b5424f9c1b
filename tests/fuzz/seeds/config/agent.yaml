agent:
  push:
    - url: http://head.invalid:8470/api/v1/write
      token_file: agent.token
      ca_file: "@/ca.pem"
    - http://prom.invalid/api/v1/write
  procfs: "@/"
  allow: [node_.*, DCGM_.*]
  deny: ['{device=~"veth.*"}']
  label: [team=vision]
  disable: arp,hwmon
  exporter: http://localhost:9400/metrics
  nvidia_driver_root: /run/nvidia
  cloudwatch_period: 2m
  cloudwatch_max_metrics: 50
  cloudwatch_namespace: gpus
  cloudwatch_metric:
    - node_load1 by node
    - {series: max(DCGM_FI_DEV_GPU_TEMP), name: "T{gpu}", unit: none, scale: 0.5}
