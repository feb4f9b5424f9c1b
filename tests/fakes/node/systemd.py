"""A stand-in for systemd, as process 1 of a made-up node. It really runs the units' commands, as their users
and with their limit on a file's size. It applies none of their sandboxing, and restarts nothing."""

import json
import os
import resource
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

UNIT_FOLDERS = [Path("/etc/systemd/system"), Path("/usr/local/lib/systemd/system")]
WANTS = Path("/etc/systemd/system/multi-user.target.wants")
JOURNAL = Path("/run/journal")

loaded = {}  # As with systemd, a change to a unit's files counts only after daemon-reload.
running = {}


def unit_file(unit):
    return next((folder / unit for folder in UNIT_FOLDERS if (folder / unit).exists()), None)


def load(unit):
    if unit not in loaded:
        drop_ins = [file for folder in UNIT_FOLDERS for file in folder.glob(f"{unit}.d/*.conf")]
        settings = {}
        for file in [unit_file(unit), *sorted(drop_ins, key=lambda file: file.name)]:
            for line in file.read_text().splitlines():
                key, is_setting, value = line.partition("=")
                if is_setting and not key.startswith("#"):
                    settings.setdefault(key, []).append(value)
        loaded[unit] = settings
    return loaded[unit]


def main_pid(unit):
    return running[unit].pid if unit in running and running[unit].poll() is None else 0


def stop(unit):
    if main_pid(unit):
        running[unit].terminate()
        running[unit].wait()


def start(unit):
    settings = load(unit)
    last = {key: values[-1] for key, values in settings.items()}
    user, group = last.get("User", "root"), last.get("Group", "0")
    group = int(group) if group.isdigit() else group
    state = Path("/var/lib", last["StateDirectory"])
    state.mkdir(int(last["StateDirectoryMode"], 8), exist_ok=True)
    shutil.chown(state, user, group)
    limit = int(last.get("LimitFSIZE", resource.RLIM_INFINITY))
    with (JOURNAL / unit).open("a") as log:
        for command in settings.get("ExecStartPre", []):
            assert command.startswith("-+"), "only commands that run as root and may fail are known"
            subprocess.run(shlex.split(command[2:]), stdout=log, stderr=log)
        running[unit] = subprocess.Popen(
            shlex.split(last["ExecStart"]),
            env=os.environ | dict(pair.split("=", 1) for pair in settings.get("Environment", [])),
            user=user,
            group=group,
            extra_groups=[],
            umask=int(last["UMask"], 8),
            cwd="/",
            stdout=log,
            stderr=log,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        )


def systemctl(words):
    """The exit status and the output."""
    match [word for word in words if word != "-q"]:
        case ["daemon-reload"]:
            loaded.clear()
        case ["is-active", unit]:
            return (0 if main_pid(unit) else 3), ""
        case ["is-enabled", unit]:
            return (0 if (WANTS / unit).exists() else 1), ""
        case ["show", "--property", "MainPID", "--value", unit]:
            return 0, f"{main_pid(unit)}\n"
        case ["enable", unit] if unit_file(unit):
            (WANTS / unit).symlink_to(unit_file(unit))
        case ["disable", "--now", unit]:
            (WANTS / unit).unlink(missing_ok=True)
            stop(unit)
        case ["stop", unit]:
            stop(unit)
        case ["restart", unit] if unit_file(unit):
            stop(unit)
            start(unit)
        case _:
            return 1, f"the stand-in cannot do this: {words}\n"
    return 0, ""


def reap(*_):
    for process in list(running.values()):
        process.poll()


def serve():
    JOURNAL.mkdir()
    WANTS.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGCHLD, reap)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("/run/systemd.sock")
        listener.listen()
        print("up", flush=True)
        while True:
            with listener.accept()[0] as client:
                status, output = systemctl(json.loads(client.recv(65536)))
                reap()
                client.sendall(f"{status}{output}".encode())


if __name__ == "__main__":
    serve()
