import { type Board, oneOf } from "../board";
import { chart, stat } from "../panels";
import { gauge, select, WASTED, wasteHours } from "../series";
import { table } from "../table";

const DAY = 'window="24h", unit="$unit"';
const HOUR = 'window="1h", unit="$unit"';
const SQUANDERED = 'class=~"underused|idle"';

const COLORS = {
  useful: "green",
  underused: "yellow",
  idle: "orange",
  unallocated: "blue",
  broken: "red",
  unmeasured: "gray",
};

const cost = (...where: string[]) => gauge("currency, class, partition", "fleetlens_waste_cost", ...where);
const shareOfDay = (where: string) => `sum(${wasteHours(DAY, where)}) / (sum(${wasteHours(DAY)}) > 0)`;
const ofPartition = (where = "") => `sum by (partition) (${wasteHours(DAY, where)})`;

// Users, accounts and runs can only waste what they hold.
function holders(kind: "user" | "account" | "run", title: string, labels: Record<string, string>) {
  const keys = Object.keys(labels).join(", ");
  const sum = (what: string, where = "") =>
    `sum by (${keys}) (${gauge(`${keys}, class`, `fleetlens_waste_${kind}_${what}`, DAY, where)})`;
  return table({
    title,
    about:
      "By the idle and underused hours that they held in the last 24 hours. The cost is that of those hours.",
    rows: sum("hours", SQUANDERED),
    labels,
    value: { title: "Hours wasted", unit: "amount" },
    keys,
    columns: [
      { title: "Cost", unit: "money", expr: sum("cost", SQUANDERED) },
      { title: "Of hours held", unit: "ratio", expr: `${sum("hours", SQUANDERED)} / (${sum("hours")} > 0)` },
    ],
    sort: { by: "Hours wasted" },
  });
}

export const waste: Board = {
  name: "waste",
  description:
    "What became of the hours that were paid for, and who wasted most. `fleetlens waste` covers any period.",
  period: "24h",
  variables: [oneOf("unit", "Hours of", select("fleetlens_waste_hours"))],
  rows: [
    [
      stat({
        title: "Wasted, 24 h",
        about:
          "The cost of underused, idle, unallocated and broken hours. Those without a price are left out.",
        unit: "money",
        expr: `sum by (currency) (${cost(DAY, WASTED)})`,
      }),
      stat({
        title: "Paid, 24 h",
        about: "The cost of all hours. Those without a price are left out.",
        unit: "money",
        expr: `sum by (currency) (${cost(DAY)})`,
      }),
      stat({
        title: "Hours wasted",
        about: "The share of the last 24 hours' paid time that was underused, idle, unallocated or broken.",
        unit: "ratio",
        expr: shareOfDay(WASTED),
      }),
      stat({
        title: "Unmeasured",
        about: "The share that is not known to be either useful or wasted, for lack of samples.",
        unit: "ratio",
        expr: shareOfDay('class="unmeasured"'),
        steps: [[0.1, "orange"]],
      }),
      stat({
        title: "Without a price",
        about:
          "The share of the paid hours that the costs leave out. Give the server --prices or --pricing-api.",
        unit: "ratio",
        expr: `sum(${gauge("class, partition", "fleetlens_waste_unpriced_hours", DAY)}) / (sum(${wasteHours(DAY)}) > 0)`,
        steps: [[0.001, "orange"]],
      }),
      stat({
        title: "Age of these figures",
        about: "The time since the moment up to which the server has accounted for all nodes.",
        unit: "seconds",
        expr: `time() - ${gauge("", "fleetlens_waste_accounted_timestamp_seconds")}`,
        steps: [[1800, "red"]],
      }),
    ],
    [
      chart({
        title: "What became of the hours",
        about:
          "The hours of each class in the hour before each moment, which is the mean number of units in it.",
        unit: "amount",
        lines: { "{{class}}": `sum by (class) (${wasteHours(HOUR)})` },
        stacked: true,
        colors: COLORS,
      }),
      chart({
        title: "Cost of waste an hour",
        about: "In the hour before each moment, in the price list's currency.",
        unit: "amount",
        lines: { "{{class}}": `sum by (class) (${cost(HOUR, WASTED)})` },
        stacked: true,
        colors: COLORS,
      }),
    ],
    [
      table({
        title: "Partitions, 24 h",
        about:
          "Hours by class. Unallocated hours call for fewer nodes; idle and underused ones for a word with users.",
        rows: ofPartition(),
        labels: { partition: "Partition" },
        value: { title: "Paid", unit: "amount" },
        keys: "partition",
        columns: [
          ...Object.keys(COLORS).map((name) => ({
            title: name.charAt(0).toUpperCase() + name.slice(1),
            unit: "amount" as const,
            expr: ofPartition(`class="${name}"`),
          })),
          { title: "Share wasted", unit: "ratio", expr: `${ofPartition(WASTED)} / (${ofPartition()} > 0)` },
          { title: "Cost of waste", unit: "money", expr: `sum by (partition) (${cost(DAY, WASTED)})` },
        ],
        sort: { by: "Cost of waste" },
        height: 8,
      }),
    ],
    [
      holders("run", "The worst jobs", {
        job_id: "Job",
        display_id: "Listed as",
        attempt: "Attempt",
        job_name: "Name",
        user: "User",
      }),
    ],
    [holders("user", "Users", { user: "User" }), holders("account", "Accounts", { account: "Account" })],
  ],
};
