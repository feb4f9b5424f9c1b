"""What the agent passes on, to whom, and in what form."""

import gzip
import os
import shutil
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import pytest

from harness.common import environment, eventually, require_programs
from harness.programs import FLEETLENS, fleetlens, opener, parse_exposition


def test_a_fleetlens_server_is_sent_only_signals_and_others_what_the_lists_leave(lab, sink):
    server = lab.server()
    config = lab.folder / "agent.yaml"
    config.write_text(f"""
agent:
  push:
    - {{url: "{server.write_url}", token_file: "{server.data}/agent.token"}}
    - {sink.url}
  allow: [node_load.*, node_cpu_seconds_total]
  deny: ['{{mode!~"idle|"}}', node_load5]
  label: team=vision
""")
    agent = lab.agent("n1", "--config", config, interval="200ms")
    eventually(lambda: server.get("series?node=n1&signal=node_memory_total_bytes")["items"])
    before = server.get("status")["samples"]
    after = eventually(lambda: (now := server.get("status")["samples"])["kept"] > before["kept"] + 20 and now)
    assert after["ignored"] == before["ignored"]

    expected = {("node_load1", None), ("node_load15", None), ("node_cpu_seconds_total", "idle")}
    assert {(labels["__name__"], labels.get("mode")) for labels, _, _ in sink.samples} == expected
    assert {labels["team"] for labels, _, _ in sink.samples} == {"vision"}
    scraped = agent.metrics()
    assert {series.split("{")[0] for series in scraped} == {name for name, _ in expected}
    assert 'node_load1{team="vision"}' in scraped


def test_signals_wait_for_a_server_that_is_away_whatever_the_lists_say(lab):
    server = lab.server()
    server.stop()
    agent = lab.agent("n1", "--allow", "node_load1|fleetlens_push.*", server=server, interval="100ms")
    failed = f'fleetlens_push_requests_total{{url="{server.write_url}",outcome="failed"}}'
    eventually(lambda: agent.metrics()[failed] >= 3)
    agent.stop()
    stopped = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 1))
    time.sleep(1)
    server.start()
    agent.start()
    assert eventually(lambda: server.get(f"series?node=n1&signal=node_info&to={stopped}")["items"])
    assert server.get("status")["samples"]["ignored"] == 0


def test_slurm_conf_that_does_not_answer_stalls_nothing(lab, sink):
    os.mkfifo(lab.folder / "slurm.conf")
    agent = lab.agent("n1", "--slurm-conf", lab.folder / "slurm.conf", "--push", sink.url, interval="100ms")
    eventually(lambda: len(sink.times()) >= 3)
    assert "node_load1" in agent.metrics()
    agent.stop()


def test_metrics_are_compressed_when_asked(lab):
    agent = lab.agent("n1")

    def scrape(encoding):
        with opener.open(
            urllib.request.Request(agent.url + "/metrics", headers={"Accept-Encoding": encoding})
        ) as reply:
            return reply.headers["Content-Encoding"], reply.read()

    encoding, body = scrape("br, gzip;q=0.5")
    assert encoding == "gzip"
    assert "node_load1" in parse_exposition(gzip.decompress(body).decode())
    assert scrape("gzip;q=0")[0] is None


def test_a_real_exporter_is_passed_on_without_doubling(lab):
    require_programs("prometheus-node-exporter", "promtool")
    exporter = lab.node_exporter("--collector.disable-defaults", "--collector.loadavg", "--collector.os")
    scrape = fleetlens("agent", "--once", "--exporter", exporter.url + "/metrics").stdout
    series = [line.rsplit(" ", 1)[0] for line in scrape.splitlines() if not line.startswith("#")]
    assert len(series) == len(set(series))
    assert {"node_load1", "go_gc_duration_seconds_count"} <= set(series)
    assert any(name.startswith("node_os_info{") for name in series)
    assert subprocess.run(
        ["promtool", "check", "metrics"], input=scrape.encode(), capture_output=True
    ).returncode in (0, 3)


def test_text_files_give_what_node_exporter_gives(lab):
    require_programs("prometheus-node-exporter")
    folder = lab.folder / "text"
    folder.mkdir()
    histogram = '# TYPE t_wait histogram\nt_wait_bucket{le="1"} 1\nt_wait_bucket{le="+Inf"} 2\n'
    histogram += "t_wait_sum 3.5\nt_wait_count 2\n"
    (folder / "good.prom").write_text(
        '# TYPE t_runs_total counter\nt_runs_total{path="a\\"b"} 1e3\n' + histogram
    )
    (folder / "bad.prom").write_text("t_lost 1\nt_broken{ 2\n")
    exporter = lab.node_exporter(
        "--collector.disable-defaults", "--collector.textfile", f"--collector.textfile.directory={folder}"
    )

    def from_files(metrics):
        return {
            series: value for series, value in metrics.items() if series.startswith(("t_", "node_textfile"))
        }

    ours = from_files(parse_exposition(fleetlens("agent", "--once", "--textfile-dir", folder).stdout))
    assert ours == from_files(exporter.metrics())
    assert (len(ours), ours["node_textfile_scrape_error"]) == (7, 1)


def test_without_root_it_runs_with_what_it_can_read():
    as_nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copy(FLEETLENS, folder)
        (folder / "proc").mkdir()
        (folder / "proc" / "loadavg").write_text("1 2 3 1/1 1\n")
        (folder / "proc" / "meminfo").touch(mode=0)
        command = [folder / "fleetlens", "agent", "--once", "--procfs", folder / "proc"]
        try:
            result = subprocess.run(
                command, env=environment(), capture_output=True, text=True, check=True, **as_nobody
            )
        except PermissionError:
            pytest.skip("another user cannot run programs from the temporary folder")
    metrics = parse_exposition(result.stdout)
    assert (metrics["node_load5"], metrics['node_scrape_collector_success{collector="meminfo"}']) == (2, 0)
    assert result.stderr.count("meminfo: Permission denied") == 1
