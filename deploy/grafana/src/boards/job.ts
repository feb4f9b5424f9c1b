import { VariableSort } from "@grafana/grafana-foundation-sdk/dashboard";
import { type Board, oneOf, someOf } from "../board";
import { chart, spread, stat } from "../panels";
import * as series from "../series";
import { either, gauge, select } from "../series";
import { findingsTable, findingsWhere, JOB_LABELS } from "../shared_tables";
import { table } from "../table";

const JOB = 'job_id="$job"';
// Without this, each query would read the series of the whole cluster before it joins them to the job.
const NODES = 'node=~"$node"';

// So that a job which has ended within the time range still has its figures.
const last = (labels: string, metric: string, where = "") =>
  `max by (${labels}) (last_over_time(${select(`fleetlens_run_${metric}`, JOB, where)}[$__range]))`;

// On Kubernetes the agent's job_id is a pod's UID, and the server tells which pods are the job's.
const podIds = `label_replace(${select("fleetlens_run_pod_info", JOB, NODES)}, "job_id", "$1", "uid", "(.+)")`;
const ofPods = (expr: string) => `(${expr} and on (node, job_id) ${podIds})`;

// Where the scheduler does not say which devices the job holds on a node, its processes do.
function holdings(told: string, seen: string): string {
  const granted = select(told, JOB, NODES);
  const used = either(select(seen, JOB, NODES), ofPods(select(seen, NODES)));
  return either(granted, `(${used} unless on (node) ${granted})`);
}

const gpus = holdings("fleetlens_run_gpu_info", "fleetlens_gpu_job_processes");
const cores = holdings("fleetlens_run_neuroncore_info", "fleetlens_neuroncore_job_processes");
const heldNodes = select("fleetlens_run_node_info", JOB, NODES);

const ofGpus = (expr: string) => `(${expr} and on (node, UUID, GPU_I_ID) ${gpus})`;
const ofBoards = (expr: string) => `(${expr} and on (node, UUID) ${gpus})`;
const ofCores = (expr: string) => `(${expr} and on (node, neuroncore) ${cores})`;
const ofNodes = (expr: string) => `(${expr} and on (node) ${heldNodes})`;

const utilization = either(ofGpus(series.gpuUtilization(NODES)), ofCores(series.coreUtilization(NODES)));
const power = ofBoards(series.gpuPower(NODES));
const temperature = ofBoards(series.gpuTemperature(NODES));
const clock = ofBoards(series.gpuClock(NODES));
const busyCores = either(
  series.rate("node", "fleetlens_job_cpu_seconds_total", JOB, NODES),
  `sum by (node) ${ofPods(series.rate("node, job_id", "fleetlens_job_cpu_seconds_total", NODES))}`,
  ofNodes(series.busyCores(NODES)),
);
const memory = either(
  gauge("node", "fleetlens_job_memory_bytes", JOB, NODES),
  `sum by (node) ${ofPods(gauge("node, job_id", "fleetlens_job_memory_bytes", NODES))}`,
  ofNodes(series.memoryUsed(NODES)),
);

const nodeFindings = `${findingsWhere('job_id=""')} and on (node) ${heldNodes}`;

