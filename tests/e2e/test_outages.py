"""What is left of a job when nodes, agents and the server come and go, on a real Slurm that soon forgets."""

import sys
from pathlib import Path

import pytest
from pytest import approx  # noqa: PT013

from harness.common import MIB, eventually
from harness.slurm import slurm_rig

BURN = f"{sys.executable} {Path(__file__).with_name('burn.py')}"
FORGETFUL = "MinJobAge=4"


@pytest.fixture(scope="module")
def slurm():
    with slurm_rig(2, RIG_DB=1, RIG_CONF=FORGETFUL) as slurm:
        yield slurm


def test_report_outlives_the_agent_and_the_server(slurm, lab):
    slurm.require_cgroups()
    gpus = lab.gpus("n1")
    up = lab.server("--cgroupfs", slurm.cgroupfs, "--node", "n1", command="up", **slurm.env, **gpus.env)
    job = slurm.submit(f"{BURN} 3 100", "-w", "n1", "--gres=gpu:2", "--mem=300M")
    up.run(job, "COMPLETED")
    up.stop()

    up.command = [*up.command[:1], "server", *up.command[2:8]]
    report = up.start().cli("job", job).stdout
    run = up.run(job, "COMPLETED")
    assert run["cpu"]["seconds"] == approx(3, rel=0.1)
    assert run["accelerators"]["utilization"] == approx(0.2)
    assert "2 × NVIDIA H100" in report

    # Nor does it need the series.
    eventually(lambda: next(r for r in up.json("jobs")["items"] if r["job_id"] == job)["cpu"]["efficiency"])
    up.stop()
    for file in (up.data / "series").glob("*.db"):
        file.unlink()
    assert up.start().get("series?node=n1")["items"] == []
    assert up.cli("job", job).stdout == report


def test_job_shorter_than_the_interval_is_still_measured(slurm, lab):
    slurm.require_cgroups()
    server = lab.server(**slurm.env)
    agent = lab.agent("n1", "--cgroupfs", slurm.cgroupfs, server=server, interval="5m", **slurm.env)
    job = slurm.submit(f"{BURN} 2 100", "-w", "n1", "--mem=300M")
    server.run(job, "COMPLETED")
    agent.stop()
    run = server.run(job, "COMPLETED")
    assert run["cpu"]["seconds"] == approx(2, rel=0.1)
    assert run["memory"]["peak_bytes"] == approx(110 * MIB, rel=0.1)


def test_accounting_fills_in_what_happened_while_the_server_was_away(slurm, lab):
    server = lab.server(**slurm.env)
    lab.agent("n1", "--cgroupfs", slurm.cgroupfs, server=server, **slurm.env)
    seen = slurm.submit("sleep 300", "-w", "n2", "-J", "日本")
    server.run(seen, "RUNNING")
    server.kill()

    slurm("scancel", seen)
    unseen = slurm.submit(f"{BURN} 2 50", "-w", "n1", "-J", "a|b\nc")
    for job in (seen, unseen):
        slurm.wait_until_forgotten(job)
    server.start()

    run = server.run(seen, "CANCELLED")
    assert (run["end_estimated"], run["name"]) == (False, "日本")
    run = server.run(unseen, "COMPLETED")
    assert (run["name"], run["node_list"]) == ("a|b\nc", "n1")
    slurm.require_cgroups()
    eventually(lambda: server.run(unseen, "COMPLETED")["cpu"]["seconds"] == approx(2, rel=0.1))


def test_text_and_json_give_the_same_runs(slurm, lab):
    servers = [lab.server("--slurm-json", json, **slurm.env) for json in ("true", "false")]
    job = slurm.submit("sleep 300", "-N2", "--gres=gpu:2", "-t5", "-J", b"a|b\nJobId=1\xff")
    for server in servers:
        server.run(job, "RUNNING")
    slurm("scancel", job)
    from_json, from_text = (server.run(job, "CANCELLED") | {"id": None} for server in servers)
    assert from_json == from_text
    assert from_text["accelerators"]["count"] == 4
    eventually(lambda: servers[0].json("nodes")["items"] == servers[1].json("nodes")["items"])
