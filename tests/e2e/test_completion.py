"""Completion, with the Tab key pressed in real shells."""

import contextlib
import os
import pty
import select
import subprocess

import pytest

from harness.common import environment, require_programs
from harness.programs import fleetlens

TYPED = {
    "sca\tdo\t--clu\tc --idle-\t": "scale down --cluster c --idle-for",
    "--vers\t": "--version",
    "completion z\t": "completion zsh",
    "job 17 --js\t": "job 17 --json",
    "server --listen 127.0.0.1:1 --config si\t": "server --listen 127.0.0.1:1 --config site.yaml",
    "server --config=si\t": "server --config site.yaml",
    "server --data s\t": "server --data store",
    "server --slurm-json f\t": "server --slurm-json false",
    "server --cluster-name si\t": "server --cluster-name si",
    "import si\t": "import site.yaml",
    "alerts --server silence sil\t": "alerts --server silence silence",
}
SHELLS = {
    "bash": (["bash", "--norc", "-i"], ". ./_fleetlens"),
    "zsh": (["zsh", "-fi"], "autoload compinit; compinit -uD; . ./_fleetlens"),
    "zsh from fpath": (["zsh", "-fi"], "fpath+=($PWD); autoload compinit; compinit -uD"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(shell, tmp_path):
    words, load = SHELLS[shell]
    require_programs(words[0], "setsid")
    (tmp_path / "_fleetlens").write_text(fleetlens("completion", words[0]).stdout)
    (tmp_path / "site.yaml").touch()
    (tmp_path / "store").mkdir()
    lines = [load, 'fleetlens() { echo "$*" >>ran; }', *(f"fleetlens {keys}" for keys in TYPED), "exit", ""]

    keyboard, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    env = environment(TERM="xterm", INPUTRC="/dev/null")
    with subprocess.Popen(["setsid", "--ctty", *words], cwd=tmp_path, env=env, **streams) as process:
        os.close(terminal)
        os.write(keyboard, "\n".join(lines).encode())
        with contextlib.suppress(OSError):  # The terminal closes when the shell ends.
            while select.select([keyboard], [], [], 60)[0]:
                print(os.read(keyboard, 65536).decode(errors="replace"), end="")
        process.kill()
    os.close(keyboard)
    ran = (tmp_path / "ran").read_text().splitlines()
    # zsh joins a flag to its value with =, and bash ends a folder with /.
    assert [line.replace("=", " ").rstrip(" /") for line in ran] == list(TYPED.values())
