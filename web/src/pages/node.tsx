import { useMemo } from "preact/hooks";
import type { Fault, Node, NodeCharts, NodeDevice, NodeInstance } from "../api/types";
import { useApi } from "../api/use_api";
import {
  acceleratorCharts,
  fabricErrorChart,
  frameOf,
  limitOn,
  lineOf,
  trafficCharts,
} from "../charts/catalog";
import { DeviceMap, deviceName } from "../charts/device_map";
import { type Bar, Lanes } from "../charts/lanes";
import { ChartGrid, hasData, TimeChart } from "../charts/time_chart";
import { href } from "../lib/address";
import { bytes, celsius, duration, number, UNKNOWN, watts, words } from "../lib/format";
import { useQuery } from "../lib/router";
import { rangeIn, spanBetween } from "../lib/time";
import { Findings, findingBars } from "../ui/findings";
import { Card, Empty, Notice, PageHeader } from "../ui/layout";
import { Loaded } from "../ui/loaded";
import { RangePicker } from "../ui/range_picker";
import { runColumns, runHref } from "../ui/run_columns";
import { type Column, Table } from "../ui/table";
import { Badge, dotted, jobTone, Meter, Moment, NodeLink, NodeState } from "../ui/values";

const RUN_COLUMNS = runColumns("job", "name", "user", "state", "start", "elapsed", "count", "utilization");

const DEVICE_COLUMNS: Column<NodeDevice>[] = [
  { title: "Device", cell: deviceName },
  { title: "Model", minor: true, cell: (row) => row.model ?? UNKNOWN },
  { title: "UUID", minor: true, cell: (row) => <code>{row.uuid ?? UNKNOWN}</code> },
  { title: "Utilisation", kind: "number", cell: (row) => <Meter value={row.utilization} /> },
  { title: "Memory", kind: "number", cell: (row) => bytes(row.memory_used_bytes) },
  { title: "Power", kind: "number", cell: (row) => watts(row.power_watts) },
  { title: "Temperature", kind: "number", cell: (row) => celsius(row.temperature_celsius) },
];

const INSTANCE_COLUMNS: Column<NodeInstance>[] = [
  { title: "Instance", cell: (row) => <NodeLink name={row.instance_id} /> },
  { title: "Type", cell: (row) => row.instance_type ?? UNKNOWN },
  { title: "Addresses", cell: (row) => row.addresses.join(", ") || UNKNOWN },
  { title: "First seen", cell: (row) => <Moment time={row.first_seen} /> },
  { title: "Last seen", cell: (row) => <Moment time={row.last_seen} /> },
];

const FAULT_COLUMNS: Column<Fault>[] = [
  { title: "Instance or device", cell: (row) => <code>{row.device ?? row.instance_id ?? UNKNOWN}</code> },
  { title: "Faults", kind: "prose", cell: (row) => row.topics.join(", ") },
  { title: "As nodes", kind: "prose", cell: (row) => row.nodes.join(", ") },
  { title: "Incidents", kind: "number", cell: (row) => number(row.incidents) },
  { title: "Latest", kind: "number", cell: (row) => <Moment time={row.last} /> },
];

function lanesOf(node: Node, grid: NodeCharts): Record<string, Bar[]> {
  const Instances = node.instances.flatMap(
    ({ instance_id: id, instance_type, first_seen, last_seen }): Bar[] => {
      const span = spanBetween(first_seen, last_seen);
      if (!span || !id) return [];
      return [{ ...span, label: id, detail: instance_type ?? "", tone: "plain", href: href("nodes", id) }];
    },
  );
  const Jobs = grid.runs.flatMap((run): Bar[] => {
    const span = spanBetween(run.start, run.end);
    if (!span) return [];
    const tone = run.state === "COMPLETED" ? "active" : jobTone(run.state);
    const detail = `${run.user ?? UNKNOWN}, ${words(run.state)}`;
    return [{ ...span, label: `${run.display_id} ${run.name}`, detail, tone, href: runHref(run) }];
  });
  return { Instances, Jobs, Findings: findingBars(grid.findings) };
}

