"""The tarball, the .deb and the units. FLEETLENS_PACKAGES names the folder that scripts/package wrote."""

import hashlib
import json
import platform
import re
import shutil
import ssl
import struct
import tarfile
from pathlib import Path

import pytest

from harness import programs
from harness.access import ask, certificate, tls_flags
from harness.common import ROOT, eventually, free_ports, require_programs
from harness.nodes import Site
from harness.programs import Daemon, fleetlens
from harness.release import (
    UNITS,
    DebianRoot,
    Root,
    mapped_files,
    old_glibc,
    package,
    run,
    service,
    under_old_glibc,
)
from harness.slurm import slurm_rig


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    tarball, folder = package("fleetlens-*-linux-*.tar.gz"), tmp_path_factory.mktemp("unpacked")
    run("tar", "-xf", tarball, "-C", folder)
    (top,) = folder.iterdir()
    assert top.name + ".tar.gz" == tarball.name
    return top


@pytest.fixture
def debian(tmp_path):
    deb = package("*.deb")
    root = DebianRoot(tmp_path / "root")
    _, asked = root.dpkg("--install", deb)
    assert asked == ["daemon-reload"]
    return root


@pytest.fixture(scope="module")
def slurm(tree):
    with slurm_rig(1, RIG_GPUS=0, RIG_CGROUP=0) as slurm:
        yield slurm


def binaries(tree):
    return [tree / "bin/fleetlens", *tree.glob("lib/*.so*")]


@pytest.mark.parametrize("kind", ["tarball", "deb"])
def test_main_job_under_glibc_2_28(kind, request, tree, slurm, lab, authority, monkeypatch):
    home = tree if kind == "tarball" else request.getfixturevalue("debian") / "opt/fleetlens"
    monkeypatch.setattr(programs, "FLEETLENS", under_old_glibc(home / "bin/fleetlens", lab.folder / "run"))
    tls = ssl.create_default_context(cafile=authority[0])
    server = lab.server(*tls_flags(certificate(lab.folder, "head", authority)), tls=tls, **slurm.env)
    server.client_env = {"FLEETLENS_CA_FILE": authority[0]}
    agent = lab.agent("n1", "--ca-file", authority[0], server=server, interval="200ms", **slurm.env)

    job = slurm.submit("timeout 2 sh -c 'while :; do :; done'; true", "--exclusive", "-J", "packaged")
    eventually(lambda: server.run(job, "COMPLETED")["cpu"]["seconds"])
    assert "packaged" in server.cli("job", job).stdout
    (script,) = re.findall(r'<script[^>]* src="([^"]+)"', ask(server.url + "/", tls=tls).text)
    assert len(ask(f"{server.url}/{script.lstrip('./')}", tls=tls).text) > 10_000

    for daemon in (agent, server):
        libraries = {file for file in mapped_files(daemon.process.pid) if ".so" in file.name}
        assert {file.parent for file in libraries} == {home / "lib", old_glibc()}
        daemon.stop()


def test_every_binary_needs_only_glibc_2_28_and_what_is_shipped(tree):
    require_programs("readelf")
    toolchain = next(folder for folder in old_glibc().parents if folder.name == "portable")
    known = {file.name for file in [*binaries(tree), *old_glibc().iterdir()]}
    for binary in binaries(tree):
        facts = run("readelf", "--wide", "--dynamic", "--version-info", "--section-headers", binary)
        assert set(re.findall(r"\(NEEDED\).*\[(.+)\]", facts)) <= known, binary
        needs = re.findall(r"Name: GLIBC_(\d+)\.(\d+)", facts.partition("Version needs")[2])
        assert all((int(major), int(minor)) <= (2, 28) for major, minor in needs), binary
        assert re.findall(r"\((RU?N?PATH)\).*\[(.+)\]", facts) in (
            [("RPATH", "$ORIGIN")],
            [("RPATH", "$ORIGIN/../lib")],
        )
        assert ".symtab" not in facts
        assert bytes(toolchain) not in binary.read_bytes()


def test_tarball_belongs_to_root_and_matches_its_checksum():
    tarball = package("*.tar.gz")
    with tarfile.open(tarball) as archive:
        assert {(file.uid, file.gid, file.mode) for file in archive} == {(0, 0, 0o644), (0, 0, 0o755)}
    for file in (tarball, package("*.deb")):
        assert f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}" in package("SHA*").read_text()


