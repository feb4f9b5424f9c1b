import type { Pod, Run, RunDevice, RunInstance } from "../api/types";
import { deviceName } from "../charts/device_map";
import { bytes, celsius, money, number, percent, UNKNOWN, watts, words } from "../lib/format";
import { Command } from "../ui/command";
import { Card, Facts } from "../ui/layout";
import { prose } from "../ui/loaded";
import { AcceleratorMeter } from "../ui/run_columns";
import { type Column, Table, useOrder } from "../ui/table";
import { JobState, Moment, NodeLink } from "../ui/values";

export function CostCard({ run }: { run: Run }) {
  const { cost, right_size: advice } = run;
  const amount = (value: number | null | undefined) => value != null && money(value, cost.currency);
  const notes = [
    cost.missing && `The cost is unknown: ${cost.missing}`,
    cost.spot_at_on_demand_price && "Spot instances are priced as on-demand ones",
    ...(advice?.ask_for_more.map((what) => `It ran out of ${what}: ask for more`) ?? []),
    ...(advice?.notes ?? []),
    !advice && (run.end ? "Too little was measured to advise a size" : "A size is advised once the run ends"),
  ].filter((note) => typeof note === "string");
  return (
    <Card title="Cost and right-sizing">
      <Facts
        facts={{
          [run.end ? "Cost" : "Cost so far"]: amount(cost.amount),
          ...(!!advice?.saving && {
            "It would fit": advice.instance_type,
            "There it would cost": amount(advice.cost),
            Saving: amount(advice.saving),
          }),
          "No cheaper type, for": advice?.doubt,
        }}
      />
      {!!advice?.sbatch_flags.length && (
        <>
          <p>Next time, this would be enough:</p>
          <Command text={`sbatch ${advice.sbatch_flags.join(" ")}`} />
        </>
      )}
      {!!advice?.pod_requests.length && (
        <>
          <p>Next time, these requests would be enough:</p>
          <Command text={advice.pod_requests.join(",")} />
        </>
      )}
      {notes.length > 0 && (
        <ul class="notes">
          {notes.map((note) => (
            <li key={note}>{prose(note)}</li>
          ))}
        </ul>
      )}
    </Card>
  );
}

const POD_COLUMNS: Column<Pod>[] = [
  { title: "Pod", cell: (pod) => pod.name },
  { title: "Node", minor: true, cell: (pod) => <NodeLink name={pod.node} /> },
  {
    title: "State",
    cell: (pod) => (
      <span title={pod.reason ?? undefined}>
        <JobState state={pod.state} />
      </span>
    ),
  },
  { title: "Start", minor: true, cell: (pod) => <Moment time={pod.start} /> },
  { title: "End", minor: true, cell: (pod) => <Moment time={pod.end} /> },
  { title: "Accel.", kind: "number", cell: (pod) => number(pod.accelerators) },
  { title: "CPUs", minor: true, kind: "number", cell: (pod) => number(pod.cpus) },
  { title: "Memory", minor: true, kind: "number", cell: (pod) => bytes(pod.memory_bytes) },
];

export function PodsCard({ run }: { run: Run }) {
  if (run.pods.length === 0) return null;
  const omitted = (run.pod_count ?? 0) - run.pods.length;
  return (
    <Card title="Pods" note={omitted > 0 && `${number(omitted)} older ones are left out`}>
      <Table columns={POD_COLUMNS} rows={[...run.pods].reverse()} first={8} />
    </Card>
  );
}

export function PlacesCard({ run }: { run: Run }) {
  if (run.instances.length === 0) return null;
  const query = { from: run.start, to: run.end };
  const coverage = new Map(run.nodes.map((node) => [node.name, node.coverage]));
  const columns: Column<RunInstance>[] = [
    { title: "Node", cell: (row) => <NodeLink name={row.node} query={query} /> },
    { title: "Instance", cell: (row) => <NodeLink name={row.instance_id} query={query} /> },
    { title: "Type", cell: (row) => row.instance_type ?? UNKNOWN },
    { title: "Zone", minor: true, cell: (row) => row.zone ?? UNKNOWN },
    { title: "Market", minor: true, cell: (row) => (row.market ? words(row.market) : UNKNOWN) },
    { title: "Share", minor: true, kind: "number", cell: (row) => percent(row.share) },
    { title: "Observed", kind: "number", cell: (row) => percent(coverage.get(row.node)) },
    { title: "Price an hour", kind: "number", cell: (row) => money(row.hourly_price, run.cost.currency) },
    { title: "Cost", kind: "number", cell: (row) => money(row.cost, run.cost.currency) },
  ];
  if (run.instances.some((row) => row.cloudwatch)) {
    columns.push({
      title: "CPU by CloudWatch",
      kind: "number",
      cell: (row) => percent(row.cloudwatch?.cpu_utilization),
    });
  }
  return (
    <Card title="Nodes and instances">
      <Table columns={columns} rows={run.instances} first={8} />
    </Card>
  );
}

const figure = (title: string, sort: string, value: (device: RunDevice) => number | null, format = percent) =>
  ({
    title,
    sort,
    value,
    kind: "number",
    cell: (device) => format(value(device)),
  }) satisfies Column<RunDevice>;

const DEVICE_COLUMNS: Column<RunDevice>[] = [
  { title: "Node", sort: "node", value: (row) => row.node, cell: (row) => <NodeLink name={row.node} /> },
  { title: "Device", cell: (row) => <span title={row.uuid ?? undefined}>{deviceName(row)}</span> },
  { title: "Model", minor: true, cell: (row) => row.model ?? UNKNOWN },
  {
    ...figure("Utilisation", "utilization", (row) => row.utilization),
    cell: (row) => <AcceleratorMeter value={row.utilization} />,
  },
  figure("Peak memory", "memory", (row) => row.memory_peak_bytes, bytes),
  figure("Mean power", "power", (row) => row.power_mean_watts, watts),
  figure("Peak temperature", "temperature", (row) => row.temperature_peak_celsius, celsius),
  figure("Observed", "coverage", (row) => row.coverage),
];

export function DevicesCard({ devices }: { devices: readonly RunDevice[] }) {
  const order = useOrder({ sort: "node", order: "asc" });
  if (devices.length === 0) return null;
  return (
    <Card title="Accelerators">
      <Table columns={DEVICE_COLUMNS} rows={devices} order={order} first={8} />
    </Card>
  );
}