function Activity({ node, grid }: { node: Node; grid: NodeCharts }) {
  const frame = useMemo(() => frameOf(grid, grid.findings), [grid]);
  const { cpu, charts } = useMemo(() => {
    const cores = lineOf(grid, "cpu_cores", "Busy cores");
    const total = { ...lineOf(grid, "memory_total_bytes", "Installed"), color: "muted", dashed: true };
    return {
      cpu: { title: "CPU", format: number, lines: [cores, ...limitOn(cores, "Installed", node.cpu.count)] },
      charts: [
        ...acceleratorCharts(grid.devices),
        { title: "Memory", format: bytes, lines: [lineOf(grid, "memory_bytes", "Used"), total] },
        ...trafficCharts(grid),
        fabricErrorChart(grid),
      ],
    };
  }, [grid, node.cpu.count]);
  const sampled = [cpu, ...charts].some(hasData);
  return (
    <>
      <Card title="Timeline" note="Drag on a chart to zoom, and double-click to go back.">
        <Lanes lanes={lanesOf(node, grid)} span={frame.span} />
        {sampled ? (
          <TimeChart chart={cpu} frame={frame} height={110} />
        ) : (
          <Empty title="No samples in this range">
            They may have expired, or the node was off or had no agent. Its jobs keep their own charts.
          </Empty>
        )}
      </Card>
      {sampled && (
        <>
          <DeviceMap devices={grid.devices} frame={frame} />
          <Card title="Charts" note={`Means over ${duration(grid.step_seconds)}`}>
            <ChartGrid charts={charts} frame={frame} />
          </Card>
        </>
      )}
      <Card
        title="Jobs in this range"
        controls={<a href={href("jobs", "", { node: node.name })}>All its jobs →</a>}
      >
        {grid.runs.length > 0 ? (
          <Table columns={RUN_COLUMNS} rows={grid.runs} first={10} />
        ) : (
          <Empty title="It ran no job in this range" />
        )}
      </Card>
    </>
  );
}

function TableCard<Row>(props: { title: string; note?: string; columns: Column<Row>[]; rows: Row[] }) {
  return (
    props.rows.length > 0 && (
      <Card title={props.title} note={props.note}>
        <Table columns={props.columns} rows={props.rows} first={8} />
      </Card>
    )
  );
}

export function NodePage({ id }: { id: string }) {
  const range = rangeIn(useQuery());
  const key = encodeURIComponent(id);
  const answer = useApi<Node>(`nodes/${key}`);
  const charts = useApi<NodeCharts>(answer.data ? `charts/nodes/${key}` : null, { ...range });
  const node = answer.data;
  const instance = charts.data?.instance;
  // What the node is now says nothing of an instance that has left it.
  const present = instance?.gone ? undefined : node;
  const ongoing = present?.findings.filter((finding) => !finding.end) ?? [];
  const past = (present ?? charts.data)?.findings.filter((finding) => finding.end) ?? [];
  return (
    <>
      <PageHeader
        title={instance?.instance_id ?? node?.name ?? id}
        beside={present ? <NodeState state={present.state} /> : node && <Badge tone="plain">Gone</Badge>}
        below={dotted(
          instance ? <NodeLink name={node?.name ?? null} /> : node?.instance_id,
          (instance ?? node)?.instance_type,
          node?.partitions.join(", "),
          instance?.gone && (
            <>
              last seen <Moment time={instance.last_seen} />
            </>
          ),
        )}
      >
        {node && (
          <RangePicker
            range={range}
            whole={present && present.reporting !== false ? "Last day" : "Its last day"}
            ages={["1h", "6h", "3d", "7d"]}
            shown={charts.data && spanBetween(charts.data.from, charts.data.to)}
          />
        )}
      </PageHeader>
      <Loaded answer={answer}>
        {(data) => (
          <>
            {present?.reason && ongoing.length === 0 && (
              <Notice tone="info">The scheduler's reason: {present.reason}</Notice>
            )}
            {ongoing.length > 0 && <Findings findings={ongoing} here={data.name} />}
            <Loaded answer={charts}>{(grid) => <Activity node={data} grid={grid} />}</Loaded>
            <TableCard
              title="Accelerators"
              columns={DEVICE_COLUMNS}
              rows={present?.accelerators.devices ?? []}
            />
            <TableCard
              title="Instances"
              note="One row a boot"
              columns={INSTANCE_COLUMNS}
              rows={data.instances}
            />
            <TableCard
              title="Hardware faults"
              note="Of all time, and under any name"
              columns={FAULT_COLUMNS}
              rows={present?.faults ?? []}
            />
            {past.length > 0 && (
              <Card title="Earlier findings">
                <Findings findings={past} here={data.name} />
              </Card>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
