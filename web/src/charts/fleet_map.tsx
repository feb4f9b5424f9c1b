// Every node as a tile, with a cell for each of its accelerators.
import { useMemo } from "preact/hooks";
import type { FleetNode } from "../api/types";
import { href } from "../lib/address";
import { type Figure, groupBy, most, ratio } from "../lib/figures";
import { bytes, celsius, percent, plural, watts, words } from "../lib/format";
import { theme } from "../lib/preferences";
import { useStore } from "../lib/store";
import { Icon } from "../ui/icon";
import { Facts } from "../ui/layout";
import { hideTooltip, showTooltip } from "../ui/tooltip";
import { Badge, dotted, nodeStateText } from "../ui/values";
import { TEMPERATURE_SCALE, UTILIZATION_SCALE } from "./device_map";
import { GapKey, Key, ScaleKey } from "./legend";
import { LOW_TO_HIGH, painter } from "./ramp";

/** With more nodes, tiles shrink and lose their names. */
const MOST_NAMED_NODES = 160;
/** As in the waste report. */
const IDLE_UTILIZATION = 0.02;

const RINGED = ["critical", "warning"] as const;

export const FLEET_MEASURES = [
  { id: "utilization", label: "Utilisation" },
  { id: "temperature", label: "Temperature" },
  { id: "power", label: "Power" },
  { id: "memory", label: "Memory" },
] as const;

type Measure = (typeof FLEET_MEASURES)[number]["id"];

/** A node without accelerators has one cell, for its CPUs or its memory. */
function valuesOf(node: FleetNode, measure: Measure): Figure[] {
  const { devices } = node;
  const cells = (values: Figure[], whole?: Figure) =>
    devices.index.length > 0 ? devices.index.map((_, at) => values[at]) : [whole];
  switch (measure) {
    case "utilization":
      return cells(devices.utilization, node.cpu_utilization);
    case "temperature":
      return cells(devices.temperature_celsius);
    case "power":
      return cells(devices.power_watts);
    case "memory":
      return cells(
        devices.memory_used_bytes.map((used, at) => ratio(used, devices.memory_total_bytes[at])),
        ratio(node.memory_used_bytes, node.memory_total_bytes),
      );
  }
}

function legendOf(nodes: readonly FleetNode[], measure: Measure) {
  if (measure === "utilization") return { scale: UTILIZATION_SCALE, format: percent };
  if (measure === "temperature") return { scale: TEMPERATURE_SCALE, format: celsius };
  if (measure === "memory") return { scale: { ramp: LOW_TO_HIGH, low: 0, high: 1 }, format: percent };
  const limit = most(nodes.flatMap(({ devices }) => [...devices.power_limit_watts, ...devices.power_watts]));
  return { scale: { ramp: LOW_TO_HIGH, low: 0, high: limit ?? 1 }, format: watts };
}

/** A tile shows the end of a name, which on EKS is the same for all. */
const withoutDomain = (name: string) => name.replace(/\.[a-z].*/i, "");

/** Whether the scheduler has given it to no job. Where it is not known which devices a job has, none counts as free. */
function isFree({ state, jobs, devices }: FleetNode, at: number): boolean {
  if (state === null || devices.job[at]) return false;
  return jobs.every((job) => devices.job.includes(job.display_id)) && !state.startsWith("ALLOCATED");
}

interface TileProps {
  node: FleetNode;
  measure: Measure;
  colorOf: (value: number) => string;
  dense: boolean;
  first: boolean;
}

/** Null where there is no data. */
function colorsOf({ node, measure, colorOf }: TileProps): (string | null)[] {
  if (node.condition === "powered_down") return [];
  return valuesOf(node, measure).map((value, at) => {
    if (value == null) return null;
    const free = measure === "utilization" && value <= IDLE_UTILIZATION && isFree(node, at);
    return free ? "var(--free)" : colorOf(value);
  });
}

/** One background in place of an element for each cell, of which a large cluster would have thousands. */
function stripes(colors: readonly (string | null)[]): string {
  if (colors.length === 0) return "none";
  const stops = colors.map((color, at) => `${color ?? "transparent"} 0 ${(100 * (at + 1)) / colors.length}%`);
  return `linear-gradient(to right, ${stops.join()})${colors.includes(null) ? ", var(--hatching)" : ""}`;
}

function Tile(props: TileProps) {
  const { node, dense } = props;
  const colors = colorsOf(props);
  const { ongoing, devices } = node;
  const severity = RINGED.find((grave) => grave === ongoing.severity || devices.severity.includes(grave));
  const label = [node.name, nodeStateText(node.state), ...ongoing.kinds.map(words), severity];
  return (
    <a
      class={`tile ${severity ?? ""} ${colors.length === 0 ? "off" : ""}`}
      style={dense ? { backgroundImage: stripes(colors) } : undefined}
      href={href("nodes", node.name)}
      data-node={node.name}
      aria-label={label.filter(Boolean).join(", ")}
      tabIndex={props.first ? 0 : -1}
    >
      {!dense && (
        <>
          <span class="tile-name">
            {severity && <Icon name={severity} />}
            <span>{withoutDomain(node.name)}</span>
          </span>
          <span class="cells" data-many={colors.length > 8 || undefined}>
            {colors.map((color, at) => (
              <i
                key={at}
                class={`${color ? "" : "gap"} ${devices.severity[at] ? "flagged" : ""}`}
                style={{ backgroundColor: color }}
              />
            ))}
          </span>
        </>
      )}
    </a>
  );
}

