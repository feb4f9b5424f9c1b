import { useMemo } from "preact/hooks";
import type { Job, Run, RunCharts } from "../api/types";
import { useApi } from "../api/use_api";
import { acceleratorCharts, frameOf, limitOn, lineOf, trafficCharts } from "../charts/catalog";
import { DeviceMap } from "../charts/device_map";
import { Lanes } from "../charts/lanes";
import { ChartGrid, hasData } from "../charts/time_chart";
import { bytes, duration, energy, money, number, percent, plural } from "../lib/format";
import { useQuery } from "../lib/router";
import { type Range, rangeIn, spanBetween, spanOf } from "../lib/time";
import { Findings, findingBars } from "../ui/findings";
import { Card, Empty, Notice, PageHeader, Stat } from "../ui/layout";
import { Loaded, sentence } from "../ui/loaded";
import { RangePicker } from "../ui/range_picker";
import { runColumns } from "../ui/run_columns";
import { Table } from "../ui/table";
import { dotted, JobState, jobTone, Moment, UserLink } from "../ui/values";
import { CostCard, DevicesCard, PlacesCard, PodsCard } from "./job_details";

/** With less of a run observed, having found nothing says little. */
const FAIR_COVERAGE = 0.5;

const ATTEMPT_COLUMNS = runColumns(
  "job",
  "state",
  "nodes",
  "start",
  "elapsed",
  "utilization",
  "cpu",
  "memory",
);

function NoFindings({ run }: { run: Run }) {
  if (!run.start) {
    const state = run.end ? "It never started" : "It has not started yet";
    return (
      <Notice tone="info">
        {sentence(run.reason ? `${state}; ${run.kind ? "the" : "Slurm's"} reason is ${run.reason}` : state)}
      </Notice>
    );
  }
  if ((run.coverage ?? 0) < FAIR_COVERAGE) {
    return (
      <Notice tone="info">
        Too little of this run was observed to judge it. <a href="#/status">Status</a> shows whether its nodes
        report.
      </Notice>
    );
  }
  return (
    <Notice tone="good">Nothing was found wrong with how it {run.end ? "used" : "uses"} its nodes.</Notice>
  );
}

function Verdicts({ run }: { run: Run }) {
  const tone = jobTone(run.state);
  const hardware = run.hardware_involved ? "Hardware was involved." : "Its accelerators were reported sound.";
  return (
    <>
      {!run.state_current && (
        <Notice tone="warning">
          {run.kind ? "Kubernetes" : "Slurm"} cannot be read, so this state may be old.
        </Notice>
      )}
      {run.outcome && run.state !== "COMPLETED" && (
        <Notice tone={tone === "critical" || tone === "warning" ? tone : "info"}>
          {sentence(run.outcome)} {run.hardware_involved !== null && hardware}
        </Notice>
      )}
      {run.kind && run.start && !run.end && run.reason && (
        <Notice tone="info">A pod is waiting: {run.reason}</Notice>
      )}
      {run.launch_failures.map(({ time, node, message }) => (
        <Notice key={`${time} ${node}`} tone="warning">
          {dotted(node, <Moment time={time} />, message)}
        </Notice>
      ))}
      {run.findings.length > 0 ? <Findings findings={run.findings} /> : <NoFindings run={run} />}
    </>
  );
}

function Figures({ run }: { run: Run }) {
  const { accelerators, cpu, memory, cost, time_limit_seconds: limit } = run;
  const joules = accelerators.energy_joules;
  return (
    <div class="stats">
      <Stat
        label="Utilisation"
        value={percent(accelerators.utilization)}
        note={accelerators.count !== null && `of ${plural(accelerators.count, "accelerator")}`}
      />
      <Stat
        label="CPU efficiency"
        value={percent(cpu.efficiency)}
        note={cpu.count !== null && `of ${plural(cpu.count, "CPU")}`}
      />
      <Stat
        label="Peak memory"
        value={bytes(memory.peak_bytes)}
        note={memory.requested_bytes !== null && `of ${bytes(memory.requested_bytes)} a node`}
      />
      <Stat
        label="Elapsed"
        value={duration(run.elapsed_seconds)}
        note={dotted(limit !== null && `of ${duration(limit)}`, `waited ${duration(run.wait_seconds)}`)}
      />
      <Stat label="Cost" value={money(cost.amount, cost.currency)} note={joules !== null && energy(joules)} />
      <Stat label="Observed" value={percent(run.coverage)} note="of its time" />
    </div>
  );
}

function Request({ run }: { run: Run }) {
  return (
    <div class="stats">
      <Stat label="Waited" value={duration(run.wait_seconds)} />
      <Stat label="Nodes" value={number(run.node_count)} note="requested" />
      <Stat label="Accelerators" value={number(run.accelerators.count)} note="requested" />
      <Stat label="CPUs" value={number(run.cpu.count)} note="requested" />
      <Stat label="Time limit" value={duration(run.time_limit_seconds)} />
    </div>
  );
}

