// main.js [--check] FOLDER: writes the dashboards there, or says which of them differ.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { build } from "./board";
import { cluster } from "./boards/cluster";
import { efa } from "./boards/efa";
import { fsx } from "./boards/fsx";
import { gpu } from "./boards/gpu";
import { job } from "./boards/job";
import { neuron } from "./boards/neuron";
import { node } from "./boards/node";
import { slurm } from "./boards/slurm";
import { waste } from "./boards/waste";

const { values, positionals } = parseArgs({
  options: { check: { type: "boolean" } },
  allowPositionals: true,
});
const [folder] = positionals;
if (folder === undefined) throw new Error("usage: main.js [--check] FOLDER");

const wanted = new Map(
  [cluster, job, node, gpu, neuron, efa, slurm, fsx, waste].map((board) => [
    `${board.name}.json`,
    `${JSON.stringify(build(board), null, 2)}\n`,
  ]),
);

const present = readdirSync(folder).filter((name) => name.endsWith(".json"));
for (const name of new Set([...wanted.keys(), ...present])) {
  const path = join(folder, name);
  const text = wanted.get(name);
  if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
  if (values.check) {
    console.error(`${path} is not what the source gives; run deploy/grafana/generate, and commit the result`);
    process.exitCode = 1;
  } else if (text === undefined) {
    rmSync(path);
  } else {
    writeFileSync(path, text);
  }
}
