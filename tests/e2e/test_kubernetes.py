"""The server on a real kube-apiserver: pods become runs, with any credential, and through outages."""

import base64
import json
import re
import signal
import sys
import time
from urllib.parse import quote

import pytest
from pytest import approx  # noqa: PT013

from harness.access import certificate
from harness.common import GIB, eventually
from harness.kubernetes import kubernetes
from harness.openapi import Api
from harness.programs import fleetlens
from harness.remote_write import write
from harness.workloads import Namespace, compact, operators, path_of, stamp

GPU = "nvidia.com/gpu"
NODE = "ip-10-0-0-1.ec2.internal"
INSTANCE = "i-0123456789abcdef0"
SLURM_WORDS = re.compile(r"Slurm|SLURM|sbatch |scontrol|sacct|--mem|--gres|--cpus")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with kubernetes(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.token = Namespace(cluster, "default").account("reader")
        yield cluster


def follow(lab, cluster, *flags):
    return lab.server("--kubeconfig", cluster.kubeconfig_for("reader", token=cluster.token), *flags)


def listed(server, namespace, expected):
    """The namespace's runs by name, once their states are these."""

    def in_states():
        runs = server.get(f"jobs?account={namespace}&limit=1000")["items"]
        assert sorted((run["name"], run["state"]) for run in runs) == sorted(expected.items())
        return {run["name"]: run for run in runs}

    return eventually(in_states, 30)


def check(server, name, state):
    def in_state():
        [row] = [row for row in server.get("status")["checks"] if row["name"] == name]
        assert row["state"] == state, row
        return row

    return eventually(in_state, 30)


def test_pods_with_one_top_owner_are_one_run(lab, cluster):
    space, other = Namespace(cluster, "kinds"), Namespace(cluster, "others")
    space.node("k1", address="10.0.1.1", **{GPU: "8"})
    space.node("k2", address="10.0.1.2")
    server = follow(lab, cluster)

    deployment = space.owner("Deployment", "serve")
    old = space.pod("serve-1-a", space.owner("ReplicaSet", "serve-1", deployment), "k1", cpu="500m")
    job_set = operators("JobSet", "set")
    for part in "ab":
        space.pod(f"set-{part}-0", space.owner("Job", f"set-{part}", job_set), "k1", **{GPU: "2"})
    torch = operators("PyTorchJob", "torch.v2")
    master, worker = (space.pod(name, torch, "k1", **{GPU: "1"}) for name in ("master", "worker"))
    cron = space.owner("CronJob", "tick")
    for name in ("tick-1", "tick-2"):
        space.finish(space.pod(f"{name}-a", space.owner("Job", name, cron), "k1"))
    retried = space.set_status(space.owner("Job", "retried"), startTime=stamp(time.time()))
    space.finish(space.pod("retried-a", retried, "k1", time.time() - 60), 1, "Error", time.time() - 30)
    unplaced = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/2 nodes"}
    waiting = space.set_status(space.pod("waiting", memory="1Gi", **{GPU: "16"}), conditions=[unplaced])
    space.pod("logs-a", space.owner("DaemonSet", "logs"), "k2", cpu="1")
    Namespace(cluster, "kube-system").pod("dns", None, "k2", cpu="1")
    other.pod("serve", None, "k1")

    states = {"serve": "RUNNING", "set": "RUNNING", "torch.v2": "RUNNING", "waiting": "PENDING"}
    states |= {"tick-1": "COMPLETED", "tick-2": "COMPLETED", "retried": "PENDING"}
    runs = listed(server, "kinds", states)
    assert (runs["serve"]["kind"], runs["serve"]["job_id"]) == ("Deployment", deployment["metadata"]["uid"])
    assert (runs["set"]["display_id"], runs["set"]["accelerators"]["count"]) == ("kinds/set", 4)
    assert (runs["waiting"]["reason"], runs["waiting"]["start"]) == ("Unschedulable: 0/2 nodes", None)
    assert runs["waiting"]["memory"]["total_requested_bytes"] == GIB
    assert "16 accelerators" in server.cli("job", "kinds/waiting").stdout
    assert "4 accelerators, not measured" in server.cli("job", "kinds/set").stdout
    nodes = {node["name"]: node for node in server.get("nodes")["items"]}
    assert (nodes["k1"]["state"], nodes["k1"]["accelerators"]["allocated"]) == ("MIXED", 6)
    assert (nodes["k2"]["state"], nodes["k2"]["cpu"]["allocated"]) == ("IDLE", 0)
    assert server.get("jobs?account=kube-system")["items"] == []

    assert {run["name"] for run in server.json("job", "kinds/tick")["runs"]} == {"tick-1", "tick-2"}
    for key in ("set", "kinds/set-a-0", "uid-of-set"):
        assert server.run(key, "RUNNING")["display_id"] == "kinds/set"
    listed(server, "others", {"serve": "RUNNING"})
    assert "kinds/serve or others/serve" in server.cli("job", "serve", status=2).stderr
    assert "NAMESPACE/NAME" in server.cli("job", "nothing", status=3).stderr
    assert server.get("search?q=kinds/set")["items"][0]["key"] == "kinds/set"

    space.pod("serve-2-a", space.owner("ReplicaSet", "serve-2", deployment), "k2", cpu="500m")
    space.delete(old)
    space.finish(master)
    space.delete(worker)
    space.delete(waiting)
    space.pod("retried-b", retried, "k1")
    brief = space.pod("brief", None, "k1", memory="1Gi")
    space.delete(space.finish(brief, 137, "OOMKilled"))
    states |= {
        "torch.v2": "COMPLETED",
        "waiting": "CANCELLED",
        "retried": "RUNNING",
        "brief": "OUT_OF_MEMORY",
    }
    listed(server, "kinds", states)
    pods = server.run("kinds/serve", "RUNNING")["pods"]
    assert [(pod["node"], pod["state"]) for pod in pods] == [("k1", "CANCELLED"), ("k2", "RUNNING")]
    assert server.run("brief", "OUT_OF_MEMORY")["memory"]["oom_kills"] == 1
    assert server.run("kinds/torch.v2", "COMPLETED")["pod_count"] == 2

    cluster.request("PATCH", "/api/v1/nodes/k2", {"spec": {"unschedulable": True}})
    [finding] = eventually(lambda: server.get("nodes/k2")["findings"], 30)
    assert finding["message"] == "Kubernetes has the node as MIXED+DRAIN: cordoned."


def test_operators_that_nest_owners_and_pods_that_change_theirs(lab, cluster):
    space = Namespace(cluster, "nested")
    space.node("m1", address="10.0.3.1")
    server = follow(lab, cluster)
    member = {"leaderworkerset.sigs.k8s.io/name": "llm"}
    for name, owner in (("llm-0", "llm"), ("llm-0-1", "llm-0")):
        space.pod(name, operators("StatefulSet", owner), "m1", labels=member)
    volcano = operators("Job", "mpi") | {"apiVersion": "batch.volcano.sh/v1alpha1"}
    master, worker = (space.pod(name, volcano, "m1") for name in ("master", "worker"))
    kept = space.pod("db-0", operators("StatefulSet", "db"), "m1")
    states = dict.fromkeys(["llm", "mpi", "db"], "RUNNING")
    assert listed(server, "nested", states)["llm"]["kind"] == "LeaderWorkerSet"

    # As by `kubectl delete --cascade=orphan`.
    cluster.request("PATCH", path_of(kept), {"metadata": {"ownerReferences": None}})
    space.finish(master)
    space.delete(worker)
    states["mpi"] = "COMPLETED"
    listed(server, "nested", states)
    server.kill()
    space.finish(kept)
    server.start()
    listed(server, "nested", states | {"db": "COMPLETED"})


def push_samples(server, start, holders):
    """An hour of four GPUs. `holders` are (pod, GPU, share, cores); GPU 1 is idle, and 2 is lost at last."""
    times = range(start, start + 3600, 30)

    def series(name, value, slope=0, **labels):
        samples = [(second * 1000, value + slope * (second - start)) for second in times]
        return {"__name__": name, "node": NODE, "job": "fleetlens", **labels}, samples

    batch = [series("node_memory_MemTotal_bytes", 64 * GIB)]
    for gpu, load in enumerate([90, 0, 60, 0]):
        batch.append(series("fleetlens_gpu_info", 1, UUID=f"GPU-{gpu}", gpu=str(gpu), modelName="A10G"))
        batch.append(series("DCGM_FI_DEV_GPU_UTIL", load, UUID=f"GPU-{gpu}"))
    lost = [(second * 1000, int(second > start + 3000)) for second in times]
    batch.append(({"__name__": "fleetlens_gpu_lost", "node": NODE, "UUID": "GPU-2", "gpu": "2"}, lost))
    scraped = {"job": "dcgm", "pod": "dcgm-x", "exported_namespace": "research", "exported_pod": "stock"}
    batch.append(series("DCGM_FI_DEV_MEMORY_TEMP", 0, UUID="GPU-3", **scraped))
    for pod, gpu, share, cores in holders:
        metadata = pod["metadata"]
        names = {"namespace": metadata["namespace"], "pod": metadata["name"], "container": "main"}
        batch.append(series("fleetlens_gpu_pod_share", share, UUID=f"GPU-{gpu}", **names))
        batch.append(series("fleetlens_job_cpu_seconds_total", 0, cores, job_id=metadata["uid"]))
        batch.append(series("fleetlens_job_memory_bytes", GIB, job_id=metadata["uid"]))
    assert write(server, batch)[0] == 204


def test_a_run_has_a_report_a_finding_a_trace_and_waste(lab, cluster):
    space = Namespace(cluster, "research")
    labels = {"node.kubernetes.io/instance-type": "g5.12xlarge", "eks.amazonaws.com/nodegroup": "gpus"}
    space.node(NODE, f"aws:///us-east-1a/{INSTANCE}", labels, **{GPU: "4"})
    start = int(time.time()) // 300 * 300 - 4200
    job = space.owner("Job", "train")
    asks = {"cpu": "4", "memory": "8Gi", GPU: "1"}
    ranks = [space.pod(f"train-{i}", job, NODE, start, {"fleetlens/user": "ana"}, **asks) for i in (0, 1)]
    sliced = [space.pod(name, None, NODE, start, **{GPU: "1"}) for name in ("left", "right")]
    stock = space.pod("stock", None, NODE, start, {"fleetlens/user": "ben"}, **{GPU: "1"})
    (lab.folder / "prices.csv").write_text("instance_type,hourly_price\ng5.12xlarge,8\n")
    server = follow(lab, cluster, "--prices", lab.folder / "prices.csv")
    listed(server, "research", dict.fromkeys(["train", "left", "right", "stock"], "RUNNING"))
    push_samples(
        server, start, [(ranks[0], 0, 1, 3), (ranks[1], 1, 1, 1), *((pod, 2, 0.5, 0) for pod in sliced)]
    )
    for pod in [*ranks, *sliced, stock]:
        space.finish(pod, end=start + 3600)

    def judged():
        run = server.run("research/train", "COMPLETED")
        assert [(one["kind"], one["device"]) for one in run["findings"]] == [("idle_accelerator", "GPU-1")]
        return run

    run = eventually(judged, 30)
    assert (run["user"], run["account"], run["partition"]) == ("ana", "research", "gpus")
    assert (run["coverage"], run["cpu"]["efficiency"], run["memory"]["peak_bytes"]) == (
        1,
        approx(0.5),
        2 * GIB,
    )
    assert [(one["uuid"], one["share"]) for one in run["accelerators"]["devices"]] == [
        ("GPU-0", 1),
        ("GPU-1", 1),
    ]
    assert run["accelerators"]["utilization"] == approx(0.45)
    assert [node["instance_id"] for node in run["nodes"]] == [INSTANCE]
    assert run["cost"]["amount"] == approx(4)
    assert run["right_size"]["pod_requests"] == ["cpu=5", "memory=2560Mi", f"{GPU}=1"]
    [device] = server.run("left", "COMPLETED")["accelerators"]["devices"]
    assert (device["uuid"], device["share"]) == ("GPU-2", 0.5)
    assert [one["uuid"] for one in server.run("stock", "COMPLETED")["accelerators"]["devices"]] == ["GPU-3"]
    [fault] = eventually(lambda: server.run("left", "COMPLETED")["findings"], 30)
    assert (fault["kind"], len(judged()["findings"])) == ("hardware_fault", 1)

    for key in ("research/train", "train"):
        assert [link["instance_id"] for link in server.json("trace", key)["links"]] == [INSTANCE]
    for key, count in ((INSTANCE, 4), ("10.0.0.1", 4), (NODE, 4), ("GPU-1", 1)):
        jobs = [link["job_id"] for link in server.json("trace", key)["links"] if link["job_id"]]
        assert (len(jobs), job["metadata"]["uid"] in jobs) == (count, True), key

    def accounted():
        period = ("--since", stamp(start), "--until", stamp(start + 3600))
        rows = server.json("waste", "--node", NODE, *period)["items"]
        hours = {row["key"]: (row["useful"]["hours"], row["idle"]["hours"]) for row in rows if row["key"]}
        assert hours == {
            "ana": approx((1, 1)),
            "ben": approx((0, 1)),
            "research": approx((5 / 6, 0), abs=0.02),
        }
        return True

    eventually(accounted, 30)
    api = Api(server)
    for target in (f"jobs/{quote('research/train', safe='')}", "jobs", "overview", "status", "trace/train"):
        assert not SLURM_WORDS.search(json.dumps(api.get(target))), target
    zoomed = api.get(f"charts/runs/{run['id']}?from={stamp(start + 600)}&to={stamp(start + 900)}")
    assert set(zoomed["lines"]["cpu_cores"]) == {4}
    for command in (["job", "train", "--all"], ["node", NODE], ["trace", "train"], ["waste"], ["alerts"]):
        assert not SLURM_WORDS.search(server.cli(*command).stdout), command
    [target] = api.get("discovery?partition=gpus")
    assert (target["targets"], target["labels"]["instance_id"]) == (["10.0.0.1:9470"], INSTANCE)


def inline(file):
    return base64.b64encode(file.read_bytes()).decode()


def plugin(lab, *statuses):
    """One that prints each of these in turn, the last for good, and counts its runs."""
    script = lab.folder / "plugin.py"
    script.write_text(
        "import json, os, sys\n"
        "info = json.loads(os.environ['KUBERNETES_EXEC_INFO'])\n"
        "statuses = json.loads(sys.argv[1])\n"
        "with open(os.environ['RUNS'], 'a') as runs:\n"
        "    print(json.dumps(info | {'status': statuses[min(runs.tell(), len(statuses) - 1)]}))\n"
        "    runs.write('x')\n"
    )
    return {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": sys.executable,
        "args": [str(script), json.dumps(statuses)],
        "env": [{"name": "RUNS", "value": str(lab.folder / "runs")}],
    }


@pytest.mark.parametrize("kind", ["token file", "certificate files", "inline", "exec certificate"])
def test_credentials_of_a_kubeconfig(lab, cluster, kind):
    crt, key = certificate(lab.folder, "reader", issuer=cluster.ca)
    (cluster.folder / "relative.token").write_text(cluster.token)
    user = {
        "token file": {"tokenFile": "relative.token"},
        "certificate files": {"client-certificate": str(crt), "client-key": str(key)},
        "inline": {"client-certificate-data": inline(crt), "client-key-data": inline(key)},
        "exec certificate": {
            "exec": plugin(lab, {"clientCertificateData": crt.read_text(), "clientKeyData": key.read_text()})
        },
    }[kind]
    file = cluster.kubeconfig_for("someone", **user)
    if kind == "inline":
        config = json.loads(file.read_text())
        config["clusters"][0]["cluster"] = {
            "server": cluster.url,
            "certificate-authority-data": inline(cluster.ca_file),
        }
        file.write_text(json.dumps(config))
    check(lab.server("--kubeconfig", file), "Kubernetes", "ok")


def test_a_plugin_is_run_again_when_its_token_expires_or_is_refused(lab, cluster):
    expiring = {"token": cluster.token, "expirationTimestamp": stamp(time.time() + 5)}
    lasting = {"token": cluster.token, "expirationTimestamp": stamp(time.time() + 900)}
    file = cluster.kubeconfig_for("eks", exec=plugin(lab, expiring, {"token": "revoked"}, lasting))
    check(lab.server("--kubeconfig", file), "Kubernetes", "ok")
    # Both watchers may have been refused, each once.
    assert len((lab.folder / "runs").read_text()) in (3, 4)


def test_in_a_pod_the_token_is_read_again_and_missing_rights_are_named(lab, cluster):
    space = Namespace(cluster, "limited")
    replicas = space.owner("ReplicaSet", "web-5d9", space.owner("Deployment", "web"))
    space.pod("web-5d9-a", replicas, labels={"pod-template-hash": "5d9"})
    (lab.folder / "ca.crt").write_bytes(cluster.ca_file.read_bytes())
    (lab.folder / "token").write_text("expired")
    host, port = cluster.url.removeprefix("https://").split(":")
    flags = ("--kubernetes", "--kube-service-account", lab.folder)
    server = lab.server(*flags, KUBERNETES_SERVICE_HOST=host, KUBERNETES_SERVICE_PORT=port)
    assert "does not accept the server's credential" in check(server, "Kubernetes", "failing")["detail"]

    (lab.folder / "token").write_text(space.account("no-owners", owners=False))
    assert listed(server, "limited", {"web": "PENDING"})["web"]["kind"] == "Deployment"
    assert "cannot get resource" in check(server, "Owners of pods", "failing")["detail"]


def test_settings_that_cannot_work_are_refused(lab, cluster):
    def refusal(*flags):
        return fleetlens("server", "--listen", "127.0.0.1:0", "--data", lab.folder, *flags, status=2).stderr

    assert "use --kubeconfig" in refusal("--kubernetes")
    assert "did you mean 'rig'" in refusal("--kubeconfig", cluster.kubeconfig, "--kube-context", "rigg")
    (lab.folder / "config.yaml").write_text("server:\n  kubernetes: true\nscaling: {mode: advise}\n")
    assert "only for Slurm" in refusal("--config", lab.folder / "config.yaml")


def test_nothing_is_missed_across_an_expired_watch_and_a_restart(lab, cluster):
    space = Namespace(cluster, "outage")
    space.node("o1", address="10.0.2.1")
    pods = {
        name: space.pod(name, None, "o1") for name in ("stays", "ends", "goes", "ends-later", "goes-later")
    }
    server = follow(lab, cluster)
    states = dict.fromkeys(pods, "RUNNING")
    listed(server, "outage", states)

    cluster.stop_apiserver()
    check(server, "Kubernetes", "failing")
    assert not listed(server, "outage", states)["stays"]["state_current"]

    # The server is held still while the cluster moves on, so that its version is gone when it wakes.
    server.process.send_signal(signal.SIGSTOP)
    cluster.start_apiserver(watch_cache="false")
    space.finish(pods["ends"], 3, "Error")
    space.delete(pods["goes"])
    for i in range(510):  # More than a page.
        newest = space.pod(f"new-{i}", operators("RayCluster", "new"), cpu="1")
    compact(cluster, newest["metadata"]["resourceVersion"])
    server.process.send_signal(signal.SIGCONT)

    states |= {"ends": "FAILED", "goes": "UNKNOWN", "new": "PENDING"}
    runs = listed(server, "outage", states)
    assert "the watch of pods has expired" in server.log.read_text()
    assert (runs["ends"]["exit_code"], runs["goes"]["end_estimated"], runs["new"]["cpu"]["count"]) == (
        3,
        True,
        510,
    )

    server.kill()
    space.finish(pods["ends-later"])
    space.delete(pods["goes-later"])
    server.start()
    after = listed(server, "outage", states | {"ends-later": "COMPLETED", "goes-later": "UNKNOWN"})
    assert {name: run["id"] for name, run in after.items()} == {name: run["id"] for name, run in runs.items()}
