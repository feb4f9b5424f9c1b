"""What `generate` writes, judged by promtool and run by a real Prometheus."""

import json
import os
import re
import ssl
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from harness.access import certificate, tls_flags
from harness.common import ROOT, environment, eventually, free_ports, require_programs
from harness.programs import fleetlens, http
from harness.prometheus import Database
from harness.remote_write import HEADERS, encode

# No test starts a Prometheus that has this.
WORKSPACE = "https://aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1234"
AWKWARD = "no: \"a\" 'b' #c $1 ${d} \\ é\u2028\x85\n- e"
DASHBOARDS = sorted((ROOT / "deploy/grafana/dashboards").glob("*.json"))


def promtool(*arguments):
    require_programs("promtool")
    result = subprocess.run(["promtool", *arguments], env=environment(), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def generate(*arguments, **options):
    return fleetlens("generate", *arguments, **options)


def prometheus_config(*flags):
    return yaml.safe_load(generate("prometheus", *flags).stdout)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--rule-file=fleetlens-rules.yml", "--alertmanager=https://127.0.0.1/am", "--interval=1500ms"],
        ["--rule-file=fleetlens-rules.yml", "--managed-prometheus", WORKSPACE, "--scrape=none"],
        ["--server=https://[::1]:8470/lens", "--token-file=t", "--ca-file=t", "--node-tls=true"],
        ["--mode=agent", "--managed-prometheus", WORKSPACE],
        ["--mode=agent", "--scrape=node,dcgm,efa,neuron,lustre=9169", "--feed-server=t"],
    ],
)
def test_promtool_accepts_the_config(tmp_path, flags):
    (tmp_path / "t").write_text("token")
    generate("rules", "--output", tmp_path)
    generate("prometheus", "--cluster-name", AWKWARD, *flags, "--output", tmp_path)
    promtool("check", "config", *["--agent"] * ("--mode=agent" in flags), tmp_path / "prometheus.yml")


def test_each_alert_fires_and_keeps_quiet_when_it_should(tmp_path):
    cases = (ROOT / "deploy/prometheus/rules_test.yml").read_text()
    (tmp_path / "cases.yml").write_text(cases)
    generate("rules", "--output", tmp_path / "rules.yml")
    promtool("test", "rules", tmp_path / "cases.yml")

    groups = yaml.safe_load((tmp_path / "rules.yml").read_text())["groups"]
    rules = [rule for group in groups for rule in group["rules"]]
    checks = [check for test in yaml.safe_load(cases)["tests"] for check in test.get("alert_rule_test", [])]
    assert {(check["alertname"], "exp_alerts" in check) for check in checks} == {
        (rule["alert"], fires) for rule in rules if "alert" in rule for fires in (True, False)
    }
    docs = (ROOT / "docs/generate.md").read_text()
    assert [rule for rule in rules if f"`{rule.get('alert') or rule['record']}`" not in docs] == []


def test_the_rules_use_only_metrics_that_the_program_has():
    groups = yaml.safe_load(generate("rules").stdout)["groups"]
    expressions = " ".join(rule["expr"] for group in groups for rule in group["rules"])
    metrics = set(re.findall(r"\b(?:fleetlens|DCGM|node)_\w+", expressions)) - {"node_silent", "node_down"}
    source = "".join(file.read_text() for file in (ROOT / "src").rglob("*.cc") if "_test" not in file.name)
    assert len(metrics) > 10
    assert [metric for metric in metrics if f'"{metric}"' not in source] == []


def announce(server, node, tls=None):
    """Makes the node a target on loopback, as Slurm's list would."""
    labels = {"__name__": "fleetlens_node_info", "node": node, "addresses": "127.0.0.1", "boot_id": "1"}
    body = encode([(labels, [(int(time.time() * 1000), 1)])])
    assert http(server.write_url, body, HEADERS | server.bearer("agent"), tls)[0] == 204


