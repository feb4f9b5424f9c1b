"""What the web page asks of the API, of the demo. Every reply is held against the OpenAPI file."""

import csv
import json
import re
from datetime import datetime, timedelta
from urllib.parse import quote

import jsonschema
import pytest
from pytest import approx  # noqa: PT013

from harness.common import free_ports
from harness.openapi import OPERATIONS, Api, strict
from harness.programs import FLEETLENS, Lab, Server
from harness.remote_write import HEADERS, encode

SECRET = "a-secret-of-the-proxy"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("demo"))
    port, data, secret = free_ports(), lab.folder / "demo", lab.folder / "proxy.secret"
    secret.write_text(SECRET)
    words = [FLEETLENS, "demo", "--listen", f"127.0.0.1:{port}", "--data", data, "--seed", "7"]
    words += ["--own-jobs-only", "--trusted-proxy", "127.0.0.1", "--proxy-secret-file", secret]
    server = Server(words, port, lab.path("log"), {})
    server.data = data
    yield lab.add(server)
    lab.close()


@pytest.fixture
def api(demo):
    return Api(demo)


def moment(text):
    return datetime.fromisoformat(text)


def stamp(time):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def known(line):
    return [value for value in line if value is not None]


def mean(line):
    return sum(known(line)) / len(known(line))


def first_run(api, query):
    job = api.get(f"jobs?limit=1&{query}")["items"][0]["job_id"]
    return api.get(f"jobs/{job}")["runs"][-1]


def assert_on_grid(charts):
    lines = [*charts["lines"].values()]
    lines += [line for one in charts.get("devices", []) for line in one.values() if isinstance(line, list)]
    assert {len(line) for line in lines} - {0} == {charts["steps"]}
    length = moment(charts["to"]) - moment(charts["from"])
    assert length.total_seconds() == charts["steps"] * charts["step_seconds"]


def test_every_route_answers_as_the_openapi_file_says(api, demo):
    run = first_run(api, "finding=straggler&state=running")
    node = run["nodes"][0]
    others = [
        first_run(api, f"state={state}")["job_id"] for state in ("pending", "failed", "oom", "completed")
    ]
    keys = {
        "/api/v1/jobs/{id}": [run["job_id"], *others],
        "/api/v1/nodes/{key}": ["a100-st-9", "trn1-st-2", node["instance_id"]],
        "/api/v1/trace/{key}": [run["job_id"], node["name"]],
        "/api/v1/charts/runs/{id}": [run["id"], run["id"] + "?from=10m"],
        "/api/v1/charts/nodes/{key}": ["a100-st-9", node["instance_id"]],
    }
    queries = {
        "/api/v1/series": f"?node={node['name']}&from=2m",
        "/api/v1/search": "?q=a",
        "/api/v1/alerts": "?resolved_since=3d",
    }
    api.ask("alerts/silence", {"key": "a100-st-9", "duration_seconds": 600, "comment": "RMA"})
    for method, path in OPERATIONS:
        for key in (keys[path] if "{" in path else [""]) if method == "GET" else ():
            assert api.ask(re.sub(r"\{\w+\}", key, path) + queries.get(path, "")).status == 200, path
    api.ask("alerts/unsilence", {"key": "a100-st-9"})
    api.ask("write", encode([]), HEADERS)
    api.ask("import", {"runs": []})
    cookie = api.ask("login", {"token": (demo.data / "viewer.token").read_text().split()[0]}).cookie
    api.ask("logout", {}, cookie)
    assert api.succeeded == set(OPERATIONS)


def test_the_check_of_replies_misses_nothing(api):
    content = OPERATIONS["GET", "/api/v1/nodes/{key}"]["responses"]["200"]["content"]
    valid = jsonschema.Draft202012Validator(strict(content["application/json"]["schema"])).is_valid
    node = api.get("nodes/a100-st-1")
    assert valid(node)
    assert not valid(node | {"more": 1})
    assert not valid(node | {"last_seen": "yesterday"})
    assert not valid(node | {"accelerators": node["accelerators"] | {"count": "8"}})
    assert not valid({name: value for name, value in node.items() if name != "reason"})


