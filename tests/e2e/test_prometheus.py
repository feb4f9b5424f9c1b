"""Beside a real Prometheus and a real node_exporter."""

import json
import subprocess
import urllib.parse

import pytest

from harness.common import eventually, require_programs
from harness.programs import fleetlens, http
from harness.slurm import slurm_rig


@pytest.fixture(autouse=True)
def _peers():
    require_programs("prometheus", "promtool", "prometheus-node-exporter")


def query(prometheus, expression):
    _, body = http(f"{prometheus.url}/api/v1/query?query={urllib.parse.quote(expression)}")
    return json.loads(body)["data"]["result"]


def test_prometheus_takes_what_the_agent_pushes(lab):
    prometheus = lab.prometheus({})
    url = prometheus.url + "/api/v1/write"
    agent = lab.agent("n1", "--push", url, **lab.gpus("n1").env)
    [result] = eventually(lambda: query(prometheus, 'DCGM_FI_DEV_GPU_UTIL{node="n1",gpu="0"}'))
    assert (result["value"][1], result["metric"]["UUID"]) == ("50", "GPU-n1-minor2")
    assert agent.metrics()[f'fleetlens_push_requests_total{{url="{url}",outcome="rejected"}}'] == 0


def test_server_takes_what_prometheus_scrapes_from_node_exporter(lab):
    server = lab.server()
    exporter = lab.node_exporter("--collector.disable-defaults", "--collector.cpu", "--collector.meminfo")
    target = {"targets": [exporter.url.removeprefix("http://")]}
    remote = {"url": server.write_url, "bearer_token_file": str(server.data / "agent.token")}
    lab.prometheus(
        {
            "scrape_configs": [{"job_name": "node", "scrape_interval": "1s", "static_configs": [target]}],
            "remote_write": [remote | {"queue_config": {"batch_send_deadline": "200ms"}}],
        }
    )
    [total] = eventually(lambda: server.get("series?node=127.0.0.1&signal=node_memory_total_bytes")["items"])
    assert total["buckets"][0]["last"] == pytest.approx(
        exporter.metrics()["node_memory_MemTotal_bytes"], rel=1e-3
    )
    cpu = eventually(lambda: server.get("series?node=127.0.0.1&signal=node_cpu_seconds")["items"])
    assert {series["details"][1] for series in cpu} == {"user", "nice", "system", "irq", "softirq"}


def test_prometheus_finds_node_exporter_through_discovery_and_follows_the_cluster(lab):
    with slurm_rig(2) as slurm:
        server = lab.server("--require-token", **slurm.env)
        exporter = lab.node_exporter("--collector.disable-defaults", "--collector.cpu", "--collector.meminfo")
        discovery = {
            "url": f"{server.url}/api/v1/discovery?port={exporter.url.rsplit(':', 1)[1]}",
            "refresh_interval": "1s",
            # Prometheus 2.42 forgets the default type here.
            "authorization": {"type": "Bearer", "credentials_file": str(server.data / "viewer.token")},
        }
        remote = {"url": server.write_url, "bearer_token_file": str(server.data / "agent.token")}
        prometheus = lab.prometheus(
            {
                "scrape_configs": [
                    {"job_name": "node", "scrape_interval": "1s", "http_sd_configs": [discovery]}
                ],
                "remote_write": [remote | {"queue_config": {"batch_send_deadline": "200ms"}}],
            }
        )
        first, second = sorted(slurm.nodes())
        eventually(lambda: [node["reporting"] for node in server.get("nodes")["items"]] == [True, True])
        node = server.get(f"nodes/{first}")
        total = exporter.metrics()["node_memory_MemTotal_bytes"]
        assert node["memory"]["total_bytes"] == pytest.approx(total, rel=1e-3)
        [up] = query(prometheus, f'up{{node="{first}"}}')
        assert up["metric"]["partition"] == ",".join(node["partitions"])
        assert up["metric"]["cluster"] == server.get("status")["cluster"]
        assert server.get("discovery?partition=nowhere") == []

        # With nothing of ours on the node, a server that reads that Prometheus reports on a job.
        reader = lab.server("--prometheus", prometheus.url, **slurm.env)
        job = slurm.submit("timeout 4 sha256sum /dev/zero || true", "--exclusive")
        cpu = eventually(lambda: (cpu := reader.run(job, "COMPLETED")["cpu"])["efficiency"] and cpu)
        assert cpu["scope"] == "node"

        slurm.update(first, "DRAIN", "repairs")
        slurm.update(second, "FUTURE")
        eventually(lambda: [group["labels"]["node"] for group in server.get("discovery")] == [first])
        assert server.get("discovery")[0]["targets"][0].endswith(":9470")


def test_promtool_parses_a_scrape(lab):
    scrape = fleetlens("agent", "--once", **lab.gpus("n1").env).stdout
    result = subprocess.run(["promtool", "check", "metrics"], input=scrape, capture_output=True, text=True)
    # 3 is for advice on names, which are the stock exporters'; 1 is for what cannot be parsed.
    assert result.returncode in (0, 3), result.stderr
    assert "DCGM_FI_DEV_POWER_USAGE{" in scrape
