"""What is in each data folder of tests/fixtures/data_folders, and how one is made.

Before a release, and before any change to a stored format, build the program and its tests, and run

    cd tests/e2e && /usr/bin/python3 -m harness.old_data NAME

Users have folders like those that are there, so never make one again, and never change the values here.
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

from harness.common import ROOT, eventually
from harness.faults import Clock, rfc3339
from harness.hyperpod import Site
from harness.programs import Lab, fleetlens
from harness.remote_write import Sink, write

FOLDERS = ROOT / "tests" / "fixtures" / "data_folders"

# They are made under a clock that is set back, so that they are old from their first day on.
START = 1705314600  # 2024-01-15T10:30:00Z
JOB_END = START + 2 * 3600
NOW = JOB_END + 3600

# Job 7 held both GPUs of n1. Its samples are in two chunk files, and the later ones only in the log.
UTILIZATION = {"GPU-0": 80, "GPU-1": 40}
POWER_IN_CHUNKS = [(time * 1000, 100 + time // 60 % 7 * 50) for time in range(START, JOB_END + 1, 60)]
POWER_IN_LOG = [((NOW - 60) * 1000, 123), ((NOW - 45) * 1000, 456)]
TEXTFILE = ("kept_in_the_queue", 42)


def gpu_series(metric, gpu, samples):
    return {"__name__": metric, "node": "n1", "UUID": gpu}, samples


def config_for(folder, sink):
    """The queues are found by the target's name, whatever its URL."""
    target = [{"name": "kept", "url": sink.url}]
    server = {"cluster_name": "lab", "retention": "36500d", "follow_logs": False, "remote_write": target}
    agent = {"cluster_name": "lab", "disable": ["all"], "remote_write": target}
    file = folder / "fleetlens.yaml"
    file.write_text(json.dumps({"server": server, "agent": agent}))
    return file


def fill_server(lab, config, env):
    server = lab.server("--config", config, **env)
    series = [gpu_series("DCGM_FI_DEV_POWER_USAGE", "GPU-0", POWER_IN_CHUNKS)]
    for gpu, percent in UTILIZATION.items():
        series.append(
            gpu_series("DCGM_FI_DEV_GPU_UTIL", gpu, [(time, percent) for time, _ in POWER_IN_CHUNKS])
        )
    assert write(server, series)[0] == 204
    sacct = lab.folder / "sacct.txt"
    times = "|".join(rfc3339(time).removesuffix("Z") for time in (START, JOB_END))
    sacct.write_text(
        "JobID|JobName|User|State|Start|End|NodeList|AllocTRES\n"
        f"7|train|ann|COMPLETED|{times}|n1|cpu=4,gres/gpu=2,node=1\n"
    )
    eventually(lambda: server.get("nodes")["items"])
    server.cli("import", sacct, "--timezone", "UTC", "--token-file", server.data / "admin.token", **env)
    eventually(lambda: server.run(7, "COMPLETED")["accelerators"]["utilization"])
    server.stop()
    server.start()
    assert write(server, [gpu_series("DCGM_FI_DEV_POWER_USAGE", "GPU-0", POWER_IN_LOG)])[0] == 204
    return server


def fill_agent_queue(lab, config, env, data):
    (lab.folder / "kept.prom").write_text("{} {}\n".format(*TEXTFILE))
    own = lab.path("data")
    agent = lab.agent("n2", "--config", config, "--enable", "textfile", "--textfile-dir", lab.folder, **env)
    agent.stop()
    (own / "queues").rename(data / "queues")


def fill_journal(folder, env, data):
    site = Site(folder)
    try:
        site.apply("up", "--group", "workers", "--add", 2, "--data", data, **env)
    finally:
        site.close()


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", NOW
    return member


def make(name):
    folder, backup = FOLDERS / name / "data.tar.gz", FOLDERS / name / "backup.tar.gz"
    folder.parent.mkdir()
    with tempfile.TemporaryDirectory() as temporary, Sink() as sink:
        lab = Lab(Path(temporary))
        sink.status = 503
        clock = Clock(lab.folder / "clock")
        clock.set(NOW)
        config = config_for(lab.folder, sink)
        try:
            server = fill_server(lab, config, clock.env)
            fill_agent_queue(lab, config, clock.env, server.data)
            fill_journal(lab.folder, clock.env, server.data)
            fleetlens("backup", backup, "--data", server.data, **clock.env)
        finally:
            lab.close()  # With SIGKILL, which leaves the log of the series and that of the ledger.
        with tarfile.open(folder, "w:gz") as archive:
            archive.add(server.data, ".", filter=without_owner)


if __name__ == "__main__":
    make(sys.argv[1])
