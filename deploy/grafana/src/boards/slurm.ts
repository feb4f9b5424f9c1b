import type { Board } from "../board";
import { chart, type Lines, stat } from "../panels";
import { either, gauge } from "../series";
import { nodeCondition } from "../shared_tables";
import { table } from "../table";

const one = (name: string) => gauge("", `slurm_${name}`);
const lines = (names: Record<string, string>): Lines =>
  Object.fromEntries(Object.entries(names).map(([legend, name]) => [legend, one(name)]));
const ofPartition = (name: string) => gauge("partition", `slurm_partition_${name}`);

const POOL_COLORS = { Allocated: "green", Idle: "blue", Unavailable: "red" };

function owners(kind: "user" | "account", heading: string) {
  const of = (name: string) => gauge(kind, `slurm_${kind}_${name}`);
  return table({
    title: `${heading}s`,
    about: `Each ${kind} with a running or pending job. A dash stands for none.`,
    rows: either(of("jobs_running"), of("jobs_pending")),
    labels: { [kind]: heading },
    keys: kind,
    columns: [
      { title: "GPUs held", unit: "count", expr: of("gpus_running") },
      { title: "CPUs held", unit: "count", expr: of("cpus_running") },
      { title: "Running", unit: "count", expr: of("jobs_running") },
      { title: "Pending", unit: "count", expr: of("jobs_pending") },
      { title: "GPUs asked for", unit: "count", expr: of("gpus_pending") },
    ],
    sort: { by: "GPUs held" },
  });
}

export const slurm: Board = {
  name: "slurm",
  description:
    "The queue, the states of nodes, partitions, users and accounts, and the health of the scheduler.",
  period: "12h",
  rows: [
    [
      stat({ title: "Running", about: "Jobs that run.", unit: "count", expr: one("queue_running") }),
      stat({
        title: "Pending",
        about: "Each task of an array counts.",
        unit: "count",
        expr: one("queue_pending"),
      }),
      stat({
        title: "GPUs allocated",
        about: "The share of all GPUs that jobs hold, busy or not.",
        unit: "ratio",
        expr: `${one("gpus_alloc")} / (${one("gpus_total")} > 0)`,
      }),
      stat({
        title: "GPUs free",
        about: "On nodes that take jobs, cloud nodes that are powered down included.",
        unit: "count",
        expr: one("gpus_idle"),
      }),
      stat({ title: "GPUs asked for", about: "By pending jobs.", unit: "count", expr: one("gpus_pending") }),
      stat({
        title: "Since Slurm last answered",
        about: "While it does not, all else on this dashboard is unknown.",
        unit: "seconds",
        expr: `time() - ${gauge("", "fleetlens_scheduler_last_success_timestamp_seconds")}`,
        steps: [[300, "red"]],
      }),
    ],
    [
      chart({
        title: "Jobs",
        about: "Those that wait for another job are among the pending.",
        unit: "amount",
        lines: lines({
          Running: "queue_running",
          Pending: "queue_pending",
          "Waiting for a job": "queue_pending_dependency",
          "Waiting for nodes to boot": "queue_configuring",
          Completing: "queue_completing",
        }),
      }),
      chart({
        title: "GPUs",
        about: "Unavailable ones are free, on a node that takes no jobs.",
        unit: "amount",
        lines: lines({ Allocated: "gpus_alloc", Idle: "gpus_idle", Unavailable: "gpus_other" }),
        stacked: true,
        colors: POOL_COLORS,
      }),
      chart({
        title: "CPUs",
        about: "Unavailable ones are free, on a node that takes no jobs.",
        unit: "amount",
        lines: lines({ Allocated: "cpus_alloc", Idle: "cpus_idle", Unavailable: "cpus_other" }),
        stacked: true,
        colors: POOL_COLORS,
      }),
    ],
    [
      chart({
        title: "Nodes",
        about: "Each node is in one condition.",
        unit: "amount",
        lines: {
          "{{condition}}": `count by (condition) (${gauge("node, condition", "fleetlens_cluster_node_condition")})`,
        },
        stacked: true,
        colors: {
          allocated: "green",
          mixed: "light-green",
          idle: "blue",
          drained: "orange",
          down: "red",
          powered_down: "gray",
        },
      }),
      table({
        title: "Nodes that are out",
        about: "Empty if none is down or drained.",
        rows: nodeCondition('condition=~"down|drained"'),
        labels: { node: "Node", condition: "Condition", reason: "Reason" },
        sort: { by: "Node", ascending: true },
        height: 8,
      }),
    ],
    "Who holds what",
    [
      table({
        title: "Partitions",
        about: "A node or a pending job that is in several partitions counts in each.",
        rows: ofPartition("cpus_total"),
        labels: { partition: "Partition" },
        value: { title: "CPUs", unit: "count" },
        keys: "partition",
        columns: [
          { title: "CPUs allocated", unit: "count", expr: ofPartition("cpus_allocated") },
          { title: "GPUs", unit: "count", expr: ofPartition("gpus_total") },
          { title: "GPUs allocated", unit: "count", expr: ofPartition("gpus_allocated") },
          { title: "GPUs free", unit: "count", expr: ofPartition("gpus_idle") },
          {
            title: "GPUs unavailable",
            unit: "count",
            expr: ofPartition("gpus_other"),
            steps: [[1, "orange"]],
          },
          { title: "GPUs asked for", unit: "count", expr: ofPartition("gpus_pending") },
          { title: "Pending jobs", unit: "count", expr: ofPartition("jobs_pending") },
        ],
        sort: { by: "Partition", ascending: true },
        height: 8,
      }),
    ],
    [owners("user", "User"), owners("account", "Account")],
    "The scheduler",
    [
      chart({
        title: "Scheduling cycles",
        about: "How long the last cycle of each scheduler took.",
        unit: "seconds",
        lines: {
          Main: `${one("scheduler_last_cycle")} / 1e6`,
          Backfill: `${one("scheduler_backfill_last_cycle")} / 1e6`,
        },
      }),
      chart({
        title: "The controller's load",
        about: "A queue that keeps growing means that nodes, or slurmdbd, do not answer.",
        unit: "amount",
        lines: lines({
          Threads: "scheduler_threads",
          "Outgoing RPCs": "scheduler_queue_size",
          "Messages for slurmdbd": "scheduler_dbd_queue_size",
        }),
      }),
      chart({
        title: "Jobs that have just ended badly",
        about: "Those that the controller still lists, which it does for MinJobAge.",
        unit: "amount",
        lines: lines({
          Failed: "queue_failed",
          "Node failure": "queue_node_fail",
          "Out of memory": "queue_out_of_memory",
          "Timed out": "queue_timeout",
          Preempted: "queue_preempted",
        }),
        stacked: true,
      }),
    ],
  ],
};
