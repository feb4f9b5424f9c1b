// The expressions that several dashboards use. Three rules hold for all queries:
// - They select one cluster, so names and job ids that two clusters share never meet.
// - Series go through `max by` before they are added or joined. One that is both pushed and scraped, or is
//   repeated for each job or MIG instance, then counts once. The parts of a device that pods share are then added up.
// - Where the agent and a stock exporter differ, `or` takes the second for the nodes that lack the first.

// `where` is more matchers, like 'node="$node"'.
export const select = (metric: string, ...where: string[]) =>
  `${metric}{${['cluster="$cluster"', ...where].filter((matcher) => matcher).join(", ")}}`;

export const gauge = (labels: string, metric: string, ...where: string[]) =>
  labels ? `max by (${labels}) (${select(metric, ...where)})` : `max(${select(metric, ...where)})`;

export const rate = (labels: string, metric: string, ...where: string[]) =>
  `max by (${labels}) (rate(${select(metric, ...where)}[$__rate_interval]))`;

export const either = (...exprs: string[]) => `(${exprs.join(" or ")})`;

// Gives the series a label that tells them from others in one table.
export const tagged = (expr: string, label: string, value: string) =>
  `label_replace(${expr}, "${label}", "${value}", "", "")`;

export const GPU = "node, gpu, UUID, GPU_I_ID";
// Power, heat, clocks and faults are the board's, whatever its MIG instances.
export const BOARD = "node, gpu, UUID";
export const CORE = "node, neuroncore";
export const PORT = "node, device, port";

// Something that the agent divides among the pods that share a device, like its utilisation, as a whole.
export function amount(metric: string, where = "", device = GPU): string {
  const parts = gauge(`${device}, namespace, pod, container`, metric, 'shared_by!=""', where);
  return either(gauge(device, metric, 'shared_by=""', where), `sum by (${device}) (${parts})`);
}

// A GPU in MIG mode has only the second.
export const gpuUtilization = (where = "") =>
  either(`${amount("DCGM_FI_DEV_GPU_UTIL", where)} / 100`, amount("DCGM_FI_PROF_GR_ENGINE_ACTIVE", where));

export const gpuTensorActivity = (where = "") => amount("DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", where);
export const gpuPower = (where = "") => `max by (${BOARD}) ${amount("DCGM_FI_DEV_POWER_USAGE", where)}`;
export const gpuTemperature = (where = "") => `(${gauge(BOARD, "DCGM_FI_DEV_GPU_TEMP", where)} > 0)`;
export const gpuClock = (where = "") => `${gauge(BOARD, "DCGM_FI_DEV_SM_CLOCK", where)} * 1e6`;
export const gpuMemory = (where = "") => `${amount("DCGM_FI_DEV_FB_USED", where)} * 1048576`;

export function gpuMemoryShare(where = ""): string {
  const used = amount("DCGM_FI_DEV_FB_USED", where);
  return `${used} / (${used} + ${amount("DCGM_FI_DEV_FB_FREE", where)})`;
}

// neuron-monitor's script lists every core for every runtime.
export function coreUtilization(where = ""): string {
  const byRuntime = gauge(`${CORE}, runtime_tag`, "neuroncore_utilization_ratio", where);
  return either(
    amount("fleetlens_neuroncore_utilization_ratio", where, CORE),
    `clamp_max(sum by (${CORE}) (${byRuntime}), 1)`,
  );
}

export function coreMemory(where = ""): string {
  const parts = ["constants", "model_code", "model_shared_scratchpad", "runtime_memory", "tensors"];
  const names = `__name__=~"neuroncore_memory_usage_(${parts.join("|")})"`;
  return either(
    amount("fleetlens_neuroncore_memory_used_bytes", where, CORE),
    `sum by (${CORE}) (${gauge(`__name__, ${CORE}, runtime_tag`, "", names, where)})`,
  );
}

export const acceleratorUtilization = (where = "") => either(gpuUtilization(where), coreUtilization(where));

// The agent's total for each node, or else the sum over a stock exporter's parts.
const total = (ours: string, stock: string, where: string) =>
  either(rate("node", ours, where), `sum by (node) (${stock})`);

export const busyCores = (where: string) =>
  total(
    "fleetlens_node_cpu_busy_seconds_total",
    rate("node, cpu, mode", "node_cpu_seconds_total", 'mode=~"user|nice|system|irq|softirq"', where),
    where,
  );

export const memoryUsed = (where = "") =>
  `${gauge("node", "node_memory_MemTotal_bytes", where)} - ${gauge("node", "node_memory_MemAvailable_bytes", where)}`;

export type Direction = "receive" | "transmit";

export const network = (direction: Direction, where: string) =>
  total(
    `fleetlens_node_network_${direction}_bytes_total`,
    rate(
      "node, device",
      `node_network_${direction}_bytes_total`,
      'device=~"(en|eth|em|ib|hsn|wl)[^.]*", device!~"eni.*"',
      where,
    ),
    where,
  );

export const disk = (what: "read" | "written", where: string) =>
  total(
    `fleetlens_node_disk_${what}_bytes_total`,
    rate(
      "node, device",
      `node_disk_${what}_bytes_total`,
      'device=~"nvme[0-9]+n[0-9]+|(sd|vd|xvd|hd)[a-z]+"',
      where,
    ),
    where,
  );

export function fabric(direction: Direction, where: string): string {
  const [efa, infiniband] = direction === "receive" ? ["rx", "received"] : ["tx", "transmitted"];
  const ports = either(
    rate(PORT, `node_amazonefa_${efa}_bytes`, where),
    rate(PORT, `node_infiniband_port_data_${infiniband}_bytes_total`, where),
  );
  const kinds = rate("node, kind", `fleetlens_node_fabric_${direction}_bytes_total`, where);
  return either(`sum by (node) (${kinds})`, `sum by (node) ${ports}`);
}

export const lustre = (what: "read" | "written", where = "") =>
  total(
    `fleetlens_node_lustre_${what}_bytes_total`,
    rate(
      "node, target",
      `lustre_${what === "read" ? "read" : "write"}_bytes_total`,
      'component="client"',
      where,
    ),
    where,
  );

// The classes of paid time that count as wasted.
export const WASTED = 'class=~"underused|idle|unallocated|broken"';

export const wasteHours = (...where: string[]) =>
  gauge("unit, class, partition", "fleetlens_waste_hours", ...where);
