"""The Helm chart, installed into a real kube-apiserver."""

import base64
import json
import re

import pytest
import yaml

from harness.chart import CHART, IMAGE, Release, install_crds, render, selects
from harness.common import ROOT
from harness.kubernetes import kubernetes
from harness.programs import fleetlens

DASHBOARDS = ROOT / "deploy" / "grafana" / "dashboards"
RULES = ROOT / "deploy" / "prometheus" / "rules.yml"
TOKENS = ("agent.token", "viewer.token", "admin.token")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with kubernetes(tmp_path_factory.mktemp("chart")) as cluster:
        yield cluster


def pod_of(owner):
    return owner["spec"]["template"]["spec"]


def config_of(objects, component, file):
    return yaml.safe_load(objects["ConfigMap", f"fleetlens-{component}"]["data"][file])


def test_it_installs_without_the_crds_and_upgrades_with_them(cluster, tmp_path):
    release = Release(cluster, "life")
    notes = release.apply()
    assert "lacks the Prometheus Operator's CRDs" in notes
    assert "found no default storage class" in notes
    assert release.all("configmaps", "grafana_dashboard") == []
    tokens = release.secret()
    assert set(tokens) == set(TOKENS)
    assert len(set(tokens.values())) == 3
    before = release.get("daemonsets", "fleetlens-agent")["spec"]["template"]["metadata"]["annotations"]

    # An administrator begins a rotation, and installs kube-prometheus-stack.
    tokens["agent.token"] = "a-new-token\n" + tokens["agent.token"]
    rotation = {"stringData": {"agent.token": tokens["agent.token"]}}
    cluster.request("PATCH", release.path("secrets") + "/fleetlens-tokens", rotation)
    install_crds(cluster)
    selector = {"matchLabels": {"release": "stack"}}
    prometheus = {
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "Prometheus",
        "metadata": {"name": "stack"},
    }
    prometheus["spec"] = {"serviceMonitorSelector": selector, "ruleSelector": selector}
    cluster.request("POST", "/apis/monitoring.coreos.com/v1/namespaces/default/prometheuses", prometheus)

    default = {"name": "gp3", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
    for metadata in ({"name": "gp2"}, default):
        storage = {"metadata": metadata, "provisioner": "ebs.csi.aws.com"}
        cluster.request("POST", "/apis/storage.k8s.io/v1/storageclasses", storage)

    cluster.helm("package", CHART, "--version=9.0.0", "--app-version=9.0.0", "--destination", tmp_path)
    values = {
        "server": {"replicas": 2, "retention": {"time": "90d"}},
        "agent": {"port": 9471},
        "ingress": {"enabled": True, "className": "alb", "host": "fleet.example", "tlsSecret": "fleet"},
        "prometheusRule": {"labels": {"team": "ml"}},
    }
    notes = release.apply(values, chart=tmp_path / "fleetlens-9.0.0.tgz")
    assert release.secret() == tokens
    assert "https://fleet.example/" in notes
    assert "WARNING" not in notes
    assert "serviceMonitorSelector" in notes
    assert "Our ServiceMonitor has release=stack" in notes
    assert selects({"release": "stack"}, release.get("servicemonitors", "fleetlens"))
    assert selects({"team": "ml"}, release.get("prometheusrules", "fleetlens"))
    assert len(release.all("configmaps", "grafana_dashboard=1")) == len(list(DASHBOARDS.glob("*.json")))
    servers = release.get("statefulsets", "fleetlens-server")
    assert servers["spec"]["replicas"] == 2
    assert pod_of(servers)["containers"][0]["image"] == "registry.example/fleetlens:9.0.0"
    after = release.get("daemonsets", "fleetlens-agent")["spec"]["template"]["metadata"]["annotations"]
    assert after != before, "the agents must restart to learn of the second replica"

    # A fresh installation with the CRDs, which finds the tokens that the last one left.
    cluster.helm("uninstall", "fleetlens", "--namespace", release.namespace)
    assert release.all("statefulsets") == []
    release.apply()
    assert release.secret() == tokens
    assert selects({"release": "stack"}, release.get("prometheusrules", "fleetlens"))


def test_an_existing_secret_is_used_and_what_it_lacks_is_named(cluster):
    release = Release(cluster, "own-tokens")
    data = {name: base64.b64encode(name.encode()).decode() for name in TOKENS[:2]}
    cluster.request("POST", release.path("secrets"), {"metadata": {"name": "ours"}, "data": data})
    notes = release.apply({"tokens": {"existingSecret": "ours"}, "server": {"retention": {"size": "30GB"}}})
    assert re.findall(r"found no (\S+) in the Secret ours", notes) == ["admin.token"]
    assert "30GB, leaves no room on a volume of 20Gi" in notes
    assert release.all("secrets", "app.kubernetes.io/name=fleetlens") == []
    for owner in release.all("statefulsets") + release.all("daemonsets"):
        assert [v["secret"]["secretName"] for v in pod_of(owner)["volumes"] if "secret" in v] == ["ours"]


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("server.replica=2", "replica"),
        ("server.replicas=0", "/server/replicas"),
        ("server.retention.time=30", "/server/retention/time"),
        ("server.retention.time=1h", "/server/retention/time"),
        ("server.persistence.size=20GiB", "/server/persistence/size"),
        ("server.config.listen=:80", "/server/config/listen"),
        ("agent.driverRoot=run/nvidia", "/agent/driverRoot"),
        ("agent.tolerations[0].operator=exists", "/agent/tolerations/0/operator"),
        ("ingress.path=/api", "/ingress/path"),
        ("ingress.host=https://fleet.example", "/ingress/host"),
        ("image.repository=registry.example:5000/fleetlens:1", "/image/repository"),
        ("image.repository=", "--set image.repository="),
    ],
)
def test_a_bad_value_is_refused_by_name(cluster, setting, named):
    assert named in cluster.helm("template", CHART, "--set", IMAGE, "--set", setting, status=1).stderr


