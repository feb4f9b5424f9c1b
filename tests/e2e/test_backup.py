"""`fleetlens backup` and `restore`, and the server's daily backup, to a folder and to moto's S3."""

import json
import os
import random
import sqlite3
import subprocess
import tarfile
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from harness.common import MIB, environment, eventually
from harness.faults import Clock, check_of, small_disk, stored
from harness.old_data import FOLDERS
from harness.programs import FLEETLENS, fleetlens
from harness.remote_write import write

pytest_plugins = ["harness.aws"]

POWER = {"__name__": "DCGM_FI_DEV_POWER_USAGE", "node": "n1", "UUID": "GPU-0"}
S3_ACTIONS = ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload", "s3:ListBucket"]


def add_job(server, job):
    file = server.data.parent / "sacct.txt"
    record = f"{job}|ann|COMPLETED|2026-01-01T09:00:00|2026-01-01T10:00:00|n1"
    file.write_text(f"JobID|User|State|Start|End|NodeList\n{record}\n")
    server.cli("import", file, "--timezone", "UTC", "--token-file", server.data / "admin.token")


def jobs(server):
    return sorted(int(run["job_id"]) for run in server.get("jobs")["items"])


def add_ballast(data, size):
    """Bytes in the ledger that do not compress."""
    ballast = random.randbytes(size)
    with closing(sqlite3.connect(data / "ledger.db")) as ledger, ledger:
        ledger.execute("CREATE TABLE ballast AS SELECT ? AS bytes", [ballast])
    return ballast


def power(server):
    return stored(server, "n1", "device_power_watts", since="20h")["GPU-0"]


def refused_start(lab, *flags, **env):
    data = lab.folder / "refused"
    result = fleetlens("server", "--listen", "127.0.0.1:0", "--data", data, *flags, status=1, **env)
    assert not (data / "ledger.db").exists()
    return result.stderr


def await_backup(server):
    """One that began after this call."""
    now = time.time()
    eventually(lambda: server.metrics().get("fleetlens_backup_last_success_timestamp_seconds", 0) > now)


def test_the_copy_of_a_running_server_starts_with_all_that_it_had(lab):
    server = lab.server()
    add_job(server, 7)
    start = int(time.time() - 600) * 1000
    assert write(server, [(POWER, [(start, 100)])])[0] == 204
    server.stop()  # That one is in a chunk now, and the next stays in the log.
    server.start()
    assert write(server, [(POWER, [(start + 1000, 200)])])[0] == 204
    (server.data / "scale").mkdir()
    header = {"format": "fleetlens scale journal", "version": 1, "cluster_arn": "arn:x/abc"}
    (server.data / "scale/abc.journal").write_text(json.dumps(header) + "\n")

    file = lab.folder / "all.tar.gz"
    assert server.json("backup", file)["size_bytes"] == file.stat().st_size
    assert file.stat().st_mode & 0o777 == 0o600
    assert "a server is using" in fleetlens("restore", file, "--data", server.data, status=1).stderr

    for restore in (
        lambda data: fleetlens("restore", file, "--data", data),
        lambda data: data.mkdir() or subprocess.run(["tar", "-xzf", file, "-C", data], check=True),
    ):
        data = lab.path("data")
        restore(data)
        assert {path.stat().st_mode & 0o777 for path in data.rglob("*") if path.is_file()} == {0o600}
        copy = lab.server()
        assert (jobs(copy), power(copy)) == ([7], [(start, 100), (start + 1000, 200)])
        for name in ("agent.token", "viewer.token", "admin.token", "scale/abc.journal"):
            assert (data / name).read_text() == (server.data / name).read_text()


