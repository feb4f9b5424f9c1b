"""Fabric, Lustre and NeuronCores in the report of a job on a real Slurm."""

import json
import os
import threading
import time

import pytest
from pytest import approx  # noqa: PT013

from harness.common import GIB, eventually
from harness.slurm import slurm_rig


@pytest.fixture(scope="module")
def slurm():
    with slurm_rig(1, RIG_GPUS=0) as slurm:
        yield slurm
        slurm.cancel_all()


def rewrite(path, text):
    """In place and at one stroke, as the agent keeps the kernel's files open."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = os.open(path, os.O_WRONLY | os.O_CREAT)
    os.write(file, text.encode())
    os.close(file)


def test_traffic_is_the_whole_nodes_and_marked_so(slurm, lab):
    sysfs = lab.folder / "sys"

    def count(gibibytes):
        for device in ("rdmap0s0", "rdmap1s0"):
            for name, factor in (("rx_bytes", 1), ("tx_bytes", 2)):
                path = sysfs / "class/infiniband" / device / "ports/1/hw_counters" / name
                rewrite(path, f"{gibibytes * factor * GIB}\n")
        stats = f"snapshot_time 1.0 secs.nsecs\nread_bytes 9 samples [bytes] 1 1 {gibibytes * 3 * GIB}\n"
        rewrite(sysfs / "kernel/debug/lustre/llite/fsx-ffff0000/stats", stats)

    count(100)
    up = lab.server("--sysfs", sysfs, "--cgroupfs", slurm.cgroupfs, "--node", "n1", command="up", **slurm.env)
    job = slurm.submit("sleep 300")
    eventually(lambda: up.run(job, "RUNNING")["elapsed_seconds"] >= 3)
    count(101)
    eventually(lambda: up.run(job, "RUNNING")["lustre"]["read_bytes"] == approx(3 * GIB))
    run = eventually(
        lambda: (run := up.run(job, "RUNNING"))["fabric"]["sent_bytes"] == approx(4 * GIB) and run
    )
    assert (run["fabric"]["received_bytes"], run["lustre"]["written_bytes"]) == (approx(2 * GIB), 0)
    assert run["fabric"]["scope"] == run["lustre"]["scope"] == "shared_node"
    report = up.cli("job", job).stdout
    assert all(part in report for part in ("Fabric", "4.00 GiB *", "Lustre", "other jobs' included"))


def neuron_report(runtimes):
    """Each runtime, given as (pid, core, percent), lists all four cores and has the same tag."""

    def runtime(pid, used, percent):
        cores = {str(core): {"neuroncore_utilization": percent if core == used else 0} for core in range(4)}
        counters = {"period": 1, "neuroncores_in_use": cores, "error": ""}
        return {
            "pid": pid,
            "neuron_runtime_tag": "same",
            "error": "",
            "report": {"neuroncore_counters": counters},
        }

    hardware = {"neuron_device_count": 2, "neuroncore_per_device_count": 2, "error": ""}
    return json.dumps(
        {"neuron_runtime_data": [runtime(*each) for each in runtimes], "neuron_hardware_info": hardware}
    )


def test_reports_in_an_abandoned_file_do_not_pass_for_current(lab):
    file = lab.folder / "reports"
    file.write_text(neuron_report([(1, 0, 90)]) + "\n")
    os.utime(file, (0, 0))
    agent = lab.agent("n1", "--neuron-input", file)
    time.sleep(1)  # Its reading thread has opened the file by the time it listens, but may not have run.
    with file.open("a") as stream:
        stream.write(neuron_report([(1, 1, 50)]) + "\n")
    eventually(lambda: agent.metrics().get('fleetlens_neuroncore_utilization_ratio{neuroncore="1"}') == 0.5)
    assert agent.metrics()["fleetlens_neuron_reports_total"] == 1


def test_neuroncores_are_tied_to_jobs_by_pid(slurm, lab):
    slurm.require_cgroups()
    jobs = [slurm.submit(f"echo $$ >{lab.folder}/pid{number}; sleep 300") for number in range(2)]
    pids = [int(eventually((lab.folder / f"pid{number}").read_text)) for number in range(2)]
    stream = lab.folder / "reports"
    os.mkfifo(stream)
    writer = os.open(stream, os.O_RDWR | os.O_NONBLOCK)
    done = threading.Event()

    def feed():
        while not done.is_set():
            os.write(writer, neuron_report([(pids[0], 1, 80), (pids[1], 3, 30)]).encode() + b"\n")
            time.sleep(0.5)

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        flags = ["--neuron-input", stream, "--cgroupfs", slurm.cgroupfs, "--node", "n1"]
        up = lab.server(*flags, command="up", **slurm.env)

        def cores(job):
            devices = up.run(job, "RUNNING")["accelerators"]["devices"]
            return [(device["kind"], device["index"], device["utilization"]) for device in devices]

        eventually(lambda: cores(jobs[0]) == [("neuroncore", 1, 0.8)])
        eventually(lambda: cores(jobs[1]) == [("neuroncore", 3, 0.3)])
        assert "1 NeuronCore" in up.cli("job", jobs[0]).stdout
    finally:
        done.set()
        feeder.join()
        os.close(writer)