def run_prometheus(lab, server, *flags, mode=()):
    require_programs("prometheus")
    config = lab.folder / "prometheus.yml"
    access = ["--server", server.url, "--token-file", server.data / "viewer.token"]
    generate("prometheus", *access, "--interval=1s", *flags, "--output", config)
    port = free_ports()
    words = ["prometheus", f"--config.file={config}", f"--web.listen-address=127.0.0.1:{port}", *mode]
    words.append(f"--storage.{'agent' if mode else 'tsdb'}.path={lab.path('samples')}")
    return lab.add(Database(words, port, lab.path("log"), {}, ready="/-/ready"))


def port_of(daemon):
    return daemon.url.rpartition(":")[2]


def test_prometheus_finds_an_agent_and_scrapes_it_and_the_server_once(lab):
    authority = certificate(lab.folder, "ca")
    trust = ssl.create_default_context(cafile=authority[0])
    pair = certificate(lab.folder, "head", authority)
    server = lab.server("--require-token", "--base-path=/lens", *tls_flags(pair), tls=trust)
    server.url += "/lens"
    agent = lab.agent("n1", "--disable=all", "--enable=stat")
    announce(server, "n1", trust)
    generate("rules", "--output", lab.folder)
    flags = [f"--scrape=agent={port_of(agent)}", "--rule-file=fleetlens-rules.yml", "--ca-file", authority[0]]
    prometheus = run_prometheus(lab, server, "--cluster-name", AWKWARD, *flags)

    def labels(metric):
        return [series["metric"] for series in eventually(lambda: prometheus.query(metric))]

    [node] = labels("node_boot_time_seconds")
    assert node.items() >= {"cluster": AWKWARD, "job": "fleetlens", "node": "n1", "instance": "n1"}.items()
    [head] = labels("fleetlens_alerts_last_evaluation_timestamp_seconds")
    assert (head["cluster"], head["job"], "node" in head) == (AWKWARD, "fleetlens-server", False)
    assert len(json.loads(http(prometheus.url + "/api/v1/rules")[1])["data"]["groups"]) == 2


def test_agent_mode_feeds_the_server_its_signals_and_writes_to_the_workspace(lab, sink):
    server = lab.server("--require-token")
    exporter = lab.node_exporter("--collector.disable-defaults", "--collector.meminfo")
    announce(server, "n1")
    sink.status = 200  # It takes requests without decoding them.
    flags = ["--mode=agent", "--cluster-name=lab", f"--scrape=node={port_of(exporter)}"]
    flags += ["--feed-server", server.data / "agent.token", "--aws-region=eu-west-1"]
    flags += ["--managed-prometheus", sink.url.replace("/write", "/workspaces/ws-1")]
    run_prometheus(lab, server, *flags, mode=["--enable-feature=agent"])

    def received(outcome):
        text = http(server.url + "/metrics", headers=server.bearer("viewer"))[1]
        return int(text.split(f'fleetlens_received_samples_total{{outcome="{outcome}"}} ')[1].split()[0])

    eventually(lambda: received("kept") > 1)
    assert (received("ignored"), received("bad_labels")) == (0, 0)
    # Never the server's token. Debian's build of Prometheus takes `sigv4`, and signs nothing.
    for header in eventually(lambda: sink.authorizations):
        assert header is None or "/eu-west-1/aps/aws4_request" in header
    workspace = yaml.safe_load((lab.folder / "prometheus.yml").read_text())["remote_write"][-1]
    assert workspace["sigv4"] == {"region": "eu-west-1"}


