import { type Board, someOf } from "../board";
import { chart, stat } from "../panels";
import { gauge, lustre, select } from "../series";
import { table } from "../table";

const CHOSEN = 'file_system_id=~"$file_system"';

const each = (name: string) => gauge("file_system_id", `fleetlens_fsx_${name}`, CHOSEN);
const operations = gauge("file_system_id, kind", "fleetlens_fsx_operations_per_second", CHOSEN);
const mounts = (what: string) =>
  gauge("mountpoint, device", `node_filesystem_${what}_bytes`, 'fstype="lustre"');

export const fsx: Board = {
  name: "fsx",
  description: "FSx for Lustre as the server reads it from CloudWatch, and the nodes that use it most.",
  period: "6h",
  variables: [
    someOf("file_system", "File systems", select("fleetlens_fsx_free_bytes"), "file_system_id").allValue(
      ".*",
    ),
  ],
  rows: [
    [
      stat({
        title: "Free",
        about: "Of the chosen file systems.",
        unit: "bytes",
        expr: `sum(${each("free_bytes")})`,
      }),
      stat({
        title: "Free on the fullest target",
        about:
          "Writes to a file fail once one of its storage targets is full, whatever the others have left.",
        unit: "bytes",
        expr: `min(${each("fullest_target_free_bytes")})`,
      }),
      stat({
        title: "Read",
        about: "CloudWatch's latest minute, which is a few minutes old.",
        unit: "bytesPerSecond",
        expr: `sum(${each("read_bytes_per_second")})`,
      }),
      stat({
        title: "Written",
        about: "CloudWatch's latest minute, which is a few minutes old.",
        unit: "bytesPerSecond",
        expr: `sum(${each("written_bytes_per_second")})`,
      }),
      stat({
        title: "Operations",
        about: "Reads, writes and metadata operations.",
        unit: "operationsPerSecond",
        expr: `sum(${operations})`,
      }),
      stat({
        title: "Clients",
        about: "Connections to the chosen file systems.",
        unit: "count",
        expr: `sum(${each("client_connections")})`,
      }),
    ],
    [
      chart({
        title: "Throughput",
        about: "At the file system's servers, so without what clients have cached.",
        unit: "bytesPerSecond",
        lines: {
          "{{file_system_id}} read": each("read_bytes_per_second"),
          "{{file_system_id}} written": each("written_bytes_per_second"),
        },
      }),
      chart({
        title: "Operations",
        about: "Many metadata operations beside little throughput mean small files.",
        unit: "operationsPerSecond",
        lines: { "{{file_system_id}} {{kind}}": operations },
      }),
    ],
    [
      chart({
        title: "Free space",
        about: "Over all storage targets.",
        unit: "bytes",
        lines: { "{{file_system_id}}": each("free_bytes") },
      }),
      chart({
        title: "Free space on the fullest target",
        about: "If it falls faster than the whole, a large file needs more stripes.",
        unit: "bytes",
        lines: { "{{file_system_id}}": each("fullest_target_free_bytes") },
      }),
    ],
    "As the nodes see it, for all Lustre mounts",
    [
      chart({
        title: "Traffic of all nodes",
        about: "What programs read and wrote, reads from the page cache included.",
        unit: "bytesPerSecond",
        lines: { Read: `sum${lustre("read")}`, Written: `sum${lustre("written")}` },
      }),
      chart({
        title: "Space used",
        about: "The share of each mount that users can no longer fill.",
        unit: "ratio",
        lines: { "{{mountpoint}}": `1 - ${mounts("avail")} / (${mounts("size")} > 0)` },
      }),
    ],
    [
      table({
        title: "The 20 busiest nodes",
        about: "By what they read and write.",
        rows: `topk(20, ${lustre("read")} + ${lustre("written")})`,
        labels: { node: "Node" },
        value: { title: "Traffic", unit: "bytesPerSecond" },
        keys: "node",
        columns: [
          { title: "Read", unit: "bytesPerSecond", expr: lustre("read") },
          { title: "Written", unit: "bytesPerSecond", expr: lustre("written") },
        ],
        sort: { by: "Traffic" },
      }),
      table({
        title: "The 20 busiest jobs",
        about: "By what their nodes read and write. Jobs that share a node each get all of its traffic.",
        rows: `topk(20, sum by (job_id) (${gauge("job_id, node", "fleetlens_run_node_info")} * on (node) group_left () (${lustre("read")} + ${lustre("written")})))`,
        labels: { job_id: "Job", job_name: "Name", user: "User" },
        value: { title: "Traffic", unit: "bytesPerSecond" },
        keys: "job_id",
        lookups: [gauge("job_id, job_name, user", "fleetlens_run_info")],
        sort: { by: "Traffic" },
      }),
    ],
  ],
};
