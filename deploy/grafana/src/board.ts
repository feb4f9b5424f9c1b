// What all the dashboards share: the data source, the cluster, the menu and the layout.
import type { Builder } from "@grafana/grafana-foundation-sdk/cog";
import {
  type Dashboard,
  DashboardBuilder,
  DashboardCursorSync,
  DatasourceVariableBuilder,
  type Panel,
  QueryVariableBuilder,
  RowBuilder,
  VariableRefresh,
  VariableSort,
} from "@grafana/grafana-foundation-sdk/dashboard";
import { DATASOURCE, menu, type Name, TITLES, uidOf } from "./links";

const GRID_WIDTH = 24;

export type Tile = Builder<Panel> & { id(id: number): Tile; span(width: number): Tile };

export interface Board {
  name: Name;
  description: string;
  period?: string;
  variables?: QueryVariableBuilder[];
  // A heading, or panels that share the width equally.
  rows: (string | Tile[])[];
}

// One of the values that `label` has on the series of `selector`. Match it with `=`.
export function oneOf(name: string, title: string, selector: string, label = name): QueryVariableBuilder {
  return new QueryVariableBuilder(name)
    .label(title)
    .datasource(DATASOURCE)
    .query({ query: `label_values(${selector}, ${label})`, refId: name })
    .refresh(VariableRefresh.OnTimeRangeChanged)
    .sort(VariableSort.NaturalAsc);
}

// Any number of them, and at first all. Match it with `=~`, for which Grafana escapes the values.
export function someOf(name: string, title: string, selector: string, label = name): QueryVariableBuilder {
  return oneOf(name, title, selector, label)
    .multi(true)
    .includeAll(true)
    .current({ text: "All", value: "$__all" });
}

// "All" is not spelled out, which would put thousands of names into each query.
export const someNodes = (selector: string) => someOf("node", "Nodes", selector).allValue(".*");

export function build(board: Board): Dashboard {
  const dashboard = new DashboardBuilder(`fleetlens / ${TITLES[board.name]}`)
    .uid(uidOf(board.name))
    .description(board.description)
    .tags(["fleetlens"])
    .time({ from: `now-${board.period ?? "3h"}`, to: "now" })
    .refresh("1m")
    .tooltip(DashboardCursorSync.Crosshair)
    .links(menu(board.name))
    .variables([
      new DatasourceVariableBuilder("datasource").label("Data source").type("prometheus"),
      oneOf("cluster", "Cluster", '{__name__=~"fleetlens_build_info|node_boot_time_seconds"}'),
      ...(board.variables ?? []),
    ]);
  let id = 0;
  for (const row of board.rows) {
    if (typeof row === "string") {
      dashboard.withRow(new RowBuilder(row).id(++id));
      continue;
    }
    if (GRID_WIDTH % row.length !== 0)
      throw new Error(`${board.name}: ${row.length} panels do not fill a row`);
    for (const tile of row) dashboard.withPanel(tile.id(++id).span(GRID_WIDTH / row.length));
  }
  return dashboard.build();
}