def test_no_acknowledged_sample_is_missed_while_checkpoints_go_on(lab):
    """The server's clock jumps by half an hour and back, so that it keeps moving its log into chunks."""
    clock = Clock(lab.folder / "clock")
    server = lab.server("--interval", "100ms", **clock.env)
    add_ballast(server.data, 8 * MIB)  # It takes a while to pack, between the log and the chunks.
    start, sent, done = int(time.time() - 3600) * 1000, [], threading.Event()

    def send():
        while not done.is_set():
            sample = (start + 10 * len(sent), len(sent) % 700)
            assert write(server, [(POWER, [sample])])[0] == 204
            sent.append(sample)

    sender = threading.Thread(target=send)
    sender.start()
    backups = []
    try:
        for number in range(1, 5):
            goal = len(sent) + 20
            eventually(lambda: len(sent) > goal)  # noqa: B023
            backups.append((lab.folder / f"{number}.tar.gz", len(sent)))
            logs = list(server.data.glob("series/log/*"))
            clock.shift(1860 * number)
            fleetlens("backup", backups[-1][0], "--data", server.data)
            eventually(lambda: not any(log.exists() for log in logs))  # noqa: B023
    finally:
        done.set()
        sender.join()
    for file, acknowledged in backups:
        fleetlens("restore", file, "--data", lab.path("data"))
        assert power(lab.server())[:acknowledged] == sent[:acknowledged]


@pytest.fixture
def data(lab):
    """A stopped server's folder, with a job and a series file."""
    server = lab.server()
    add_job(server, 7)
    assert write(server, [(POWER, [(int(time.time() - 600) * 1000, 100)])])[0] == 204
    server.stop()
    return server.data


def test_only_an_earlier_backup_of_the_same_ledger_is_replaced(lab, data):
    file = lab.folder / "all.tar.gz"
    for _ in range(2):
        fleetlens("backup", file, "--data", data)
    good, other = file.read_bytes(), lab.server().data
    assert "another ledger" in fleetlens("backup", file, "--data", other, status=1).stderr
    assert (
        "no backup of fleetlens" in fleetlens("backup", data / "ledger.db", "--data", data, status=1).stderr
    )
    assert "not a plain file" in fleetlens("backup", other, "--data", data, "--force", status=1).stderr
    assert "has no ledger.db" in fleetlens("backup", file, "--data", lab.folder, status=1).stderr
    (lab.folder / "ledger.db").touch()
    assert "ledger.db is empty" in fleetlens("backup", file, "--data", lab.folder, status=1).stderr
    assert file.read_bytes() == good
    fleetlens("backup", file, "--data", other, "--force", "--ledger-only")
    with tarfile.open(file) as archive:
        assert archive.getnames() == ["backup.json", "ledger.db"]


def test_tokens_that_are_kept_elsewhere_stay_out(lab, data):
    (data / "admin.token").symlink_to((data / "admin.token").rename(lab.folder / "private.token"))
    fleetlens("backup", lab.folder / "all.tar.gz", "--data", data)
    with tarfile.open(lab.folder / "all.tar.gz") as archive:
        assert [name for name in archive.getnames() if "token" in name] == ["agent.token", "viewer.token"]


def test_the_ledger_of_a_killed_server_is_copied_untouched(lab):
    server = lab.server()
    add_job(server, 7)
    server.kill()
    before = {name: (server.data / name).read_bytes() for name in ("ledger.db", "ledger.db-wal")}
    fleetlens("backup", lab.folder / "all.tar.gz", "--data", server.data)
    assert {name: (server.data / name).read_bytes() for name in before} == before
    fleetlens("restore", lab.folder / "all.tar.gz", "--data", lab.path("data"))
    assert jobs(lab.server()) == [7]


