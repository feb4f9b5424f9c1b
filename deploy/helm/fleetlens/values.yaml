# The label `cluster` of every series. Runs are stored under it, so choose it once.
clusterName: kubernetes

image:
  # Required: where you pushed the image that the Dockerfile makes.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

tokens:
  # A Secret of yours with the keys agent.token, viewer.token and admin.token. Without one, the chart makes
  # tokens once and keeps them. Tools that render it with no cluster, like Argo CD, need this.
  existingSecret: ""

server:
  # Independent copies. Each has its own volume, and every agent pushes to all.
  replicas: 1
  # Anyone who reaches the server may read. Otherwise reading takes a token or a login.
  anonymous: false
  retention:
    time: 30d
    # Like 50GiB. By default three quarters of the volume, which also holds the ledger and the queues.
    size: ""
  # Kubernetes lets none of these change after the installation.
  persistence:
    # Without a volume, the history ends with the pod.
    enabled: true
    # By default the cluster's default class.
    storageClass: ""
    size: 20Gi
  # More keys of the config file's `server:` section, like alertmanager or remote_write.
  # Only the first replica gets remote_write and cloudwatch_metric, so that each sample goes on once.
  config: {}
  # The config file's `findings:` section.
  findings: {}
  service:
    type: ClusterIP
    port: 8470
    annotations: {}
  serviceAccount:
    # Such as eks.amazonaws.com/role-arn, for the features that call AWS.
    annotations: {}
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {cpu: 2, memory: 2Gi}
  # Keep it on nodes that stay. Replicas avoid each other's nodes, unless this has a podAntiAffinity.
  affinity: {}
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  priorityClassName: ""
  podAnnotations: {}
  podLabels: {}
  # For files and credentials that `config` refers to, as in a pod's spec.
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

agent:
  # Of /metrics, on the node's own network.
  port: 9470
  # The agent requests no GPU. Being privileged is what lets it open the devices, and the kernel's log for Xids.
  # With a runtimeClassName it can do without, but then sees no MIG instance and no Neuron device.
  privileged: true
  # NVIDIA's container runtime, often "nvidia", to bring in the driver. Every node of the agent must have it.
  runtimeClassName: ""
  # Where on the node NVIDIA's driver is. "/" also finds the GPU Operator's and GKE's.
  driverRoot: /
  kubeletRoot: /var/lib/kubelet
  # The folder on the node for unsent samples and Xid counts. With "" they end with the pod.
  dataPath: /var/lib/fleetlens-agent
  # More keys of the config file's `agent:` section, like interval or disable.
  config: {}
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {cpu: 1, memory: 512Mi}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate]}
              # The agent keeps the driver open, so it leaves while the GPU Operator changes the driver or MIG.
              - key: nvidia.com/gpu.deploy.dcgm-exporter
                operator: NotIn
                values: [paused-for-driver-upgrade, paused-for-mig-change]
              # The same, where dcgm-exporter's label is false.
              - key: nvidia.com/gpu.deploy.device-plugin
                operator: NotIn
                values: [paused-for-driver-upgrade, paused-for-mig-change]
  nodeSelector:
    kubernetes.io/os: linux
  # Every taint: accelerator nodes have some, and a faulty node is the one to watch.
  tolerations:
    - operator: Exists
  priorityClassName: ""
  podAnnotations: {}
  podLabels: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

ingress:
  enabled: false
  className: ""
  # With "", every host.
  host: ""
  # Or a sub-path, like /fleetlens. It needs no rewriting.
  path: /
  # The Secret with the host's certificate.
  tlsSecret: ""
  # These override the chart's own, which keep a browser on one replica.
  annotations: {}

# The next two are made only where the cluster has the Prometheus Operator's CRDs. Prometheus takes those whose
# labels match its selectors. With no labels given, the chart copies what the cluster's only Prometheus asks for.
serviceMonitor:
  enabled: true
  # Like `release: kube-prometheus-stack`.
  labels: {}
  interval: 15s
  # Another node_exporter is scraped, as in kube-prometheus-stack. The agent's node_* series are then dropped,
  # but for EFA's, and the few that our dashboards need, which become fleetlens_host_*.
  besideNodeExporter: true
  # More rules for the agents' series.
  metricRelabelings: []

prometheusRule:
  enabled: true
  labels: {}

dashboards:
  # true, false, or auto: where there is a ServiceMonitor.
  enabled: auto
  # What Grafana's sidecar looks for.
  labels:
    grafana_dashboard: "1"
  annotations: {}
  # For a sidecar that watches only its own namespace. By default the release's.
  namespace: ""
