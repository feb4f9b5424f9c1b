import { Store, useStore } from "../lib/store";
import type { Scheduler, Status } from "./types";

/** The server's latest status, which the shell keeps up to date. */
export const siteStatus = new Store<Status | undefined>(undefined);

export const useKubernetes = () => useStore(siteStatus)?.scheduler.kind === "kubernetes";

/** Whether the server reads its samples from a Prometheus, and stores none. */
export const usePrometheus = () => !!useStore(siteStatus)?.checks.some(({ name }) => name === "Prometheus");

export const schedulerName = (kind: Scheduler["kind"]) => (kind === "kubernetes" ? "Kubernetes" : "Slurm");
