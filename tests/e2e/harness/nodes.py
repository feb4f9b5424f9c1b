"""Made-up cluster nodes for install.sh. Each has namespaces of its own, in which /etc, /opt, /usr and /var
are overlays, so the script runs as it is and leaves the machine as it was. Stand-ins: tests/fakes/node."""

import hashlib
import io
import json
import os
import platform
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from harness.common import PATH, ROOT, environment, free_ports, require_programs
from harness.doctor import Report
from harness.programs import FLEETLENS, fleetlens

FAKES = ROOT / "tests" / "fakes" / "node"
UNSHARE = ["unshare", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
BUCKET = "s3://bucket/fleetlens"


def make_package(folder, version, program=None):
    """A tarball with the release's layout. Its program is the built one, or that text."""
    name = f"fleetlens-{version}-linux-{platform.machine()}"
    files = {
        "bin/fleetlens": program.encode() if program else FLEETLENS.read_bytes(),
        "share/version": version.encode(),  # So that each has its own checksum.
        "share/bash-completion/completions/fleetlens": b"# completion\n",
    }
    for unit in (ROOT / "deploy" / "package").glob("*.service"):
        files[f"lib/systemd/system/{unit.name}"] = unit.read_bytes()
    with tarfile.open(folder / f"{name}.tar.gz", "w:gz", compresslevel=0) as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(f"{name}/{path}")
            entry.size, entry.mode, entry.uid = len(content), 0o755 if path.startswith("bin") else 0o644, 4321
            archive.addfile(entry, io.BytesIO(content))
    return folder / f"{name}.tar.gz"


def checksum_of(package):
    return hashlib.sha256(package.read_bytes()).hexdigest()


class Node:
    def __init__(self, folder, name, files, env):
        self.name = name
        self.folder = folder
        self.env = env
        for path, content in files.items():
            file = folder / "upper" / path.lstrip("/")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        words = [*UNSHARE, FAKES / "boot", folder, name]
        self.process = subprocess.Popen(words, env=env, stdout=subprocess.PIPE, text=True)
        if self.process.stdout.readline() != "up\n":
            self.close()
            pytest.skip("a made-up node needs namespaces and overlay mounts")
        self.pid = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().strip()
        self.enter = ["nsenter", "--target", self.pid, "--mount", "--uts", "--pid"]

    def __call__(self, *words, status=0, feed=None, **env):
        """What the command prints on the node."""
        result = subprocess.run(
            [*self.enter, *map(str, words)],
            env=self.env | env,
            input=feed or "",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        assert result.returncode == status, result.stdout
        return result.stdout

    def as_nobody(self, *words, status=0):
        """With no variable that could help."""
        user = ["setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"]
        return self(*user, "env", "-i", "PATH=/usr/bin", *words, status=status)

    def path(self, path):
        """For a path with no absolute link in it."""
        return Path(f"/proc/{self.pid}/root{path}")

    def config(self, name="fleetlens"):
        return yaml.safe_load(self.path(f"/etc/fleetlens/{name}.yaml").read_text())

    def runs(self, package):
        return checksum_of(package).startswith(self.path("/opt/fleetlens").readlink().name)

    def doctor(self):
        words = [*self.enter, "fleetlens", "doctor", "--json"]
        return Report(subprocess.run(words, env=self.env, capture_output=True, text=True, timeout=120))

    def services(self):
        """The process ids of those that are enabled, by 'server' or 'agent'."""
        units = self.path("/etc/systemd/system/multi-user.target.wants").iterdir()
        show = ["systemctl", "show", "--property", "MainPID", "--value"]
        pids = {u.stem: int(self(*show, u.name)) for u in units if u.name.startswith("fleetlens-")}
        assert all(pids.values()), self("sh", "-c", "tail /run/journal/*")
        return {name.removeprefix("fleetlens-"): pid for name, pid in pids.items()}

    def mount(self, volume, at):
        volume.mkdir(exist_ok=True)
        self("mount", "--mkdir", "--bind", volume, at)

    def close(self):
        self.process.kill()
        self.process.communicate()


class Site:
    """The folder of `generate install`, in a bucket, and the nodes that read it."""

    def __init__(self, folder, package):
        require_programs("unshare", "nsenter", "setpriv", "useradd")
        if os.geteuid() != 0:
            pytest.skip("a made-up node needs root")
        if Path("/etc/fleetlens").exists() or Path("/opt/fleetlens").exists():
            pytest.skip("a made-up node would inherit the fleetlens that is installed here")
        self.folder = folder
        self.upload = folder / "s3" / BUCKET.removeprefix("s3://")
        self.script = self.upload / "nodes" / "install.sh"
        self.port = free_ports()
        self.url = f"http://127.0.0.1:{self.port}"
        self.nodes = []
        loopback = [f"port={self.port}", f"server.listen=127.0.0.1:{self.port}", "agent.listen=127.0.0.1:0"]
        quick = ["server.interval=500ms", "agent.interval=500ms"]
        self.generate("--package", package, *(f"--set={option}" for option in loopback + quick))

    def generate(self, *flags):
        fleetlens("generate", "install", "--output", self.upload, *flags)

    def token(self, role):
        return next(self.upload.glob(f"*/{role}.token")).read_text()

    def node(self, name, address, files=None, instance="", readable="nodes/", **env):
        facts = {"addresses": f"{address} ::1 \n", "board_asset_tag": instance + "\n"}
        facts["readable"] = f"{BUCKET}/{readable}\n"
        files = {f"/etc/fake/{name}": text for name, text in facts.items()} | (files or {})
        env = environment(PATH="/usr/local/sbin:" + PATH, FAKE_S3=self.folder / "s3", **env)
        del env["FLEETLENS_CLIENT_CONFIG"]
        self.nodes.append(Node(self.folder / f"node-{len(self.nodes)}", name, files, env))
        return self.nodes[-1]

    def close(self):
        for node in self.nodes:
            node.close()