def test_the_server_fits_the_restricted_policy_and_the_agent_requests_no_gpu(cluster):
    placed = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{}]}}}
    values = {
        "server": {"affinity": placed, "persistence": {"storageClass": "gp3", "size": "100Gi"}},
        "agent": {"privileged": False, "runtimeClassName": "nvidia", "driverRoot": "/run/nvidia/driver/"},
    }
    objects = render(cluster, values)
    servers, agent = (
        objects["StatefulSet", "fleetlens-server"],
        pod_of(objects["DaemonSet", "fleetlens-agent"]),
    )
    assert set(pod_of(servers)["affinity"]) == {"nodeAffinity", "podAntiAffinity"}
    assert agent["affinity"]["nodeAffinity"] != placed["nodeAffinity"]
    assert servers["spec"]["volumeClaimTemplates"][0]["spec"]["storageClassName"] == "gp3"
    assert config_of(objects, "server", "fleetlens-server-0.yaml")["server"]["retention_size"] == "76800MiB"

    assert agent["runtimeClassName"] == "nvidia"
    assert {"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"} in agent["containers"][0]["env"]
    assert (
        config_of(objects, "agent", "agent.yaml")["agent"]["nvidia_driver_root"] == "/host/run/nvidia/driver"
    )
    for pod in (agent, pod_of(servers)):
        assert set(pod["containers"][0]["resources"]["limits"]) == {"cpu", "memory"}

    # No controller makes the pods, so the API server is asked whether it would take them.
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": "strict", "labels": labels}})
    cluster.request(
        "POST", "/apis/node.k8s.io/v1/runtimeclasses", {"metadata": {"name": "nvidia"}, "handler": "nvidia"}
    )
    pod_of(servers)["volumes"].append({"name": "data", "persistentVolumeClaim": {"claimName": "data"}})
    for namespace, spec in (("strict", pod_of(servers)), ("default", agent)):
        path = f"/api/v1/namespaces/{namespace}/pods?dryRun=All&fieldValidation=Strict"
        cluster.request("POST", path, {"metadata": {"name": "trial"}, "spec": spec})