def test_defaults_come_from_the_config_and_from_slurm(tmp_path):
    (tmp_path / "slurm.conf").write_text("ClusterName=research\n")
    config = tmp_path / "fleetlens.yaml"
    config.write_text("server: {listen: ':8500', base_path: /lens}\nagent: {listen: ':9100'}\n")
    result = generate("prometheus", "--config", config, SLURM_CONF=tmp_path / "slurm.conf")
    nodes, server = yaml.safe_load(result.stdout)["scrape_configs"]
    assert nodes["http_sd_configs"][0]["url"] == "http://127.0.0.1:8500/lens/api/v1/discovery?port=9100"
    assert server["static_configs"] == [{"targets": ["127.0.0.1:8500"], "labels": {"cluster": "research"}}]

    config.write_text(f"agent:\n  remote_write:\n    - url: {WORKSPACE}/api/v1/remote_write\n")
    flags = ["--config", config, "--cluster-name=c", "--managed-prometheus", WORKSPACE + "/"]
    assert "arrive twice" in generate("prometheus", *flags, status=2).stderr
    assert len(prometheus_config(*flags, "--scrape=none")["scrape_configs"]) == 1


def test_dashboards_are_those_checked_in_and_edits_survive(tmp_path):
    folder = tmp_path / "new" / "dashboards"
    generate("dashboards", "--output", folder)
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == {
        file.name: file.read_bytes() for file in DASHBOARDS
    }
    assert "up to date" in generate("dashboards", "--output", folder).stderr
    (folder / "job.json").write_text("mine")
    assert f"{folder}/job.json" in generate("dashboards", "--output", folder, status=1).stderr
    assert (folder / "job.json").read_text() == "mine"
    generate("dashboards", "--output", folder, "--force")
    assert json.loads((folder / "job.json").read_text())["uid"] == "fleetlens-job"


def test_provisioning_ties_the_dashboards_to_the_data_source(tmp_path):
    flags = ["--prometheus", WORKSPACE, "--datasource", AWKWARD, "--folder=$HOME"]
    generate("grafana", *flags, "--output", os.path.relpath(tmp_path))
    [source] = yaml.safe_load((tmp_path / "provisioning/datasources/fleetlens.yaml").read_text())[
        "datasources"
    ]
    [provider] = yaml.safe_load((tmp_path / "provisioning/dashboards/fleetlens.yaml").read_text())[
        "providers"
    ]
    # Grafana reads $$ as $, and a lone one as the start of a variable.
    assert (source["name"], provider["folder"]) == (AWKWARD.replace("$", "$$"), "$$HOME")
    assert (source["url"], source["jsonData"]["sigV4Region"]) == (WORKSPACE, "eu-west-1")
    assert os.path.isabs(provider["options"]["path"])
    for file in DASHBOARDS:
        model = json.loads(Path(provider["options"]["path"], file.name).read_text())
        [variable] = [v for v in model["templating"]["list"] if v["type"] == "datasource"]
        assert variable["query"] == source["type"] == "grafana-amazonprometheus-datasource"
        assert variable["current"] == {"text": AWKWARD, "value": source["uid"]}


def test_the_template_has_the_rules_and_the_outputs_of_the_docs():
    class Loader(yaml.SafeLoader):
        pass

    Loader.add_multi_constructor("!", lambda _, tag, node: (tag, node.value))
    template = yaml.load(generate("cloudformation").stdout, Loader)
    assert template["Resources"]["Rules"]["Properties"]["Data"] == generate("rules").stdout
    docs = (ROOT / "docs/generate.md").read_text()
    assert [name for name in [*template["Outputs"], *template["Parameters"]] if name not in docs] == []


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["promethus"], "did you mean 'prometheus'"),
        (["prometheus"], "--cluster-name"),
        (["prometheus", "--cluster-name=c", "--mode=agent"], "--managed-prometheus"),
        (["prometheus", "--cluster-name=c", "--scrape=agent,dcgm"], "twice"),
        (["prometheus", "--cluster-name=c", "--server=127.0.0.1:8470"], "http://"),
        (["prometheus", "--cluster-name=c", "--managed-prometheus=http://127.0.0.1:9"], "--aws-region"),
        (["dashboards"], "--output"),
        (["grafana", "--output=/nonexistent"], "--prometheus"),
    ],
)
def test_bad_usage_exits_2_with_advice(arguments, advice):
    result = generate(*arguments, status=2)
    assert advice in result.stderr
    assert result.stdout == ""
