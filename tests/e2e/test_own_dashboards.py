"""Our dashboards: their links and variables, and every query on a real Prometheus that the demo feeds."""

import json
import math
import re
import time
import urllib.parse

import pytest

from harness.common import ROOT, eventually
from harness.dashboards import VARIABLE, ask, expressions, interpolate, panels, query, resolve_variables
from harness.programs import Lab, http
from harness.prometheus import Prometheus
from harness.remote_write import HEADERS, encode
from harness.stock_twin import stock_twin
from test_demo import start_demo

NAMES = ("cluster", "job", "node", "gpu", "neuron", "efa", "slurm", "fsx", "waste")
BOARDS = {
    path.stem: json.loads(path.read_text()) for path in (ROOT / "deploy/grafana/dashboards").glob("*.json")
}
DEMO = "simulated-demo"
TWIN = "the.twin (2)"

# These show what only an agent can tell, or else something near it.
DIFFER_WITHOUT_AGENT = {
    ("job", "Nodes"),
    ("job", "Busy cores on a node"),
    ("job", "Memory on a node"),
    ("gpu", "Faults"),
    ("gpu", "Xids"),
}


def variables_of(board):
    return {variable["name"]: variable for variable in board["templating"]["list"]}


def values_of(key, tree):
    if isinstance(tree, dict):
        yield from ([tree[key]] if key in tree else [])
        tree = list(tree.values())
    for branch in tree if isinstance(tree, list) else []:
        yield from values_of(key, branch)


@pytest.mark.parametrize("name", NAMES)
def test_it_imports_unedited(name):
    board = BOARDS[name]
    assert sorted(BOARDS) == sorted(NAMES)
    assert (board["uid"], board.get("id"), board.get("__inputs")) == (f"fleetlens-{name}", None, None)
    assert variables_of(board)["datasource"]["query"] == "prometheus"
    assert {source["uid"] for source in values_of("datasource", board)} == {"${datasource}"}
    assert len({panel["id"] for panel in panels(board)}) == len(list(panels(board)))
    assert all(panel["description"] for panel in panels(board) if panel["type"] != "row")


@pytest.mark.parametrize("name", NAMES)
def test_every_link_leads_to_a_dashboard_and_its_variables(name):
    board = BOARDS[name]
    menu = [link["url"] for link in board["links"] if link["keepTime"]]
    in_cells = list(values_of("url", board["panels"]))
    assert {url.split("?")[0] for url in menu} == {
        f"/d/fleetlens-{other}" for other in NAMES if other != name
    }
    assert in_cells
    assert all(url.endswith("&${__url_time_range}") for url in in_cells)
    for url in menu + in_cells:
        address = urllib.parse.urlsplit(url)
        target = BOARDS[address.path.removeprefix("/d/fleetlens-")]
        carried = re.findall(r"\$\{(\w+):queryparam\}", address.query)
        assert carried == ["datasource", "cluster"]
        assert set(carried) <= set(variables_of(board))
        assert {*carried, *re.findall(r"var-(\w+)=", address.query)} <= set(variables_of(target)), url


@pytest.mark.parametrize("name", NAMES)
def test_variables_are_matched_as_grafana_escapes_them(name):
    """It escapes a value for a regular expression only if the variable can have several."""
    variables = variables_of(BOARDS[name])
    for expression in expressions(BOARDS[name]):
        used = [
            found for match in VARIABLE.findall(expression) if not (found := "".join(match)).startswith("__")
        ]
        matched = re.findall(r'\w(=~?)"\$(\w+)"', expression)
        assert [variable for _, variable in matched] == used
        assert all((operator == "=~") == variables[variable]["multi"] for operator, variable in matched)
        assert expression.count("{") == expression.count('{cluster="$cluster"') > 0


