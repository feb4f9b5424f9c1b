import { type Board, someNodes } from "../board";
import { chart, spread, stat } from "../panels";
import * as series from "../series";
import { BOARD, either, gauge, select, tagged } from "../series";
import { table } from "../table";

const NODES = 'node=~"$node"';

const utilization = series.gpuUtilization(NODES);
const temperature = series.gpuTemperature(NODES);
const power = series.gpuPower(NODES);
const clock = series.gpuClock(NODES);

const reasons = either(
  gauge(BOARD, "DCGM_FI_DEV_CLOCKS_EVENT_REASONS", NODES),
  gauge(BOARD, "DCGM_FI_DEV_CLOCK_THROTTLE_REASONS", NODES),
);
// 1 or 0 for each GPU: whether it has any of `count` bits, from the one of that value up.
const hasBits = (value: number, count = 1) => `floor(${reasons} / ${value}) % ${2 ** count} > bool 0`;
const HARDWARE_SLOWDOWN = hasBits(8);
// Thermal slowdown by the driver or the board, and the power brake.
const HEAT_OR_BRAKE = hasBits(32, 3);

// A GPU that was gone before the driver could name it has only its address.
const SLOT = `${BOARD}, pci_bus_id`;

const FAULTS = {
  Lost: "fleetlens_gpu_lost",
  "Double-bit ECC errors": "DCGM_FI_DEV_ECC_DBE_VOL_TOTAL",
  "Row remap failed": "DCGM_FI_DEV_ROW_REMAP_FAILURE",
  "Row remap waits for a reset": "DCGM_FI_DEV_ROW_REMAP_PENDING",
};
const faults = either(
  ...Object.entries(FAULTS).map(([fault, metric]) => tagged(gauge(SLOT, metric, NODES), "fault", fault)),
);

const BOARD_LABELS = { node: "Node", gpu: "GPU", UUID: "UUID" };

// The mean of the last minutes, since one sample of utilisation says little.
const lately = `max by (node, gpu, UUID) (avg_over_time(${series.amount("DCGM_FI_DEV_GPU_UTIL", NODES)}[10m:15s])) / 100`;
const holders = gauge("job_id, node, UUID", "fleetlens_run_gpu_info", NODES);
const lastXid = gauge(`${SLOT}, xid`, "fleetlens_gpu_xid_last_timestamp_seconds", NODES);

