// An FSx for Lustre file system, on the storage page.
import { useMemo } from "preact/hooks";
import type { Fsx, Grid } from "../api/types";
import { frameOf, lineOf } from "../charts/catalog";
import { type Chart, ChartGrid, hasData } from "../charts/time_chart";
import { byteRate, bytes, number } from "../lib/format";
import { Card, Facts, Notice } from "../ui/layout";
import { sentence } from "../ui/loaded";
import { dotted, Moment } from "../ui/values";

function chartsOf(grid: Grid): Chart[] {
  const perSecond = (name: string, label: string) => lineOf(grid, `${name}_per_second`, label);
  return [
    {
      title: "Throughput",
      format: byteRate,
      lines: [perSecond("read_bytes", "Read"), perSecond("written_bytes", "Written")],
    },
    {
      title: "Operations a second",
      format: number,
      lines: [
        perSecond("read_operations", "Read"),
        perSecond("write_operations", "Write"),
        perSecond("metadata_operations", "Metadata"),
      ],
    },
    { title: "Free space", format: bytes, lines: [lineOf(grid, "free_bytes", "Free")] },
  ];
}

/** Unknown if any kind is, since a sum of the others would be too low. */
function operationsOf(fsx: Fsx): number | null {
  const kinds = [
    fsx.read_operations_per_second,
    fsx.write_operations_per_second,
    fsx.metadata_operations_per_second,
  ];
  return kinds.reduce((total, kind) => (total === null || kind === null ? null : total + kind));
}

export function FsxCard({ fsx }: { fsx: Fsx }) {
  const frame = useMemo(() => frameOf(fsx.history), [fsx.history]);
  const charts = useMemo(() => chartsOf(fsx.history), [fsx.history]);
  const note = dotted(<code>{fsx.file_system_id}</code>, fsx.time && <Moment time={fsx.time} ago />);
  return (
    <Card title="FSx for Lustre" note={note}>
      {fsx.error && <Notice tone="warning">{sentence(fsx.error)}</Notice>}
      <Facts
        facts={{
          Read: byteRate(fsx.read_bytes_per_second),
          Written: byteRate(fsx.written_bytes_per_second),
          IOPS: number(operationsOf(fsx)),
          Free: bytes(fsx.free_bytes),
          "Free on the fullest target": bytes(fsx.fullest_target_free_bytes),
          "Client connections": number(fsx.client_connections),
        }}
      />
      {charts.some(hasData) && <ChartGrid charts={charts} frame={frame} />}
    </Card>
  );
}