/** The cell under the pointer, or -1. */
function cellAt(event: Event, tile: HTMLElement, cells: number): number {
  if (tile.firstChild) return [...tile.querySelectorAll("i")].indexOf(event.target as HTMLElement);
  return event instanceof PointerEvent ? Math.floor((event.offsetX * cells) / tile.offsetWidth) : -1;
}

function Details({ node, cell }: { node: FleetNode; cell: number }) {
  const { devices, ongoing } = node;
  const onDevice = cell >= 0 && cell < devices.index.length;
  const jobs = node.jobs.filter((job) => !onDevice || job.display_id === devices.job[cell]);
  const of = (used: Figure, total: Figure) => used != null && `${bytes(used)} of ${bytes(total)}`;
  const facts = onDevice
    ? {
        Utilisation: percent(devices.utilization[cell]),
        Temperature: celsius(devices.temperature_celsius[cell]),
        Power: watts(devices.power_watts[cell]),
        Memory: of(devices.memory_used_bytes[cell], devices.memory_total_bytes[cell]),
      }
    : { CPU: percent(node.cpu_utilization), Memory: of(node.memory_used_bytes, node.memory_total_bytes) };
  return (
    <>
      <strong>{dotted(node.name, onDevice && `accelerator ${devices.index[cell] ?? cell}`)}</strong>
      <small>{dotted(nodeStateText(node.state), node.instance_type, node.reason)}</small>
      {ongoing.severity && <Badge tone={ongoing.severity}>{ongoing.kinds.map(words).join(", ")}</Badge>}
      <Facts facts={facts} />
      {jobs.slice(0, 4).map((job) => (
        <div key={job.display_id}>{dotted(`Job ${job.display_id}`, job.name, job.user)}</div>
      ))}
    </>
  );
}

/** The map is one stop for the Tab key, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent): void {
  const tiles = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>(".tile")];
  const present = event.target as HTMLElement;
  const at = tiles.indexOf(present);
  const inLine = (tile: HTMLElement) => tile.offsetLeft === present.offsetLeft;
  const targets: Record<string, () => HTMLElement | undefined> = {
    ArrowLeft: () => tiles[at - 1],
    ArrowRight: () => tiles[at + 1],
    ArrowUp: () => tiles.slice(0, at).findLast(inLine),
    ArrowDown: () => tiles.slice(at + 1).find(inLine),
  };
  const next = targets[event.key]?.();
  if (!next) return;
  event.preventDefault();
  next.focus();
}

export function FleetMap({ nodes, measure }: { nodes: readonly FleetNode[]; measure: Measure }) {
  const colors = useStore(theme);
  const { scale, format } = useMemo(() => legendOf(nodes, measure), [nodes, measure]);
  const dense = nodes.length > MOST_NAMED_NODES;
  const groups = useMemo(() => {
    const colorOf = painter(scale, colors);
    return [...groupBy(nodes, (node) => node.partitions[0] ?? "")].map(([partition, members]) => (
      <section key={partition}>
        <header>
          <h3>{partition || "No partition"}</h3>
          <small>{plural(members.length, "node")}</small>
        </header>
        <div class="tiles">
          {members.map((node) => (
            <Tile
              key={node.name}
              node={node}
              measure={measure}
              colorOf={colorOf}
              dense={dense}
              first={node === nodes[0]}
            />
          ))}
        </div>
      </section>
    ));
  }, [nodes, measure, scale, colors, dense]);

  const describe = (event: Event) => {
    const target = event.target as HTMLElement;
    const tile = target.closest<HTMLElement>(".tile");
    const node = tile && nodes.find(({ name }) => name === tile.dataset.node);
    if (!node) return hideTooltip();
    const { right, bottom } = target.getBoundingClientRect();
    showTooltip(
      right - 8,
      bottom - 8,
      <Details node={node} cell={cellAt(event, tile, node.devices.index.length)} />,
    );
  };
  return (
    <>
      <nav
        class={dense ? "fleet dense" : "fleet"}
        aria-label="Nodes"
        onPointerMove={describe}
        onPointerLeave={hideTooltip}
        onFocusIn={describe}
        onFocusOut={hideTooltip}
        onKeyDown={moveFocus}
      >
        {groups}
      </nav>
      <div class="legend">
        <ScaleKey scale={scale} format={format} />
        {measure === "utilization" && <Key color="free">Unallocated</Key>}
        {!dense && (
          <span class="key">
            <i class="flagged" />
            Has a finding
          </span>
        )}
        <GapKey />
        {nodes.some((node) => node.condition === "powered_down") && (
          <span class="key">
            <i class="off" />
            Powered down
          </span>
        )}
      </div>
    </>
  );
}
