import { apiUrl, session } from "../api/client";
import { useKubernetes } from "../api/site";
import type { JobListing, Scheduler } from "../api/types";
import { useApi } from "../api/use_api";
import { href } from "../lib/address";
import { plural, words } from "../lib/format";
import { hrefWith, useQuery } from "../lib/router";
import { rangeIn } from "../lib/time";
import { Command } from "../ui/command";
import { SelectFilter, TextFilter } from "../ui/filters";
import { Icon } from "../ui/icon";
import { Empty, PageHeader } from "../ui/layout";
import { Loaded } from "../ui/loaded";
import { RangePicker } from "../ui/range_picker";
import { runColumns } from "../ui/run_columns";
import { Table, useOrder } from "../ui/table";

const named = (...ids: string[]) => Object.fromEntries(ids.map((id) => [id, words(id)]));

const STATES = {
  "": "Any state",
  ...named("running", "pending", "completed", "failed", "out_of_memory", "timeout", "node_fail", "cancelled"),
};

const FINDINGS = {
  "": "All jobs",
  any: "With a finding of its own",
  ...named("hung", "straggler", "idle_accelerator", "underused_accelerator", "input_bound", "throttled"),
  ...named("out_of_memory", "oversized_request"),
};

const FIGURES = runColumns("state", "verdict", "start", "elapsed", "count", "utilization", "cpu", "memory");
const COLUMNS = {
  slurm: [...runColumns("job", "name", "user", "partition"), ...FIGURES],
  kubernetes: [...runColumns("job", "kind", "user", "group"), ...FIGURES],
};

/** Cursors lead only forwards, so this remembers from which one each was reached. */
const cursorBefore = new Map<string, string | undefined>();

function Pager({ cursor, next }: { cursor: string | undefined; next: string | null }) {
  const before = cursor && cursorBefore.get(cursor);
  return (
    <nav class="controls" aria-label="Pages">
      {cursor && (
        <a class="button" href={hrefWith({ cursor: before })}>
          {cursorBefore.has(cursor) ? "← Previous" : "← First page"}
        </a>
      )}
      {next && (
        <a class="button" href={hrefWith({ cursor: next })} onClick={() => cursorBefore.set(next, cursor)}>
          Next →
        </a>
      )}
    </nav>
  );
}

function NoJobs({ filtered, scheduler }: { filtered: boolean; scheduler: Scheduler }) {
  if (filtered) {
    return (
      <Empty title="No job matches">
        Widen the range, or <a href={href("jobs")}>clear the filters</a>.
      </Empty>
    );
  }
  if (scheduler.kind === "kubernetes") {
    return (
      <Empty title="No jobs yet">
        Workloads show here once they have pods. The cluster's own are left out.
      </Empty>
    );
  }
  return (
    <Empty title="No jobs yet">
      <p>
        {scheduler.found
          ? "Jobs show here once they are submitted."
          : "No scheduler was found; Status says why."}{" "}
        Earlier jobs can be loaded from sacct's output:
      </p>
      <Command text="fleetlens import --help" />
    </Empty>
  );
}

export function JobsPage() {
  const query = useQuery();
  const { name, user, account, partition, node, state, finding, cursor } = query;
  const range = rangeIn(query);
  const kubernetes = useKubernetes();
  const filters = {
    name,
    user,
    account,
    partition,
    node,
    state,
    finding,
    since: range?.from,
    until: range?.to,
  };
  const order = useOrder({ sort: "start", order: "desc" });
  const jobs = useApi<JobListing>("jobs", { ...filters, ...order, cursor, count: "true" });
  return (
    <>
      <PageHeader
        title="Jobs"
        below={session.value?.own_jobs_only && "This site shows you only your own jobs."}
      >
        <RangePicker range={range} whole="All" ages={["1h", "24h", "7d", "30d"]} />
        <a class="button" href={apiUrl("jobs.csv", { ...filters, ...order })} download="jobs.csv">
          <Icon name="download" />
          Export CSV
        </a>
      </PageHeader>
      <search class="filters" aria-label="Filters">
        <TextFilter name="name" label="Name" />
        <TextFilter name="user" label="User" />
        <TextFilter name="account" label={kubernetes ? "Namespace" : "Account"} />
        <TextFilter name="partition" label={kubernetes ? "Node group" : "Partition"} />
        <TextFilter name="node" label="Nodes" />
        <SelectFilter name="state" label="State" options={STATES} />
        <SelectFilter name="finding" label="Finding" options={FINDINGS} />
      </search>
      <div class="card">
        <Loaded answer={jobs}>
          {({ items, total, next_cursor, scheduler }) =>
            items.length === 0 ? (
              <NoJobs filtered={Object.values(filters).some(Boolean)} scheduler={scheduler} />
            ) : (
              <>
                <Table columns={COLUMNS[scheduler.kind]} rows={items} order={order} />
                <footer>
                  <span class="muted">{total !== null && plural(total, "run")}</span>
                  <Pager cursor={cursor} next={next_cursor} />
                </footer>
              </>
            )
          }
        </Loaded>
      </div>
    </>
  );
}
