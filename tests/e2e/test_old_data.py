"""Every data folder and backup that an earlier version made still opens. harness/old_data.py makes them."""

import json
import shutil
import subprocess

import pytest
from pytest import approx  # noqa: PT013

from harness.common import eventually
from harness.faults import rfc3339, stored
from harness.old_data import (
    FOLDERS,
    JOB_END,
    NOW,
    POWER_IN_CHUNKS,
    POWER_IN_LOG,
    START,
    TEXTFILE,
    config_for,
)
from harness.programs import fleetlens

each_version = pytest.mark.parametrize("made", sorted(FOLDERS.iterdir()), ids=lambda folder: folder.name)


def unpack(made, data):
    data.mkdir()
    subprocess.run(["tar", "-xmzf", made / "data.tar.gz", "-C", data, "--no-same-owner"], check=True)


def check_report(server):
    run = server.run(7, "COMPLETED")
    assert (run["name"], run["user"]) == ("train", "ann")
    assert (run["start"], run["end"]) == (rfc3339(START), rfc3339(JOB_END))
    assert (run["accelerators"]["count"], run["accelerators"]["utilization"]) == (2, approx(0.6))
    for search in ["name=RAI", "sort=gpu"]:
        assert [item["name"] for item in server.get(f"jobs?{search}")["items"]] == ["train"]


def power(server):
    return stored(server, "n1", "device_power_watts", rfc3339(START), rfc3339(NOW)).get("GPU-0", [])


def check_everything(server):
    check_report(server)
    assert power(server) == POWER_IN_CHUNKS + POWER_IN_LOG
    [operation] = server.get("scaling")["history"]
    assert (operation["action"], operation["group"], operation["outcome"]) == ("up", "workers", "done")


@each_version
def test_the_server_has_its_runs_samples_journal_and_queue(lab, sink, made):
    unpack(made, lab.path("data"))
    assert list(lab.path("data").glob("series/log/*"))
    server = lab.server("--config", config_for(lab.folder, sink))
    check_everything(server)
    sent = [time for time, _ in POWER_IN_CHUNKS + POWER_IN_LOG]
    eventually(lambda: sink.times("DCGM_FI_DEV_POWER_USAGE") == sent)
    server.stop()  # This version writes its own chunks beside the old ones.
    server.start()
    check_everything(server)


@each_version
def test_the_report_needs_only_the_ledger(lab, made):
    """With the series there, a summary that could not be read might just be worked out again."""
    unpack(made, lab.path("data"))
    shutil.rmtree(lab.path("data") / "series")
    server = lab.server("--cluster-name", "lab")
    check_report(server)
    assert power(server) == []


@each_version
def test_the_agent_sends_its_queue(lab, sink, made):
    unpack(made, lab.path("data"))
    lab.agent("n2", "--config", config_for(lab.folder, sink))
    name, value = TEXTFILE
    labels, time, sent = eventually(lambda: [one for one in sink.samples if one[0]["__name__"] == name])[0]
    assert (labels["node"], sent, NOW <= time / 1000 < NOW + 600) == ("n2", value, True)


@each_version
def test_the_backup_is_restored(lab, sink, made):
    result = fleetlens("restore", made / "backup.tar.gz", "--data", lab.path("data"), "--json")
    assert json.loads(result.stdout)["created"].startswith(rfc3339(NOW)[:13])
    check_everything(lab.server("--config", config_for(lab.folder, sink)))
