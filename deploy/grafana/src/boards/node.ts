import { type Board, oneOf } from "../board";
import { chart, stat } from "../panels";
import * as series from "../series";
import { either, gauge, select, tagged } from "../series";
import {
  findingsTable,
  findingsWhere,
  jobsTable,
  NODE_LABELS,
  nodeCondition,
  nodeInfo,
} from "../shared_tables";
import { table } from "../table";

const NODE = 'node="$node"';

// One chart for either kind of accelerator, each with a label `name` for the legend.
const named = (gpus: string, cores: string) =>
  either(
    `label_join(${tagged(gpus, "kind", "GPU")}, "name", " ", "kind", "gpu", "GPU_I_ID")`,
    `label_join(${tagged(cores, "kind", "Core")}, "name", " ", "kind", "neuroncore")`,
  );

const filesystem = (what: string) =>
  gauge(
    "mountpoint, fstype",
    `node_filesystem_${what}_bytes`,
    NODE,
    'fstype!~"tmpfs|ramfs|squashfs|overlay"',
  );

const memoryTotal = gauge("node", "node_memory_MemTotal_bytes", NODE);

export const node: Board = {
  name: "node",
  description:
    "One node: its instance, its jobs, what is wrong with it, and its accelerators, CPUs and traffic.",
  variables: [
    oneOf("node", "Node", select("", '__name__=~"fleetlens_cluster_node_info|node_boot_time_seconds"')),
  ],
  rows: [
    [
      table({
        title: "Node",
        about: "The instance behind the name at the end of the time range, and what Slurm says of it.",
        rows: nodeInfo(NODE),
        labels: NODE_LABELS,
        keys: "node",
        lookups: [nodeCondition(NODE)],
        sort: { by: "Node" },
        nodeLinks: ["gpu", "neuron", "efa"],
        height: 4,
      }),
    ],
    [
      stat({
        title: "Utilisation",
        about: "The mean over its accelerators.",
        unit: "ratio",
        expr: `avg${series.acceleratorUtilization(NODE)}`,
      }),
      stat({
        title: "Accelerators held",
        about: "Those that Slurm has given to jobs.",
        unit: "count",
        expr: gauge("", "fleetlens_cluster_node_accelerators_allocated", NODE),
      }),
      stat({
        title: "Busy cores",
        about: "CPU time a second, without idling, waiting for I/O and steal.",
        unit: "amount",
        expr: series.busyCores(NODE),
      }),
      stat({
        title: "Memory used",
        about: "The share that is not available to new programs.",
        unit: "ratio",
        expr: `(${series.memoryUsed(NODE)}) / ${memoryTotal}`,
        steps: [[0.95, "red"]],
      }),
      stat({
        title: "Up for",
        about: "The time since it booted.",
        unit: "seconds",
        expr: `time() - ${gauge("", "node_boot_time_seconds", NODE)}`,
      }),
      stat({
        title: "Cost an hour",
        about: "The price of its instance type.",
        unit: "money",
        expr: gauge("currency", "fleetlens_cluster_node_cost_per_hour", NODE),
      }),
    ],
    [findingsTable(findingsWhere(NODE), 5)],
    [
      jobsTable(
        "Those on this node, with their figures over all their nodes.",
        select("fleetlens_run_node_info", NODE),
        6,
      ),
    ],
    "Accelerators",
    [
      chart({
        title: "Utilisation",
        about: "Of each GPU, MIG instance or NeuronCore.",
        unit: "ratio",
        lines: { "{{name}}": named(series.gpuUtilization(NODE), series.coreUtilization(NODE)) },
      }),
      chart({
        title: "Accelerator memory",
        about: "In use on each GPU, MIG instance or NeuronCore.",
        unit: "bytes",
        lines: { "{{name}}": named(series.gpuMemory(NODE), series.coreMemory(NODE)) },
      }),
    ],
    [
      chart({
        title: "GPU power",
        about: "What each board draws.",
        unit: "watts",
        lines: { "GPU {{gpu}}": series.gpuPower(NODE) },
      }),
      chart({
        title: "GPU temperature",
        about: "Of each board. One that stands out under the same load is badly cooled.",
        unit: "celsius",
        lines: { "GPU {{gpu}}": series.gpuTemperature(NODE) },
      }),
      chart({
        title: "GPU clock",
        about: "Of each board's multiprocessors. It is low when the GPU is idle or throttled.",
        unit: "hertz",
        lines: { "GPU {{gpu}}": series.gpuClock(NODE) },
      }),
    ],
    "Host",
    [
      chart({
        title: "Busy cores",
        about: "Of the whole node, beside the CPUs that Slurm has given to jobs.",
        unit: "amount",
        lines: { Busy: series.busyCores(NODE), Held: gauge("node", "slurm_node_cpu_alloc", NODE) },
      }),
      chart({
        title: "Memory",
        about: "Used is what is not available to new programs.",
        unit: "bytes",
        lines: { Used: series.memoryUsed(NODE), Total: memoryTotal },
      }),
      chart({
        title: "File systems",
        about: "The share of each that users can no longer fill.",
        unit: "ratio",
        lines: { "{{mountpoint}}": `1 - ${filesystem("avail")} / (${filesystem("size")} > 0)` },
      }),
    ],
    [
      chart({
        title: "Fabric",
        about: "Over all EFA or InfiniBand ports.",
        unit: "bytesPerSecond",
        lines: { Received: series.fabric("receive", NODE), Sent: series.fabric("transmit", NODE) },
      }),
      chart({
        title: "Network",
        about: "Over the physical interfaces, without what bypasses the kernel.",
        unit: "bytesPerSecond",
        lines: { Received: series.network("receive", NODE), Sent: series.network("transmit", NODE) },
      }),
      chart({
        title: "Lustre",
        about: "What programs read and wrote on all Lustre mounts.",
        unit: "bytesPerSecond",
        lines: { Read: series.lustre("read", NODE), Written: series.lustre("written", NODE) },
      }),
      chart({
        title: "Disks",
        about: "Over whole disks, so that partitions and RAID sets do not count twice.",
        unit: "bytesPerSecond",
        lines: { Read: series.disk("read", NODE), Written: series.disk("written", NODE) },
      }),
    ],
  ],
};
