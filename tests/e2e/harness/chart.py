"""Installs the Helm chart, and starts its pods' programs as a kubelet would, but with no container."""

import base64
import json
import re

import yaml

from harness.common import ROOT, free_ports
from harness.programs import FLEETLENS, Daemon, Server

CHART = ROOT / "deploy" / "helm" / "fleetlens"
IMAGE = "image.repository=registry.example/fleetlens"
CRDS = {
    "ServiceMonitor": "servicemonitors",
    "PrometheusRule": "prometheusrules",
    "Prometheus": "prometheuses",
}
GROUPS = {
    "/api/v1": ("configmaps", "secrets", "services", "serviceaccounts"),
    "/apis/apps/v1": ("daemonsets", "statefulsets"),
    "/apis/networking.k8s.io/v1": ("ingresses",),
    "/apis/policy/v1": ("poddisruptionbudgets",),
    "/apis/monitoring.coreos.com/v1": tuple(CRDS.values()),
}

# The fields that we use, as the Prometheus Operator 0.87 has them. `dict` stands for a map of texts.
RELABELING = dict.fromkeys(("action", "regex", "replacement", "targetLabel"), str) | {"sourceLabels": [str]}
ENDPOINT = {
    "port": str,
    "interval": str,
    "honorLabels": bool,
    "authorization": {"type": str, "credentials": {"name": str, "key": str}},
    "relabelings": [RELABELING],
    "metricRelabelings": [RELABELING],
}
SELECTOR = {"matchLabels": dict, "matchExpressions": [{"key": str, "operator": str, "values": [str]}]}
RULE = dict.fromkeys(("alert", "record", "expr", "for"), str) | {"labels": dict, "annotations": dict}
SPECS = {
    "ServiceMonitor": {"selector": SELECTOR, "endpoints": [ENDPOINT]},
    "PrometheusRule": {"groups": [{"name": str, "rules": [RULE]}]},
    "Prometheus": {"serviceMonitorSelector": SELECTOR, "ruleSelector": SELECTOR},
}


def schema_of(shape):
    if isinstance(shape, dict):
        return {"type": "object", "properties": {key: schema_of(part) for key, part in shape.items()}}
    if isinstance(shape, list):
        return {"type": "array", "items": schema_of(shape[0])}
    if shape is dict:
        return {"type": "object", "additionalProperties": {"type": "string"}}
    return {"type": {str: "string", bool: "boolean"}[shape]}


def install_crds(cluster):
    """The Prometheus Operator's kinds. Helm 4 fails on a field that they lack."""
    for kind, plural in CRDS.items():
        schema = {"openAPIV3Schema": schema_of({"spec": SPECS[kind]})}
        spec = {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        crd = {"metadata": {"name": f"{plural}.monitoring.coreos.com"}, "spec": spec}
        cluster.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd)
    cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")


def render(cluster, values=None, name="fleetlens"):
    """The objects by kind and name, as for a cluster with the CRDs."""
    kinds = [f"--api-versions=monitoring.coreos.com/v1/{kind}" for kind in CRDS]
    words = ["template", name, CHART, "--set", IMAGE, "--values=-", *kinds]
    text = cluster.helm(*words, feed=json.dumps(values or {})).stdout
    return {(item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(text) if item}


def selects(selector, item):
    return selector.items() <= item["metadata"]["labels"].items()


class Release:
    """One named fleetlens, in a namespace of its own."""

    def __init__(self, cluster, namespace):
        self.cluster = cluster
        self.namespace = namespace
        cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})

    def apply(self, values=None, chart=CHART):
        """Installs or upgrades it, and gives the notes."""
        words = ["upgrade", "--install", "fleetlens", chart, "--namespace", self.namespace, "--set", IMAGE]
        return self.cluster.helm(*words, "--values=-", feed=json.dumps(values or {})).stdout

    def path(self, plural):
        group = next(group for group, plurals in GROUPS.items() if plural in plurals)
        return f"{group}/namespaces/{self.namespace}/{plural}"

    def get(self, plural, name):
        return self.cluster.request("GET", f"{self.path(plural)}/{name}")

    def all(self, plural, selector=""):
        return self.cluster.request("GET", f"{self.path(plural)}?labelSelector={selector}")["items"]

    def secret(self, name="fleetlens-tokens"):
        return {
            key: base64.b64decode(text).decode() for key, text in self.get("secrets", name)["data"].items()
        }


class Replica(Server):
    def bearer(self, role):
        return {"Authorization": "Bearer " + (self.tokens / f"{role}.token").read_text().split()[0]}