def test_every_described_parameter_is_known_and_a_bad_value_is_named(api):
    run = first_run(api, "state=running")
    free_text = {"user", "account", "partition", "instance_type", "name", "job", "q", "group"}
    for (method, path), operation in OPERATIONS.items():
        if method != "GET" or "default" not in operation["responses"]:
            continue
        key = run["id" if "/runs/" in path else "job_id"] if "{id}" in path else run["nodes"][0]["name"]
        target = re.sub(r"\{\w+\}", key, path) + "?"
        names = [one["name"] for one in operation.get("parameters", []) if one["in"] == "query"]
        for name in [*names, "nonsense"]:
            needed = "node=n1&" if path.endswith("series") and name != "node" else ""
            reply = api.ask(f"{target}{needed}{name}={quote('[')}")
            if name in free_text:
                assert reply.status == 200, (path, name)
            else:
                assert (reply.status, reply.json["error"].split(":")[0]) == (400, name), path
    for target in (
        "charts/cluster?from=1h&to=2h",
        "charts/cluster?from=500d",
        f"charts/runs/{run['id']}?to=9d",
    ):
        assert api.ask(target).json["error"].startswith("from:")
    assert api.ask("search").json["error"].startswith("q:")
    assert api.ask("charts/runs/first").json["error"].startswith("id:")


def test_overview_has_every_accelerator_and_silence_is_null(api):
    overview = api.get("overview")
    nodes = {node["name"]: node for node in overview["nodes"]}
    assert [*nodes] == [node["name"] for node in api.get("nodes")["items"]]
    assert overview["totals"]["accelerators"] == sum(len(node["devices"]["index"]) for node in nodes.values())

    holders = [job for node in nodes.values() for job in node["devices"]["job"]]
    assert overview["totals"]["accelerators_allocated"] == approx(len(known(holders)), abs=8)

    silent = nodes["a100-st-12"]
    assert (silent["reporting"], silent["devices"]["utilization"]) == (False, [None] * 8)
    assert "node_silent" in silent["ongoing"]["kinds"]
    broken = nodes["a100-st-9"]["devices"]
    assert broken["severity"][broken["utilization"].index(None)] == "critical"

    run = first_run(api, "finding=idle_accelerator&state=running&node=a100-st-1")
    devices = nodes["a100-st-1"]["devices"]
    held = [
        index for index, job in zip(devices["index"], devices["job"], strict=True) if job == run["display_id"]
    ]
    assert held == [one["index"] for one in run["accelerators"]["devices"] if one["node"] == "a100-st-1"]
    assert all(20 < celsius < 100 for celsius in devices["temperature_celsius"])


def test_queue_history_has_the_outage_as_a_gap(api):
    charts = api.get("charts/cluster?from=70h&points=1000")
    assert_on_grid(charts)
    lines = charts["lines"]
    states = [line for name, line in lines.items() if name.startswith("nodes_") and name != "nodes_reporting"]
    counted = [sum(step) for step in zip(*states, strict=True) if None not in step]
    assert counted == approx([64] * len(counted), abs=0.05)
    assert 0.9 * charts["steps"] < len(counted) < charts["steps"] - 1
    assert min(known(lines["jobs_running"])) > 0
    assert max(lines["jobs_pending"], key=lambda jobs: jobs or 0) > 0
    assert None not in lines["accelerator_utilization"][:-1]
    assert mean(lines["fabric_sent_bytes_per_second"]) > 1e9


def test_jobs_are_counted_filtered_and_exported(api):
    page = api.get("jobs?finding=any&count=true&limit=1000")
    assert 0 < page["total"] == len(page["items"]) < api.get("jobs?count=true&limit=1")["total"]
    assert all(run["verdicts"]["kinds"] for run in page["items"])
    part = page["items"][0]["name"][1:-1]
    assert all(part in run["name"] for run in api.get(f"jobs?name={quote(part.upper())}")["items"])

    query = "state=completed&until=1d&sort=gpu&order=asc"
    exported = api.ask(f"jobs.csv?{query}")
    assert "attachment" in exported.headers["Content-Disposition"]
    printed = api.server.cli(
        "jobs",
        "-t",
        "completed",
        "--until",
        "1d",
        "--limit",
        "1",
        "--csv",
        "--token-file",
        api.server.data / "admin.token",
    )
    assert exported.text.splitlines()[0] == printed.stdout.splitlines()[0]
    listed = [run["job_id"] for run in api.get(f"jobs?{query}&limit=50")["items"]]
    assert [row["job_id"] for row in csv.DictReader(exported.text.splitlines())][:50] == listed


