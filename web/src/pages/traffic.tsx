// The pages about storage and about the fabric.
import { useMemo } from "preact/hooks";
import type { Filesystem, Grid, NodeTraffic, Storage } from "../api/types";
import { useApi } from "../api/use_api";
import {
  diskChart,
  fabricChart,
  fabricErrorChart,
  frameOf,
  lustreChart,
  networkChart,
} from "../charts/catalog";
import { type Chart, ChartGrid, hasData } from "../charts/time_chart";
import { byteRate, bytes, number, plural, UNKNOWN } from "../lib/format";
import { Card, Empty, PageHeader } from "../ui/layout";
import { Loaded } from "../ui/loaded";
import { RangePicker, useRange } from "../ui/range_picker";
import { type Column, Table, useOrder } from "../ui/table";
import { Badge, dotted, JobLink, Meter, NodeLink } from "../ui/values";
import { FsxCard } from "./fsx";

const NEARLY_FULL = 0.9;
const MOST_JOBS = 3;
const USUAL_RANGE = "24h";

const STORAGE_CHARTS = [lustreChart, diskChart];
const FABRIC_CHARTS = [fabricChart, fabricErrorChart, networkChart];

type ChartMakers = readonly ((grid: Grid) => Chart)[];

function Totals({ grid, makers }: { grid: Grid; makers: ChartMakers }) {
  const frame = useMemo(() => frameOf(grid), [grid]);
  const charts = useMemo(() => makers.map((make) => make(grid)), [grid, makers]);
  if (charts.some(hasData)) return <ChartGrid charts={charts} frame={frame} />;
  return <Empty title="No traffic was recorded in this range">Try a longer one, or start an agent.</Empty>;
}

function Top({ title, makers }: { title: string; makers: ChartMakers }) {
  const range = useRange(USUAL_RANGE);
  const history = useApi<Grid>("charts/cluster", { ...range });
  return (
    <>
      <PageHeader title={title}>
        <RangePicker range={range} />
      </PageHeader>
      <Card title="All nodes together">
        <Loaded answer={history}>{(grid) => <Totals grid={grid} makers={makers} />}</Loaded>
      </Card>
    </>
  );
}

function rate(title: string, name: string, format = byteRate): Column<NodeTraffic> {
  const value = (node: NodeTraffic) => node[`${name}_per_second`];
  return { title, kind: "number", sort: name, value, cell: (node) => format(value(node)) };
}

function NodeRates({
  nodes,
  rates,
}: {
  nodes: readonly NodeTraffic[];
  rates: readonly Column<NodeTraffic>[];
}) {
  const measured = rates.filter(({ value }) => nodes.some((node) => value?.(node) != null));
  const order = useOrder({ sort: measured[0]?.sort ?? "name", order: "desc" });
  if (nodes.length === 0) {
    return (
      <Empty title="No node is reporting">
        <a href="#/status">Status</a> says what to do.
      </Empty>
    );
  }
  const columns: Column<NodeTraffic>[] = [
    {
      title: "Node",
      sort: "name",
      value: (node) => node.name,
      cell: (node) => <NodeLink name={node.name} />,
    },
    {
      title: "Jobs",
      minor: true,
      cell: ({ jobs }) =>
        dotted(
          ...jobs.slice(0, MOST_JOBS).map((job) => <JobLink key={job.display_id} id={job.display_id} />),
          jobs.length === 1 && jobs[0]?.user,
          jobs.length > MOST_JOBS && `${jobs.length - MOST_JOBS} more`,
        ),
    },
    ...measured,
  ];
  return <Table columns={columns} rows={nodes} order={order} first={15} />;
}

const fullness = (used: number | null) => <Meter value={used} warn={used !== null && used >= NEARLY_FULL} />;

const FILESYSTEM_COLUMNS: Column<Filesystem>[] = [
  {
    title: "Mount point",
    cell: (row) => (
      <>
        <code>{row.mount_point}</code> {row.read_only && <Badge tone="plain">Read-only</Badge>}
      </>
    ),
  },
  { title: "Type", minor: true, cell: (row) => row.type ?? UNKNOWN },
  { title: "On", cell: (row) => (row.node ? <NodeLink name={row.node} /> : plural(row.node_count, "node")) },
  { title: "Size", minor: true, kind: "number", cell: (row) => bytes(row.size_bytes) },
  { title: "Free", kind: "number", cell: (row) => bytes(row.available_bytes) },
  { title: "Used", kind: "number", cell: (row) => fullness(row.used) },
  { title: "Inodes used", minor: true, kind: "number", cell: (row) => fullness(row.inodes_used) },
];

const STORAGE_RATES = [
  rate("Lustre read", "lustre_read_bytes"),
  rate("Lustre written", "lustre_written_bytes"),
  rate("Disks read", "disk_read_bytes"),
  rate("Disks written", "disk_written_bytes"),
];

export function StoragePage() {
  const storage = useApi<Storage>("storage", { ...useRange(USUAL_RANGE) });
  return (
    <>
      <Top title="Storage" makers={STORAGE_CHARTS} />
      <Loaded answer={storage}>
        {({ fsx, filesystems, nodes }) => (
          <>
            {fsx.map((one) => (
              <FsxCard key={one.file_system_id} fsx={one} />
            ))}
            {filesystems.length > 0 && (
              <Card title="File systems" note="The fullest first">
                <Table columns={FILESYSTEM_COLUMNS} rows={filesystems} first={8} />
              </Card>
            )}
            <Card title="Each node now">
              <NodeRates nodes={nodes} rates={STORAGE_RATES} />
            </Card>
          </>
        )}
      </Loaded>
    </>
  );
}

const FABRIC_RATES = [
  rate("Fabric received", "fabric_received_bytes"),
  rate("Fabric sent", "fabric_sent_bytes"),
  rate("Errors a minute", "fabric_errors", (errors) => number(errors && errors * 60)),
  rate("Network received", "network_received_bytes"),
  rate("Network sent", "network_sent_bytes"),
];

export function FabricPage() {
  const fabric = useApi<{ nodes: NodeTraffic[] }>("fabric");
  return (
    <>
      <Top title="Fabric" makers={FABRIC_CHARTS} />
      <Card title="Each node now" note="The fabric is EFA or InfiniBand">
        <Loaded answer={fabric}>{({ nodes }) => <NodeRates nodes={nodes} rates={FABRIC_RATES} />}</Loaded>
      </Card>
    </>
  );
}
