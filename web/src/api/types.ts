// The parts of docs/openapi.yaml that the page reads.
import type { Severity } from "../lib/severity";

type Text = string | null;
type Amount = number | null;
/** One mean for each step of a grid; null is a gap. */
export type Means = Amount[];

export type { Severity };

export interface Session {
  user: Text;
  role: "viewer" | "admin" | null;
  login: boolean;
  own_jobs_only: boolean;
  /** Why a credential that came with the request, such as a proxy's header, is not accepted. */
  refusal?: string;
}

export interface Listing<Item> {
  items: Item[];
  next_cursor: Text;
}

export interface Scheduler {
  found: boolean;
  kind: "slurm" | "kubernetes";
  current: boolean;
  simulated: boolean;
  last_success: Text;
  error: Text;
}

export interface Troubles {
  severity: Severity | null;
  kinds: string[];
}

export interface Finding {
  id: string;
  kind: string;
  severity: Severity;
  node: Text;
  device_index: Amount;
  topic: Text;
  start: Text;
  end: Text;
  message: string;
  advice: string;
}

export interface ListedRun {
  id: string;
  display_id: string;
  attempt: number;
  /** Of a Kubernetes workload. */
  kind: Text;
  name: string;
  user: Text;
  account: Text;
  partition: Text;
  qos: Text;
  state: string;
  state_current: boolean;
  reason: Text;
  exit_code: Amount;
  submit: Text;
  start: Text;
  end: Text;
  wait_seconds: Amount;
  elapsed_seconds: Amount;
  time_limit_seconds: Amount;
  node_count: Amount;
  node_list: Text;
  coverage: Amount;
  cpu: { count: Amount; efficiency: Amount };
  memory: { peak_bytes: Amount };
  accelerators: { count: Amount; utilization: Amount };
  verdicts?: Troubles;
}

export interface JobListing extends Listing<ListedRun> {
  total: Amount;
  scheduler: Scheduler;
}

interface Device {
  kind: Text;
  uuid: Text;
  index: Amount;
  model: Text;
  utilization: Amount;
  memory_total_bytes: Amount;
}

export interface RunDevice extends Device {
  node: string;
  coverage: Amount;
  memory_peak_bytes: Amount;
  power_mean_watts: Amount;
  temperature_peak_celsius: Amount;
}

export interface RunInstance {
  node: string;
  instance_id: Text;
  instance_type: Text;
  zone: Text;
  market: Text;
  share: Amount;
  hourly_price: Amount;
  cloudwatch: { cpu_utilization: Amount } | null;
  cost: Amount;
}

export interface Pod {
  name: string;
  node: string;
  state: string;
  reason: Text;
  start: Text;
  end: Text;
  cpus: number;
  memory_bytes: Amount;
  accelerators: Amount;
}

export interface RightSize {
  sbatch_flags: string[];
  pod_requests: string[];
  ask_for_more: string[];
  doubt: Text;
  instance_type: Text;
  cost: Amount;
  saving: Amount;
  notes: string[];
}

export interface Run extends ListedRun {
  outcome: Text;
  memory: { peak_bytes: Amount; requested_bytes: Amount };
  accelerators: { count: Amount; utilization: Amount; energy_joules: Amount; devices: RunDevice[] };
  nodes: { name: string; instance_id: Text; instance_type: Text; coverage: Amount }[];
  instances: RunInstance[];
  pod_count: Amount;
  pods: Pod[];
  cost: { amount: Amount; currency: Text; spot_at_on_demand_price: boolean; missing: Text };
  right_size: RightSize | null;
  launch_failures: { time: Text; node: Text; message: string }[];
  findings: Finding[];
  hardware_involved: boolean | null;
}

export interface Job {
  runs: Run[];
  older_runs_omitted: number;
}

export interface ListedNode {
  name: string;
  state: Text;
  reason: Text;
  partitions: string[];
  instance_id: Text;
  instance_type: Text;
  reporting: boolean | null;
  last_seen: Text;
  ongoing: Troubles;
  cpu: { count: Amount; allocated: Amount; busy_cores: Amount };
  memory: { total_bytes: Amount; used_bytes: Amount };
  accelerators: { count: Amount; allocated: Amount; utilization: Amount };
}

export interface NodeDevice extends Device {
  memory_used_bytes: Amount;
  power_watts: Amount;
  temperature_celsius: Amount;
}

export interface Fault {
  instance_id: Text;
  device: Text;
  incidents: number;
  last: Text;
  topics: string[];
  nodes: string[];
}

export interface NodeInstance {
  instance_id: Text;
  instance_type: Text;
  addresses: string[];
  first_seen: Text;
  last_seen: Text;
}

export interface Node extends ListedNode {
  accelerators: ListedNode["accelerators"] & { devices: NodeDevice[] };
  findings: Finding[];
  faults: Fault[];
  instances: NodeInstance[];
}

export interface RunningJob {
  display_id: string;
  name: string;
  user: Text;
}