class Viewer:
    """Opens the dashboards on what the demo has planted, and asks all queries of one moment."""

    def __init__(self, prometheus, demo, moment):
        self.prometheus, self.demo, self.time = prometheus, demo, moment
        alerts = {alert["kind"]: alert for alert in demo.json("alerts")["items"]}
        self.chosen = {
            "job": {"job": alerts["hung"]["job_id"]},
            "node": {"node": alerts["throttled"]["node"]},
        }

    def results(self, name, cluster=DEMO, **chosen):
        """By (panel's id, its title, refId), and then by labels."""
        variables = resolve_variables(
            self.prometheus, BOARDS[name], cluster=cluster, **(chosen or self.chosen.get(name, {}))
        )
        return {
            (panel["id"], panel["title"], target["refId"]): self.run(target, variables)
            for panel in panels(BOARDS[name])
            for target in panel.get("targets", [])
        }

    def run(self, target, variables):
        expression = interpolate(target["expr"], variables)
        if target["instant"]:
            found = query(self.prometheus, expression, time=self.time)
        else:
            span = {"start": self.time - 60, "end": self.time, "step": 15}
            found = ask(self.prometheus, "query_range", query=expression, **span)["result"]
        return {
            frozenset(series["metric"].items()): float(series.get("values", [series.get("value")])[-1][1])
            for series in found
        }

    def shown(self, name, title, by=None, **options):
        """The value of the first such panel's first query, or its values by a label."""
        found = next(values for key, values in self.results(name, **options).items() if key[1] == title)
        if by:
            return {dict(labels).get(by): value for labels, value in found.items()}
        (value,) = found.values()
        return value


def settled_moment(prometheus, demo):
    """One with rates and all the server's series, and up to which no sample is still to come."""
    wanted = ("rate(node_amazonefa_tx_bytes[1m])", "slurm_queue_running", "fleetlens_fsx_free_bytes")
    eventually(lambda: all(prometheus.query(expression) for expression in wanted))
    moment = math.ceil(time.time() * 1000) / 1000
    last_round = moment // 15 * 15
    eventually(lambda: prometheus.query(f"timestamp(node_boot_time_seconds) >= {last_round}"))
    eventually(lambda: [size for name, size in demo.metrics().items() if "push_queue_bytes" in name] == [0])
    return moment


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("own-dashboards"))
    try:
        with Prometheus(lab.folder) as prometheus:
            demo = start_demo(lab, "--push", prometheus.write_url)
            yield Viewer(prometheus, demo, settled_moment(prometheus, demo))
    finally:
        lab.close()


@pytest.mark.parametrize("name", NAMES)
def test_every_query_has_data(viewer, name):
    results = viewer.results(name)
    assert len(results) == json.dumps(BOARDS[name]).count('"expr":')
    assert [key for key, found in results.items() if not any(map(math.isfinite, found.values()))] == []

    for panel in panels(BOARDS[name]):
        for target in panel.get("targets", []):
            found = results[panel["id"], panel["title"], target["refId"]]
            labels = {label for series in found for label, _ in series}
            if panel["type"] == "table":
                assert labels <= set(panel["transformations"][-1]["options"]["renameByName"]), panel["title"]
            else:
                legend = re.findall(r"\{\{(\w+)\}\}", target["legendFormat"])
                lines = {tuple(dict(series)[label] for label in legend) for series in found}
                assert len(lines) == len(found) <= (1 if panel["type"] == "stat" else 32), panel["title"]
            if panel["fieldConfig"]["defaults"].get("unit") == "percentunit":
                assert all(0 <= value <= 1 for value in found.values()), panel["title"]


def test_a_job_shows_what_its_report_says(viewer):
    run = viewer.demo.json("job", viewer.chosen["job"]["job"])["runs"][-1]
    assert viewer.shown("job", "Accelerators") == run["accelerators"]["count"] == 32
    assert viewer.shown("job", "Accelerator use") == pytest.approx(
        run["accelerators"]["utilization"], abs=0.02
    )
    assert viewer.shown("job", "CPU efficiency") == pytest.approx(run["cpu"]["efficiency"], abs=0.02)
    assert viewer.shown("job", "Peak memory") == pytest.approx(run["memory"]["peak_bytes"], rel=0.02)
    assert viewer.shown("job", "Cost so far") == pytest.approx(run["cost"]["amount"], rel=0.02)
    assert set(viewer.shown("job", "Nodes", by="node")) == {node["name"] for node in run["nodes"]}
    assert "hung" in viewer.shown("job", "Findings", by="kind")


