"""The agent on a Kubernetes node: a kubelet stand-in on real gRPC, the fake NVML, and made-up cgroups."""

import importlib.util
import json
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import pytest

from harness.common import BUILD, GIB, ROOT, eventually
from harness.programs import fleetlens, parse_exposition
from harness.prometheus import Prometheus
from test_nvidia import labels_of
from test_prometheus_source import QUICK

if not importlib.util.find_spec("grpc") and os.environ.get("CI") != "true":
    pytest.skip("not installed: python3-grpcio, which scripts/test installs", allow_module_level=True)

sys.path.append(str(ROOT / "tests" / "fakes"))
from fake_kubelet import FakeKubelet, pod  # noqa: E402

GPU = "nvidia.com/gpu"
UTILIZATION = "DCGM_FI_DEV_GPU_UTIL"
UID = "0a1b2c3d-1111-4222-8333-444455556666"


@pytest.fixture
def kubelet():
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        kubelet = FakeKubelet(Path(folder) / "kubelet.sock")
        yield kubelet
        kubelet.stop()


def flags(kubelet, collectors="nvidia"):
    return ["--kubelet-socket", kubelet.socket, "--disable", "all", "--enable", f"pods,{collectors}"]


def once(*arguments, **env):
    return parse_exposition(fleetlens("agent", "--once", "--node", "n1", *arguments, **env).stdout)


def table(metrics, name, *labels):
    """The values of one metric, by these labels between slashes. No two series may agree in all of them."""
    rows = [
        ("/".join(labels_of(series).get(label, "") for label in labels), value)
        for series, value in metrics.items()
        if series.split("{")[0] == name
    ]
    assert len(dict(rows)) == len(rows), rows
    return dict(rows)


def test_whole_gpus_are_labelled_and_a_time_sliced_one_is_divided(lab, kubelet):
    kubelet.pods = [
        pod("train", GPU, "GPU-n1-minor2", "nvidia0", namespace="vision", container="torch"),
        *(pod(name, f"{GPU}.shared", f"GPU-n1-minor3::{slot}") for slot, name in enumerate("ab")),
        pod("claimant", claim=("gpu.nvidia.com", "gpu-1")),
        *(pod(f"web-{number}-" + "x" * 200) for number in range(500)),  # More than one window of HTTP/2.
    ]
    kubelet.start()
    metrics = once(*flags(kubelet), **lab.gpus("n1").env, http_proxy="http://127.0.0.1:9")

    assert table(metrics, UTILIZATION, "gpu", "namespace", "pod", "container", "shared_by") == {
        "0/vision/train/torch/": 50,
        "1/vision/train/torch/": 10,
        "2/ml/a/main/2": 35,
        "2/ml/b/main/2": 35,
        "3////": 30,
    }
    assert sum(table(metrics, "DCGM_FI_DEV_POWER_USAGE", "gpu", "pod").values()) == 1000
    assert list(table(metrics, "DCGM_FI_DEV_GPU_TEMP", "gpu", "pod")) == ["0/train", "1/train", "2/", "3/"]
    shares = table(metrics, "fleetlens_gpu_pod_share", "gpu", "pod")
    assert shares == {"0/train": 1, "1/train": 1, "2/a": 0.5, "2/b": 0.5}
    assert table(metrics, "fleetlens_kubelet_unmatched_devices", "resource") == {"gpu.nvidia.com": 1}


def test_mig_instances_are_labelled_in_each_spelling(lab, kubelet):
    gpus = lab.gpus("n1")
    instances = [
        {"uuid": f"MIG-{number}", "instance_id": number, "slices": 1}
        | {"memory_total_bytes": 10 * GIB, "memory_used_bytes": number * GIB}
        for number in (3, 4, 5, 6, 7)
    ]
    gpus.gpus = [{"uuid": "GPU-m", "minor": 2, "mig": True, "mig_devices": instances}]
    gpus.save()
    ids = {"new": "MIG-3", "old": "MIG-GPU-m/4/0", "gke": "nvidia2/gi5", "a": "MIG-6::0", "b": "MIG-6::1"}
    kubelet.pods = [pod(name, "nvidia.com/mig-1g.10gb", one) for name, one in ids.items()]
    kubelet.start()

    used = table(once(*flags(kubelet), **gpus.env), "DCGM_FI_DEV_FB_USED", "GPU_I_ID", "pod")
    assert used == {"3/new": 3072, "4/old": 4096, "5/gke": 5120, "6/a": 3072, "6/b": 3072, "7/": 7168}


def test_neuron_devices_and_cores_are_labelled(lab, kubelet):
    cores = {str(core): {"neuroncore_utilization": 10 * (core + 1)} for core in range(4)}
    runtime = {"neuron_runtime_tag": "t", "report": {"neuroncore_counters": {"neuroncores_in_use": cores}}}
    hardware = {"neuron_device_count": 2, "neuroncore_per_device_count": 2}
    reports = lab.folder / "reports"
    reports.write_text(json.dumps({"neuron_runtime_data": [runtime], "neuron_hardware_info": hardware}))
    kubelet.pods = [
        pod("train", "aws.amazon.com/neuron", "1"),
        pod("serve", "aws.amazon.com/neuroncore", "1"),
    ]
    kubelet.start()
    metrics = once(*flags(kubelet, "neuron"), "--neuron-input", reports)

    for name in ("fleetlens_neuroncore_utilization_ratio", "neuroncore_utilization_ratio"):
        assert table(metrics, name, "neuroncore", "pod") == {
            "0/": 0.1,
            "1/serve": 0.2,
            "2/train": 0.3,
            "3/train": 0.4,
        }
    shares = table(metrics, "fleetlens_neuroncore_pod_share", "neuroncore", "namespace", "pod", "container")
    assert shares == {"1/ml/serve/main": 1, "2/ml/train/main": 1, "3/ml/train/main": 1}