function Charts({ run, grid, zoomed }: { run: Run; grid: RunCharts; zoomed: boolean }) {
  const frame = useMemo(() => frameOf(grid, run.findings), [grid, run.findings]);
  const charts = useMemo(() => {
    const cores = lineOf(grid, "cpu_cores", "Busy cores");
    const memory = lineOf(grid, "memory_bytes", "Most on a node");
    const requested = limitOn(memory, "Requested", run.memory.requested_bytes);
    return [
      ...acceleratorCharts(grid.devices),
      { title: "CPU", format: number, lines: [cores, ...limitOn(cores, "Allocated", run.cpu.count)] },
      { title: "Memory", format: bytes, lines: [memory, ...requested] },
      ...trafficCharts(grid),
    ];
  }, [grid, run.cpu.count, run.memory.requested_bytes]);
  if (!charts.some(hasData)) {
    return (
      <div class="card">
        <Empty title={zoomed ? "No samples in this range" : "No samples of this run"}>
          {zoomed ? "Go back to the whole run." : "Charts need an agent, or an exporter, on the job's nodes."}
        </Empty>
      </div>
    );
  }
  const step = `Means over ${duration(grid.step_seconds)}`;
  return (
    <>
      {zoomed && grid.source === "timeline" && (
        <Notice tone="info">No samples of this time are kept, so this is the run's stored timeline.</Notice>
      )}
      <DeviceMap devices={grid.devices} frame={frame}>
        <Lanes lanes={{ Findings: findingBars(run.findings) }} span={frame.span} />
      </DeviceMap>
      <Card title="Charts" note={`${step}. Drag to zoom, and double-click to go back.`}>
        <ChartGrid charts={charts} frame={frame} />
      </Card>
    </>
  );
}

/** Null unless some of the run lies in it. */
function within(run: Run, range: Range | null): Range | null {
  const [asked, lasted] = [range && spanOf(range), spanBetween(run.start, run.end)];
  return asked && lasted && asked.from < lasted.to && asked.to > lasted.from ? range : null;
}

function RunView({ run, job }: { run: Run; job: Job }) {
  const range = within(run, rangeIn(useQuery()));
  const charts = useApi<RunCharts>(
    run.start && `charts/runs/${run.id}`,
    { ...range },
    () => run.end !== null,
  );
  const tasks = job.runs.some((other) => other.display_id !== run.display_id);
  return (
    <>
      <PageHeader
        title={`${run.kind ?? "Job"} ${run.display_id}`}
        beside={
          <>
            {!run.kind && <span class="subtitle">{run.name}</span>}
            <JobState state={run.state} />
          </>
        }
        below={dotted(
          run.user && <UserLink user={run.user} />,
          !run.kind && run.account,
          run.partition,
          run.node_list,
          run.start && <Moment time={run.start} />,
          job.runs.length > 1 &&
            !tasks &&
            job.runs.at(-1)?.attempt !== 1 &&
            `attempt ${run.attempt} of ${job.runs.at(-1)?.attempt}`,
        )}
      >
        {run.start && (
          <RangePicker
            range={range}
            whole="Whole run"
            ages={run.end ? [] : ["15m", "1h"]}
            shown={spanBetween(run.start, run.end)}
          />
        )}
      </PageHeader>
      <Verdicts run={run} />
      {!run.start && <Request run={run} />}
      {run.start && (
        <>
          <Figures run={run} />
          <Loaded answer={charts}>
            {(grid) => <Charts run={run} grid={grid} zoomed={range !== null} />}
          </Loaded>
          <CostCard run={run} />
        </>
      )}
      {job.runs.length > 1 && (
        <Card
          title={run.kind ? "Runs" : tasks ? "Tasks" : "Attempts"}
          note={job.older_runs_omitted > 0 && `${number(job.older_runs_omitted)} older ones are left out`}
        >
          <Table columns={ATTEMPT_COLUMNS} rows={job.runs} first={10} />
        </Card>
      )}
      <PodsCard run={run} />
      <PlacesCard run={run} />
      <DevicesCard devices={run.accelerators.devices} />
    </>
  );
}

export function JobPage({ id }: { id: string }) {
  const chosen = useQuery().run;
  const job = useApi<Job>(`jobs/${encodeURIComponent(id)}`, { timelines: "false" });
  return (
    <>
      {!job.data && <PageHeader title={`Job ${id}`} />}
      <Loaded answer={job}>
        {(data) => {
          const run = data.runs.find((each) => each.id === chosen) ?? data.runs.at(-1);
          return run && <RunView run={run} job={data} />;
        }}
      </Loaded>
    </>
  );
}
