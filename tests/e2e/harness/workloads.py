"""Plays the controllers and kubelets of a real API server: makes objects, and sets their status."""

import time
from datetime import UTC, datetime

from harness.access import ask

GROUPS = {"Job": "batch", "CronJob": "batch"}
TEMPLATE = {
    "metadata": {"labels": {"app": "a"}},
    "spec": {"containers": [{"name": "main", "image": "none"}]},
}
JOB = {"template": {"spec": TEMPLATE["spec"] | {"restartPolicy": "Never"}}}
SPECS = {"Job": JOB, "CronJob": {"schedule": "0 * * * *", "jobTemplate": {"spec": JOB}}}


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def operators(kind, name):
    """An owner of a kind for which the cluster has no definition. The API server does not mind."""
    return {"apiVersion": "example.org/v1", "kind": kind, "metadata": {"name": name, "uid": f"uid-of-{name}"}}


def _metadata(name, owner, labels=None):
    metadata = {"name": name, "labels": labels or {}}
    if owner:
        reference = {key: owner[key] for key in ("apiVersion", "kind")} | {"controller": True}
        metadata["ownerReferences"] = [reference | {key: owner["metadata"][key] for key in ("name", "uid")}]
    return metadata


def path_of(thing):
    root = "/api/v1" if thing["apiVersion"] == "v1" else f"/apis/{thing['apiVersion']}"
    metadata = thing["metadata"]
    place = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return f"{root}{place}/{thing['kind'].lower()}s/{metadata['name']}"


def compact(cluster, version):
    """Makes etcd forget all that came before this resourceVersion."""
    assert ask(f"{cluster._etcd_url}/v3/kv/compaction", {}, {"revision": version}).status == 200


class Namespace:
    def __init__(self, cluster, name):
        self.cluster, self.name = cluster, name
        assert cluster.ask("POST", "/api/v1/namespaces", {"metadata": {"name": name}}).status in (201, 409)

    def set_status(self, thing, **status):
        return self.cluster.request("PATCH", f"{path_of(thing)}/status", {"status": status})

    def node(self, name, provider_id="", labels=None, address="10.0.0.1", **resources):
        body = {"metadata": _metadata(name, None, labels), "spec": {"providerID": provider_id}}
        has = {"cpu": "15890m", "memory": "64Gi", **resources}
        return self.set_status(
            self.cluster.request("POST", "/api/v1/nodes", body),
            capacity=has,
            allocatable=has,
            addresses=[{"type": "InternalIP", "address": address}],
            conditions=[{"type": "Ready", "status": "True"}],
        )

    def owner(self, kind, name, owner=None):
        spec = SPECS.get(kind, {"selector": {"matchLabels": {"app": "a"}}, "template": TEMPLATE})
        path = f"/apis/{GROUPS.get(kind, 'apps')}/v1/namespaces/{self.name}/{kind.lower()}s"
        return self.cluster.request("POST", path, {"metadata": _metadata(name, owner), "spec": spec})

    def pod(self, name, owner=None, node=None, start=None, labels=None, **limits):
        """With a node it runs, since `start` or now."""
        container = {"name": "main", "image": "none", "resources": {"limits": limits}}
        spec = {"containers": [container], "nodeName": node, "restartPolicy": "Never"}
        body = {"metadata": _metadata(name, owner, labels), "spec": spec}
        pod = self.cluster.request("POST", f"/api/v1/namespaces/{self.name}/pods", body)
        return self.set_status(pod, phase="Running", startTime=stamp(start or time.time())) if node else pod

    def finish(self, pod, code=0, reason="Completed", end=None):
        ended = {"exitCode": code, "reason": reason, "finishedAt": stamp(end or time.time())}
        container = {"name": "main", "image": "none", "imageID": "", "ready": False, "restartCount": 0}
        statuses = [container | {"state": {"terminated": ended}}]
        return self.set_status(pod, phase="Failed" if code else "Succeeded", containerStatuses=statuses)

    def delete(self, thing):
        options = "gracePeriodSeconds=0&propagationPolicy=Background"
        self.cluster.request("DELETE", f"{path_of(thing)}?{options}")

    def account(self, name, owners=True):
        """The token of a new service account with the rights that the docs ask for."""
        rules = [{"apiGroups": [""], "resources": ["pods", "nodes"], "verbs": ["get", "list", "watch"]}]
        if owners:
            rules.append(
                {"apiGroups": ["apps", "batch"], "resources": ["replicasets", "jobs"], "verbs": ["get"]}
            )
        named = {"metadata": {"name": name}}
        binding = {
            "roleRef": {"kind": "ClusterRole", "name": name},
            "subjects": [
                {"kind": "ServiceAccount", "name": name, "namespace": self.name},
                {"kind": "User", "name": name},
            ],
        }
        rbac = "/apis/rbac.authorization.k8s.io/v1"
        self.cluster.request("POST", f"/api/v1/namespaces/{self.name}/serviceaccounts", named)
        self.cluster.request("POST", f"{rbac}/clusterroles", named | {"rules": rules})
        self.cluster.request("POST", f"{rbac}/clusterrolebindings", named | binding)
        return self.cluster.token_of(self.name, name)