class Pods:
    """Runs a release's containers with their own arguments, variables and files.

    Only places change: each mount becomes a folder of the lab, and each address a port on loopback.
    """

    def __init__(self, lab, release):
        self.lab = lab
        self.release = release
        self.servers = release.get("statefulsets", "fleetlens-server")
        spec = self.servers["spec"]
        service = release.get("services", spec["serviceName"])
        assert service["spec"]["clusterIP"] == "None", "only a headless Service gives each pod a name"
        assert selects(service["spec"]["selector"], spec["template"])
        self.ports = {f"fleetlens-server-{ordinal}": free_ports() for ordinal in range(spec["replicas"])}
        port = spec["template"]["spec"]["containers"][0]["ports"][0]["containerPort"]
        self.addresses = {
            f"{pod}.{spec['serviceName']}.{release.namespace}.svc:{port}": f"127.0.0.1:{local}"
            for pod, local in self.ports.items()
        }

    def server(self, ordinal):
        name = f"fleetlens-server-{ordinal}"
        replica = self._prepare(Replica, self.servers, name, self.ports[name])
        replica.tokens = self.lab.folder / name / "tokens"
        replica.client_env = {"FLEETLENS_TOKEN_FILE": replica.env["FLEETLENS_TOKEN_FILE"]}
        return self.lab.add(replica)

    def agent(self, node, **env):
        """The node's root is the lab's folder of that name."""
        agents = self.release.get("daemonsets", "fleetlens-agent")
        return self.lab.add(self._prepare(Daemon, agents, f"agent-{node}", free_ports(), node, env))

    def _prepare(self, kind, owner, name, port, node=None, env=None):
        pod = owner["spec"]["template"]["spec"]
        (container,) = pod["containers"]
        home = self.lab.folder / name
        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        claims = [claim["metadata"]["name"] for claim in owner["spec"].get("volumeClaimTemplates", [])]
        volumes |= {claim: {} for claim in claims}

        places = self.addresses | {f" :{container['ports'][0]['containerPort']}": f" 127.0.0.1:{port}"}
        files = {}
        for mount in container["volumeMounts"]:
            volume, folder = volumes[mount["name"]], home / mount["name"]
            if "hostPath" in volume:
                folder = self.lab.folder / node / volume["hostPath"]["path"].lstrip("/")
            folder.mkdir(parents=True, exist_ok=True)
            places[mount["mountPath"]] = str(folder)
            files |= {folder / file: text for file, text in self._files_of(volume).items()}
        pattern = re.compile("|".join(map(re.escape, sorted(places, key=len, reverse=True))))

        def moved(text):
            return pattern.sub(lambda match: places[match[0]], text)

        for path, text in files.items():
            path.write_text(moved(text))
            path.chmod(0o440)
            assert not re.search(r"listen: (?!127\.0\.0\.1:)|\burl: (?!http://127\.0\.0\.1:)", moved(text))

        fields = {"metadata.name": name, "spec.nodeName": node}
        variables = {
            item["name"]: moved(item.get("value") or fields[item["valueFrom"]["fieldRef"]["fieldPath"]])
            for item in container["env"]
        }
        words = [re.sub(r"\$\((\w+)\)", lambda m: variables[m[1]], moved(word)) for word in container["args"]]
        if pod.get("automountServiceAccountToken", True):
            words += ["--kube-service-account", self._account(home, pod["serviceAccountName"])]
            host, api_port = self.release.cluster.url.removeprefix("https://").split(":")
            variables |= {"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": api_port}

        probe = container["readinessProbe"]["httpGet"]["path"]
        daemon = kind([FLEETLENS, *words], port, home / "log", variables | (env or {}), ready=probe)
        daemon.container = container
        return daemon

    def _files_of(self, volume):
        if "configMap" in volume:
            return self.release.get("configmaps", volume["configMap"]["name"])["data"]
        if "secret" in volume:
            data = self.release.secret(volume["secret"]["secretName"])
            return {item["path"]: data[item["key"]] for item in volume["secret"].get("items", [])} or data
        return {}

    def _account(self, home, name):
        folder = home / "serviceaccount"
        folder.mkdir()
        (folder / "token").write_text(self.release.cluster.token_of(self.release.namespace, name))
        (folder / "ca.crt").write_text(self.release.cluster.ca_file.read_text())
        (folder / "namespace").write_text(self.release.namespace)
        return folder


def scrape_config(endpoint, targets, token=None):
    """What the Prometheus Operator makes of an endpoint. `targets` maps daemons to their labels."""

    def rules(key):
        return [
            {re.sub("[A-Z]", lambda m: "_" + m[0].lower(), name): value for name, value in rule.items()}
            for rule in endpoint.get(key, [])
        ]

    config = {
        "job_name": endpoint["port"],
        "scrape_interval": endpoint["interval"],
        "honor_labels": endpoint["honorLabels"],
        "static_configs": [
            {"targets": [daemon.url.removeprefix("http://")], "labels": labels}
            for daemon, labels in targets.items()
        ],
        "relabel_configs": rules("relabelings"),
        "metric_relabel_configs": rules("metricRelabelings"),
    }
    if token:
        config["authorization"] = {"type": endpoint["authorization"]["type"], "credentials": token}
    return config