def test_a_runs_timeline_and_its_series_agree(api):
    run = first_run(api, "state=completed&partition=h100&sort=elapsed")
    stored = api.get(f"charts/runs/{run['id']}")
    read = api.get(f"charts/runs/{run['id']}?from={run['start']}")
    assert (stored["source"], read["source"]) == ("timeline", "series")
    assert read["step_seconds"] < stored["step_seconds"]
    for charts in (stored, read):
        assert_on_grid(charts)
        assert [one["uuid"] for one in charts["devices"]] == [
            one["uuid"] for one in run["accelerators"]["devices"]
        ]
        busy = mean([mean(one["utilization"]) for one in charts["devices"]])
        assert busy == approx(run["accelerators"]["utilization"], abs=0.02)
        assert all(known(one["temperature_celsius"]) for one in charts["devices"])
    for name in ("cpu_cores", "memory_bytes", "fabric_sent_bytes_per_second", "lustre_read_bytes_per_second"):
        assert mean(read["lines"][name]) == approx(mean(stored["lines"][name]), rel=0.1), name
    slim = api.get(f"jobs/{run['job_id']}?timelines=false")["runs"][-1]
    assert slim["accelerators"]["devices"][0]["timeline"]["utilization"] == []


def test_a_nodes_charts_have_no_gap_where_its_sampling_changes(api):
    charts = api.get("charts/nodes/a100-st-1?from=8h&to=2m")
    assert_on_grid(charts)
    assert None not in charts["lines"]["cpu_cores"] + charts["devices"][0]["utilization"]
    assert [one["index"] for one in charts["devices"]] == [*range(8)]
    assert charts["runs"][0]["state"] == "RUNNING"
    silent = api.get("charts/nodes/a100-st-12")
    assert silent["lines"]["cpu_cores"][-1] is None
    assert "node_silent" in {finding["kind"] for finding in silent["findings"]}


def test_a_gone_instance_has_its_own_charts_and_jobs(api):
    instances = api.get("nodes/h100-st-13")["instances"]
    gone = next(one for one in instances if one["instance_id"] != instances[0]["instance_id"])
    charts = api.get(f"charts/nodes/{gone['instance_id']}")
    assert charts["instance"]["gone"]
    assert abs(moment(charts["to"]) - moment(gone["last_seen"])) < timedelta(hours=1)
    assert known(charts["devices"][0]["utilization"])

    later = stamp(moment(gone["last_seen"]) + timedelta(hours=1))
    after = api.get(f"charts/nodes/{gone['instance_id']}?from={later}")
    assert (after["devices"], after["runs"], after["lines"]["cpu_cores"]) == ([], [], [])


def test_storage_and_fabric(api):
    storage = api.get("storage")
    fullest = storage["filesystems"][0]
    assert (fullest["node"], fullest["used"] > 0.99) == ("a10g-st-1", True)
    assert [
        (one["mount_point"], one["node_count"] > 9) for one in storage["filesystems"] if one["shared"]
    ] == [("/fsx", True)]
    fabric = {node["name"]: node for node in api.get("fabric")["nodes"]}
    assert "a100-st-12" not in fabric
    assert max(node["fabric_sent_bytes_per_second"] or 0 for node in fabric.values()) > 1e9


def test_search_finds_each_kind_and_what_it_finds_opens(api):
    run = first_run(api, "state=running&partition=h100")
    node = api.get(f"nodes/{run['nodes'][0]['name']}")
    texts = {
        "job": run["job_id"],
        "user": run["user"],
        "node": node["name"],
        "instance": node["instance_id"],
        "address": node["instances"][0]["addresses"][0],
        "device": node["accelerators"]["devices"][3]["uuid"],
    }
    for kind, text in texts.items():
        best = api.get(f"search?q={quote(f' {text.upper()} ')}")["items"][0]
        assert (best["kind"], best["text"], best["exact"]) == (kind, text, True)
        if kind not in ("job", "user"):
            assert api.get(f"nodes/{best['key']}")["name"] == node["name"]
    assert texts["instance"] in [one["text"] for one in api.get(f"search?q={texts['instance'][:9]}")["items"]]
    assert api.get(f"search?q={run['job_id']}.batch")["items"][0]["key"] == run["job_id"]
    for text in ("%", "__________", "'; DROP TABLE runs; --", "\\"):
        assert api.get(f"search?q={quote(text)}")["items"] == []