def test_damage_is_never_passed_on_in_silence(lab, data):
    file = lab.folder / "all.tar.gz"
    [chunks] = data.glob("series/*.db")
    chunks.write_bytes(b"x" * 8192)
    assert f"{chunks} is damaged" in fleetlens("backup", file, "--data", data, status=3).stderr
    good = file.read_bytes()

    with (data / "ledger.db").open("r+b") as ledger:
        ledger.seek(3 * 4096)
        ledger.write(b"x" * 4096)
    assert f"{data}/ledger.db is damaged" in fleetlens("backup", file, "--data", data, status=1).stderr
    assert (file.read_bytes(), list(lab.folder.glob("*.partial-*"))) == (good, [])

    middle = len(good) // 2
    for damaged in (good[:-1], good[:middle] + b"xxxx" + good[middle + 4 :], b""):
        file.write_bytes(damaged)
        assert "is damaged" in fleetlens("restore", file, "--data", lab.folder / "new", status=2).stderr
        assert os.listdir(lab.folder / "new") == ["server.lock"]


def test_a_full_disk_is_named_and_the_last_backup_stays(lab, data):
    with small_disk(lab.folder / "disk") as disk:

        def run(*words):
            command = [*disk.enter, FLEETLENS, *words]
            return subprocess.run(command, env=environment(), capture_output=True, text=True)

        backup = ["backup", disk.inside / "all.tar.gz", "--data"]
        assert run(*backup, data).returncode == 0
        good = (disk.outside / "all.tar.gz").read_bytes()
        assert run("restore", disk.inside / "all.tar.gz", "--data", disk.inside / "data").returncode == 0
        assert "on the server's own disk" in run(*backup, disk.inside / "data").stderr

        add_ballast(data, 10 * MIB)  # The copy fits, and the archive beside it does not.
        for _ in ("while packing", "while copying"):
            result = run(*backup, data)
            assert (result.returncode, "free some" in result.stderr) == (1, True), result.stderr
            (disk.outside / "other").write_bytes(bytes(8 * MIB))
        assert sorted(os.listdir(disk.outside)) == ["all.tar.gz", "data", "other"]
        assert (disk.outside / "all.tar.gz").read_bytes() == good


def test_an_older_ledger_is_restored_whole_or_not_at_all_however_little_room_there_is(lab):
    file, old = lab.folder / "old.tar.gz", lab.folder / "old"
    old.mkdir()
    subprocess.run(["tar", "-xmzf", FOLDERS / "0.1.0/backup.tar.gz", "-C", old, "ledger.db"], check=True)
    with closing(sqlite3.connect(old / "ledger.db")) as ledger:
        drops = "".join(f"DROP INDEX runs_by_{column}; " for column in ("end", "state", "account"))
        ledger.executescript(f"{drops} PRAGMA user_version = 8; VACUUM")
    fleetlens("backup", file, "--data", old)
    size = (old / "ledger.db").stat().st_size

    with small_disk(lab.folder / "disk") as disk:
        disk.fill()
        for inode in disk.outside.glob("ballast-*"):
            inode.unlink()
        ballast = disk.outside / "ballast"
        full = ballast.stat().st_size
        restore = [*disk.enter, FLEETLENS, "restore", file, "--data", disk.inside / "data"]
        for room in range(size, 2 * MIB, 8192):
            os.truncate(ballast, full - room)
            result = subprocess.run(restore, env=environment(), capture_output=True, text=True)
            if result.returncode == 0:
                break
            assert ("space" in result.stderr, os.listdir(disk.outside / "data")) == (True, ["server.lock"])
        (old / "ledger.db").write_bytes((disk.outside / "data/ledger.db").read_bytes())
    with closing(sqlite3.connect(old / "ledger.db")) as ledger:
        assert ledger.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act for another user")
def test_what_root_restores_belongs_to_the_folders_owner(lab, data):
    fleetlens("backup", lab.folder / "all.tar.gz", "--data", data)
    with tempfile.TemporaryDirectory() as folder:  # The test's own is closed to others.
        os.chown(folder, 1, 1)
        fleetlens("restore", lab.folder / "all.tar.gz", "--data", folder)
        owners = {path.name: path.stat().st_uid for path in Path(folder).rglob("*")}
    assert (owners["ledger.db"], set(owners.values())) == (1, {1})