export const job: Board = {
  name: "job",
  description: "What one job did with its accelerators and nodes, for the time in which it held them.",
  variables: [
    oneOf("job", "Job", select("fleetlens_run_info"), "job_id").sort(VariableSort.NumericalDesc),
    someOf("node", "Nodes", select("fleetlens_run_node_info", JOB)),
  ],
  rows: [
    [
      table({
        title: "Job",
        about: "The job, if it ran within the time range.",
        rows: last("job_id, display_id, job_name, user, partition, account", "info"),
        labels: { ...JOB_LABELS, account: "Account" },
        keys: "job_id",
        columns: [
          {
            title: "Started",
            unit: "millisSinceEpoch",
            expr: `${last("job_id", "start_timestamp_seconds")} * 1000`,
          },
          { title: "Time limit", unit: "seconds", expr: last("job_id", "time_limit_seconds") },
          { title: "Nodes", unit: "count", expr: last("job_id", "nodes") },
          { title: "CPUs", unit: "count", expr: last("job_id", "cpus") },
          { title: "Memory", unit: "bytes", expr: last("job_id", "memory_bytes") },
        ],
        sort: { by: "Job" },
        height: 4,
      }),
    ],
    [
      stat({
        title: "Accelerator use",
        about: "The mean utilisation of its accelerators since its start.",
        unit: "ratio",
        expr: last("job_id", "accelerator_utilization_ratio"),
      }),
      stat({
        title: "Accelerators",
        about: "The GPUs or NeuronCores that it holds.",
        unit: "count",
        expr: last("job_id", "accelerators"),
      }),
      stat({
        title: "CPU efficiency",
        about: "CPU time used over CPU time held, since its start.",
        unit: "ratio",
        expr: last("job_id", "cpu_efficiency_ratio"),
      }),
      stat({
        title: "Peak memory",
        about: "The most that it has used on any one node.",
        unit: "bytes",
        expr: last("job_id", "memory_peak_bytes"),
      }),
      stat({
        title: "Cost so far",
        about: "Its share of each node, for as long as it has held it. Unknown if a node has no price.",
        unit: "money",
        expr: last("currency", "cost"),
      }),
      stat({
        title: "Coverage",
        about:
          "The share of its time on its nodes for which there are samples. The figures beside it rest on that.",
        unit: "ratio",
        expr: last("job_id", "coverage_ratio"),
      }),
    ],
    [findingsTable(either(findingsWhere(JOB), `(${nodeFindings})`), 5)],
    "Accelerators",
    [
      chart({
        title: "Utilisation",
        about: "Over the job's accelerators. Ranks that wait for each other can show 100 % and do no work.",
        unit: "ratio",
        lines: { Highest: `max${utilization}`, Mean: `avg${utilization}`, Lowest: `min${utilization}` },
      }),
      chart({
        title: "GPU power",
        about: "Of each board. High utilisation at low power is a job that waits or hangs.",
        unit: "watts",
        lines: spread(power),
      }),
      chart({
        title: "Tensor activity",
        about:
          "The share of time in which a GPU's tensor cores worked. It needs Hopper or later, or DCGM's profiling.",
        unit: "ratio",
        lines: spread(ofGpus(series.gpuTensorActivity(NODES))),
      }),
    ],
    [
      chart({
        title: "Accelerator memory",
        about: "In use on each of the job's accelerators.",
        unit: "bytes",
        lines: spread(either(ofGpus(series.gpuMemory(NODES)), ofCores(series.coreMemory(NODES)))),
      }),
      chart({
        title: "GPU temperature",
        about: "Of each board. One that runs far hotter than the median slows the whole job.",
        unit: "celsius",
        lines: spread(temperature),
      }),
      chart({
        title: "GPU clock",
        about: "Of the multiprocessors. A lowest line far below the median is a throttled GPU.",
        unit: "hertz",
        lines: spread(clock),
      }),
    ],
    "Nodes",
    [
      table({
        title: "Nodes",
        about:
          "Those that the job held within the time range. The figures are of its end, if the job still ran then.",
        rows: last("node", "node_info", NODES),
        labels: { node: "Node" },
        keys: "node",
        columns: [
          { title: "Utilisation", unit: "ratio", expr: `avg by (node) ${utilization}` },
          { title: "Mean GPU power", unit: "watts", expr: `avg by (node) ${power}` },
          {
            title: "Hottest GPU",
            unit: "celsius",
            expr: `max by (node) ${temperature}`,
            steps: [[85, "red"]],
          },
          { title: "Slowest clock", unit: "hertz", expr: `min by (node) ${clock}` },
          { title: "Busy cores", unit: "amount", expr: busyCores },
          { title: "Memory", unit: "bytes", expr: memory },
        ],
        sort: { by: "Utilisation", ascending: true },
        nodeLinks: ["gpu", "neuron", "efa"],
      }),
    ],
    [
      chart({
        title: "Busy cores on a node",
        about: "The job's own where an agent runs, and else the whole node's.",
        unit: "amount",
        lines: spread(busyCores),
      }),
      chart({
        title: "Memory on a node",
        about: "The job's own where an agent runs, and else the whole node's.",
        unit: "bytes",
        lines: spread(memory),
      }),
    ],
    [
      chart({
        title: "Fabric traffic of a node",
        about: "Sent over EFA or InfiniBand by each of its nodes, other jobs on a shared node included.",
        unit: "bytesPerSecond",
        lines: spread(ofNodes(series.fabric("transmit", NODES))),
      }),
      chart({
        title: "Lustre traffic",
        about: "Of all its nodes together, other jobs on a shared node included.",
        unit: "bytesPerSecond",
        lines: {
          Read: `sum${ofNodes(series.lustre("read", NODES))}`,
          Written: `sum${ofNodes(series.lustre("written", NODES))}`,
        },
      }),
    ],
  ],
};