def test_status_names_the_silent_agent(api):
    checks = {check["name"]: check for check in api.get("status")["checks"]}
    assert [checks[name]["state"] for name in ("Slurm", "Ledger and series", "Price list")] == ["ok"] * 3
    assert (checks["Agents"]["state"], "a100-st-12" in checks["Agents"]["detail"]) == ("failing", True)
    assert all(check["advice"] for check in checks.values() if check["state"] in ("failing", "off"))


def test_a_limited_viewer_sees_nothing_of_the_jobs_of_others(api, demo):
    theirs = first_run(api, "finding=straggler&state=running")
    everyone = list(csv.DictReader(api.ask("jobs.csv").text.splitlines()))
    mine = next(run for run in everyone if run["state"] == "RUNNING" and run["user"] != theirs["user"])
    me = Api(demo, {"X-Forwarded-User": mine["user"], "X-Fleetlens-Proxy-Secret": SECRET})

    def words(own):
        runs = [run for run in everyone if (run["user"] == mine["user"]) == own]
        return {run[field] for run in runs for field in ("job_id", "display_id", "name", "user", "account")}

    def texts(value):
        """Without the ids of runs and findings, which are numbers like those of jobs."""
        if isinstance(value, dict):
            return texts([one for name, one in value.items() if name != "id"])
        if isinstance(value, list):
            return {text for one in value for text in texts(one)}
        return {value} if isinstance(value, str) else set()

    secrets = words(own=False) - words(own=True)
    node = theirs["nodes"][0]
    api.ask("alerts/silence", {"key": theirs["job_id"], "duration_seconds": 600})
    api.ask("alerts/silence", {"key": node["name"], "duration_seconds": 600, "author": theirs["user"]})
    revealing = [
        "jobs?limit=1000",
        "overview",
        "storage",
        "fabric",
        "alerts?resolved_since=3d",
        "alerts/silences",
    ]
    revealing += [f"waste?by={by}&top=1000" for by in ("user", "account")]
    revealing += [f"{route}/{node['name']}" for route in ("nodes", "charts/nodes", "trace")]
    revealing += [f"series?node={node['name']}&from=2m", f"search?q={theirs['user']}"]
    revealing += [f"search?q={theirs['job_id']}", f"search?q={quote(theirs['name'])}"]
    for target in revealing:
        assert texts(api.get(target)) & secrets, target
        assert texts(me.ask(target).json) & secrets == set(), target
    assert {run["user"] for run in csv.DictReader(me.ask("jobs.csv").text.splitlines())} == {mine["user"]}
    assert me.get("jobs?count=true")["total"] < len(everyone) / 2
    for target in (f"nodes/{node['name']}", f"charts/nodes/{node['name']}"):
        assert theirs["findings"][0]["message"] not in json.dumps(me.get(target))

    for target in (f"jobs/{theirs['job_id']}", f"trace/{theirs['job_id']}", f"charts/runs/{theirs['id']}"):
        real, made_up = me.ask(target), me.ask(target + "0000")
        assert (real.status, real.text) == (404, made_up.text.replace("0000", ""))
    assert me.ask(f"waste?user={theirs['user']}").json["error"].startswith("user:")

    own = me.get(f"jobs/{mine['job_id']}")["runs"][-1]
    assert me.get(f"charts/runs/{own['id']}")["steps"] > 0
    assert me.get(f"trace/{mine['job_id']}")["links"]
    assert mine["job_id"] in texts(me.get(f"series?node={own['nodes'][0]['name']}&from=2m"))
    assert "node_silent" in texts(me.get("alerts"))
    for key in (theirs["job_id"], node["name"]):
        api.ask("alerts/unsilence", {"key": key})