def test_a_new_head_node_restores_the_daily_backup_and_never_spoils_it(lab):
    kept = lab.folder / "kept"
    flags = ["--backup-to", kept, "--backup-interval", "1s"]
    assert "mount its disk; or start with an empty ledger" in refused_start(lab, *flags)
    kept.mkdir()
    first = lab.server(*flags)
    add_job(first, 7)
    await_backup(first)
    assert (check_of(first, "Backup")["state"], first.metrics()["fleetlens_backup_failing"]) == ("ok", 0)
    first.kill()
    good = (kept / "ledger.tar.gz").read_bytes()

    empty = lab.server(*flags, "--backup-restore", "false")
    eventually(lambda: empty.metrics()["fleetlens_backup_failing"] == 1)
    items = json.loads(empty.cli("doctor", "--for=client", "--json", status=1).stdout)["items"]
    [backup] = (item for item in items if item["subject"] == "Backup")
    assert (backup["state"], "another ledger" in backup["detail"]) == ("failing", True)
    empty.stop()
    assert (kept / "ledger.tar.gz").read_bytes() == good

    (kept / "ledger.tar.gz").write_bytes(good[:-100])
    assert "is damaged" in refused_start(lab, *flags)
    (kept / "ledger.tar.gz").write_bytes(good)
    second = lab.server(*flags)
    add_job(second, 8)
    await_backup(second)
    second.stop()
    fleetlens("restore", kept, "--data", lab.path("data"))
    assert jobs(lab.server()) == [7, 8]


def s3(moto, method, **request):
    """A call on the bucket "kept", by the boto3 of moto's Python."""
    call = f"boto3.client('s3', region_name='us-east-1').{method}(Bucket='kept', **{request})"
    command = [Path(moto.command[0]).with_name("python3"), "-c"]
    command.append(f"import boto3, json; print(json.dumps({call}, default=str))")
    return json.loads(subprocess.check_output(command, env=environment(**moto.env_for(moto.key))))


def test_a_ledger_of_several_parts_goes_to_s3_and_back(lab, moto):
    s3(moto, "create_bucket")
    env = moto.env_for(moto.add_user("server", S3_ACTIONS))
    flags = ["--backup-to", "s3://kept/lab 1", "--cloudwatch", "false"]
    first = lab.server()
    add_job(first, 7)
    first.stop()
    ballast = add_ballast(first.data, 18 * MIB)
    first.data.rename(lab.path("data"))
    first = lab.server(*flags, **env)
    assert eventually(lambda: check_of(first, "Backup")["last_success"])
    assert s3(moto, "head_object", Key="lab 1/ledger.tar.gz")["ETag"].endswith('-3"')

    assert "s3:GetObject" in refused_start(lab, *flags, **moto.env)  # That user may not read it.
    assert "NoSuchBucket" in refused_start(lab, "--backup-to", "s3://other/lab", **env)
    second = lab.server(*flags, **env)
    assert jobs(second) == [7]
    with closing(sqlite3.connect(second.data / "ledger.db")) as ledger:
        assert ledger.execute("SELECT bytes = ? FROM ballast", [ballast]).fetchall() == [(1,)]

    empty = lab.server("--backup-to", "s3://kept/none-yet", **env)
    assert eventually(lambda: check_of(empty, "Backup")["last_success"])
    refusal = fleetlens("backup", "s3://kept/lab 1/ledger.tar.gz", "--data", empty.data, status=1, **env)
    assert "another ledger" in refusal.stderr

    # It fails after its first parts, at a token that cannot be read.
    (second.data / "odd.token").mkdir()
    assert "odd.token" in fleetlens("backup", "s3://kept/all", "--data", second.data, status=1, **env).stderr
    assert "Uploads" not in s3(moto, "list_multipart_uploads")
    fleetlens("restore", "s3://kept/all", "--data", lab.folder / "new", status=3, **env)
