"""A real etcd and kube-apiserver on loopback.

No controller, scheduler or kubelet runs, so a test creates the nodes and pods and sets their status itself.
kubectl and helm are given this rig's kubeconfig and a home inside its folder, so they see no other cluster.
"""

import json
import os
import secrets
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness.access import ask, certificate, run
from harness.common import ROOT, environment, eventually, free_ports, require_programs

PROGRAMS = Path(os.environ.get("KUBE_PREFIX", ROOT / "build" / "tools" / "kubernetes-server")) / "bin"


class Kubernetes:
    """`ca`, a certificate and its key, signs the API server and is trusted by it for clients."""

    def __init__(self, folder):
        self.folder = folder
        self.ca = certificate(folder, "ca")
        self.ca_file = self.ca[0]
        self.admin_token = secrets.token_hex(16)
        self._port = free_ports(3)
        self.url, self._etcd_url = f"https://127.0.0.1:{self._port}", f"http://127.0.0.1:{self._port + 1}"
        self.kubeconfig = self.kubeconfig_for("admin", token=self.admin_token)
        self._tls = ssl.create_default_context(cafile=self.ca_file)
        self._serving = certificate(folder, "apiserver", issuer=self.ca)
        self._processes = {}
        run("openssl", "genrsa", "-out", folder / "accounts.key", "2048")
        (folder / "tokens.csv").write_text(f"{self.admin_token},admin,1,system:masters\n")

    def kubeconfig_for(self, name, **user):
        """The path of a new kubeconfig for this cluster, with `user` as the credentials."""
        cluster = {"server": self.url, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "rig", "cluster": cluster}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": "rig", "context": {"cluster": "rig", "user": name}}],
            "current-context": "rig",
        }
        file = self.folder / f"{name}.kubeconfig"
        file.touch(0o600)
        file.write_text(json.dumps(config))
        return file

    def ask(self, method, path, body=None, token=None):
        """The reply, whatever its status. A PATCH is a merge patch."""
        headers = {"Authorization": f"Bearer {token or self.admin_token}"}
        if method == "PATCH":
            headers["Content-Type"] = "application/merge-patch+json"
        return ask(self.url + path, headers, body, method, self._tls)

    def request(self, method, path, body=None):
        """The JSON answer to an administrator's request, which must succeed."""
        reply = self.ask(method, path, body)
        assert reply.status < 300, reply.text
        return reply.json

    def token_of(self, namespace, service_account):
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{service_account}/token"
        return self.request("POST", path, {"spec": {}})["status"]["token"]

    def kubectl(self, *arguments, feed=None, status=0):
        return self._client("kubectl", arguments, feed, status)

    def helm(self, *arguments, feed=None, status=0):
        return self._client("helm", arguments, feed, status)

    def _client(self, program, arguments, feed, status):
        result = subprocess.run(
            [PROGRAMS / program, *map(str, arguments)],
            env=environment(KUBECONFIG=self.kubeconfig, HOME=self.folder / "home"),
            input=feed or "",
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def _start(self, program, flags):
        words = [PROGRAMS / program, *(f"--{name}={value}" for name, value in flags.items())]
        with (self.folder / f"{program}.log").open("a") as log:
            self._processes[program] = subprocess.Popen(words, env=environment(), stdout=log, stderr=log)

    def _wait(self, program, ready):
        process = self._processes[program]
        eventually(lambda: process.poll() is not None or ready())
        assert process.poll() is None, (self.folder / f"{program}.log").read_text()[-3000:]

    def _stop(self, program):
        process = self._processes.pop(program)
        process.kill()
        process.wait()

    def start_etcd(self):
        peer = f"http://127.0.0.1:{self._port + 2}"
        flags = {
            "data-dir": self.folder / "etcd",
            "listen-client-urls": self._etcd_url,
            "advertise-client-urls": self._etcd_url,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
        }
        self._start("etcd", flags)
        self._wait("etcd", lambda: ask(f"{self._etcd_url}/health").status == 200)

    def start_apiserver(self, **more_flags):
        """Returns once it is ready. `more_flags` are written with `_` for `-`: watch_cache="false"."""
        flags = {
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self._port,
            "endpoint-reconciler-type": "none",
            "etcd-servers": self._etcd_url,
            "tls-cert-file": self._serving[0],
            "tls-private-key-file": self._serving[1],
            "client-ca-file": self.ca_file,
            "token-auth-file": self.folder / "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-key-file": self.folder / "accounts.key",
            "service-account-signing-key-file": self.folder / "accounts.key",
            "service-account-issuer": self.url,
            "service-cluster-ip-range": "127.1.0.0/24",
            # No controller makes each namespace's `default` account, without which this refuses every pod.
            "disable-admission-plugins": "ServiceAccount",
            "allow-privileged": "true",
        }
        self._start("kube-apiserver", flags | {k.replace("_", "-"): v for k, v in more_flags.items()})
        paths = ("/readyz", "/api/v1/namespaces/default")
        self._wait("kube-apiserver", lambda: all(self.ask("GET", path).status == 200 for path in paths))

    def stop_apiserver(self):
        self._stop("kube-apiserver")

    def close(self):
        for program in list(self._processes):
            self._stop(program)


@contextmanager
def kubernetes(folder):
    """An empty cluster, with its files in `folder`/kubernetes."""
    require_programs(*(str(PROGRAMS / name) for name in ("etcd", "kube-apiserver", "kubectl", "helm")))
    (folder / "kubernetes").mkdir(parents=True)
    cluster = Kubernetes(folder / "kubernetes")
    try:
        cluster.start_etcd()
        cluster.start_apiserver()
        yield cluster
    finally:
        cluster.close()
