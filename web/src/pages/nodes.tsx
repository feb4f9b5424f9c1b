import type { ListedNode, Listing } from "../api/types";
import { useApi } from "../api/use_api";
import { href } from "../lib/address";
import { ratio } from "../lib/figures";
import { number, UNKNOWN } from "../lib/format";
import { useQuery } from "../lib/router";
import { SelectFilter, TextFilter } from "../ui/filters";
import { TroubleBadge } from "../ui/findings";
import { Empty, PageHeader } from "../ui/layout";
import { Loaded } from "../ui/loaded";
import { type Column, Table, useOrder } from "../ui/table";
import { Meter, Moment, NodeLink, NodeState } from "../ui/values";
import { NoNodes } from "./overview";

const STATES = {
  "": "Any state",
  allocated: "Allocated",
  mixed: "Mixed",
  idle: "Idle",
  drain: "Drained",
  down: "Down",
};

const meter = (
  title: string,
  sort: string,
  value: (node: ListedNode) => number | null,
): Column<ListedNode> => ({
  title,
  sort,
  value,
  kind: "number",
  cell: (node) => <Meter value={value(node)} />,
});

const COLUMNS: Column<ListedNode>[] = [
  { title: "Node", sort: "name", value: (node) => node.name, cell: (node) => <NodeLink name={node.name} /> },
  {
    title: "State",
    sort: "state",
    value: (node) => node.state,
    cell: (node) => (
      <span title={node.reason ?? undefined}>
        <NodeState state={node.state} />
      </span>
    ),
  },
  {
    title: "Findings",
    sort: "findings",
    value: (node) => node.ongoing.kinds.length,
    cell: (node) => <TroubleBadge troubles={node.ongoing} />,
  },
  { title: "Partitions", minor: true, cell: (node) => node.partitions.join(", ") || UNKNOWN },
  { title: "Type", minor: true, cell: (node) => node.instance_type ?? UNKNOWN },
  { title: "Instance", minor: true, cell: (node) => <NodeLink name={node.instance_id} /> },
  {
    title: "Allocated",
    kind: "number",
    cell: ({ accelerators: { allocated, count } }) => (count ? `${number(allocated)} of ${count}` : UNKNOWN),
  },
  meter("Utilisation", "utilization", (node) => node.accelerators.utilization),
  meter("CPU", "cpu", ({ cpu }) => ratio(cpu.busy_cores, cpu.count)),
  meter("Memory", "memory", ({ memory }) => ratio(memory.used_bytes, memory.total_bytes)),
  {
    title: "Last report",
    kind: "number",
    cell: ({ reporting, last_seen }) =>
      reporting ? "Now" : <Moment time={reporting === null ? null : last_seen} ago />,
  },
];

export function NodesPage() {
  const { name = "", partition, state } = useQuery();
  const order = useOrder({ sort: "name", order: "asc" });
  const nodes = useApi<Listing<ListedNode>>("nodes", { partition, state });
  return (
    <>
      <PageHeader title="Nodes" below="For an instance that is gone, search for its id or address." />
      <search class="filters" aria-label="Filters">
        <TextFilter name="name" label="Name" />
        <TextFilter name="partition" label="Partition" />
        <SelectFilter name="state" label="State" options={STATES} />
      </search>
      <div class="card">
        <Loaded answer={nodes}>
          {({ items }) => {
            const rows = items.filter((node) => node.name.includes(name));
            if (rows.length > 0) return <Table columns={COLUMNS} rows={rows} order={order} />;
            if (!name && !partition && !state) return <NoNodes />;
            return (
              <Empty title="No node matches">
                <a href={href("nodes")}>Clear the filters</a>
              </Empty>
            );
          }}
        </Loaded>
      </div>
    </>
  );
}