def test_labels_outlast_a_kubelet_that_restarts_refuses_or_hangs(lab, kubelet):
    agent = lab.agent("n1", *flags(kubelet), interval="200ms", **lab.gpus("n1").env)

    def state():
        metrics = agent.metrics()
        return metrics.get("fleetlens_kubelet_up"), list(table(metrics, UTILIZATION, "gpu", "pod"))[0]

    assert state() == (None, "0/")
    kubelet.pods = [pod("first", GPU, "GPU-n1-minor2")]
    kubelet.start()
    eventually(lambda: state() == (1, "0/first"))

    kubelet.stop()
    eventually(lambda: state() == (0, "0/first"))
    kubelet.pods = [pod("second", GPU, "GPU-n1-minor2")]
    kubelet.start()
    eventually(lambda: state() == (1, "0/second"))

    kubelet.refusal = "rejected by rate limit"
    eventually(lambda: state() == (0, "0/second") and "'rejected by rate limit'" in agent.log.read_text())

    kubelet.awake.clear()
    before = kubelet.requests
    eventually(lambda: kubelet.requests > before)
    assert state() == (0, "0/second")
    agent.stop()


def test_in_a_container_it_finds_the_hosts_driver_and_a_processs_pod(lab, kubelet):
    host = lab.folder / "host"
    slice_name = f"kubepods-burstable-pod{UID.replace('-', '_')}.slice"
    cgroup = f"cgroup/kubepods.slice/kubepods-burstable.slice/{slice_name}"
    for path, text in {
        "proc/77/cgroup": f"0::/../../{slice_name}/cri-containerd-ab12.scope\n",
        f"{cgroup}/cpu.stat": "usage_usec 2500000\n",
        "usr/lib64/libnvidia-ml.so.1": "",
    }.items():
        (host / path).parent.mkdir(parents=True)
        (host / path).write_text(text)
    gpus = lab.gpus("n1")
    gpus.gpus[0]["pids"] = [77]
    gpus.save()
    words = [*flags(kubelet, "nvidia,jobs"), "--procfs", host / "proc", "--cgroupfs", host / "cgroup"]
    words += ["--nvidia-driver-root", host]

    broken = fleetlens("agent", "--once", *words, FAKE_NVML_STATE=gpus.path)
    assert f"cannot load NVML: {host}/usr/lib64/libnvidia-ml.so.1" in broken.stderr

    shutil.copy(BUILD / "tests/fakes/libnvidia-ml.so.1", host / "usr/lib64")
    metrics = once(*words, FAKE_NVML_STATE=gpus.path)
    assert table(metrics, "fleetlens_gpu_job_processes", "gpu", "job_id") == {f"0/{UID}": 1}
    assert table(metrics, "fleetlens_job_cpu_seconds_total", "job_id") == {UID: 2.5}


def values_kept(server, signal):
    """The least and the most of each bucket of node n1."""
    series = server.get(f"series?node=n1&signal={signal}")["items"]
    assert len(series) == 1
    return {bucket[end] for bucket in series[0]["buckets"] for end in ("min", "max")}


def test_prometheus_gets_the_parts_of_a_shared_gpu_and_every_server_the_whole(lab, kubelet):
    gpus = lab.gpus("n1")
    gpus.gpus = [gpus.gpus[0] | {"utilization": 100}]
    gpus.save()
    # Eleven times an eleventh of 100 is a little more than 100.
    kubelet.pods = [pod(f"p{slot}", GPU, f"GPU-n1-minor2::{slot}") for slot in range(11)]
    kubelet.start()

    with Prometheus(lab.folder) as prometheus:
        config = lab.folder / "fleetlens.yaml"
        config.write_text(f"remote_write:\n  - url: {prometheus.write_url}\n")
        forwarding = lab.server("--config", config)
        lab.agent("n1", *flags(kubelet, "nvidia,node_info"), server=forwarding, **gpus.env)
        eventually(lambda: len(prometheus.query(f'{UTILIZATION}{{pod!=""}}')) == 11)
        for metric, whole in {
            UTILIZATION: 100,
            "DCGM_FI_DEV_POWER_USAGE": 300,
            "DCGM_FI_DEV_GPU_TEMP": 50,
        }.items():
            assert float(prometheus.query(f"sum({metric})")[0]["value"][1]) == pytest.approx(whole)

        for server in (forwarding, lab.server("--prometheus", prometheus.url, *QUICK)):
            assert eventually(partial(values_kept, server, "device_utilization")) == {1}
            assert eventually(partial(values_kept, server, "device_power_watts")) == {300}
        assert forwarding.metrics()['fleetlens_received_samples_total{outcome="out_of_range"}'] == 0