def test_notices_cover_what_is_shipped(tree):
    text = (tree / "share/doc/fleetlens/NOTICES").read_text()
    notices = dict(re.findall(r"^={79}\n([^\n]+)\nLicence: (.*?)(?=^={79}$|\Z)", text, re.M | re.S))
    bundled = json.loads((ROOT / "web/package.json").read_text())["dependencies"]
    headers = ["cli11", "libboost-headers", "nlohmann_json", "protozero"]
    for name in [*(file.name for file in tree.glob("lib/*.so*")), *bundled, *headers]:
        (terms,) = [terms for title, terms in notices.items() if name in title.split()]
        assert len(terms) > 500 or name.startswith("libsqlite"), name


@pytest.mark.parametrize("bundle", ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"])
def test_bare_machine_gives_its_own_authorities_and_time_zones(bundle, tree, lab, authority):
    root = Root(lab.folder / "root")
    for folder in ["lib64", "lib"] if platform.machine() == "aarch64" else ["lib64"]:
        shutil.copytree(old_glibc(), root / folder, symlinks=True, ignore=shutil.ignore_patterns("gconv"))
    shutil.copytree(tree, root / "srv/anywhere")
    inside = root.command("/srv/anywhere/bin/fleetlens")
    tls = ssl.create_default_context(cafile=authority[0])
    server = lab.server(*tls_flags(certificate(lab.folder, "head", authority)), tls=tls)

    root.write(bundle, certificate(lab.folder, "other")[0].read_text())
    assert "not trusted" in run(*inside, "jobs", "--server", server.url, status=1)
    root.write(bundle, authority[0].read_text())
    assert json.loads(run(*inside, "jobs", "--json", "--server", server.url))["items"] == []

    root.write("slurmctld.log", "[2026-03-01T12:00:00.000] sched: Allocate JobId=7 NodeList=n1 #CPUs=1\n")
    trace = [*inside, "trace", "7", "--logs", "/slurmctld.log", "--timezone", "Test/Nine", "--json"]
    assert "not a time zone" in run(*trace, status=2)
    nine_east = b"TZif" + bytes(16) + struct.pack(">6I", 0, 0, 0, 0, 1, 4) + struct.pack(">iBB", 32400, 0, 0)
    root.write("usr/share/zoneinfo/Test/Nine", nine_east + b"TST\0")
    assert "2026-03-01T03:00:00" in run(*trace)


@pytest.mark.parametrize("through_loader", [False, True])
def test_nvml_loads_and_the_sites_libraries_do_not_replace_ours(through_loader, tree, lab):
    env = lab.gpus("n1").env
    for library in tree.glob("lib/*.so*"):
        (lab.folder / library.name).write_text("not a library")
    env["LD_LIBRARY_PATH"] = f"{env['LD_LIBRARY_PATH']}:{lab.folder}"
    loader = re.findall(r"(/\S*ld-linux\S*) \(0x", run("ldd", "/bin/sh")) if through_loader else []
    scrape = run(*loader, tree / "bin/fleetlens", "agent", "--once", "--data", lab.folder / "data", **env)
    assert len(re.findall(r"^DCGM_FI_DEV_GPU_UTIL\{", scrape, re.MULTILINE)) == 4


def test_munge_loads(tree, lab, munge, monkeypatch):
    monkeypatch.setattr(programs, "FLEETLENS", tree / "bin/fleetlens")
    server = lab.server("--munge", "--munge-socket", munge.socket, "--require-token")
    server.cli("jobs", "--json", status=1)
    assert json.loads(server.cli("jobs", "--json", **munge.env).stdout)["items"] == []


def test_children_get_none_of_our_libraries(tree, lab, monkeypatch):
    monkeypatch.setattr(programs, "FLEETLENS", tree / "bin/fleetlens")
    seen, child = lab.folder / "seen", lab.folder / "neuron-monitor"
    child.write_text(f"#!/bin/sh\n(env; cat /proc/$$/maps) >{seen}.new && mv {seen}.new {seen}\n")
    child.chmod(0o755)
    lab.agent("n1", "--neuron-monitor", child).metrics()
    text = eventually(seen.read_text)
    assert "libc.so" in text
    assert str(tree) not in text
    assert not re.search(r"^(LD_|OPENSSL_|SSL_)", text, re.MULTILINE)


@pytest.mark.parametrize("name", ["server", "agent"])
def test_installed_unit_starts_with_the_sample_config(name, debian, lab):
    unit = service(debian / f"usr/lib/systemd/system/fleetlens-{name}.service")
    user = debian.account(unit.get("User", "root"))
    assert (user == "0:0") == (name == "agent")
    # What systemd would do.
    state = debian / "var/lib" / unit["StateDirectory"]
    state.mkdir()
    shutil.chown(state, *map(int, user.split(":")))
    port = free_ports()
    words = debian.command(*unit["ExecStart"].split(), "--listen", f"127.0.0.1:{port}", user=user)
    variable, value = unit["Environment"].split("=")
    if name == "agent":
        words += ["--push", "http://127.0.0.1:9/api/v1/write"]

    daemon = lab.add(Daemon(words, port, lab.path("log"), {variable: value}))
    assert "fleetlens_build_info" in "".join(daemon.metrics())
    daemon.stop()
    assert list(state.iterdir())
    assert [folder.name for folder in (debian / "var/lib").glob("fleetlens*")] == [state.name]


def test_install_script_takes_the_real_tarball(tmp_path):
    site = Site(tmp_path, package("*.tar.gz"))
    try:
        head, worker = site.node("head", "127.0.0.1"), site.node("worker", "127.0.0.11")
        head("bash", site.script, "install", "--role", "controller", "--server", "127.0.0.1")
        worker("bash", site.script, "install", "--role", "compute", "--server", "127.0.0.1")
        viewer = {"Authorization": "Bearer " + site.token("viewer").strip()}
        eventually(lambda: ask(f"{site.url}/api/v1/nodes/worker", viewer).status == 200, timeout=30)
    finally:
        site.close()


def newer(deb, folder):
    run("dpkg-deb", "--raw-extract", deb, folder / "newer")
    control = folder / "newer/DEBIAN/control"
    control.write_text(re.sub(r"Version: .*", "Version: 999.0", control.read_text()))
    run("dpkg-deb", "-Znone", "--build", folder / "newer", folder / "newer.deb")
    return folder / "newer.deb"


def test_upgrade_and_removal_keep_the_config_and_the_data(debian, tmp_path):
    account = debian.account("fleetlens")
    config = debian.write("etc/fleetlens/fleetlens.yaml", "server:\n  retention: 90d\n")
    data = [debian.write(f"var/lib/{name}/kept", "data") for name in ("fleetlens", "fleetlens-agent")]

    _, asked = debian.dpkg("--install", newer(package("*.deb"), tmp_path))
    assert asked == ["daemon-reload", "try-restart fleetlens-server.service fleetlens-agent.service"]
    assert run(*debian.command("/usr/bin/fleetlens", "--version")).startswith("fleetlens ")

    _, asked = debian.dpkg("--remove", "fleetlens")
    stops = [f"disable --now fleetlens-{name}.service" for name in ("agent", "server")]
    assert asked == [*stops, "daemon-reload"]
    assert not (debian / "opt/fleetlens").exists()
    assert not (debian / "usr/bin/fleetlens").is_symlink()
    assert "90d" in config.read_text()

    said, _ = debian.dpkg("--purge", "fleetlens")
    assert "/var/lib/fleetlens" in said
    assert not config.exists()
    assert [file.read_text() for file in data] == ["data", "data"]
    assert debian.account("fleetlens") == account


def test_deb_does_not_write_over_an_unpacked_tarball(tmp_path):
    deb = package("*.deb")
    root = DebianRoot(tmp_path / "root")
    program = root.write("opt/fleetlens-releases/old/bin/fleetlens", "old")
    (root / "opt/fleetlens").symlink_to("fleetlens-releases/old")
    said, _ = root.dpkg("--install", deb, status=1)
    assert "Remove that installation first" in said
    assert program.read_text() == "old"


@pytest.mark.parametrize("drop_in", [None, "without-sudo.conf"])
def test_systemd_accepts_the_units(drop_in, tmp_path):
    require_programs("systemd-analyze")
    folder = tmp_path / "etc/systemd/system"
    (folder / "fleetlens-server.service.d").mkdir(parents=True)
    if drop_in:
        shutil.copy(UNITS / drop_in, folder / "fleetlens-server.service.d")
    (folder / "sysinit.target").write_text("[Unit]\nDefaultDependencies=no\n")
    (tmp_path / "usr/bin").mkdir(parents=True)
    (tmp_path / "usr/bin/fleetlens").touch(0o755)
    units = [Path(shutil.copy(unit, folder)).name for unit in UNITS.glob("*.service")]
    assert len(units) == 2
    assert run("systemd-analyze", "verify", f"--root={tmp_path}", *units) == ""


def test_sample_config_is_valid_with_its_examples_turned_on(tmp_path):
    text = re.sub(r"^  # ( *(- )?[a-z_]+:( |$))", r"  \1", (UNITS / "fleetlens.yaml").read_text(), flags=re.M)
    assert "\n  push:\n" in text
    (tmp_path / "config.yaml").write_text(text.replace("  listen: 127.0.0.1:8470\n", ""))
    result = fleetlens("generate", "iam", "--config", tmp_path / "config.yaml", "--for", "agent", status=3)
    assert "no policy is needed" in result.stderr
