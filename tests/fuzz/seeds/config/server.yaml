server:
  listen: ":8470"
  retention: 90d
  retention_size: 20GiB
  interval: 15s
  timezone: +09:00
  munge: true
  admin: ada, bo
  trusted_proxy: [10.0.0.0/16, "::1"]
  proxy_user_header: X-Email
  proxy_user_domain: "@example.org"
  session_lifetime: 1h
  host_name: head.invalid
  base_path: /lens
  external_url: https://head.invalid/lens
  backup_to: s3://bucket/folder
  backup_interval: 12h
  fsx: fs-0123456789abcdef0
  fsx_interval: 5m
  kube_ignore_namespace: a,b
  alertmanager:
    - {url: "http://am.invalid:9093", resend: 1m, replay_for: 5m, min_severity: warning, username: u, password_file: p}
  webhook: [{url_file: f, name: chat}]
  heartbeat: https://beat.invalid/x
  prometheus: {url: "http://prom.invalid/api/v1", bearer_token: t}
  prometheus_tenant: team
  prometheus_label: cluster="a"
  prometheus_rate: 5
  prometheus_timeout: 30s
