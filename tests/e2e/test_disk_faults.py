"""Full disks, damaged files, and files that are another server's."""

import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from harness.common import eventually
from harness.faults import check_of, push_figure, rfc3339, small_disk, stored
from harness.programs import fleetlens
from harness.remote_write import write

POWER = {"__name__": "DCGM_FI_DEV_POWER_USAGE", "node": "n0", "UUID": "GPU-a"}
FEW = ("--disable", "all", "--enable", "node_info,meminfo")
PAGE = 4096


@pytest.fixture
def disk(lab):
    with small_disk(lab.folder / "disk") as disk:
        yield disk


def move_to(disk, daemon):
    """From its next start on, its data folder is on that disk."""
    daemon.command[daemon.command.index("--data") + 1] = str(disk.inside / "data")
    daemon.command[:0] = disk.enter


def power(server, since="2h"):
    return stored(server, "n0", "device_power_watts", since).get("GPU-a", [])


def last_evaluation(server):
    [value] = (value for series, value in server.metrics().items() if "last_evaluation" in series)
    return value


def refused_start(server):
    return fleetlens("server", "--listen", "127.0.0.1:0", "--data", server.data, status=1).stderr


def test_a_server_on_a_full_disk_says_so_answers_reads_and_recovers(lab, disk, sink):
    server = lab.server("--interval", "100ms")
    server.stop()
    shutil.copytree(server.data, disk.outside / "data")
    move_to(disk, server)
    server.start()
    agent = lab.agent_of_both("n1", server, sink, *FEW, interval="100ms")
    start, taken = int(time.time() - 3600) * 1000, []

    def send():
        samples = [(start + 10 * i, i % 700) for i in range(len(taken), len(taken) + 200)]
        status, body = write(server, [(POWER, samples)])
        taken.extend(samples if status == 204 else [])
        return status, body

    assert send()[0] == 204
    eventually(lambda: server.get("nodes")["items"])
    disk.fill()
    status, body = next(answer for answer in (send() for _ in range(100)) if answer[0] != 204)
    assert status == 503
    assert "No space left" in body
    eventually(lambda: "No space left" in agent.log.read_text())
    assert "No space left" in server.log.read_text()
    check = check_of(server, "Ledger and series")
    assert (check["state"], "space" in check["detail"]) == ("failing", True)
    assert power(server) == taken
    for command in ("jobs", "nodes", "alerts", "waste"):
        server.json(command)
    # Heartbeats follow the evaluations, of which five would fit in ten samples.
    evaluated, goal = last_evaluation(server), len(sink.times()) + 10
    eventually(lambda: len(sink.times()) > goal)
    assert last_evaluation(server) == evaluated

    server.kill()  # And it comes back while the disk is still full.
    disk.fill()
    server.start()
    assert power(server) == taken
    disk.free()
    assert send()[0] == 204
    eventually(lambda: check_of(server, "Ledger and series")["state"] == "ok")

    disk.fill()
    eventually(lambda: check_of(server, "Ledger and series")["state"] == "failing")
    disk.free()
    eventually(lambda: check_of(server, "Ledger and series")["state"] == "ok")
    agent.stop()
    assert power(server) == taken
    assert [at for at, _ in stored(server, "n1", "node_info")[None]] == sink.times()

    disk.fill()
    server.stop()
    assert "stay in the log" in server.log.read_text()
    disk.fill()
    server.launch()
    assert server.process.wait(60) == 1
    assert "free some space" in server.log.read_text().splitlines()[-1]
    disk.free()
    server.start()
    assert power(server) == taken


@pytest.mark.parametrize("full_at_start", [False, True])
def test_an_agent_on_a_full_disk_keeps_samples_in_memory_and_recovers(lab, disk, sink, full_at_start):
    agent = lab.agent("n1", "--push", sink.url, *FEW, interval="100ms")
    agent.stop()
    move_to(disk, agent)
    if full_at_start:
        disk.fill()
    sink.samples.clear()
    agent.start()
    eventually(sink.times)
    disk.fill()
    sink.status = 503
    eventually(lambda: "No space left" in agent.log.read_text())
    queued = eventually(lambda: push_figure(agent, "queue_bytes"))
    eventually(lambda: push_figure(agent, "queue_bytes") > 3 * queued)
    assert "in memory" in agent.log.read_text()
    assert "working again" not in agent.log.read_text()

    freed = time.time() * 1000
    disk.free()
    eventually(lambda: f"queue for {sink.url}: working again" in agent.log.read_text())
    assert push_figure(agent, "dropped_bytes") == 0
    agent.kill()  # So only what reached the disk can come.
    before = len(sink.times())
    sink.status = 204
    agent.start()
    eventually(lambda: sum(at < freed for at in sink.times()[before:]) >= 3)


