import type { Board } from "../board";
import { chart, stat } from "../panels";
import { acceleratorUtilization, gauge, gpuPower, memoryUsed, WASTED, wasteHours } from "../series";
import {
  findingsTable,
  findingsWhere,
  jobsTable,
  NODE_LABELS,
  nodeCondition,
  nodeInfo,
} from "../shared_tables";
import { table } from "../table";

const utilization = acceleratorUtilization();
const allocated = gauge("node", "fleetlens_cluster_node_accelerators_allocated");
const lastDay = 'window="24h", unit="accelerator"';
// A name that has just got an instance of another type has two series for a while.
const typeOfNode = `topk by (node) (1, ${gauge("node, instance_type", "fleetlens_cluster_node_info", 'instance_type!=""')})`;

export const cluster: Board = {
  name: "cluster",
  description:
    "Whether the accelerators are held and working, what is wrong, and which jobs and nodes there are.",
  rows: [
    [
      stat({
        title: "Accelerators up",
        about: "GPUs and NeuronCores that report their utilisation.",
        unit: "count",
        expr: `count${utilization}`,
      }),
      stat({
        title: "Held by jobs",
        about: "The accelerators that Slurm has given to jobs, working or not.",
        unit: "count",
        expr: `sum(${allocated})`,
      }),
      stat({
        title: "Utilisation",
        about: "The mean over all accelerators that report, held or not.",
        unit: "ratio",
        expr: `avg${utilization}`,
      }),
      stat({
        title: "Wasted, 24 h",
        about: "The share of paid accelerator-hours that were underused, idle, unallocated or broken.",
        unit: "ratio",
        expr: `sum(${wasteHours(lastDay, WASTED)}) / (sum(${wasteHours(lastDay)}) > 0)`,
      }),
      stat({
        title: "Cost an hour",
        about: "The prices of the nodes that are up. Nodes without a price are left out.",
        unit: "money",
        expr: `sum by (currency) (${gauge("node, currency", "fleetlens_cluster_node_cost_per_hour")})`,
      }),
      stat({
        title: "Jobs waiting",
        about: "Pending jobs. Each task of an array counts.",
        unit: "count",
        expr: gauge("", "slurm_queue_pending"),
      }),
      stat({
        title: "Nodes out",
        about: "Nodes that are down, drained or failing.",
        unit: "count",
        expr: `sum(${gauge("__name__", "", '__name__=~"slurm_nodes_(down|drain|err|fail)"')})`,
        steps: [[1, "orange"]],
      }),
      stat({
        title: "Critical findings",
        about: "Those that are going on. The table below lists them.",
        unit: "count",
        expr: `sum(${gauge("kind", "fleetlens_findings", 'severity="critical"')})`,
        steps: [[1, "red"]],
      }),
    ],
    [findingsTable(findingsWhere())],
    [
      chart({
        title: "Accelerators up, held and working",
        about: "Working is the sum of utilisation. Between it and Held lies what jobs hold and do not use.",
        unit: "amount",
        lines: { Up: `count${utilization}`, Held: `sum(${allocated})`, Working: `sum${utilization}` },
        colors: { Up: "text", Held: "blue", Working: "green" },
      }),
      chart({
        title: "Utilisation by instance type",
        about: "The mean over each type's accelerators, held or not.",
        unit: "ratio",
        lines: {
          "{{instance_type}}": `avg by (instance_type) (${utilization} * on (node) group_left (instance_type) ${typeOfNode})`,
        },
      }),
      chart({
        title: "GPU power",
        about: "What all GPU boards draw. It falls when large jobs stall, even if utilisation does not.",
        unit: "watts",
        lines: { Power: `sum(${gpuPower()})` },
      }),
    ],
    "Jobs and nodes",
    [jobsTable("The 2,000 largest.", undefined, 12)],
    [
      table({
        title: "Nodes",
        about: "Those that Slurm lists or an agent has told of in the last day.",
        rows: nodeInfo(),
        labels: NODE_LABELS,
        keys: "node",
        lookups: [nodeCondition()],
        columns: [
          {
            title: "Accelerators",
            unit: "count",
            expr: gauge("node", "fleetlens_cluster_node_accelerators"),
          },
          { title: "Held", unit: "count", expr: allocated },
          { title: "Utilisation", unit: "ratio", expr: `avg by (node) ${utilization}` },
          { title: "Memory used", unit: "bytes", expr: memoryUsed() },
        ],
        sort: { by: "Node", ascending: true },
        height: 12,
      }),
    ],
    "Whether this is complete",
    [
      stat({
        title: "Since Slurm last answered",
        about: "While it does not, jobs and the conditions of nodes are unknown, and are left out.",
        unit: "seconds",
        expr: `time() - ${gauge("", "fleetlens_scheduler_last_success_timestamp_seconds")}`,
        steps: [[300, "red"]],
      }),
      stat({
        title: "Left out by limits",
        about: "Jobs, nodes, devices, findings and users that have no series because there are too many.",
        unit: "count",
        expr: `sum(${gauge("what", "fleetlens_metrics_omitted")})`,
        steps: [[1, "orange"]],
      }),
    ],
  ],
};