export interface FleetNode {
  name: string;
  state: Text;
  condition: Text;
  reason: Text;
  partitions: string[];
  instance_type: Text;
  reporting: boolean | null;
  ongoing: Troubles;
  jobs: RunningJob[];
  cpu_utilization: Amount;
  memory_used_bytes: Amount;
  memory_total_bytes: Amount;
  devices: {
    index: Amount[];
    job: Text[];
    severity: (Severity | null)[];
    utilization: Amount[];
    temperature_celsius: Amount[];
    power_watts: Amount[];
    power_limit_watts: Amount[];
    memory_used_bytes: Amount[];
    memory_total_bytes: Amount[];
  };
}

export interface Overview {
  totals: {
    nodes: number;
    reporting: Amount;
    accelerators: number;
    accelerators_allocated: Amount;
    utilization: Amount;
    power_watts: Amount;
  };
  nodes: FleetNode[];
  scheduler: Scheduler;
}

export interface Grid {
  from: string;
  to: string;
  step_seconds: number;
  lines: Partial<Record<string, Means>>;
}

export interface DeviceLines {
  node: string;
  uuid: Text;
  index: Amount;
  memory_total_bytes: Amount;
  utilization: Means;
  memory_bytes: Means;
  power_watts: Means;
  temperature_celsius: Means;
}

export interface RunCharts extends Grid {
  source: "timeline" | "series";
  devices: DeviceLines[];
}

export interface NodeCharts extends Grid {
  instance: { instance_id: string; instance_type: Text; last_seen: string; gone: boolean } | null;
  devices: DeviceLines[];
  runs: ListedRun[];
  older_runs_omitted: boolean;
  findings: Finding[];
}

export interface Filesystem {
  mount_point: string;
  type: Text;
  node: Text;
  node_count: number;
  size_bytes: Amount;
  available_bytes: Amount;
  used: Amount;
  inodes_used: Amount;
  read_only: boolean | null;
}

export type NodeTraffic = { name: string; jobs: RunningJob[] } & Record<`${string}_per_second`, Amount>;

export interface Fsx {
  file_system_id: string;
  time: Text;
  error: Text;
  read_bytes_per_second: Amount;
  written_bytes_per_second: Amount;
  read_operations_per_second: Amount;
  write_operations_per_second: Amount;
  metadata_operations_per_second: Amount;
  free_bytes: Amount;
  fullest_target_free_bytes: Amount;
  client_connections: Amount;
  history: Grid;
}

export interface Storage {
  fsx: Fsx[];
  filesystems: Filesystem[];
  filesystems_omitted: number;
  nodes: NodeTraffic[];
}

export interface Found {
  kind: "job" | "user" | "node" | "instance" | "address" | "device";
  text: string;
  key: string;
  detail: Text;
  exact: boolean;
}

export type UseClass = "useful" | "underused" | "idle" | "unallocated" | "broken" | "unmeasured";

export type Waste = { unit: string; spot_at_on_demand_price: boolean } & Record<
  UseClass | "paid" | "wasted",
  { hours: number; cost: Amount; unpriced_hours: number }
>;

export type WastefulJob = Waste & { display_id: string; name: Text; user: Text; state: Text };

export interface WasteReport {
  from: Text;
  to: Text;
  complete: boolean;
  by: string;
  currency: Text;
  unpriced_types: Text[];
  totals: Waste[];
  worst_jobs: WastefulJob[];
  items: (Waste & { key: Text })[];
}

export interface Alert {
  id: string;
  state: "firing" | "silenced" | "resolved" | "escalated";
  kind: string;
  severity: Severity;
  display_id: Text;
  job_name: Text;
  user: Text;
  node: Text;
  place: Text;
  start: string;
  end: Text;
  silenced_until: Text;
  message: string;
  advice: string;
}

export interface Silence {
  key: string;
  scope: string;
  end: string;
  author: Text;
  comment: Text;
  alerts: string[];
}

export interface Check {
  name: string;
  role: "source" | "store" | "output";
  state: "ok" | "failing" | "waiting" | "off";
  last_success: Text;
  detail: Text;
  advice: Text;
}

export interface Status {
  version: string;
  cluster: Text;
  scheduler: Scheduler;
  samples: Record<string, number>;
  checks: Check[];
}

export interface PlannedNode {
  node: Text;
  instance_id: Text;
  why: string;
}

export interface Advice {
  action: "shrink" | "grow" | "none";
  count: number;
  why: string;
  command: Text;
  saving_per_hour: Amount;
  currency: Text;
  remove: PlannedNode[];
  keep: PlannedNode[];
}

export interface Group {
  name: string;
  role: Text;
  instance_type: Text;
  current: Amount;
  target: Amount;
  status: Text;
  min: Amount;
  max: Amount;
  advice: Advice | null;
}

export interface ScaleEvent {
  time: string;
  actor: Text;
  action: string;
  group: Text;
  node: Text;
  instance_id: Text;
  outcome: string;
  why: Text;
}

export interface Scaling {
  mode: "off" | "advise" | "act";
  cluster: Text;
  cluster_status: Text;
  checked: Text;
  error: Text;
  breaker: { tripped: boolean; since: Text; removals_last_hour: number; max_removals_per_hour: number };
  groups: Group[];
  history: ScaleEvent[];
}