def test_a_job_on_a_shared_node_or_on_neuron_is_joined_to_its_own_devices(viewer):
    def first_job(condition):
        return viewer.prometheus.query(condition, time=viewer.time)[0]["metric"]["job_id"]

    shared = first_job(
        "count by (job_id) (fleetlens_run_gpu_info) == 1 and on (job_id) fleetlens_gpu_job_processes"
    )
    (uuid,) = {
        series["metric"]["UUID"] for series in query(viewer.prometheus, f'{{job_id="{shared}",UUID!=""}}')
    }
    (power,) = viewer.prometheus.query(f'DCGM_FI_DEV_POWER_USAGE{{UUID="{uuid}"}}', time=viewer.time)
    shown = [found for key, found in viewer.results("job", job=shared).items() if key[1] == "GPU power"]
    assert shown == [{frozenset(): float(power["value"][1])}] * 3

    neuron = first_job("fleetlens_run_neuroncore_info")
    filled = {key[1] for key, found in viewer.results("job", job=neuron).items() if found}
    assert {"Utilisation", "Accelerator memory"} <= filled
    assert not {"GPU power", "GPU temperature"} & filled


def test_waste_and_the_cluster_show_what_the_api_says(viewer):
    (end,) = viewer.prometheus.query("fleetlens_waste_accounted_timestamp_seconds", time=viewer.time)
    since, until = (time.strftime("%FT%TZ", time.gmtime(float(end["value"][1]) - age)) for age in (86400, 0))
    report = viewer.demo.get(f"waste?since={since}&until={until}")
    (total,) = report["totals"]
    assert viewer.shown("waste", "Wasted, 24 h") == pytest.approx(total["wasted"]["cost"], rel=0.01)
    assert viewer.shown("waste", "Paid, 24 h") == pytest.approx(total["paid"]["cost"], rel=0.01)
    share = total["wasted"]["hours"] / total["paid"]["hours"]
    assert viewer.shown("cluster", "Wasted, 24 h") == pytest.approx(share, rel=0.01)
    worst = viewer.shown("waste", "The worst jobs", by="job_id")
    first = report["worst_jobs"][0]
    assert worst[first["job_id"]] == pytest.approx(
        first["idle"]["hours"] + first["underused"]["hours"], rel=0.01
    )

    overview = viewer.demo.get("overview")
    assert set(viewer.shown("cluster", "Nodes", by="node")) == {node["name"] for node in overview["nodes"]}
    assert viewer.shown("cluster", "Nodes out") == 1
    reasons = viewer.prometheus.query("DCGM_FI_DEV_CLOCKS_EVENT_REASONS", time=viewer.time)
    assert viewer.shown("gpu", "Throttled") == sum(int(series["value"][1]) & 0xE8 > 0 for series in reasons)
    assert viewer.shown("node", "Cost an hour") == 60


def test_the_documented_queries_have_data(viewer):
    examples = re.findall(r"```promql\n(.+?)```", (ROOT / "docs/metrics/server.md").read_text(), re.DOTALL)
    assert examples
    assert all(viewer.prometheus.query(example) for example in examples)


def test_a_scrape_has_what_is_pushed_and_each_series_once(viewer):
    text = http(viewer.demo.url + "/metrics")[1]
    scraped = [line.rpartition(" ")[0] for line in text.splitlines() if not line.startswith("#")]
    assert len(set(scraped)) == len(scraped)
    pushed = ask(viewer.prometheus, "label/__name__/values", **{"match[]": '{job="fleetlens-server"}'})
    later = {"fleetlens_push_last_success_timestamp_seconds"}  # The first push cannot have it.
    assert {series.partition("{")[0] for series in scraped} - later == set(pushed) - later


def test_a_second_cluster_of_stock_exporters_shows_the_same_and_changes_nothing(viewer):
    before = {name: viewer.results(name) for name in NAMES}
    twin = stock_twin(viewer.prometheus.samples(f'{{cluster="{DEMO}"}}'), TWIN)
    for first in range(0, len(twin), 500):
        assert http(viewer.prometheus.write_url, encode(twin[first : first + 500]), HEADERS)[0] == 204

    for name in NAMES:
        after, of_twin = viewer.results(name), viewer.results(name, TWIN)
        for key, found in before[name].items():
            assert after[key] == pytest.approx(found), (name, key)
            assert of_twin[key], (name, key)
            if "The 20" in key[1]:  # Which of several equal ones are among them is open.
                assert len(of_twin[key]) == len(found)
            elif (name, key[1]) not in DIFFER_WITHOUT_AGENT:
                # The agent counts a node's fabric in whole MiB.
                slack = 2e5 if "Fabric" in key[1] else 1e-9
                assert of_twin[key] == pytest.approx(found, rel=1e-6, abs=slack), (name, key)
    assert set(viewer.shown("gpu", "Xids", by="xid", cluster=TWIN)) == {"79"}


