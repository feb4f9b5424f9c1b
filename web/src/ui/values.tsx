// Small things that stand in a line of text or in a table's cell.
import type { ComponentChildren } from "preact";
import type { Severity } from "../api/types";
import { href, type Query } from "../lib/address";
import type { Figure } from "../lib/figures";
import { duration, moment, percent, UNKNOWN, words } from "../lib/format";
import { now, secondsOf } from "../lib/time";
import { Icon } from "./icon";

export type Tone = Severity | "good" | "active" | "plain";

/** Each tone of trouble has a shape of its own, so that colour is never the only sign. */
export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone}`}>
      {tone !== "active" && tone !== "plain" && <Icon name={tone} />}
      {children}
    </span>
  );
}

export function jobTone(state: string): Tone {
  if (state === "RUNNING") return "active";
  if (state === "COMPLETED") return "good";
  if (/FAIL|OUT_OF_MEMORY/.test(state)) return "critical";
  return /TIMEOUT|DEADLINE|PREEMPTED|UNKNOWN/.test(state) ? "warning" : "plain";
}

export const JobState = ({ state }: { state: string }) => <Badge tone={jobTone(state)}>{words(state)}</Badge>;

export function nodeTone(state: string | null): Tone {
  if (state === null || /POWERED_DOWN/.test(state)) return "plain";
  if (/^DOWN|FAIL|NOT_RESPONDING/.test(state)) return "critical";
  if (/DRAIN|MAINT|UNKNOWN/.test(state)) return "warning";
  return /^(ALLOCATED|MIXED)/.test(state) ? "active" : "plain";
}

export function nodeStateText(state: string | null): string {
  if (state === null) return "Not scheduled";
  return words(
    state.replace("+CLOUD", "").replace("IDLE+POWERED_DOWN", "POWERED_DOWN").replaceAll("+", ", "),
  );
}

export const NodeState = ({ state }: { state: string | null }) => (
  <Badge tone={nodeTone(state)}>{nodeStateText(state)}</Badge>
);

export const JobLink = ({ id, query }: { id: string | null; query?: Query }) =>
  id ? <a href={href("jobs", id, query)}>{id}</a> : UNKNOWN;

export const NodeLink = ({ name, query }: { name: string | null; query?: Query }) =>
  name ? <a href={href("nodes", name, query)}>{name}</a> : UNKNOWN;

export const UserLink = ({ user }: { user: string | null }) =>
  user ? <a href={href("jobs", "", { user })}>{user}</a> : UNKNOWN;

export function Moment({ time, ago = false }: { time: string | null; ago?: boolean }) {
  if (!time) return UNKNOWN;
  const seconds = secondsOf(time);
  return (
    <time dateTime={time} title={time}>
      {ago ? `${duration(now() - seconds)} ago` : moment(seconds)}
    </time>
  );
}

/** A ratio as a number and a small bar. */
export function Meter({ value, warn = false }: { value: Figure; warn?: boolean }) {
  if (value == null) return <span class="muted">{UNKNOWN}</span>;
  return (
    <span class="meter">
      {percent(value)}
      <span>
        <span class={warn ? "warn" : undefined} style={{ width: `${Math.min(value, 1) * 100}%` }} />
      </span>
    </span>
  );
}

/** Joins what there is with middle dots. */
export const dotted = (...parts: ComponentChildren[]) =>
  parts.filter(Boolean).flatMap((part, index) => (index > 0 ? [" · ", part] : [part]));
