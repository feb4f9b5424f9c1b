remote_write:
  - &common
    url: https://a.invalid/api/v1/write
    name: a
    remote_timeout: 10s
    headers: {X-Scope-OrgID: team}
    labels: {site: one}
    basic_auth: {username: u, password: p}
    tls_config: {cert_file: "@/ca.pem", key_file: "@/ca.pem", server_name: a, min_version: TLS13}
    queue_config: {max_shards: 4, min_backoff: 1s, max_backoff: 5s, sample_age_limit: 1h, max_samples_per_send: 500, batch_send_deadline: 0, capacity: 9}
    write_relabel_configs:
      - source_labels: [__name__, job]
        separator: ;
        regex: node_(load|cpu).*
        action: keep
  - <<: [*common]
    name: b
  - url: https://aps-workspaces.us-east-1.amazonaws.com/workspaces/ws-1/api/v1/remote_write
    sigv4: {region: us-east-1, access_key: a, secret_key: s, role_arn: "arn:aws:iam::1:role/r", external_id: e}
  - url: http://c.invalid/w
    authorization: {type: bearer, credentials: c}
    protobuf_message: prometheus.WriteRequest
    oauth2:
