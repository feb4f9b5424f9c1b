"""All agents come back at once with an hour of samples each. FLEETLENS_AGENTS sets how many."""

import os
import struct
import time
import zlib
from pathlib import Path

import snappy

from harness.common import MIB, eventually
from harness.faults import push_figure, stored
from harness.programs import FLEETLENS
from harness.remote_write import _varint as varint
from harness.remote_write import decode

AGENTS = int(os.environ.get("FLEETLENS_AGENTS", 20))
HEADER = b"fleetlens queue 1\n"


def first_collection(queue):
    """Its two messages, from a queue in the format of docs/storage.md."""
    rest = min(queue.glob("*.log")).read_bytes()[len(HEADER) + 8 :]
    for _ in range(2):
        length = next(at for at, byte in enumerate(rest, 1) if byte < 128)
        size = sum((byte & 127) << 7 * at for at, byte in enumerate(rest[:length]))
        yield snappy.uncompress(rest[length : length + size])
        rest = rest[length + size :]


def write_queue(queue, collections):
    records = (
        b"".join(varint(len(body)) + body for body in map(snappy.compress, messages))
        for messages in collections
    )
    frames = (struct.pack("<II", len(one), zlib.crc32(one, len(one) + 1)) + one for one in records)
    queue.mkdir(parents=True)
    (queue / "000000000001.log").write_bytes(HEADER + b"".join(frames))


def peak_memory(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def test_all_agents_reconnect_after_an_hour_and_nothing_is_lost(lab):
    server = lab.server()
    server.kill()

    # What a real agent queues in a moment, repeated under other names and times.
    flags = ("--disable", "all", "--enable", "node_info,cpu,meminfo,nvidia")
    model = lab.agent("node0000", *flags, server=server, **lab.gpus("node0000").env)
    [queue] = eventually(lambda: [file.parent for file in lab.folder.glob("data-*/queues/*/*.log")])
    model.stop()
    messages = list(first_collection(queue))
    _, stamp, _ = decode(snappy.compress(messages[0]))[0]
    hour = range(stamp - 3600_000, stamp, 15_000)
    agents = {}
    for node in (f"node{number:04}" for number in range(1, AGENTS + 1)):
        own = [message.replace(b"node0000", node.encode()) for message in messages]
        write_queue(
            lab.path("data") / "queues" / queue.name.replace("node0000", node),
            ([message.replace(varint(stamp), varint(at)) for message in own] for at in hour),
        )
        agents[node] = lab.agent(node, *flags, server=server, interval="15s")
    assert all(push_figure(agent, "queue_bytes") > 0 for agent in agents.values())

    server.start()
    started, idle = time.monotonic(), peak_memory(server)
    for agent in agents.values():
        eventually(lambda: push_figure(agent, "queue_bytes") == 0, timeout=300)  # noqa: B023
    grown = peak_memory(server) - idle
    print(f"{AGENTS} agents took {time.monotonic() - started:.0f} s; the server grew by {grown >> 20} MiB")
    # A sanitizer holds on to what is freed.
    assert grown < 150 * MIB or b"__sanitizer_" in FLEETLENS.read_bytes()

    counts = server.get("status")["samples"]
    assert counts["too_late"] == counts["over_limit"] == 0
    for node, agent in agents.items():
        assert push_figure(agent, "dropped_bytes") == 0
        gpus = stored(server, node, "device_power_watts")
        assert [[at for at, _ in samples] for samples in gpus.values()] == [list(hour)] * 4
    # Samples that have waited are no sign of a wrong clock.
    assert all(abs(clock["ahead_seconds"]) < 60 for clock in server.get("status")["clocks"])
    assert server.get("alerts")["items"] == []
