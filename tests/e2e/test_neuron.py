"""The agent with a stand-in for neuron-monitor, and with its stream."""

import json
import os
import signal
import subprocess
import sys

import pytest

from harness.common import PATH, environment, eventually
from harness.programs import FLEETLENS, fleetlens, parse_exposition

REPORT = {
    "neuron_runtime_data": [
        {
            "pid": 1,
            "neuron_runtime_tag": tag,
            "error": "",
            "report": {
                "neuroncore_counters": {
                    "neuroncores_in_use": {
                        str(core): {"neuroncore_utilization": percent} for core, percent in enumerate(cores)
                    }
                },
                "execution_stats": {"execution_summary": {"completed": 2}},
            },
        }
        for tag, cores in {"train": [50, 0, 0], "serve": [0, 25, 0]}.items()
    ],
    "neuron_hardware_info": {"neuron_device_count": 1, "neuroncore_per_device_count": 3},
}
LINE = json.dumps(REPORT) + "\n"
COMPLETED = 'execution_status_total{runtime_tag="train",status_type="completed"}'

MONITOR = """
import json, os, pathlib, re, signal, sys, time

here = pathlib.Path(__file__).parent
config = json.loads(pathlib.Path(sys.argv[sys.argv.index("-c") + 1]).read_text())
report = json.loads((here / "report.json").read_text())
(rule,) = config["neuron_runtimes"]
groups = {metric["type"] for metric in rule["metrics"]}
report["neuron_runtime_data"] = [
    {**runtime, "report": {name: group for name, group in runtime["report"].items() if name in groups}}
    for runtime in report["neuron_runtime_data"]
    if re.search(rule["tag_filter"], runtime["neuron_runtime_tag"])
]
signal.signal(signal.SIGTERM, lambda *_: sys.exit((here / "stopped").touch()))
(here / "pid").write_text(str(os.getpid()))
print("more chatter than a pipe holds\\n" * 10000, file=sys.stderr, flush=True)
while True:
    print(json.dumps(report), flush=True)
    time.sleep(float(config["period"].removesuffix("s")))
"""


def core(number):
    return f'fleetlens_neuroncore_utilization_ratio{{neuroncore="{number}"}}'


@pytest.fixture
def monitor(tmp_path):
    program = tmp_path / "bin" / "neuron-monitor"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}{MONITOR}")
    program.chmod(0o755)
    program.with_name("report.json").write_text(LINE)
    return program


def test_the_monitor_is_asked_for_everything_restarted_and_stopped_gently(lab, monitor):
    config = lab.folder / "monitor.json"
    config.write_text("""{"period": "200ms",  # Training only.
        "neuron_runtimes": [{"tag_filter": "train", "metrics": [{"type": "execution_stats"}]}]}""")
    agent = lab.agent("n1", "--neuron-monitor", monitor, "--neuron-config", config)
    eventually(lambda: COMPLETED in agent.metrics())
    before = agent.metrics()
    assert [series for series in before if "runtime_tag" in series] == [COMPLETED]
    assert [before[core(number)] for number in range(3)] == [0.5, 0.25, 0]

    os.kill(int(monitor.with_name("pid").read_text()), signal.SIGKILL)
    eventually(lambda: agent.metrics()["fleetlens_neuron_monitor_restarts_total"] == 1)
    eventually(lambda: agent.metrics()['node_scrape_collector_success{collector="neuron"}'] == 1)
    after = agent.metrics()
    assert before[COMPLETED] < after[COMPLETED] == 2 * after["fleetlens_neuron_reports_total"]
    agent.stop()
    assert monitor.with_name("stopped").exists()


def test_the_monitor_on_the_path_runs_only_where_there_are_devices(tmp_path, monitor):
    def scrape():
        result = fleetlens("agent", "--once", "--sysfs", tmp_path, PATH=f"{monitor.parent}:{PATH}")
        return parse_exposition(result.stdout)

    assert core(0) not in scrape()
    assert not monitor.with_name("pid").exists()
    (tmp_path / "devices/virtual/neuron_device/neuron0").mkdir(parents=True)
    assert scrape()[core(0)] == 0.5


def test_a_monitor_that_fails_is_quoted(monitor):
    monitor.write_text("#!/bin/sh\necho no driver >&2\nexit 7\n")
    result = fleetlens("agent", "--once", "--neuron-monitor", monitor)
    assert "exited with status 7, saying 'no driver'" in result.stderr


def test_once_reads_standard_input_to_its_end():
    result = subprocess.run(
        [FLEETLENS, "agent", "--once", "--neuron-input", "-"],
        input=LINE + LINE[:100] + "\n" + json.dumps(REPORT, indent=2) + LINE,
        env=environment(),
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    metrics = parse_exposition(result.stdout)
    assert metrics[COMPLETED] == 6
    assert metrics["fleetlens_neuron_bad_reports_total"] == 1
    assert [metrics.get(core(number)) for number in range(3)] == [0.5, 0.25, None]


@pytest.mark.parametrize("kind", ["file", "fifo"])
def test_an_input_is_followed_across_writers_and_replacement(lab, kind):
    path = lab.folder / "reports"
    create = os.mkfifo if kind == "fifo" else lambda file: file.touch()
    create(path)
    agent = lab.agent("n1", "--neuron-input", path)
    for expected in (2, 4, 6):
        if expected == 6:
            path.unlink()
            create(path)
        with path.open("a") as stream:
            stream.write(LINE)
        eventually(lambda expected=expected: agent.metrics().get(COMPLETED) == expected)
    agent.stop()
