"""The real server and agent, started by what the Helm chart installs."""

import json
import re
import shutil
from datetime import UTC, datetime

import pytest

from harness.chart import Pods, Release, install_crds, scrape_config
from harness.common import BUILD, eventually, require_programs
from harness.dashboards import ask, expressions, query
from harness.kubernetes import kubernetes
from harness.programs import Lab, http

NODE = "ip-10-0-0-7.ec2.internal"
VALUES = {
    "clusterName": "ml",
    "server": {"replicas": 2, "config": {"interval": "1s"}},
    "agent": {"config": {"interval": "500ms"}},
    "ingress": {"enabled": True, "host": "fleet.example", "path": "/fleetlens"},
    "serviceMonitor": {"interval": "1s"},
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("pods"))
    yield lab
    lab.close()


@pytest.fixture(scope="module")
def cluster(lab):
    with kubernetes(lab.folder) as cluster:
        install_crds(cluster)
        resources = {"cpu": "8", "memory": "64Gi", "nvidia.com/gpu": "4"}
        node = {
            "metadata": {"name": NODE},
            "spec": {"providerID": "aws:///us-east-1a/i-0123456789abcdef0"},
            "status": {
                "capacity": resources,
                "allocatable": resources,
                "conditions": [{"type": "Ready", "status": "True"}],
            },
        }
        cluster.request("POST", "/api/v1/nodes", node)
        yield cluster


@pytest.fixture(scope="module")
def release(cluster):
    release = Release(cluster, "watching")
    release.apply(VALUES)
    return release


@pytest.fixture(scope="module")
def pods(lab, release):
    return Pods(lab, release)


@pytest.fixture(scope="module")
def replicas(pods):
    return [pods.server(0), pods.server(1)]


@pytest.fixture(scope="module")
def agent(lab, pods, replicas):
    """On a node whose driver is the GPU Operator's, where the loader would not look."""
    root = lab.folder / NODE
    efa = "sys/class/infiniband/efa_0/ports/1/hw_counters"
    for folder in ("sys/fs/cgroup", "run/nvidia/driver/usr/lib64", efa):
        (root / folder).mkdir(parents=True)
    (root / efa / "tx_bytes").write_text("1000\n")
    (root / "proc").symlink_to("/proc")
    library = "libnvidia-ml.so.1"
    shutil.copy(BUILD / "tests" / "fakes" / library, root / "run/nvidia/driver/usr/lib64" / library)
    return pods.agent(NODE, FAKE_NVML_STATE=lab.gpus(NODE).path)


def test_the_probes_are_answered(replicas, agent):
    for daemon in (*replicas, agent):
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            request = daemon.container[probe]["httpGet"]
            assert request["port"] == daemon.container["ports"][0]["name"]
            assert http(daemon.url + request["path"])[0] == 200


def test_an_agents_samples_reach_both_replicas_and_one_that_was_away(replicas, agent):
    def kept(replica):
        text = http(replica.url + "/metrics", headers=replica.bearer("viewer"))[1]
        return re.search(r'fleetlens_received_samples_total\{outcome="kept"\} [1-9]', text)

    def failing():
        series = agent.metrics().items()
        return [name for name, value in series if name.startswith("fleetlens_push_failing") and value]

    for replica in replicas:
        eventually(lambda replica=replica: kept(replica))
        eventually(lambda replica=replica: "NVIDIA H100" in replica.cli("node", NODE).stdout)

    replicas[1].stop()
    (target,) = eventually(failing)
    assert 'name="server-1"' in target
    replicas[1].start()
    eventually(lambda: kept(replicas[1]) and not failing())


def test_readers_need_the_secrets_token_under_the_ingress_path(lab, release, replicas, agent):
    ingress = {"Host": "fleet.example", "X-Forwarded-For": "192.0.2.1"}
    viewer = {"Authorization": "Bearer " + release.secret()["viewer.token"]}
    for replica in replicas:
        assert http(replica.url + "/fleetlens/", headers=ingress)[0] == 200
        assert http(replica.url + "/fleetlens/api/v1/nodes", headers=ingress)[0] == 401
        assert http(replica.url + "/fleetlens/api/v1/nodes", headers=ingress | viewer)[0] == 200
    assert [file.name for file in (lab.folder / f"agent-{NODE}" / "tokens").iterdir()] == ["agent.token"]
    assert list((lab.folder / "fleetlens-server-0" / "data").glob("*.token")) == []


def test_anonymous_viewers_read_and_do_not_write(cluster, tmp_path):
    release = Release(cluster, "open")
    release.apply({"server": {"anonymous": True, "persistence": {"enabled": False}}})
    lab = Lab(tmp_path)
    try:
        server = Pods(lab, release).server(0)
        assert http(server.url + "/api/v1/nodes", headers={"X-Forwarded-For": "192.0.2.1"})[0] == 200
        assert http(server.write_url, b"samples")[0] == 401
    finally:
        lab.close()


