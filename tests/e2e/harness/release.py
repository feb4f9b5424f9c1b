"""The packages that scripts/package makes, and roots of our own to install and run them in."""

import configparser
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.common import PATH, ROOT, environment, require_programs

UNITS = ROOT / "deploy" / "package"


def run(*words, status=0, **env):
    result = subprocess.run(list(map(str, words)), env=environment(**env), capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def package(pattern):
    if not os.environ.get("FLEETLENS_PACKAGES"):
        pytest.skip("FLEETLENS_PACKAGES is not set; scripts/package makes the packages, in build/package")
    found = list(Path(os.environ["FLEETLENS_PACKAGES"]).resolve().glob(pattern))
    assert len(found) == 1, f"FLEETLENS_PACKAGES must hold one {pattern}; run scripts/package"
    return found[0]


def old_glibc():
    """The folder of glibc 2.28, in the toolchain beside the packages."""
    found = list(package("*.deb").parents[1].glob("tools/portable/*/sysroot/lib64/libc-2.28.so"))
    assert found, "the toolchain of scripts/package must be in tools/portable, beside the packages' folder"
    return found[0].parent


def under_old_glibc(program, script):
    """Writes a script that runs the program with the loader and the libraries of glibc 2.28."""
    words = [old_glibc() / "ld-2.28.so", "--inhibit-cache", "--library-path", old_glibc(), program]
    script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    script.chmod(0o755)
    return script


def mapped_files(pid):
    return {
        Path(path) for path in re.findall(r" (/\S+)$", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE)
    }


def service(unit):
    parser = configparser.ConfigParser(interpolation=None)
    parser.optionxform = str
    parser.read_string(unit.read_text())
    return parser["Service"]


class Root:
    """A folder that stands for a machine."""

    def __init__(self, path):
        require_programs("unshare", "chroot", "mount")
        if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
            pytest.skip("a root of the test's own needs root, and mount namespaces")
        self.path = path
        for folder in ["proc", "dev", "etc", "tmp"]:
            (path / folder).mkdir(parents=True)

    def __truediv__(self, name):
        return self.path / str(name).lstrip("/")

    def write(self, name, content):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self / name

    def add_programs(self, *names):
        """Copies this machine's programs there, with their libraries."""
        for name in names:
            program = shutil.which(name, path=PATH)
            for file in [program, *re.findall(r"(/\S+) \(0x", run("ldd", program))]:
                self.write(file, Path(file).read_bytes()).chmod(0o755)

    def command(self, *words, user="0:0"):
        """What runs these words in there. The mounts are private, and end with the command."""
        enter = 'mount --rbind /proc "$0/proc" && mount --rbind /dev "$0/dev" && exec "$@"'
        chroot = ["chroot", f"--userspec={user}", self.path]
        return ["unshare", "--mount", "sh", "-c", enter, self.path, *chroot, *words]


class DebianRoot(Root):
    """Has the tools for users, and in place of systemd a systemctl that writes down what it is asked."""

    def __init__(self, path):
        super().__init__(path)
        self.add_programs("/bin/sh", "getent", "groupadd", "useradd", "true")
        (libc,) = path.rglob("libc.so.6")
        for name in ["libdl.so.2", "libm.so.6", "libpthread.so.0", "libresolv.so.2", "librt.so.1"]:
            shutil.copy(Path("/", libc.relative_to(path)).with_name(name), libc.with_name(name))
        self.write("etc/passwd", "root:x:0:0::/root:/bin/sh\n")
        self.write("etc/group", "root:x:0:\n")
        self.write("etc/login.defs", "")
        self.write("usr/bin/systemctl", '#!/bin/sh\necho "$*" >>/systemctl.log\n').chmod(0o755)
        self.write("systemctl.log", "")
        (self / "run/systemd/system").mkdir(parents=True)
        (self / "var/lib/dpkg/updates").mkdir(parents=True)
        installed = "Status: install ok installed\nArchitecture: all\nMaintainer: test\nDescription: test\n"
        status = [f"Package: {name}\nVersion: 2.28\n{installed}" for name in ["libc6", "passwd"]]
        self.write("var/lib/dpkg/status", "\n".join(status))

    def dpkg(self, *words, status=0):
        """What dpkg said, and what systemctl was asked meanwhile."""
        said = run("dpkg", f"--root={self.path}", f"--log={self / 'dpkg.log'}", *words, status=status)
        asked = (self / "systemctl.log").read_text().splitlines()
        self.write("systemctl.log", "")
        return said, asked

    def account(self, name):
        """Like "999:999"."""
        return re.search(rf"^{name}:.:(\d+:\d+):", (self / "etc/passwd").read_text(), re.MULTILINE)[1]
