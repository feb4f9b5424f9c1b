# Read by the services fleetlens-server and fleetlens-agent; restart them after a change.
# Every key is in /opt/fleetlens/share/doc/fleetlens/docs/configuration.md.

server:
  listen: 127.0.0.1:8470
  # For a cluster: listen for the other nodes, and let Slurm's users use the command line.
  # listen: ":8470"
  # munge: true
  # A folder on a local disk, which the user fleetlens can write.
  # data: /var/lib/fleetlens
  retention: 30d
  retention_size: 10GiB
  # A daily copy of the ledger, which a new head node restores: a folder on another disk, or in S3.
  # backup_to: s3://bucket/fleetlens-backup

agent:
  # Serves /metrics, with no token. Use ":9470" if a Prometheus scrapes the nodes.
  listen: 127.0.0.1:9470
  # The token is a copy of agent.token in the server's data folder.
  # push:
  #   - url: http://head:8470/api/v1/write
  #     token_file: /etc/fleetlens/agent.token
