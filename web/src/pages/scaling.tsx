import { useKubernetes } from "../api/site";
import type { Advice, Group, PlannedNode, ScaleEvent, Scaling } from "../api/types";
import { useApi } from "../api/use_api";
import { money, number, plural, UNKNOWN, words } from "../lib/format";
import { Command } from "../ui/command";
import { Card, Empty, Notice, PageHeader } from "../ui/layout";
import { Loaded, sentence } from "../ui/loaded";
import { type Column, Table } from "../ui/table";
import { Badge, dotted, Moment, NodeLink, type Tone } from "../ui/values";

const MODES = { off: "Off", advise: "Advising only", act: "Acting by itself" };
const OUTCOME_TONES: Record<string, Tone> = {
  removed: "good",
  done: "good",
  pending: "active",
  failed: "critical",
};

const headline = ({ action, count }: Advice) =>
  `${action === "shrink" ? "Remove" : "Add"} ${plural(count, "node")}`;

const GROUP_COLUMNS: Column<Group>[] = [
  { title: "Group", cell: (row) => <b>{row.name}</b> },
  { title: "Role", minor: true, cell: (row) => (row.role ? words(row.role) : UNKNOWN) },
  { title: "Type", minor: true, cell: (row) => row.instance_type ?? UNKNOWN },
  { title: "Status", minor: true, cell: (row) => row.status ?? UNKNOWN },
  { title: "Now", kind: "number", cell: (row) => number(row.current) },
  { title: "Target", minor: true, kind: "number", cell: (row) => number(row.target) },
  { title: "Least", minor: true, kind: "number", cell: (row) => number(row.min) },
  { title: "Most", minor: true, kind: "number", cell: (row) => number(row.max) },
  {
    title: "Advice",
    kind: "prose",
    cell: ({ advice }) =>
      advice && advice.action !== "none" ? (
        <Badge tone="active">{headline(advice)}</Badge>
      ) : (
        <span class="muted">{advice ? sentence(advice.why) : "It has no policy."}</span>
      ),
  },
];

const PLACE_COLUMNS: Column<{ node: string | null; instance_id: string | null }>[] = [
  { title: "Node", cell: (row) => <NodeLink name={row.node} /> },
  { title: "Instance", minor: true, cell: (row) => <NodeLink name={row.instance_id} /> },
];

const PLAN_COLUMNS: Column<PlannedNode & { goes: boolean }>[] = [
  {
    title: "Plan",
    cell: (row) => <Badge tone={row.goes ? "active" : "plain"}>{row.goes ? "Remove" : "Keep"}</Badge>,
  },
  ...PLACE_COLUMNS,
  { title: "Why", kind: "prose", cell: (row) => row.why },
];

const HISTORY_COLUMNS: Column<ScaleEvent>[] = [
  { title: "Time", cell: (row) => <Moment time={row.time} /> },
  { title: "By", minor: true, cell: (row) => row.actor ?? UNKNOWN },
  { title: "Action", cell: (row) => words(row.action) },
  { title: "Group", cell: (row) => row.group ?? UNKNOWN },
  ...PLACE_COLUMNS,
  {
    title: "Outcome",
    cell: (row) => <Badge tone={OUTCOME_TONES[row.outcome] ?? "plain"}>{words(row.outcome)}</Badge>,
  },
  { title: "Why", kind: "prose", cell: (row) => row.why },
];

function Plan({ group, advice }: { group: string; advice: Advice }) {
  const rows = [
    ...advice.remove.map((node) => ({ ...node, goes: true })),
    ...advice.keep.map((node) => ({ ...node, goes: false })),
  ];
  const saving = advice.saving_per_hour;
  return (
    <Card
      title={`${headline(advice)} ${advice.action === "shrink" ? "from" : "to"} ${group}`}
      note={sentence(advice.why)}
      controls={
        !!saving && saving > 0 && <Badge tone="good">Saves {money(saving, advice.currency)} an hour</Badge>
      }
    >
      {advice.command && <Command text={advice.command} />}
      {rows.length > 0 && (
        <Table columns={PLAN_COLUMNS} rows={rows} first={Math.min(advice.remove.length, 8) || 4} />
      )}
    </Card>
  );
}

function Report({ scaling }: { scaling: Scaling }) {
  const { mode, error, breaker, groups, history } = scaling;
  if (useKubernetes()) {
    return (
      <div class="card">
        <Empty title="Scaling is only for Slurm clusters">
          On Kubernetes, Karpenter or the Cluster Autoscaler adds and removes nodes.
        </Empty>
      </div>
    );
  }
  return (
    <>
      {error && <Notice tone="critical">{sentence(error)}</Notice>}
      {breaker.tripped && (
        <Notice tone="warning">
          <p>
            Nothing is removed automatically since <Moment time={breaker.since} />, when the limit of{" "}
            {breaker.max_removals_per_hour} removals an hour was reached. Look at the history, and then run:
          </p>
          <Command text="fleetlens scale reset-breaker" />
        </Notice>
      )}
      <Card title="Groups">
        {groups.length > 0 ? (
          <Table columns={GROUP_COLUMNS} rows={groups} />
        ) : (
          <Empty title={mode === "off" ? "Scaling is off" : "No group is known yet"}>
            <p>
              On SageMaker HyperPod, set <code>mode: advise</code> under <code>scaling</code> in the server's
              config file to be told which idle nodes can go. To see the groups once:
            </p>
            <Command text="fleetlens scale status" />
          </Empty>
        )}
      </Card>
      {groups.map(
        ({ name, advice }) =>
          advice && advice.action !== "none" && <Plan key={name} group={name} advice={advice} />,
      )}
      <Card title="History">
        {history.length > 0 ? (
          <Table columns={HISTORY_COLUMNS} rows={history} first={20} />
        ) : (
          <Empty title="Nothing has been scaled yet">Each change by fleetlens will be listed here.</Empty>
        )}
      </Card>
    </>
  );
}

export function ScalingPage() {
  const answer = useApi<Scaling>("scaling");
  const scaling = answer.data;
  return (
    <>
      <PageHeader
        title="Scaling"
        beside={
          scaling && <Badge tone={scaling.mode === "off" ? "plain" : "active"}>{MODES[scaling.mode]}</Badge>
        }
        below={dotted(
          scaling?.cluster,
          scaling?.cluster_status,
          scaling?.checked && (
            <>
              checked <Moment time={scaling.checked} ago />
            </>
          ),
        )}
      />
      <Loaded answer={answer}>{(data) => <Report scaling={data} />}</Loaded>
    </>
  );
}
