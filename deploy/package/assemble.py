"""Makes the tarball and the .deb from a finished build. scripts/package runs it.

assemble.py TOOLCHAIN BUILD OUTPUT
"""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from notices import notices_text

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
HOME = "/opt/fleetlens"
UNITS = ["fleetlens-agent.service", "fleetlens-server.service"]
BASH_COMPLETION = "share/bash-completion/completions/fleetlens"
ZSH_COMPLETION = "share/zsh/site-functions/_fleetlens"
OLDEST_GLIBC = (2, 28)
GLIBC_LIBRARY = re.compile(r"(ld-linux[\w-]*|libc|libm|libdl|librt|libpthread|libresolv|libutil)\.so\.\d+")
DEBIAN_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def output_of(*words: str | Path) -> str:
    return subprocess.check_output(words, text=True, env=os.environ | {"LC_ALL": "C"})


def write(path: Path, content: str | bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(mode)


def binutil(toolchain: Path, name: str) -> Path:
    return toolchain / "bin" / f"{platform.machine()}-conda-linux-gnu-{name}"


def needed_libraries(toolchain: Path, program: Path) -> dict[str, Path]:
    """The toolchain's file for each library that the program loads, directly or not, apart from glibc's."""
    found: dict[str, Path] = {}
    unread = [program]
    while unread:
        dynamic = output_of(binutil(toolchain, "readelf"), "-d", unread.pop())
        for name in re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic):
            if name not in found and not GLIBC_LIBRARY.fullmatch(name):
                found[name] = (toolchain / "lib" / name).resolve(strict=True)
                unread.append(found[name])
    return found


def moved_home(library: bytes, prefix: Path) -> bytes:
    """conda writes its prefix into libraries, and OpenSSL would load a config and modules from there: from
    a path that on another machine anyone might own. Each such string now names HOME, and keeps its size."""
    old = os.fsencode(prefix)
    return re.sub(
        re.escape(old) + rb"[^\0]*",
        lambda match: match[0].replace(old, HOME.encode()).ljust(len(match[0]), b"\0"),
        library,
    )


def finish_binary(toolchain: Path, path: Path, run_path: str) -> None:
    output_of(binutil(toolchain, "strip"), "--strip-unneeded", path)
    # RPATH and not RUNPATH, which would yield to the LD_LIBRARY_PATH that many clusters set for everyone.
    output_of(toolchain / "bin/patchelf", "--force-rpath", "--set-rpath", run_path, path)
    if os.fsencode(toolchain) in path.read_bytes():
        sys.exit(f"{path.name} still names {toolchain}")
    versions = output_of(binutil(toolchain, "readelf"), "--version-info", path).partition("Version needs")[2]
    for major, minor in re.findall(r"Name: GLIBC_(\d+)\.(\d+)", versions):
        if (int(major), int(minor)) > OLDEST_GLIBC:
            sys.exit(f"{path.name} needs glibc {major}.{minor}; pin an older build in {HERE}/toolchain.txt")


def make_tree(toolchain: Path, build: Path, tree: Path) -> None:
    program = tree / "bin/fleetlens"
    write(program, (build / "fleetlens").read_bytes(), 0o755)
    libraries = needed_libraries(toolchain, program)
    finish_binary(toolchain, program, "$ORIGIN/../lib")
    for name, source in libraries.items():
        write(tree / "lib" / name, moved_home(source.read_bytes(), toolchain))
        finish_binary(toolchain, tree / "lib" / name, "$ORIGIN")

    for unit in UNITS:
        write(tree / "lib/systemd/system" / unit, (HERE / unit).read_bytes())
    for sample in ["fleetlens.yaml", "without-sudo.conf"]:
        write(tree / "share/fleetlens" / sample, (HERE / sample).read_bytes())
    write(tree / BASH_COMPLETION, output_of(program, "completion", "bash"))
    write(tree / ZSH_COMPLETION, output_of(program, "completion", "zsh"))

    docs = tree / "share/doc/fleetlens"
    for file in [ROOT / "LICENSE", ROOT / "README.md", *(ROOT / "docs").rglob("*")]:
        if file.is_file():
            write(docs / file.relative_to(ROOT), file.read_bytes())
    write(docs / "NOTICES", notices_text(toolchain, libraries, build / "web/node_modules"))


def make_tarball(tree: Path, tarball: Path) -> None:
    # The same commit and toolchain give the same bytes.
    same = ["--sort=name", "--owner=root:0", "--group=root:0", f"--mtime=@{os.environ['SOURCE_DATE_EPOCH']}"]
    output_of("tar", "-cf", tarball, "-I", "gzip -n", *same, "-C", tree.parent, tree.name)


def make_deb(tree: Path, root: Path, version: str, architecture: str, deb: Path) -> None:
    shutil.copytree(tree, root / HOME.lstrip("/"))
    copies = {f"usr/lib/systemd/system/{unit}": f"lib/systemd/system/{unit}" for unit in UNITS}
    copies["etc/fleetlens/fleetlens.yaml"] = "share/fleetlens/fleetlens.yaml"
    copies["usr/share/doc/fleetlens/copyright"] = "share/doc/fleetlens/NOTICES"
    copies[f"usr/{BASH_COMPLETION}"] = BASH_COMPLETION
    copies["usr/share/zsh/vendor-completions/_fleetlens"] = ZSH_COMPLETION
    for target, source in copies.items():
        write(root / target, (tree / source).read_bytes())
    (root / "usr/bin").mkdir()
    (root / "usr/bin/fleetlens").symlink_to(f"{HOME}/bin/fleetlens")

    files = {
        path: path.read_bytes()
        for path in sorted(root.rglob("*"))
        if path.is_file() and not path.is_symlink()
    }
    sums = [
        f"{hashlib.md5(content, usedforsecurity=False).hexdigest()}  {path.relative_to(root)}\n"
        for path, content in files.items()
        if not path.is_relative_to(root / "etc")
    ]
    control = (HERE / "debian/control").read_text()
    size = sum(map(len, files.values())) // 1024
    write(root / "DEBIAN/control", control.format(version=version, architecture=architecture, size=size))
    write(root / "DEBIAN/md5sums", "".join(sums))
    write(root / "DEBIAN/conffiles", "/etc/fleetlens/fleetlens.yaml\n")
    for script in ["preinst", "postinst", "prerm", "postrm"]:
        write(root / "DEBIAN" / script, (HERE / "debian" / script).read_bytes(), 0o755)
    output_of("dpkg-deb", "--root-owner-group", "-Zxz", "-z3", "--build", root, deb)


def main() -> None:
    toolchain, build, output = (Path(argument).resolve() for argument in sys.argv[1:])
    os.umask(0o022)
    version = output_of(build / "fleetlens", "--version").split()[1]
    architecture = DEBIAN_ARCHITECTURES[platform.machine()]
    with tempfile.TemporaryDirectory(dir=build) as folder:
        work = Path(folder)
        tree, packages = work / f"fleetlens-{version}-linux-{platform.machine()}", work / "packages"
        packages.mkdir()
        make_tree(toolchain, build, tree)
        make_tarball(tree, packages / f"{tree.name}.tar.gz")
        make_deb(
            tree, work / "deb", version, architecture, packages / f"fleetlens_{version}_{architecture}.deb"
        )
        files = sorted(packages.iterdir())
        sums = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files]
        write(packages / "SHA256SUMS", "".join(sums))
        shutil.rmtree(output, ignore_errors=True)
        packages.rename(output)
    for file in files:
        print(output / file.name)


if __name__ == "__main__":
    main()
