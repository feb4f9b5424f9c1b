// The tables that several dashboards have.
import type { Tile } from "./board";
import { gauge } from "./series";
import { table } from "./table";

const FINDING = "severity, kind, job_id, node, device_index, device, topic";

export const findingsWhere = (where = "") =>
  gauge(FINDING, "fleetlens_finding_start_timestamp_seconds", where);

export const findingsTable = (rows: string, height?: number): Tile =>
  table({
    title: "Findings",
    about:
      "What is wrong at the end of the time range. `fleetlens job` and `fleetlens node` give the evidence.",
    rows: `${rows} * 1000`,
    labels: {
      severity: "Severity",
      kind: "Kind",
      job_id: "Job",
      node: "Node",
      device_index: "Device",
      device: "Device id",
      topic: "Topic",
    },
    value: { title: "Since", unit: "millisSinceEpoch" },
    sort: { by: "Since" },
    height,
  });

export const JOB_LABELS = {
  job_id: "Job",
  display_id: "Listed as",
  job_name: "Name",
  user: "User",
  partition: "Partition",
};

const ofJob = (metric: string) => gauge("job_id", `fleetlens_run_${metric}`);

// `among` keeps the jobs that have a series in it.
export function jobsTable(about: string, among?: string, height?: number): Tile {
  const all = gauge(Object.keys(JOB_LABELS).join(", "), "fleetlens_run_info");
  return table({
    title: "Running jobs",
    about: `${about} Use and efficiency are means since the job's start, and costs are in the price list's currency.`,
    rows: among ? `${all} and on (job_id) ${among}` : all,
    labels: JOB_LABELS,
    keys: "job_id",
    columns: [
      { title: "Nodes", unit: "count", expr: ofJob("nodes") },
      { title: "Accelerators", unit: "count", expr: ofJob("accelerators") },
      { title: "Accelerator use", unit: "ratio", expr: ofJob("accelerator_utilization_ratio") },
      { title: "CPU efficiency", unit: "ratio", expr: ofJob("cpu_efficiency_ratio") },
      { title: "Running for", unit: "seconds", expr: `time() - ${ofJob("start_timestamp_seconds")}` },
      { title: "Cost so far", unit: "money", expr: ofJob("cost") },
    ],
    sort: { by: "Accelerators" },
    height,
  });
}

export const NODE_LABELS = {
  node: "Node",
  condition: "Condition",
  reason: "Reason",
  partitions: "Partitions",
  instance_type: "Type",
  instance_id: "Instance",
};

export const nodeInfo = (where = "") =>
  gauge("node, partitions, instance_type, instance_id", "fleetlens_cluster_node_info", where);

export const nodeCondition = (where = "") =>
  gauge("node, condition, reason", "fleetlens_cluster_node_condition", where);