export const gpu: Board = {
  name: "gpu",
  description: "The health and the use of NVIDIA GPUs, as spreads over the fleet and lists of the worst.",
  variables: [someNodes(select("DCGM_FI_DEV_FB_USED"))],
  rows: [
    [
      stat({ title: "GPUs", about: "The boards that report.", unit: "count", expr: `count(${power})` }),
      stat({
        title: "With a fault",
        about: "GPUs that are lost, have had a double-bit error, or whose row remapping has failed or waits.",
        unit: "count",
        expr: `sum(max by (${SLOT}) ${faults} > bool 0)`,
        steps: [[1, "red"]],
      }),
      stat({
        title: "Throttled",
        about:
          "GPUs that heat, the power brake or the board holds down. The power cap is normal, and does not count.",
        unit: "count",
        expr: `sum((${HARDWARE_SLOWDOWN}) + (${HEAT_OR_BRAKE}) > bool 0)`,
        steps: [[1, "orange"]],
      }),
      stat({
        title: "Hottest",
        about: "The highest temperature of any GPU.",
        unit: "celsius",
        expr: `max${temperature}`,
        steps: [[85, "red"]],
      }),
      stat({
        title: "Utilisation",
        about: "The mean, held or not.",
        unit: "ratio",
        expr: `avg${utilization}`,
      }),
      stat({ title: "Power", about: "What all the boards draw.", unit: "watts", expr: `sum(${power})` }),
    ],
    "Health",
    [
      table({
        title: "Faults",
        about: "Empty if no GPU has one. Errors are counted since the driver was loaded.",
        rows: `${faults} > 0`,
        labels: { node: "Node", gpu: "GPU", fault: "Fault", pci_bus_id: "PCI address", UUID: "UUID" },
        value: { title: "Count", unit: "count" },
        sort: { by: "Node", ascending: true },
        height: 7,
      }),
      table({
        title: "Xids",
        about:
          "The latest 100 since each node booted. Without an agent only a GPU's last code is known, and no time.",
        rows: either(
          `topk(100, ${lastXid} * 1000)`,
          // A table shows NaN as unknown.
          `count_values by (${SLOT}) ("xid", ${gauge(SLOT, "DCGM_FI_DEV_XID_ERRORS", NODES)} > 0 unless on (node) ${lastXid}) * NaN`,
        ),
        labels: { node: "Node", gpu: "GPU", xid: "Xid", pci_bus_id: "PCI address", UUID: "UUID" },
        value: { title: "Last", unit: "millisSinceEpoch" },
        sort: { by: "Last" },
        height: 7,
      }),
    ],
    [
      chart({
        title: "GPUs held down, by reason",
        about:
          "A busy GPU is at its power cap, and that is no fault. Needs the throttle reasons among DCGM's counters.",
        unit: "amount",
        lines: {
          Heat: `sum(${hasBits(32, 2)})`,
          "Power brake": `sum(${hasBits(128)})`,
          "Hardware slowdown": `sum(${HARDWARE_SLOWDOWN})`,
          "Power cap": `sum(${hasBits(4)})`,
        },
        colors: { Heat: "red", "Power brake": "purple", "Hardware slowdown": "orange", "Power cap": "green" },
      }),
      chart({ title: "Temperature", about: "Over all boards.", unit: "celsius", lines: spread(temperature) }),
    ],
    [
      table({
        title: "The 20 hottest",
        about: "A hot GPU with a low clock is being throttled.",
        rows: `topk(20, ${temperature})`,
        labels: BOARD_LABELS,
        value: { title: "Temperature", unit: "celsius", steps: [[85, "red"]] },
        keys: BOARD,
        columns: [
          { title: "Power", unit: "watts", expr: power },
          { title: "Clock", unit: "hertz", expr: clock },
        ],
        sort: { by: "Temperature" },
      }),
      table({
        title: "The 20 least used that jobs hold",
        about: "By the mean utilisation of the last 10 minutes. GPUs in MIG mode are left out.",
        rows: `bottomk(20, ${holders} * on (node, UUID) group_left (gpu) topk by (node, UUID) (1, ${lately}))`,
        labels: { job_id: "Job", ...BOARD_LABELS },
        value: { title: "Utilisation", unit: "ratio" },
        sort: { by: "Utilisation", ascending: true },
      }),
    ],
    "Use",
    [
      chart({
        title: "GPUs by utilisation",
        about: "Idle is 2 % or less, and underused is below 25 %. Free GPUs are among the idle.",
        unit: "amount",
        lines: {
          Busy: `sum(${utilization} >= bool 0.25)`,
          Underused: `sum((${utilization} > bool 0.02) * (${utilization} < bool 0.25))`,
          Idle: `sum(${utilization} <= bool 0.02)`,
        },
        stacked: true,
        colors: { Busy: "green", Underused: "yellow", Idle: "orange" },
      }),
      chart({
        title: "How hard they work",
        about: "Means. Utilisation counts any kernel; the others need Hopper or later, or DCGM's profiling.",
        unit: "ratio",
        lines: {
          Utilisation: `avg${utilization}`,
          Multiprocessors: `avg(${series.amount("DCGM_FI_PROF_SM_ACTIVE", NODES)})`,
          "Tensor cores": `avg(${series.gpuTensorActivity(NODES)})`,
        },
      }),
    ],
    [
      chart({ title: "Power of a GPU", about: "Over all boards.", unit: "watts", lines: spread(power) }),
      chart({
        title: "Memory used",
        about: "The share of each GPU's or MIG instance's memory.",
        unit: "ratio",
        lines: spread(series.gpuMemoryShare(NODES)),
      }),
    ],
  ],
};