@pytest.mark.parametrize(
    ("state", "stays"),
    [(None, True), ("false", True), ("paused-for-driver-upgrade", False), ("paused-for-mig-change", False)],
)
def test_the_agent_leaves_while_the_gpu_operator_changes_the_driver(state, stays):
    affinity = yaml.safe_load((CHART / "values.yaml").read_text())["agent"]["affinity"]["nodeAffinity"]
    (term,) = affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    assert {rule["operator"] for rule in term["matchExpressions"]} == {"NotIn"}
    for client in ("dcgm-exporter", "device-plugin"):
        labels = {f"nvidia.com/gpu.deploy.{client}": state}
        assert (
            all(labels.get(rule["key"]) not in rule["values"] for rule in term["matchExpressions"]) == stays
        )


def test_an_ingress_keeps_a_browser_on_one_replica(cluster):
    mine = {"nginx.ingress.kubernetes.io/session-cookie-name": "mine"}
    ingress = {"enabled": True, "className": "nginx", "path": "/tools/fleet/", "annotations": mine}
    objects = render(cluster, {"server": {"replicas": 2}, "ingress": ingress})
    made = objects["Ingress", "fleetlens"]
    annotations = made["metadata"]["annotations"]
    assert annotations.items() >= (mine | {"nginx.ingress.kubernetes.io/affinity": "cookie"}).items()
    assert "stickiness.enabled=true" in annotations["alb.ingress.kubernetes.io/target-group-attributes"]
    assert made["spec"]["ingressClassName"] == "nginx"
    (route,) = made["spec"]["rules"][0]["http"]["paths"]
    assert route["path"] == config_of(objects, "server", "fleetlens-server-1.yaml")["server"]["base_path"]
    service = objects["Service", route["backend"]["service"]["name"]]["spec"]
    assert service["sessionAffinity"] == "ClientIP"
    assert selects(service["selector"], objects["StatefulSet", "fleetlens-server"]["spec"]["template"])


def test_only_one_replica_sends_samples_on(cluster):
    def of_replicas(config):
        objects = render(cluster, {"server": {"replicas": 2, "config": config}})
        sections = [config_of(objects, "server", f"fleetlens-server-{n}.yaml")["server"] for n in (0, 1)]
        pushed = [target["name"] for target in config_of(objects, "agent", "agent.yaml")["agent"]["push"]]
        return [set(section) & set(config) for section in sections], pushed

    forward = {"remote_write": [{"url": "https://mimir.example/push"}]}
    assert of_replicas(forward) == ([{"remote_write"}, set()], ["server-0", "server-1"])
    # A replica that neither stores nor forwards would refuse the agents' samples.
    assert of_replicas(forward | {"prometheus": "https://mimir.example"})[1] == ["server-0"]


def test_the_rules_and_dashboards_are_the_projects_own(cluster):
    dashboards = {"labels": {"grafana_dashboard": None, "boards": "ml"}, "namespace": "grafana"}
    objects = render(cluster, {"serviceMonitor": {"besideNodeExporter": False}, "dashboards": dashboards})
    assert objects["PrometheusRule", "fleetlens"]["spec"] == yaml.safe_load(RULES.read_text())
    for file in DASHBOARDS.glob("*.json"):
        made = objects["ConfigMap", f"fleetlens-dashboard-{file.stem}"]
        assert json.loads(made["data"][f"fleetlens-{file.name}"]) == json.loads(file.read_text())
        assert made["metadata"]["namespace"] == "grafana"
        assert made["metadata"]["labels"]["boards"] == "ml"
        assert "grafana_dashboard" not in made["metadata"]["labels"]


def test_any_release_name_gives_valid_names(cluster):
    words = ["install", "1." + "x" * 51, CHART, "--set", IMAGE, "--set", "server.persistence.enabled=false"]
    assert "the history ends with the server's pod" in cluster.helm(*words).stdout
    (servers,) = cluster.request("GET", "/apis/apps/v1/namespaces/default/statefulsets")["items"]
    assert len(servers["metadata"]["name"]) <= 52, "its pods get a label of this name and 11 more characters"


def test_the_chart_has_the_programs_version_and_the_images_user(cluster):
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == fleetlens("--version").stdout.split()[-1]
    user = pod_of(render(cluster)["StatefulSet", "fleetlens-server"])["securityContext"]
    assert f"\nUSER {user['runAsUser']}:{user['runAsGroup']}\n" in (ROOT / "Dockerfile").read_text()
