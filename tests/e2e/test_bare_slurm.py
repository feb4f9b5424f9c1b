"""A real Slurm with no GRES, no job cgroups and no accounting, which keeps its data private."""

import pytest
from pytest import approx  # noqa: PT013

from harness.common import eventually
from harness.programs import http
from harness.slurm import slurm_rig


@pytest.fixture(scope="module")
def slurm():
    with slurm_rig(1, RIG_GPUS=0, RIG_CGROUP=0, RIG_CONF="MinJobAge=4\nPrivateData=jobs") as slurm:
        yield slurm


@pytest.fixture
def up(slurm, lab):
    flags = ["--cgroupfs", slurm.cgroupfs, "--node", "n1"]
    up = lab.server(*flags, command="up", **slurm.env, **lab.gpus("n1").env)
    up.client_env = {"FLEETLENS_TOKEN_FILE": up.data / "viewer.token"}
    return up


def test_exclusive_job_has_the_whole_node(slurm, up):
    job = slurm.submit("timeout 4 sh -c 'while :; do :; done'; true", "--exclusive")
    run = up.run(job, "COMPLETED")
    assert (run["accelerators"]["count"], run["accelerators"]["utilization"]) == (4, approx(0.4))
    assert {device["attribution"] for device in run["accelerators"]["devices"]} == {"whole_node"}
    assert (run["cpu"]["scope"], run["memory"]["scope"]) == ("node", "node")
    assert run["cpu"]["seconds"] > 1
    assert "* The whole node's, which it had to itself" in up.cli("job", job).stdout


def test_job_on_a_shared_node_is_not_given_its_figures(slurm, up):
    run = up.run(slurm.submit("sleep 3"), "COMPLETED")
    assert (run["cpu"]["efficiency"], run["memory"]["peak_bytes"]) == (None, None)
    assert (run["accelerators"]["devices"], run["accelerators"]["utilization"]) == ([], None)


def test_private_data_needs_a_token_even_on_loopback(up):
    assert http(up.url + "/api/v1/jobs")[0] == 401
    assert http(up.url + "/api/v1/jobs", headers=up.bearer("viewer"))[0] == 200


def test_job_that_vanished_has_an_unknown_outcome(slurm, up):
    job = slurm.submit("sleep 300")
    eventually(lambda: up.run(job, "RUNNING")["elapsed_seconds"] >= 2)
    up.kill()
    slurm("scancel", job)
    slurm.wait_until_forgotten(job)
    run = up.start().run(job, "UNKNOWN")
    assert run["end_estimated"]
    assert run["start"] < run["end"]
