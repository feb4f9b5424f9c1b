"""A machine for `fleetlens doctor` to look at: a root, kernel trees and a config, all in one folder."""

import json
import subprocess

from harness.common import environment, free_ports
from harness.programs import FLEETLENS, Daemon, Server


class Report:
    def __init__(self, result):
        assert result.stdout, result.stderr
        self.status = result.returncode
        self.json = json.loads(result.stdout)
        self.items = self.json["items"]
        assert all(item["fix"] for item in self.items if item["state"] in ("warning", "failing"))

    def one(self, check, subject=""):
        found = [i for i in self.items if i["check"] == check and str(subject) in (i["subject"] or "")]
        assert len(found) == 1, self.items
        return found[0]

    def names(self, check, detail, fix="", state="failing", subject=""):
        """Asserts that the check is in that state, with those words."""
        item = self.one(check, subject)
        assert (item["state"], detail in item["detail"], fix in (item["fix"] or "")) == (state, True, True), (
            item
        )
        assert self.status == 1 or state != "failing"
        return True

    def states(self, *states):
        return [(item["check"], item["detail"]) for item in self.items if item["state"] in states]


class Machine:
    """Nothing is installed on it at first. Its ports are its own, so that doctor tries no default one."""

    def __init__(self, lab, node="head", **env):
        self.lab = lab
        self.node = node
        self.env = env
        self.root = lab.folder / node
        self.server_port, self.agent_port = free_ports(), free_ports()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.write("sys/fs/cgroup/cgroup.controllers", "cpu memory\n")
        (self.root / "proc").mkdir()
        self.config = {
            "server": {
                "listen": f"127.0.0.1:{self.server_port}",
                "retention_size": "10MiB",
                "interval": "1s",
            },
            "agent": {
                "listen": f"127.0.0.1:{self.agent_port}",
                "node": node,
                "interval": "1s",
                "queue_size": "1MiB",
                "procfs": self.root / "proc",
                "sysfs": self.root / "sys",
                "cgroupfs": self.root / "sys/fs/cgroup",
                "kubelet_socket": self.root / "kubelet.sock",
                "kernel_log": self.write("kmsg", ""),
            },
        }
        self.config["server"]["follow_logs"] = False

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def plug_in(self, vendor, device, kind):
        address = f"sys/bus/pci/devices/0000:{len(list(self.root.glob('sys/bus/pci/devices/*'))):02x}:00.0"
        for name, value in {"vendor": vendor, "device": device, "class": kind}.items():
            self.write(f"{address}/{name}", value + "\n")

    def save(self):
        return self.write("etc/fleetlens/fleetlens.yaml", json.dumps(self.config, default=str, indent=1))

    def enable(self, service):
        link = self.root / f"etc/systemd/system/multi-user.target.wants/fleetlens-{service}.service"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(f"/nonexistent/{link.name}")
        return self

    def start(self, service, **env):
        """As its unit would."""
        kind, port = (Server, self.server_port) if service == "server" else (Daemon, self.agent_port)
        data = self.root / "var/lib" / ("fleetlens" if service == "server" else "fleetlens-agent")
        words = [FLEETLENS, service, "--config", self.save()]
        daemon = kind(words, port, self.lab.path("log"), {"FLEETLENS_DATA": data} | self.env | env)
        daemon.data = data
        return self.lab.add(daemon)

    def push_to(self, server):
        token = self.write("etc/fleetlens/agent.token", (server.data / "agent.token").read_text())
        self.config["agent"]["push"] = [{"url": server.write_url, "token_file": token}]
        return token

    def run(self, *flags, before=(), program=FLEETLENS, user=None, save=True, **env):
        if save:
            self.save()
        words = [str(word) for word in (*before, program, "doctor", "--rootfs", self.root, *flags)]
        env = environment(**{"FLEETLENS_DATA": self.root / "var/lib/other"} | self.env | env)
        return subprocess.run(words, env=env, user=user, capture_output=True, text=True, timeout=120)

    def doctor(self, *flags, **options):
        return Report(self.run("--json", *flags, **options))