def cut_short(content):
    return content[: len(content) // 2]


def without_header(content):
    return bytes(100) + content[100:]


def with_garbled_pages(content):
    return content[:PAGE] + b"\xa5" * (len(content) - PAGE)


def with_garbled_schema(content):
    return content.replace(b"last_time", b"l?st_time")


def test_a_damaged_series_file_costs_only_its_own_hours(lab):
    server = lab.server()
    now = int(time.time())
    samples = [(second * 1000, second % 700) for second in range(now - 18 * 3600, now, 60)]
    assert write(server, [(POWER, samples)])[0] == 204
    server.stop()
    files = sorted(server.data.glob("series/*.db"))[1:8:2]
    damages = (cut_short, without_header, with_garbled_pages, with_garbled_schema)
    for file, damage in zip(files, damages, strict=True):
        file.write_bytes(damage(file.read_bytes()))
    server.start()

    def file_of(sample):
        return rfc3339(sample[0] // 7200_000 * 7200)[:13]

    lost = {file.stem for file in files}
    assert power(server, "19h") == [sample for sample in samples if file_of(sample) not in lost]
    assert all(f"{file}.damaged" in server.log.read_text() for file in files)

    assert write(server, [(POWER, samples)])[0] == 204  # Those hours can be written again.
    server.stop()
    server.start()
    assert power(server, "19h") == samples


def make_newer(ledger):
    with closing(sqlite3.connect(ledger)) as database:
        database.execute("PRAGMA user_version = 200")
        # As if the newer server had been killed.
        files = {file: file.read_bytes() for file in ledger.parent.glob("ledger.db*")}
    for file, content in files.items():
        file.write_bytes(content)


def garble_a_table(ledger):
    with closing(sqlite3.connect(ledger)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'usage_blocks'")
    with ledger.open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(b"\xa5" * PAGE)


@pytest.mark.parametrize(
    ("harm", "advice"),
    [
        (lambda ledger: ledger.write_bytes(cut_short(ledger.read_bytes())), "restore a backup"),
        (lambda ledger: ledger.write_bytes(without_header(ledger.read_bytes())), "restore a backup"),
        (garble_a_table, "restore a backup"),
        (make_newer, "run the newer release"),
        (lambda ledger: ledger.write_bytes(b""), "restore a backup"),
    ],
    ids=["cut", "header", "table", "newer", "empty"],
)
def test_a_damaged_or_newer_ledger_is_refused_untouched(lab, harm, advice):
    server = lab.server()
    samples = [(int(time.time() - 60) * 1000, 300)]
    assert write(server, [(POWER, samples)])[0] == 204
    server.stop()
    ledger = server.data / "ledger.db"
    harm(ledger)

    def contents():
        """SQLite's index of its log is made anew by every reader, and an empty log holds nothing."""
        files = (file for file in server.data.rglob("*") if file.is_file() and file.stat().st_size)
        return {file: file.read_bytes() for file in files if file.name != "ledger.db-shm"}

    before = contents()
    message = refused_start(server)
    assert str(ledger) in message
    assert advice in message
    assert contents() == before

    for file in server.data.glob("ledger.db*"):
        file.rename(lab.folder / file.name)
    server.start()
    assert power(server) == samples


def test_a_second_server_on_a_folder_is_refused_and_does_the_first_no_harm(lab):
    server = lab.server()
    samples = [(int(time.time() - 60) * 1000, 300)]
    assert write(server, [(POWER, samples)])[0] == 204
    assert f"another server is using {server.data}; stop it" in refused_start(server)
    server.kill()  # Its lock goes with it.
    server.start()
    assert power(server) == samples
