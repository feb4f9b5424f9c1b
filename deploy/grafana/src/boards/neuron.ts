import { type Board, someNodes } from "../board";
import { chart, spread, stat } from "../panels";
import { coreMemory, coreUtilization, gauge, rate, select } from "../series";
import { jobsTable } from "../shared_tables";
import { table } from "../table";

const NODES = 'node=~"$node"';

const utilization = coreUtilization(NODES);
const memory = coreMemory(NODES);
const executions = (where = "") =>
  rate("node, runtime_tag, status_type", "execution_status_total", NODES, where);
const completed = executions('status_type="completed"');
const errors = rate("node, runtime_tag, error_type", "execution_errors_total", NODES);
const latency = (labels: string, where: string) => gauge(labels, "execution_latency_seconds", NODES, where);
const ecc = (where = "") =>
  gauge("node, neuron_device_index, event_type", "hardware_ecc_events_total", NODES, where);

export const neuron: Board = {
  name: "neuron",
  description:
    "Trainium and Inferentia: the use of NeuronCores, executions and their latency, and ECC errors.",
  variables: [someNodes(select("", '__name__=~"(fleetlens_)?neuroncore_utilization_ratio"'))],
  rows: [
    [
      stat({
        title: "NeuronCores",
        about:
          "Those that report. Without an agent that runs neuron-monitor, a machine with no runtime reports none.",
        unit: "count",
        expr: `count${utilization}`,
      }),
      stat({
        title: "Utilisation",
        about: "The mean, held or not.",
        unit: "ratio",
        expr: `avg${utilization}`,
      }),
      stat({
        title: "Executions",
        about: "Those that completed without an error.",
        unit: "perSecond",
        expr: `sum(${completed})`,
      }),
      stat({
        title: "Errors",
        about: "Errors of executions, of all types.",
        unit: "perSecond",
        expr: `sum(${errors})`,
        steps: [[0.001, "orange"]],
      }),
      stat({
        title: "Latency, p99",
        about: "Of the slowest runtime.",
        unit: "seconds",
        expr: latency("", 'percentile="p99"'),
      }),
      stat({
        title: "Uncorrected ECC errors",
        about: "Since the agent or the exporter started. A device that has one should be replaced.",
        unit: "count",
        expr: `sum(${ecc('event_type=~".*_uncorrected"')})`,
        steps: [[1, "red"]],
      }),
    ],
    [
      chart({
        title: "Utilisation",
        about: "Over all NeuronCores.",
        unit: "ratio",
        lines: { Highest: `max${utilization}`, Mean: `avg${utilization}`, Lowest: `min${utilization}` },
      }),
      chart({
        title: "Memory of a core",
        about: "Device memory in use.",
        unit: "bytes",
        lines: spread(memory),
      }),
    ],
    [
      table({
        title: "Nodes",
        about: "Each node that reports NeuronCores, the least used first.",
        rows: `avg by (node) ${utilization}`,
        labels: { node: "Node" },
        value: { title: "Utilisation", unit: "ratio" },
        keys: "node",
        columns: [
          { title: "Cores", unit: "count", expr: `count by (node) ${utilization}` },
          { title: "Idle cores", unit: "count", expr: `sum by (node) (${utilization} <= bool 0.02)` },
          { title: "Memory used", unit: "bytes", expr: `sum by (node) ${memory}` },
          { title: "Executions", unit: "perSecond", expr: `sum by (node) (${completed})` },
        ],
        sort: { by: "Utilisation", ascending: true },
      }),
      table({
        title: "ECC errors",
        about: "Empty if no device has had one since the agent or the exporter started.",
        rows: `${ecc()} > 0`,
        labels: { node: "Node", neuron_device_index: "Device", event_type: "Event" },
        value: { title: "Count", unit: "count" },
        sort: { by: "Count" },
      }),
    ],
    [
      jobsTable(
        "Those on these nodes.",
        `(${select("fleetlens_run_node_info", NODES)} and on (node) ${utilization})`,
      ),
    ],
    "Executions",
    [
      chart({
        title: "Executions by outcome",
        about: "Over all runtimes.",
        unit: "perSecond",
        lines: { "{{status_type}}": `sum by (status_type) (${executions()})` },
        stacked: true,
      }),
      chart({
        title: "Errors by type",
        about: "Over all runtimes.",
        unit: "perSecond",
        lines: { "{{error_type}}": `sum by (error_type) (${errors})` },
      }),
      chart({
        title: "Latency",
        about: "Each percentile is that of the runtime where it is highest.",
        unit: "seconds",
        lines: { "{{percentile}}": latency("percentile", 'percentile=~"p50|p99|p100"') },
      }),
    ],
  ],
};