def test_gpus_that_the_driver_never_named_are_told_apart(viewer):
    node = {"cluster": "unnamed", "node": "n1"}
    addresses = {"00000000:1A:00.0", "00000000:2B:00.0"}
    series = [node | {"__name__": name} for name in ("node_boot_time_seconds", "DCGM_FI_DEV_FB_USED")]
    for address in addresses:
        gpu = node | {"pci_bus_id": address}
        series.append(gpu | {"__name__": "fleetlens_gpu_lost"})
        series.append(gpu | {"__name__": "fleetlens_gpu_xid_last_timestamp_seconds", "xid": "79"})
    body = encode([(labels, [(int(viewer.time * 1000) - 1, 1)]) for labels in series])
    assert http(viewer.prometheus.write_url, body, HEADERS)[0] == 204
    assert viewer.shown("gpu", "With a fault", cluster="unnamed") == 2
    for table in ("Faults", "Xids"):
        assert set(viewer.shown("gpu", table, by="pci_bus_id", cluster="unnamed")) == addresses


def test_a_gpu_that_pods_time_slice_counts_once_and_in_full(viewer):
    node = {"cluster": "sliced", "node": "n1"}
    series = [(node | {"__name__": "node_boot_time_seconds"}, 1)]
    for pod in "ab":
        part = node | {"gpu": "0", "UUID": "GPU-a", "pod": pod, "shared_by": "2"}
        for name, value in {"FB_USED": 512, "GPU_UTIL": 40, "POWER_USAGE": 150}.items():
            series.append((part | {"__name__": f"DCGM_FI_DEV_{name}"}, value))
    body = encode([(labels, [(int(viewer.time * 1000) - 1, value)]) for labels, value in series])
    assert http(viewer.prometheus.write_url, body, HEADERS)[0] == 204
    shown = [viewer.shown("gpu", title, cluster="sliced") for title in ("GPUs", "Utilisation", "Power")]
    assert shown == [1, 0.8, 300]


def test_a_workload_has_its_own_pods_figures_and_a_shared_core_in_full(viewer):
    node = {"cluster": "pods", "node": "n1"}
    core = {"neuroncore": "0"}
    series = [
        ("node_boot_time_seconds", {}, 1),
        ("node_memory_MemTotal_bytes", {}, 9000),
        ("node_memory_MemAvailable_bytes", {}, 1000),
        ("fleetlens_run_info", {"job_id": "owner"}, 1),
        ("fleetlens_run_node_info", {"job_id": "owner"}, 1),
        ("fleetlens_job_memory_bytes", {"job_id": "stranger"}, 5000),
        ("fleetlens_neuroncore_job_processes", {"job_id": "a"} | core, 1),
    ]
    for pod in "ab":
        part = core | {"pod": pod, "shared_by": "2"}
        series += [
            ("fleetlens_run_pod_info", {"job_id": "owner", "uid": pod}, 1),
            ("fleetlens_job_memory_bytes", {"job_id": pod}, 100),
            ("fleetlens_neuroncore_utilization_ratio", part, 0.25),
            ("fleetlens_neuroncore_memory_used_bytes", part, 32),
        ]
    now = int(viewer.time * 1000) - 1
    rows = [(node | labels | {"__name__": name}, [(now, value)]) for name, labels, value in series]
    for pod in ("a", "b", "stranger"):
        seconds = node | {"__name__": "fleetlens_job_cpu_seconds_total", "job_id": pod}
        rows.append((seconds, [(now - 50_000, 1000), (now, 1050)]))
    assert http(viewer.prometheus.write_url, encode(rows), HEADERS)[0] == 204
    titles = ("Memory on a node", "Busy cores on a node", "Utilisation", "Accelerator memory")
    shown = [viewer.shown("job", title, cluster="pods", job="owner") for title in titles]
    assert shown == pytest.approx([200, 2, 0.5, 64])
