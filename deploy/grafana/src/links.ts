// Where each dashboard is, and the links between them.
import { DashboardLinkBuilder, DashboardLinkType } from "@grafana/grafana-foundation-sdk/dashboard";

export const TITLES = {
  cluster: "Cluster",
  job: "Job",
  node: "Node",
  gpu: "GPU",
  neuron: "Neuron",
  efa: "EFA",
  slurm: "Slurm",
  fsx: "FSx",
  waste: "Waste",
} as const;

export type Name = keyof typeof TITLES;

export const uidOf = (name: Name) => `fleetlens-${name}`;

// Grafana's ${variable:format}.
const macro = (text: string) => `\${${text}}`;

export const DATASOURCE = { type: "prometheus", uid: macro("datasource") };

// The other variables stay behind: "all nodes" on one dashboard is no node on another.
const addressOf = (name: Name) =>
  `/d/${uidOf(name)}?${macro("datasource:queryparam")}&${macro("cluster:queryparam")}`;

export function menu(own: Name): DashboardLinkBuilder[] {
  return (Object.keys(TITLES) as Name[])
    .filter((name) => name !== own)
    .map((name) =>
      new DashboardLinkBuilder(TITLES[name])
        .type(DashboardLinkType.Link)
        .icon("dashboard")
        .url(addressOf(name))
        .keepTime(true),
    );
}

// For a column of a table: it opens a dashboard with the cell's text as one of its variables.
export function cellLink(name: Name, variable: string): { title: string; url: string } {
  const value = `var-${variable}=${macro("__value.raw:percentencode")}`;
  return {
    title: `Open this ${variable} in the ${TITLES[name]} dashboard`,
    url: `${addressOf(name)}&${value}&${macro("__url_time_range")}`,
  };
}
