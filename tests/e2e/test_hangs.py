"""A program or a target that never answers holds up nothing but itself."""

import json
from pathlib import Path

from harness.common import ROOT, eventually
from harness.receiver import Receiver
from harness.remote_write import Sink

FEW = ["--disable", "all", "--enable", "meminfo,node_info"]
FIXTURES = ROOT / "tests" / "fixtures" / "slurm"


def slurm_whose_squeue_hangs(folder):
    """Stand-ins. squeue answers once; then it ignores SIGTERM, and a child holds its output open."""
    scripts = {
        "scontrol": '[ "$*" = "show config" ] && echo "ClusterName = test"',
        "sinfo": f"cat '{FIXTURES}/sinfo.json'",
        "squeue": f"mkdir '{folder}/asked' && exec cat '{FIXTURES}/squeue.json'\n"
        f"trap '' TERM; sleep 600 & echo $! >>'{folder}/children'; wait",
    }
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o700)
    (folder / "slurm.conf").write_text("ClusterName=test\n")
    return ["--slurm-conf", folder / "slurm.conf", "--slurm-bin", folder]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


def test_all_else_goes_on_while_squeue_and_one_output_of_each_kind_hang(lab, sink):
    heart, chat = Receiver(), Receiver()
    with Sink() as hanging:
        hanging.open.clear()
        hanging.status = 400
        root = hanging.url.removesuffix("/write")
        prompt = {"batch_send_deadline": "50ms"}
        settings = {
            "remote_write": [{"url": url, "queue_config": prompt} for url in (hanging.url, sink.url)],
            "cloudwatch_metric": ["fleetlens_build_info"],
            "cloudwatch_period": "1s",
            "alertmanager": [root],
            "webhook": [root + "/hook", chat.url],
            "heartbeat": [heart.url],
            "heartbeat_interval": "1s",
        }
        config = {"server": settings, "findings": {"node_silent": {"for": "1s"}}}
        (lab.folder / "config.yaml").write_text(json.dumps(config))
        flags = ["--config", lab.folder / "config.yaml", *slurm_whose_squeue_hangs(lab.folder)]
        server = lab.server(*flags, AWS_ENDPOINT_URL=root, AWS_REGION="us-east-1")
        [child] = eventually(lambda: (lab.folder / "children").read_text().split())
        eventually(lambda: {"/write", "/"} <= set(hanging.paths))

        beats = len(heart.bodies)
        agent = lab.agent("c1", *FEW, server=server, interval="100ms")
        eventually(lambda: server.get("series?node=c1&signal=node_memory_total_bytes")["items"])
        eventually(lambda: sink.times("node_memory_MemTotal_bytes"))
        eventually(lambda: len(heart.bodies) > beats)
        agent.kill()
        eventually(lambda: {"/hook", "/api/v2/alerts"} <= set(hanging.paths))
        eventually(lambda: "node_silent" in str(chat.bodies))
        assert server.get("jobs")["items"]
        assert "fleetlens_scheduler_last_success_timestamp_seconds" in server.metrics()
        assert (lab.folder / "children").read_text().split() == [child], "polls must not pile up"
        assert not has_ended(child)

        hanging.open.set()  # A stop would give the outputs some seconds to take the rest.
        server.stop()
        eventually(lambda: has_ended(child))
    heart.close()
    chat.close()
