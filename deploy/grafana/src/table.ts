// Tables: one query gives the rows, and each further column has a query of its own.
import { TableSortByFieldStateBuilder } from "@grafana/grafana-foundation-sdk/common";
import {
  type DynamicConfigValue,
  MappingType,
  SpecialValueMatch,
} from "@grafana/grafana-foundation-sdk/dashboard";
import { PromQueryFormat } from "@grafana/grafana-foundation-sdk/prometheus";
import { PanelBuilder } from "@grafana/grafana-foundation-sdk/table";
import type { Tile } from "./board";
import { cellLink, DATASOURCE, type Name } from "./links";
import { query, refIdOf, type Steps, thresholds, UNITS, UNKNOWN, type Unit } from "./panels";

export interface Column {
  title: string;
  unit: Unit;
  steps?: Steps;
}

export interface Table {
  title: string;
  about: string;
  rows: string;
  // The headings of the labels, in order. Every label that the queries give must be here.
  labels: Record<string, string>;
  // What the values of `rows` are, if they are to be shown.
  value?: Column;
  // The labels that further queries have in common with `rows`.
  keys?: string;
  // Queries that only bring more labels.
  lookups?: string[];
  columns?: (Column & { expr: string })[];
  sort: { by: string; ascending?: boolean };
  // Where a node's name leads besides its own dashboard.
  nodeLinks?: Name[];
  height?: number;
}

const colored = (colors: Record<string, string>): DynamicConfigValue[] => [
  { id: "custom.cellOptions", value: { type: "color-text" } },
  {
    id: "mappings",
    value: [
      {
        type: "value",
        options: Object.fromEntries(Object.entries(colors).map(([word, color]) => [word, { color }])),
      },
    ],
  },
];

function labelStyle(label: string, spec: Table): DynamicConfigValue[] {
  switch (label) {
    case "job_id":
      return [{ id: "links", value: [cellLink("job", "job")] }];
    case "node": {
      const names: Name[] = ["node", ...(spec.nodeLinks ?? [])];
      return [{ id: "links", value: names.map((name) => cellLink(name, "node")) }];
    }
    case "severity":
      return colored({ critical: "red", warning: "orange" });
    case "condition":
      return colored({ down: "red", drained: "orange" });
    default:
      return [];
  }
}

function columnStyle({ unit, steps }: Column): DynamicConfigValue[] {
  const style: DynamicConfigValue[] = [{ id: "unit", value: UNITS[unit] }];
  // The unit for counts would drop the zero of 1.50.
  if (unit === "money") return [{ id: "decimals", value: 2 }];
  if (unit === "ratio") style.push({ id: "decimals", value: 0 });
  if (steps) {
    style.push({ id: "thresholds", value: thresholds(steps).build() });
    style.push({ id: "custom.cellOptions", value: { type: "color-text" } });
  }
  return style;
}

export function table(spec: Table): Tile {
  const columns = spec.columns ?? [];
  // They are cut down to the rows, or each would add rows of its own.
  const further = [...columns.map((column) => column.expr), ...(spec.lookups ?? [])].map((expr) => {
    if (spec.keys === undefined) throw new Error(`${spec.title}: further queries need keys`);
    return `(${expr}) and on (${spec.keys}) (${spec.rows})`;
  });
  const exprs = [spec.rows, ...further];

  // Grafana calls the values "Value" where there is one query, and else adds the query's id.
  const values = exprs.map((_, i) => ({
    field: exprs.length === 1 ? "Value" : `Value #${refIdOf(i)}`,
    column: i === 0 ? spec.value : columns[i - 1],
  }));
  const shown = values.flatMap(({ field, column }) => (column ? [[field, column.title] as const] : []));
  const headings = [...Object.entries(spec.labels), ...shown];
  const hidden = ["Time", ...values.filter(({ column }) => !column).map(({ field }) => field)];
  if (!headings.some(([, title]) => title === spec.sort.by)) {
    throw new Error(`${spec.title}: there is no column ${spec.sort.by} to sort by`);
  }

  const panel = new PanelBuilder()
    .title(spec.title)
    .description(spec.about)
    .datasource(DATASOURCE)
    .height(spec.height ?? 9)
    .noValue(UNKNOWN)
    .mappings([
      {
        type: MappingType.SpecialValue,
        options: { match: SpecialValueMatch.NotANumber, result: { text: UNKNOWN } },
      },
    ])
    .thresholds(thresholds([]))
    .showHeader(true)
    .filterable(true)
    .minWidth(80)
    .sortBy([new TableSortByFieldStateBuilder().displayName(spec.sort.by).desc(!spec.sort.ascending)])
    .targets(exprs.map((expr, i) => query(expr, i).instant().format(PromQueryFormat.Table)));
  if (further.length > 0) panel.withTransformation({ id: "merge", options: {} });
  panel.withTransformation({
    id: "organize",
    options: {
      excludeByName: Object.fromEntries(hidden.map((field) => [field, true])),
      indexByName: Object.fromEntries(headings.map(([field], i) => [field, i])),
      renameByName: Object.fromEntries(headings),
    },
  });
  for (const [label, title] of Object.entries(spec.labels)) {
    // Or an id would be written like a quantity.
    panel.overrideByName(title, [{ id: "unit", value: "string" }, ...labelStyle(label, spec)]);
  }
  for (const { column } of values) if (column) panel.overrideByName(column.title, columnStyle(column));
  return panel;
}
