import { type Board, someNodes } from "../board";
import { chart, type Lines, spread, stat } from "../panels";
import { either, gauge, PORT, rate, select, tagged } from "../series";
import { table } from "../table";

const NODES = 'node=~"$node"';

const perPort = (counter: string) => rate(PORT, `node_amazonefa_${counter}`, NODES);
const perNode = (counter: string) => `sum by (node) (${perPort(counter)})`;
const overall = (counter: string) => `sum(${perPort(counter)})`;
const lines = (counters: Record<string, string>): Lines =>
  Object.fromEntries(Object.entries(counters).map(([legend, counter]) => [legend, overall(counter)]));

const ERRORS = {
  "Dropped packets": "rx_drops",
  "Failed RDMA reads": "rdma_read_wr_err",
  "Failed RDMA writes": "rdma_write_wr_err",
};
const TROUBLES = {
  Timeouts: "retrans_timeout_events",
  "Unresponsive peers": "unresponsive_remote_events",
  "Impaired connections": "impaired_remote_conn_events",
};

// Older drivers lack some of the counters, and `+` would then give nothing.
const errors = either(
  ...Object.entries(ERRORS).map(([error, counter]) =>
    tagged(
      `max by (${PORT}) (increase(${select(`node_amazonefa_${counter}`, NODES)}[$__range]))`,
      "error",
      error,
    ),
  ),
);

const ports = gauge(PORT, "node_amazonefa_tx_bytes", NODES);

export const efa: Board = {
  name: "efa",
  description:
    "Elastic Fabric Adapters: traffic, errors and retransmissions, and the nodes and devices that have them.",
  period: "1h",
  variables: [someNodes(select("node_amazonefa_tx_bytes"))],
  rows: [
    [
      stat({
        title: "Nodes",
        about: "Those that report an EFA device.",
        unit: "count",
        expr: `count(count by (node) (${ports}))`,
      }),
      stat({ title: "Devices", about: "The EFA ports that report.", unit: "count", expr: `count(${ports})` }),
      stat({ title: "Sent", about: "By all devices.", unit: "bytesPerSecond", expr: overall("tx_bytes") }),
      stat({
        title: "Received",
        about: "By all devices.",
        unit: "bytesPerSecond",
        expr: overall("rx_bytes"),
      }),
      stat({
        title: "Errors",
        about: "Dropped packets and failed RDMA reads and writes within the time range. A few are normal.",
        unit: "count",
        expr: `round(sum${errors})`,
      }),
      stat({
        title: "Sent again",
        about: "The share of packets that were retransmitted. Unknown while nothing is sent.",
        unit: "ratio",
        expr: `${overall("retrans_pkts")} / (${overall("tx_pkts")} > 0)`,
        steps: [[0.01, "orange"]],
      }),
    ],
    [
      chart({
        title: "Traffic",
        about: "Over all devices. RDMA is part of what is sent and received.",
        unit: "bytesPerSecond",
        lines: lines({
          Sent: "tx_bytes",
          Received: "rx_bytes",
          "RDMA reads": "rdma_read_bytes",
          "RDMA writes": "rdma_write_bytes",
        }),
      }),
      chart({
        title: "Sent by a node",
        about: "Over the chosen nodes. Those of one job should send alike.",
        unit: "bytesPerSecond",
        lines: spread(perNode("tx_bytes")),
      }),
    ],
    [
      chart({
        title: "Errors",
        about: "Over all devices. The tables below say where.",
        unit: "perSecond",
        lines: lines(ERRORS),
      }),
      chart({
        title: "Retransmissions",
        about: "Packets that were sent again. Congestion causes them too.",
        unit: "packetsPerSecond",
        lines: lines({ Packets: "retrans_pkts" }),
      }),
      chart({
        title: "Trouble with peers",
        about: "The node that counts these is often not the one at fault. Older drivers lack them.",
        unit: "perSecond",
        lines: lines(TROUBLES),
      }),
    ],
    [
      table({
        title: "Nodes",
        about:
          "Balance is the least over the most that a node's devices send: far below 100 %, some lie unused.",
        rows: `count by (node) (${ports})`,
        labels: { node: "Node" },
        value: { title: "Devices", unit: "count" },
        keys: "node",
        columns: [
          { title: "Sent", unit: "bytesPerSecond", expr: perNode("tx_bytes") },
          { title: "Received", unit: "bytesPerSecond", expr: perNode("rx_bytes") },
          {
            title: "Balance",
            unit: "ratio",
            expr: `min by (node) (${perPort("tx_bytes")}) / (max by (node) (${perPort("tx_bytes")}) > 0)`,
          },
          { title: "Sent again", unit: "packetsPerSecond", expr: perNode("retrans_pkts") },
          { title: "Errors", unit: "count", expr: `round(sum by (node) ${errors})` },
        ],
        sort: { by: "Errors" },
        height: 11,
      }),
      table({
        title: "The 20 devices with most errors",
        about: "Dropped packets and failed RDMA reads and writes within the time range.",
        rows: `topk(20, round(sum by (node, device) ${errors}))`,
        labels: { node: "Node", device: "Device" },
        value: { title: "Errors", unit: "count" },
        sort: { by: "Errors" },
        height: 11,
      }),
    ],
  ],
};
