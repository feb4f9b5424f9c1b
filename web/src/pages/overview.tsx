import { useMemo } from "preact/hooks";
import { useKubernetes, usePrometheus } from "../api/site";
import type { Alert, Grid, Listing, Overview, WasteReport } from "../api/types";
import { useApi } from "../api/use_api";
import { frameOf, lineOf, nodeStateChart, queueChart } from "../charts/catalog";
import { FLEET_MEASURES, FleetMap } from "../charts/fleet_map";
import { ChartGrid, hasData } from "../charts/time_chart";
import { WasteBreakdown } from "../charts/waste_bar";
import { href } from "../lib/address";
import { ratio } from "../lib/figures";
import { duration, hours, money, number, percent, plural, watts, words } from "../lib/format";
import { gravestFirst } from "../lib/severity";
import { now, type Range, secondsOf } from "../lib/time";
import { Choice, useChoice } from "../ui/choice";
import { Command } from "../ui/command";
import { Icon } from "../ui/icon";
import { Card, Empty, PageHeader, Stat } from "../ui/layout";
import { Loaded } from "../ui/loaded";
import { RangePicker, useRange } from "../ui/range_picker";
import { dotted } from "../ui/values";

const MOST_ALERTS = 9;

export function NoNodes() {
  const address = new URL("api/v1/write", location.href);
  const kubernetes = useKubernetes();
  if (usePrometheus()) {
    return (
      <Empty title="No node has reported yet">
        This server reads its samples from Prometheus. Have that scrape the nodes' agents or exporters;{" "}
        <a href={href("status")}>Status</a> shows what it has found.
      </Empty>
    );
  }
  if (kubernetes) {
    return (
      <Empty title="No node has reported yet">
        Kubernetes has listed no node, and no agent has pushed; <a href={href("status")}>Status</a> says why.
      </Empty>
    );
  }
  return (
    <Empty title="No node has reported yet">
      <p>Copy agent.token from the server's data folder to each node, and start the agent there.</p>
      <Command text={`fleetlens agent --push ${address} --token-file agent.token`} />
    </Empty>
  );
}

function Headlines(props: { fleet?: Overview; alerts?: Alert[]; waste?: WasteReport; range: Range }) {
  const { fleet, alerts, waste, range } = props;
  const totals = fleet?.totals;
  const critical = alerts?.filter((alert) => alert.severity === "critical").length;
  const on = fleet?.nodes.filter(({ condition }) => condition !== "powered_down");
  const out = on?.filter(({ condition }) => condition === "down" || condition === "drained").length;
  const [use] = waste?.totals ?? [];
  const priced = waste && use?.wasted.cost != null;
  return (
    <div class="stats">
      <Stat
        label="Open alerts"
        value={number(alerts?.length)}
        note={alerts && (critical ? `${critical} critical` : "None critical")}
        tone={critical ? "critical" : undefined}
        href={href("alerts")}
      />
      <Stat
        label={range.to ? "Wasted in this range" : `Wasted in ${range.from}`}
        value={priced ? money(use.wasted.cost, waste.currency) : hours(use?.wasted.hours)}
        note={use && `${percent(ratio(use.wasted.hours, use.paid.hours))} of the paid hours`}
        tone={use?.wasted.hours ? "warning" : undefined}
        href={href("waste", "", { ...range })}
      />
      <Stat
        label="Utilisation"
        value={percent(totals?.utilization)}
        note={totals?.power_watts != null && `Drawing ${watts(totals.power_watts)}`}
      />
      <Stat
        label="Allocated"
        value={number(totals?.accelerators_allocated)}
        note={totals && `of ${plural(totals.accelerators, "accelerator")}`}
        href={href("jobs", "", { state: "running" })}
      />
      <Stat
        label="Nodes reporting"
        value={number(totals?.reporting === null ? null : on?.filter((node) => node.reporting).length)}
        note={on && dotted(`of ${number(on.length)}`, !!out && `${out} down or drained`)}
        href={href("nodes")}
      />
    </div>
  );
}

function AlertList({ alerts }: { alerts: readonly Alert[] }) {
  if (alerts.length === 0) return <Empty title="No open alerts">Faults and stuck jobs will show here.</Empty>;
  const link = ({ display_id, node }: Alert) =>
    display_id ? href("jobs", display_id) : node ? href("nodes", node) : href("alerts");
  return (
    <ul class="alert-list">
      {gravestFirst(alerts)
        .slice(0, MOST_ALERTS)
        .map((alert) => (
          <li key={alert.id}>
            <a href={link(alert)} title={alert.message}>
              <Icon name={alert.severity} />
              <strong>{words(alert.kind)}</strong>
              <small>{duration(now() - secondsOf(alert.start))}</small>
              <span class="muted">
                {dotted(alert.display_id && `Job ${alert.display_id}`, alert.user, alert.place ?? alert.node)}
              </span>
            </a>
          </li>
        ))}
    </ul>
  );
}

function History({ grid }: { grid: Grid }) {
  const frame = useMemo(() => frameOf(grid), [grid]);
  const charts = useMemo(() => {
    const lines = [lineOf(grid, "accelerator_utilization", "Mean of all")];
    return [queueChart(grid), nodeStateChart(grid), { title: "Utilisation", format: percent, top: 1, lines }];
  }, [grid]);
  if (charts.some(hasData)) return <ChartGrid charts={charts} frame={frame} />;
  return <Empty title="Nothing was recorded in this range">A point is added each minute.</Empty>;
}

export function OverviewPage() {
  const range = useRange("24h");
  const measure = useChoice("color", FLEET_MEASURES);
  const fleet = useApi<Overview>("overview");
  const alerts = useApi<Listing<Alert>>("alerts");
  const history = useApi<Grid>("charts/cluster", { ...range, points: 200 });
  const waste = useApi<WasteReport>("waste", { since: range.from, until: range.to, by: "partition", top: 1 });
  const open = alerts.data?.items.filter((alert) => alert.state === "firing");
  return (
    <>
      <PageHeader title="Overview">
        <RangePicker range={range} />
      </PageHeader>
      <Headlines fleet={fleet.data} alerts={open} waste={waste.data} range={range} />
      <div class="split">
        <Card
          title="Accelerators now"
          controls={<Choice label="Colour by" parameter="color" options={FLEET_MEASURES} chosen={measure} />}
        >
          <Loaded answer={fleet}>
            {({ nodes }) =>
              nodes.length > 0 ? <FleetMap nodes={nodes} measure={measure.id} /> : <NoNodes />
            }
          </Loaded>
        </Card>
        <Card
          title="Open alerts"
          controls={<a href={href("alerts")}>{open?.length ? `All ${number(open.length)}` : "History"} →</a>}
        >
          <Loaded answer={alerts}>{() => <AlertList alerts={open ?? []} />}</Loaded>
        </Card>
      </div>
      <Card
        title="Where the paid hours went"
        controls={<a href={href("waste", "", { ...range })}>By whom →</a>}
      >
        <Loaded answer={waste}>
          {({ totals: [first], currency }) =>
            first ? (
              <WasteBreakdown waste={first} currency={currency} />
            ) : (
              <Empty title="No paid hours in this range">They are counted once a node is known.</Empty>
            )
          }
        </Loaded>
      </Card>
      <Card title="Queue and nodes">
        <Loaded answer={history}>{(grid) => <History grid={grid} />}</Loaded>
      </Card>
    </>
  );
}
