"""Breaks each link that needs neither Slurm nor AWS, and sees `fleetlens doctor` name it with its fix."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from harness.common import ROOT, eventually, free_ports, require_programs
from harness.doctor import Machine
from harness.programs import FLEETLENS, Lab, http
from harness.remote_write import write

sys.path.append(str(ROOT / "tests" / "fakes"))

NOBODY = 65534
GPU = ("0x10de", "0x2330", "0x030200")


@pytest.fixture
def node(lab):
    return Machine(lab, "n1").enable("agent")


@pytest.fixture
def head(lab):
    return Machine(lab).enable("server")


def test_nvidia(lab, node):
    gpus = lab.gpus("n1")
    node.env = gpus.env
    node.plug_in("0x10de", "0x22a3", "0x068000")  # An NVSwitch.
    for _ in gpus.gpus:
        node.plug_in(*GPU)
    node.doctor().names("nvidia", "4 GPUs: NVIDIA H100", state="ok")

    gpus.save(init_code=9)
    node.doctor().names("nvidia", "driver is not loaded", "modprobe nvidia")
    gpus.save(init_code=18)
    node.doctor().names("nvidia", "differ in version", "reboot")
    gpus.save(hang=True)
    node.doctor("--timeout", "1s").names("nvidia", "does not answer", "reboot")
    gpus.gpus[2]["lost"] = True
    gpus.save()
    node.doctor().names("nvidia", "GPU 2: the GPU has fallen off the bus", "Drain")
    node.config["agent"]["disable"] = ["nvidia"]
    node.doctor().names("nvidia", "switched off", state="skipped")


def test_an_agent_that_cannot_reach_the_gpus_which_doctor_can(lab, node):
    node.env = lab.gpus("n1").env
    node.start("agent", FAKE_NVML_STATE=lab.folder / "nothing")
    node.doctor().names("agent", "collector nvidia", "unit or container")


def test_neuron(node):
    node.plug_in("0x1d0f", "0xefa1", "0x020000")  # An EFA.
    node.doctor().names("neuron", "no Neuron device", state="skipped")
    node.plug_in("0x1d0f", "0x7164", "0x088000")
    node.doctor().names("neuron", "1 Neuron device, and the driver has 0", "aws-neuronx-dkms")
    node.write("sys/devices/virtual/neuron_device/neuron0/core_count", "2\n")
    node.doctor(PATH=node.root).names("neuron", "neither on the PATH", "aws-neuronx-tools")

    monitor = node.write("neuron-monitor", "#!/bin/sh\necho 'driver too old' >&2; exit 1\n")
    monitor.chmod(0o755)
    node.doctor(PATH=node.root).names("neuron", "driver too old", "by hand")
    report = {
        "neuron_runtime_data": [],
        "neuron_hardware_info": {"neuron_device_count": 1, "neuroncore_per_device_count": 2},
    }
    monitor.write_text(f"#!/bin/sh\necho '{json.dumps(report)}'; exec /bin/sleep 60\n")
    node.doctor(PATH=node.root).names("neuron", "2 NeuronCores", state="ok")


def test_kubelet(node):
    if os.environ.get("CI") != "true":
        pytest.importorskip("grpc", reason="not installed: python3-grpcio, which scripts/test installs")
    from fake_kubelet import FakeKubelet, pod

    node.doctor(KUBERNETES_SERVICE_HOST="127.0.0.1").names("kubelet", "has no", "--kubelet-socket")
    with tempfile.TemporaryDirectory() as short:
        kubelet = FakeKubelet(Path(short) / "kubelet.sock")
        kubelet.pods = [pod("train", "nvidia.com/gpu", "GPU-1", "GPU-2")]
        kubelet.start()
        try:
            node.doctor("--kubelet-socket", kubelet.socket).names("kubelet", "2 devices", state="ok")
            kubelet.refusal = "too many requests"
            node.doctor("--kubelet-socket", kubelet.socket).names("kubelet", "too many requests")
        finally:
            kubelet.stop()


def test_cgroups_and_slurms_plugins(node):
    cgroupfs = node.root / "sys/fs/cgroup"
    (cgroupfs / "system.slice/gpu-7_slurmstepd.scope").mkdir(parents=True)
    node.doctor().names("cgroups", "nothing for a node named n1", "--node", state="warning")
    node.doctor("--node", "gpu-7").names("cgroups", "cgroup v2", state="ok")
    node.doctor("--cgroupfs", node.root / "proc").names("cgroups", "No cgroups are mounted", "--cgroupfs")

    conf = node.write("etc/slurm.conf", "ProctrackType=proctrack/linuxproc\nNodeName=n[1-4]\n")
    node.doctor("--slurm-conf", conf).names("slurm_plugins", "no cgroup plugin", "jobacct_gather/cgroup")
    conf.write_text("JobAcctGatherType=jobacct_gather/cgroup\n")
    node.doctor("--slurm-conf", conf).names("slurm_plugins", "lacks", "TaskPlugin=task/cgroup", "warning")
    node.write("etc/cgroup.conf", "CgroupPlugin=cgroup/v1\n")
    node.doctor("--slurm-conf", conf).names("slurm_plugins", "this node has cgroup v2", "autodetect")
    node.doctor("--slurm-conf", node.root / "none.conf").names("slurm", "none.conf", "--slurm-conf")


def test_a_compute_node_sends_slurm_nothing_unless_asked(node):
    conf = node.write("etc/slurm.conf", "NodeName=n[1-4]\n")
    asked = node.root / "asked"
    node.write("bin/scontrol", f"#!/bin/sh\n: > {asked}; exit 1\n").chmod(0o755)
    flags = ("--slurm-conf", conf, "--slurm-bin", node.root / "bin")
    for parts in ("agent", "server,agent"):
        node.doctor(*flags, "--for", parts).names("slurm", "--ask-slurm", state="skipped")
    assert not asked.exists()
    node.doctor(*flags, "--ask-slurm").names("slurm", "scontrol exited")
    assert asked.exists()


def test_services_that_do_not_run_and_a_config_that_is_wrong(head, node):
    report = head.doctor()
    assert report.json["for"] == ["server", "client"]
    report.names("server", "No server answers", "systemctl enable --now fleetlens-server")
    report.names("nodes", "Not checked, because the server does not answer", state="unchecked")
    node.doctor().names("agent", "No agent answers", "systemctl enable --now fleetlens-agent")
    assert not (node.root / "var").exists()

    node.config["agent"]["intervall"] = "5s"
    report = node.doctor()
    report.names("config", "line", "interval")
    for check in ("agent", "push", "server", "aws", "disk"):
        report.names(check, "config cannot be used", state="unchecked")
    site = node.write(
        "etc/fleetlens/client.yaml", f"server: {head.url}\ntoken_file: {node.root}/gone.token\n"
    )
    node.doctor(FLEETLENS_CLIENT_CONFIG=site).names("client", "gone.token", "client.yaml")


def test_the_agents_token_and_the_way_to_the_server(head, node):
    server = head.start("server")
    token = node.push_to(server)
    node.start("agent")

    def output_is(state, detail):
        return eventually(lambda: node.doctor().names("agent_output", detail, state=state))

    output_is("ok", "takes")
    node.doctor().names("server", "answers", state="ok", subject=server.url)
    token.write_text("an-old-token-of-a-length-that-will-do\n")
    output_is("failing", "did not take")
    report = node.doctor()
    report.names("push", "refuses the token with 401", f"agent.token of its data folder to {token}")
    assert report.one("agent_output")["last_success"]
    assert "an-old-token" not in json.dumps(report.json)
    text = node.run()
    assert (text.returncode, text.stderr) == (1, "fleetlens: failing: agent_output, push\n")
    assert "Last success: " in text.stdout
    assert "Fix: Correct its credentials" in text.stdout

    token.unlink()
    node.doctor().names("push", "No such file", "agent.token")
    node.config["agent"]["push"] = [server.url + "/api/v1/push"]
    node.doctor().names("push", "404", "/api/v1/write")
    node.config["agent"]["push"] = [f"http://127.0.0.1:{free_ports()}/api/v1/write"]
    node.doctor().names("push", "127.0.0.1", "security group")


def test_a_laptops_token(lab):
    server = lab.server("--require-token")
    laptop = Machine(lab, "laptop", FLEETLENS_SERVER=server.url)
    report = laptop.doctor()
    assert report.json["for"] == ["client"]
    report.names("token", "does not let this user read", "viewer.token")
    report.names("clock", "within", state="ok")
    laptop.doctor("--token-file", server.data / "agent.token").names("token", "read", "viewer.token")
    report = laptop.doctor("--token-file", server.data / "viewer.token")
    assert (report.status, report.states("failing", "unchecked")) == (0, [])
    report.names("server_source", "neither Slurm nor Kubernetes", "--kubernetes", "warning", "Scheduler")


def test_clocks(lab):
    server = lab.server()

    class FiveMinutesLate(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = json.loads(http(server.url + self.path)[1])
            if "time" in answer:
                then = datetime.fromisoformat(answer["time"]) - timedelta(minutes=5)
                answer["time"] = then.isoformat()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    now = int(time.time() * 1000)
    for name, ahead in {"n1": 900, "n2": 900, "n3": -900}.items():
        labels = {"__name__": "fleetlens_node_info", "job": "fleetlens", "node": name}
        assert write(server, [(labels, [(now + ahead * 1000, 1)])])[0] == 204
    with ThreadingHTTPServer(("127.0.0.1", 0), FiveMinutesLate) as late:
        threading.Thread(target=late.serve_forever, args=[0.05], daemon=True).start()
        report = Machine(lab).doctor("--server", f"127.0.0.1:{late.server_port}")
        late.shutdown()
    report.names("clock", "ahead of the server's", "chrony")
    report.names("node_clocks", "n[1-2]. Samples from over 10m ahead are not stored", "chrony")
    report.names("node_clocks", "queued: n3")


def test_the_servers_outputs(head, sink):
    head.config["server"]["remote_write"] = [{"url": sink.url + "?key=s3cret"}]
    head.start("server")
    eventually(lambda: head.doctor().names("server_output", "", state="ok"))
    sink.status = 503
    eventually(lambda: head.doctor().names("server_output", "503", "credentials"))
    report = head.doctor()
    report.names("push", "503", "log")
    assert report.one("server_output")["last_success"]
    assert "s3cret" not in json.dumps(report.json)


def test_a_target_or_a_file_that_hangs_is_not_waited_for(node, sink):
    node.config["agent"]["push"] = [sink.url]
    sink.open.clear()
    node.doctor("--timeout", "1s").names("push", "Timeout was reached", "firewall")
    sink.open.set()
    os.mkfifo(node.root / "stuck.conf")
    result = node.run("--timeout", "1s", "--slurm-conf", node.root / "stuck.conf")
    assert (result.returncode, "mount that hangs" in result.stderr) == (1, True)


def test_disk(head):
    server = head.start("server")
    head.doctor().names("disk", "is free", state="ok", subject=server.data)
    head.config["server"]["retention_size"] = "900TiB"
    head.doctor().names("disk", "would fill", "retention_size", "warning")
    size = (server.data / "ledger.db").stat().st_size
    drop_ins = "systemd/system/fleetlens-server.service.d"
    head.write(f"usr/local/lib/{drop_ins}/install.conf", f"[Service]\nLimitFSIZE={size}\n")
    head.doctor().names("disk", "allows a file", "--data-size", subject="ledger.db")
    head.write(f"etc/{drop_ins}/override.conf", "[Service]\nLimitFSIZE=1G\n")
    head.doctor().names("disk", "of the 1.00 GiB", state="ok", subject="ledger.db")


def test_a_full_disk(head):
    require_programs("unshare", "mount")
    data = head.write("small/empty", "").parent
    script = 'mount -t tmpfs -o size=1m none "$0" && exec "$@"'
    mounted = ["unshare", "--mount", "sh", "-c", script, data]
    if subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("a file system of its own needs the right to make a mount namespace")
    head.doctor("--data", data, before=mounted).names("disk", "Only 1.00 MiB is free", "Free some space")


def test_what_a_user_may_not_read_is_not_passed(lab):
    if os.geteuid() != 0:
        pytest.skip("running as another user needs root")
    # The folders of pytest and of the build may be closed to others.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        node = Machine(Lab(Path(folder)), "n1").enable("agent")
        node.lab = lab
        node.config["agent"]["disable"] = ["all"]
        node.push_to(lab.server()).chmod(0o600)
        node.start("agent")
        options = {"program": shutil.copy(FLEETLENS, folder), "user": NOBODY}
        report = node.doctor(**options)
        report.names("push", "Permission denied", "root", "unchecked")
        assert report.status == 3
        node.save().chmod(0o600)
        node.doctor(**options).names("config", "Permission denied", "root", "unchecked")
