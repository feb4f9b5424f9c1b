// Figures and charts. Where nothing is known they show a dash or a gap, and never 0.
import {
  BigValueColorMode,
  BigValueGraphMode,
  BigValueTextMode,
  LegendDisplayMode,
  LegendPlacement,
  ReduceDataOptionsBuilder,
  SortOrder,
  StackingConfigBuilder,
  StackingMode,
  TooltipDisplayMode,
  VizLegendOptionsBuilder,
  VizTooltipOptionsBuilder,
} from "@grafana/grafana-foundation-sdk/common";
import { ThresholdsConfigBuilder, ThresholdsMode } from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import { PanelBuilder as StatBuilder } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as ChartBuilder } from "@grafana/grafana-foundation-sdk/timeseries";
import * as units from "@grafana/grafana-foundation-sdk/units";
import type { Tile } from "./board";
import { DATASOURCE } from "./links";

export const UNKNOWN = "–";

export const UNITS = {
  count: units.LocaleFormat,
  amount: units.Short,
  money: units.LocaleFormat,
  ratio: units.PercentUnit,
  bytes: units.BytesIEC,
  bytesPerSecond: units.BytesPerSecondSI,
  perSecond: units.CountsPerSecond,
  packetsPerSecond: units.PacketsPerSecond,
  operationsPerSecond: units.OpsPerSecond,
  seconds: units.Seconds,
  watts: units.Watt,
  celsius: units.Celsius,
  hertz: units.Hertz,
  millisSinceEpoch: units.DateTimeFromNow,
} as const;

export type Unit = keyof typeof UNITS;

export const refIdOf = (index: number) => String.fromCharCode("A".charCodeAt(0) + index);

export const query = (expr: string, index: number) =>
  new DataqueryBuilder().datasource(DATASOURCE).refId(refIdOf(index)).expr(expr);

// From each value on, a colour. Below the first the text is plain.
export type Steps = [from: number, color: "orange" | "red"][];

export const thresholds = (steps: Steps) =>
  new ThresholdsConfigBuilder()
    .mode(ThresholdsMode.Absolute)
    .steps([{ value: null, color: "text" }, ...steps.map(([value, color]) => ({ value, color }))]);

interface Common {
  title: string;
  about: string;
  unit: Unit;
}

// The value at the end of the time range. Money is shown with its label `currency`.
export function stat(spec: Common & { expr: string; steps?: Steps }): Tile {
  const money = spec.unit === "money";
  return new StatBuilder()
    .title(spec.title)
    .description(spec.about)
    .datasource(DATASOURCE)
    .height(4)
    .unit(UNITS[spec.unit])
    .noValue(UNKNOWN)
    .thresholds(thresholds(spec.steps ?? []))
    .colorMode(BigValueColorMode.Value)
    .graphMode(BigValueGraphMode.None)
    .textMode(money ? BigValueTextMode.ValueAndName : BigValueTextMode.Value)
    .reduceOptions(new ReduceDataOptionsBuilder().calcs(["lastNotNull"]))
    .withTarget(
      query(money ? `round(${spec.expr}, 0.01)` : spec.expr, 0)
        .instant()
        .legendFormat(money ? "{{currency}}" : spec.title),
    );
}

// Expressions by their legends, which may have labels in them, like "GPU {{gpu}}".
export type Lines = Record<string, string>;

export function chart(
  spec: Common & { lines: Lines; stacked?: boolean; colors?: Record<string, string> },
): Tile {
  const panel = new ChartBuilder()
    .title(spec.title)
    .description(spec.about)
    .datasource(DATASOURCE)
    .height(8)
    .unit(UNITS[spec.unit])
    .lineWidth(1)
    .fillOpacity(spec.stacked ? 60 : 0)
    .spanNulls(false)
    .legend(
      new VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(LegendDisplayMode.List)
        .placement(LegendPlacement.Bottom),
    )
    .tooltip(new VizTooltipOptionsBuilder().mode(TooltipDisplayMode.Multi).sort(SortOrder.Descending))
    .targets(
      Object.entries(spec.lines).map(([legend, expr], i) => query(expr, i).range().legendFormat(legend)),
    );
  if (spec.unit !== "celsius") panel.min(0);
  if (spec.unit === "ratio") panel.axisSoftMax(1);
  if (spec.stacked) panel.stacking(new StackingConfigBuilder().mode(StackingMode.Normal).group("A"));
  for (const [legend, fixedColor] of Object.entries(spec.colors ?? {})) {
    panel.overrideByName(legend, [{ id: "color", value: { mode: "fixed", fixedColor } }]);
  }
  return panel;
}

// Three lines in place of one for each of thousands. An outlier shows as a line that leaves the median.
export const spread = (expr: string): Lines => ({
  Highest: `max(${expr})`,
  Median: `quantile(0.5, ${expr})`,
  Lowest: `min(${expr})`,
});
