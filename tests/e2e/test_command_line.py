"""Usage, mistakes and installation."""

import re
import subprocess

import pytest
import yaml

from harness.common import BUILD, ROOT, free_ports
from harness.programs import fleetlens, http

COMMANDS = [
    "up",
    "demo",
    "server",
    "agent",
    "jobs",
    "job",
    "nodes",
    "node",
    "waste",
    "alerts",
    "alerts silence",
    "alerts unsilence",
    "alerts silences",
    "trace",
    "import",
    "scale",
    *(
        f"scale {action}"
        for action in ["status", "down", "up", "add-group", "delete-group", "replace", "reboot"]
    ),
    *(f"scale {action}" for action in ["resume", "abort", "history", "reset-breaker"]),
    "backup",
    "restore",
    "doctor",
    "generate",
    *(
        f"generate {what}"
        for what in ["install", "prometheus", "rules", "grafana", "dashboards", "iam", "cloudformation"]
    ),
    "grafana",
    "grafana push",
    "completion",
    "completion bash",
    "completion zsh",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_the_docs_have_every_flag(command):
    text = fleetlens(*command.split(), "--help").stdout
    assert f"Examples:\n  fleetlens {command}" in text
    docs = (ROOT / "docs" / "commands.md").read_text() + (ROOT / "docs" / "configuration.md").read_text()
    assert [
        flag for flag in re.findall(r"^  (?:-[^h],)?(--[\w-]+)", text, re.MULTILINE) if f"`{flag}" not in docs
    ] == []


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ([], "--help"),
        (["jbos"], "did you mean 'jobs'"),
        (["job"], "ID is required"),
        (["jobs", "--usr", "a"], "did you mean 'user'"),
        (["jobs", "--since", "01/02/2026"], "2026-01-31"),
        (["jobs", "17"], "fleetlens job 17"),
        (["agent", "--once", "--interval", "15"], "like 15s"),
        (["agent", "--once", "--procfs", "/nonexistent"], "--procfs"),
        (["agent", "--once", "--push", "http://127.0.0.1:9"], "/api/v1/write"),
        (
            [
                "agent",
                "--once",
                "--token-file=t",
                "--push=http://127.0.0.1:9/a",
                "--push=http://127.0.0.1:9/b",
            ],
            "its own",
        ),
        (["doctor", "--for", "agnet"], "did you mean 'agent'"),
        (["doctor", "--timeout", "0s"], "between 1s and 10m"),
        (["doctor", "--config", "/nonexistent.yaml"], "/nonexistent.yaml"),
        (["doctor", "--cgroupfs", "/nonexistent"], "--cgroupfs"),
        (["server", "--listen", "8470"], "127.0.0.1:8470"),
        (["server", "--config", "/nonexistent.yaml"], "/nonexistent.yaml"),
    ],
)
def test_bad_usage_exits_2_with_advice(arguments, advice):
    assert advice in fleetlens(*arguments, status=2).stderr


def test_exit_status_tells_absence_from_failure(lab):
    server = lab.server()
    assert "no Slurm" in server.cli("job", "17", status=3).stderr
    assert "4_1" in server.cli("job", "train", status=2).stderr
    assert "empty" in server.cli("jobs", "-u", "", status=2).stderr
    assert "'IDLE'" in server.cli("nodes", "-t", "drained,idel", status=2).stderr
    assert "fleetlens up" in fleetlens("jobs", "--server", f"127.0.0.1:{free_ports()}", status=1).stderr


def test_client_finds_the_server_in_the_site_file(lab):
    server = lab.server("--require-token")
    site = lab.folder / "client.yaml"
    site.write_text(f"server: {server.url}\ntoken_file: {server.data}/viewer.token\n")
    assert "no jobs found" in fleetlens("jobs", FLEETLENS_CLIENT_CONFIG=site).stderr
    # The site's token does not go to a server that the user names.
    assert "needs a token" in server.cli("jobs", status=1, FLEETLENS_CLIENT_CONFIG=site).stderr


def test_every_route_of_the_openapi_file_exists(lab):
    server = lab.server()
    paths = yaml.safe_load((ROOT / "docs" / "openapi.yaml").read_text())["paths"]
    source = (ROOT / "src" / "server" / "api" / "routes.cc").read_text()
    assert {re.sub(r"\{\w+\}", "", path) for path in paths} == set(
        re.findall(r'"(?:GET|POST)",\s+"([^"]+)"', source)
    )
    for path in paths:
        assert "there is no /" not in http(server.url + re.sub(r"\{\w+\}", "1", path))[1]


def test_installed_program_runs(tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path], check=True, capture_output=True)
    assert subprocess.check_output([tmp_path / "bin" / "fleetlens", "--version"]).startswith(b"fleetlens ")
    assert (tmp_path / "share" / "doc" / "fleetlens" / "LICENSE").exists()