def test_beside_a_node_exporter_no_host_series_comes_twice(lab, release, replicas, agent):
    require_programs("prometheus", "prometheus-node-exporter")
    endpoints = {
        item["port"]: item for item in release.get("servicemonitors", "fleetlens")["spec"]["endpoints"]
    }
    own = {"namespace": "watching", "container": "ours", "__meta_kubernetes_pod_node_name": NODE}
    servers = {
        replica: own | {"__meta_kubernetes_pod_name": f"fleetlens-server-{ordinal}"}
        for ordinal, replica in enumerate(replicas)
    }
    credentials = endpoints["http"]["authorization"]["credentials"]
    exporter = {"targets": [lab.node_exporter().url.removeprefix("http://")]}
    scrapes = [
        scrape_config(endpoints["metrics"], {agent: own | {"pod": "fleetlens-agent-x"}}),
        scrape_config(endpoints["http"], servers, release.secret(credentials["name"])[credentials["key"]]),
        {"job_name": "node-exporter", "scrape_interval": "2s", "static_configs": [exporter]},
    ]
    rules = release.get("prometheusrules", "fleetlens")["spec"]
    (lab.folder / "rules.json").write_text(json.dumps(rules))
    prometheus = lab.prometheus({"scrape_configs": scrapes, "rule_files": [str(lab.folder / "rules.json")]})
    eventually(lambda: len(query(prometheus, "up == 1")) == 4)
    eventually(lambda: len(query(prometheus, "fleetlens_alerts_last_evaluation_timestamp_seconds")) == 2)

    def names(job):
        return set(ask(prometheus, "label/__name__/values", **{"match[]": f'{{job="{job}"}}'}))

    ours = names("fleetlens")
    assert {name for name in ours if name.startswith("node_")} == {
        "node_amazonefa_info",
        "node_amazonefa_tx_bytes",
    }
    assert "node_memory_MemTotal_bytes" in names("node-exporter")
    gpus = query(prometheus, f'DCGM_FI_DEV_GPU_UTIL{{cluster="ml", node="{NODE}", pod="", namespace=""}}')
    assert len(gpus) == 4

    (twice,) = [r for g in rules["groups"] for r in g["rules"] if r.get("alert") == "FleetlensSeriesTwice"]
    assert query(prometheus, twice["expr"]) == []

    # What the dashboards ask of node_exporter's is renamed, or is a second choice after the agent's totals.
    boards = [
        text for made in release.all("configmaps", "grafana_dashboard") for text in made["data"].values()
    ]
    asked = " ".join(expression for board in boards for expression in expressions(json.loads(board)))
    renamed = set(re.findall(r"\bfleetlens_host_\w+", asked))
    assert "fleetlens_host_memory_MemTotal_bytes" in renamed
    assert renamed <= ours
    for name in re.findall(r"\bnode_\w+(?=\{)", asked):
        assert name.startswith(
            ("node_amazonefa_", "node_cpu_", "node_disk_", "node_network_", "node_infiniband_")
        )


def test_the_servers_account_turns_pods_into_runs(cluster, replicas, agent):
    def create(path, body, owner=None):
        if owner:
            reference = {key: owner[key] for key in ("apiVersion", "kind")} | {"controller": True}
            body["metadata"]["ownerReferences"] = [
                reference | {k: owner["metadata"][k] for k in ("name", "uid")}
            ]
        return cluster.request("POST", path, body)

    container = {"name": "main", "image": "model", "resources": {"limits": {"nvidia.com/gpu": 2}}}
    template = {
        "metadata": {"labels": {"app": "serve"}},
        "spec": {"containers": [container], "nodeName": NODE},
    }
    spec = {"selector": {"matchLabels": {"app": "serve"}}, "template": template}
    apps, path = "/apis/apps/v1/namespaces/default", "/api/v1/namespaces/default/pods"
    deployment = create(f"{apps}/deployments", {"metadata": {"name": "serve"}, "spec": spec})
    replica_set = create(f"{apps}/replicasets", {"metadata": {"name": "serve-1"}, "spec": spec}, deployment)
    running = {"status": {"phase": "Running", "startTime": f"{datetime.now(UTC):%FT%TZ}"}}
    for name in ("serve-1-a", "serve-1-b"):
        create(path, {"metadata": {"name": name}, "spec": template["spec"]}, replica_set)
        cluster.request("PATCH", f"{path}/{name}/status", running)

    def measured(replica):
        run = replica.run("default/serve", "RUNNING")
        assert run["accelerators"]["count"] == 4
        assert run["accelerators"]["utilization"] == pytest.approx(0.4)
        return run

    for replica in replicas:
        run = eventually(lambda replica=replica: measured(replica))
        assert run["job_id"] == deployment["metadata"]["uid"]
        assert [(node["name"], node["instance_id"]) for node in run["nodes"]] == [
            (NODE, "i-0123456789abcdef0")
        ]


def test_the_accounts_can_do_nothing_else(cluster, release):
    def rights(token):
        review = {"spec": {"namespace": release.namespace}}
        path = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
        rules = cluster.ask("POST", path, review, token).json["status"]["resourceRules"]
        return {
            (resource, verb) for rule in rules for resource in rule["resources"] for verb in rule["verbs"]
        }

    cluster.request("POST", release.path("serviceaccounts"), {"metadata": {"name": "anyone"}})
    anyone, server, agent = (
        cluster.token_of(release.namespace, name)
        for name in ("anyone", "fleetlens-server", "fleetlens-agent")
    )
    assert rights(agent) == rights(anyone)
    watched = {(resource, verb) for resource in ("pods", "nodes") for verb in ("get", "list", "watch")}
    assert rights(server) - rights(anyone) == watched | {("replicasets", "get"), ("jobs", "get")}
    assert cluster.ask("GET", release.path("secrets") + "/fleetlens-tokens", token=server).status == 403
    assert cluster.ask("DELETE", f"/api/v1/nodes/{NODE}", token=server).status == 403
