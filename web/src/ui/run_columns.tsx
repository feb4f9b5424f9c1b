import type { ListedRun } from "../api/types";
import { href } from "../lib/address";
import { bytes, duration, number, UNKNOWN } from "../lib/format";
import { TroubleBadge } from "./findings";
import type { Column } from "./table";
import { JobState, Meter, Moment, UserLink } from "./values";

/** As in the waste report. */
const UNDERUSED = 0.25;

export const AcceleratorMeter = ({ value }: { value: number | null }) => (
  <Meter value={value} warn={value !== null && value < UNDERUSED} />
);

export const runHref = (run: ListedRun) => href("jobs", run.display_id, { run: run.id });

const columns = {
  job: {
    title: "Job",
    sort: "id",
    cell: (run) => (
      <>
        <a href={runHref(run)}>{run.display_id}</a>
        {run.attempt > 1 && <small> attempt {run.attempt}</small>}
      </>
    ),
  },
  name: { title: "Name", kind: "name", cell: (run) => <span title={run.name}>{run.name}</span> },
  kind: { title: "Kind", minor: true, cell: (run) => run.kind ?? UNKNOWN },
  group: { title: "Node group", minor: true, cell: (run) => run.partition ?? UNKNOWN },
  user: { title: "User", minor: true, cell: (run) => <UserLink user={run.user} /> },
  partition: { title: "Partition", minor: true, cell: (run) => run.partition ?? UNKNOWN },
  state: { title: "State", cell: (run) => <JobState state={run.state} /> },
  verdict: { title: "Findings", cell: (run) => <TroubleBadge troubles={run.verdicts} /> },
  nodes: { title: "Nodes", kind: "name", cell: (run) => run.node_list ?? UNKNOWN },
  start: { title: "Start", sort: "start", cell: (run) => <Moment time={run.start} /> },
  elapsed: {
    title: "Elapsed",
    kind: "number",
    sort: "elapsed",
    cell: (run) => duration(run.elapsed_seconds),
  },
  count: {
    title: "Accel.",
    minor: true,
    kind: "number",
    sort: "gpus",
    cell: (run) => number(run.accelerators.count),
  },
  utilization: {
    title: "Utilisation",
    kind: "number",
    sort: "gpu",
    cell: (run) => <AcceleratorMeter value={run.accelerators.utilization} />,
  },
  cpu: {
    title: "CPU",
    minor: true,
    kind: "number",
    sort: "cpu",
    cell: (run) => <Meter value={run.cpu.efficiency} />,
  },
  memory: {
    title: "Memory",
    minor: true,
    kind: "number",
    sort: "memory",
    cell: (run) => bytes(run.memory.peak_bytes),
  },
} satisfies Record<string, Column<ListedRun>>;

export const runColumns = (...names: (keyof typeof columns)[]): Column<ListedRun>[] =>
  names.map((name) => columns[name]);
