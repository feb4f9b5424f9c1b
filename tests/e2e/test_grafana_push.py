"""`grafana push` against a fake that was written from the documentation of Grafana's API."""

import json
import sys

import pytest

from harness.access import certificate
from harness.common import ROOT, free_ports
from harness.programs import fleetlens

sys.path.append(str(ROOT / "tests" / "fakes"))

from fake_grafana import AMAZON_PLUGIN, FakeGrafana  # noqa: E402

# These two are only ever text in a data source.
PROMETHEUS = "http://127.0.0.1:9"
WORKSPACE = "https://aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1234"
UIDS = {f"fleetlens-{file.stem}" for file in (ROOT / "deploy/grafana/dashboards").glob("*.json")}


@pytest.fixture
def grafana():
    with FakeGrafana() as server:
        yield server


def push(grafana, *flags, prometheus=PROMETHEUS, url=None, status=0, token="glsa_admin"):
    source = ["--prometheus", prometheus] if prometheus else []
    return fleetlens(
        "grafana", "push", url or grafana.url, *source, *flags, status=status, GRAFANA_TOKEN=token
    )


def actions(result):
    return {(item["kind"], item["action"]) for item in json.loads(result.stdout)["items"]}


def source_variable(grafana, uid="fleetlens-job"):
    return next(
        v for v in grafana.dashboards[uid]["dashboard"]["templating"]["list"] if v["name"] == "datasource"
    )


def edit(grafana, uid, **changes):
    old = grafana.dashboards[uid]
    grafana.save_dashboard({"dashboard": old["dashboard"] | changes, "folderUid": old["meta"]["folderUid"]})


@pytest.mark.parametrize("version", ["10.4.1", "12.4.0"])
def test_first_push_creates_all_and_the_second_nothing(version):
    with FakeGrafana(version) as grafana:
        created = {(kind, "create") for kind in ("datasource", "folder", "dashboard")}
        assert actions(push(grafana, "--dry-run", "--json")) == created
        assert grafana.writes == []

        assert f"{grafana.url}/d/fleetlens-job" in push(grafana).stdout
        source = grafana.sources["fleetlens"]
        assert (source["type"], source["url"], source["access"]) == ("prometheus", PROMETHEUS, "proxy")
        assert source["jsonData"] == {"httpMethod": "POST", "timeInterval": "15s"}
        assert len(UIDS) == 9
        assert {uid: d["meta"]["folderUid"] for uid, d in grafana.dashboards.items()} == dict.fromkeys(
            UIDS, "fleetlens"
        )
        assert source_variable(grafana)["current"]["value"] == "fleetlens"

        grafana.writes.clear()
        assert {action for _, action in actions(push(grafana, "--json"))} == {"keep"}
        assert grafana.writes == []


def test_an_update_keeps_what_people_set_on_the_data_source(grafana):
    push(grafana)
    grafana.sources["fleetlens"] |= {"isDefault": True}
    grafana.sources["fleetlens"]["jsonData"]["queryTimeout"] = "2m"
    grafana.writes.clear()
    push(grafana, "--interval", "1m", prometheus=PROMETHEUS + "/other")
    source = grafana.sources["fleetlens"]
    assert (source["url"], source["isDefault"]) == (PROMETHEUS + "/other", True)
    assert source["jsonData"] == {"httpMethod": "POST", "timeInterval": "60s", "queryTimeout": "2m"}
    assert grafana.writes == [("PUT", "/api/datasources/uid/fleetlens")]

    source["secureJsonFields"]["basicAuthPassword"] = True
    assert "credentials for another URL" in push(grafana, status=1).stderr
    source["readOnly"] = True
    assert "provisioning file" in push(grafana, status=1).stderr


def test_managed_prometheus_moves_to_the_plugin_and_the_dashboards_follow(grafana):
    assert "sigv4_auth_enabled" in push(grafana, prometheus=WORKSPACE + "/api/v1/remote_write").stderr
    source = grafana.sources["fleetlens"]
    assert (source["type"], source["url"]) == ("prometheus", WORKSPACE)
    assert (
        source["jsonData"].items()
        >= {"sigV4Auth": True, "sigV4AuthType": "default", "sigV4Region": "eu-west-1"}.items()
    )

    grafana.version = "13.0.0"
    assert f"plugin {AMAZON_PLUGIN}; install it" in push(grafana, prometheus=WORKSPACE, status=1).stderr
    grafana.plugins.add(AMAZON_PLUGIN)
    assert ("dashboard", "update") in actions(push(grafana, "--json", prometheus=WORKSPACE))
    assert grafana.sources["fleetlens"]["type"] == source_variable(grafana)["query"] == AMAZON_PLUGIN
    assert '"prometheus"' not in json.dumps(grafana.dashboards)


def test_an_existing_data_source_and_folder_are_used_and_never_changed(grafana):
    name = 'Mimir "é" $x'
    grafana.add_source({"name": name, "type": AMAZON_PLUGIN, "uid": "theirs"})
    grafana.add_folder({"uid": "hpc", "title": "HPC / GPUs"})
    assert f"one of '{name}'" in push(grafana, prometheus=None, status=2).stderr
    assert "did not make" in push(grafana, "--datasource", name, status=1).stderr
    assert grafana.writes == []

    push(grafana, "--datasource", name, "--folder", "HPC / GPUs", prometheus=None)
    assert set(grafana.writes) == {("POST", "/api/dashboards/db")}
    assert grafana.dashboards["fleetlens-job"]["meta"]["folderUid"] == "hpc"
    variable = source_variable(grafana)
    assert (variable["query"], variable["current"]) == (AMAZON_PLUGIN, {"text": name, "value": "theirs"})


def test_edited_and_provisioned_dashboards_stop_the_push_before_it_changes_anything(grafana):
    push(grafana)
    edit(grafana, "fleetlens-job", description="mine")
    grafana.writes.clear()
    assert "last saved fleetlens-job;" in push(grafana, "--interval", "1m", status=1).stderr
    grafana.dashboards["fleetlens-job"]["meta"]["provisioned"] = True
    assert "fleetlens-job from provisioning files" in push(grafana, "--force", status=1).stderr
    assert grafana.writes == []

    grafana.dashboards["fleetlens-job"]["meta"]["provisioned"] = False
    push(grafana, "--force")
    assert len(grafana.writes) == 1
    assert grafana.dashboards["fleetlens-job"]["dashboard"]["description"] != "mine"


def test_an_edit_during_the_push_is_not_lost(grafana):
    push(grafana)
    edit(grafana, "fleetlens-job", description="mine")
    grafana.before_write = lambda: edit(grafana, "fleetlens-job", description="newer")
    assert "just changed" in push(grafana, "--force", status=1).stderr
    assert grafana.dashboards["fleetlens-job"]["dashboard"]["description"] == "newer"


def test_another_dashboard_with_our_title_is_kept_and_the_push_is_partial(grafana):
    title = json.loads((ROOT / "deploy/grafana/dashboards/job.json").read_text())["title"]
    grafana.add_folder({"uid": "fleetlens", "title": "fleetlens"})
    grafana.save_dashboard({"dashboard": {"uid": "theirs", "title": title}, "folderUid": "fleetlens"})
    result = push(grafana, "--json", status=3)
    assert f"another dashboard named '{title}'" in result.stderr
    done = {item["uid"] for item in json.loads(result.stdout)["items"] if item["kind"] == "dashboard"}
    assert done | {"theirs"} == grafana.dashboards.keys()


def test_sub_path_authority_and_token_file(tmp_path):
    authority = certificate(tmp_path, "ca")
    token = tmp_path / "token"
    token.write_bytes(b"\xef\xbb\xbfglsa_admin\r\n")
    with FakeGrafana(sub_path="/tools/grafana", tls=certificate(tmp_path, "grafana", authority)) as grafana:
        assert "--ca-file" in push(grafana, status=1).stderr
        trust = ["--ca-file", authority[0]]
        assert "redirects to" in push(grafana, *trust, url=grafana.origin, status=1).stderr
        push(
            grafana,
            *trust,
            "--token-file",
            token,
            url=grafana.url.removeprefix("https://") + "/",
            token="old",
        )
        assert grafana.dashboards.keys() == UIDS


def test_refusals_give_the_next_step(grafana, lab):
    expired = push(grafana, token="glsa_expired", status=1).stderr
    assert "make a new one" in expired
    assert "glsa_expired" not in expired
    assert "role Admin" in push(grafana, token="glsa_viewer", status=1).stderr
    assert "GRAFANA_TOKEN" in push(grafana, token="", status=2).stderr
    assert "token alone" in push(grafana, token="Bearer glsa_admin", status=2).stderr
    assert "'?'" in push(grafana, url=grafana.url + "/?orgId=1", status=2).stderr
    assert "not as a Grafana does" in push(grafana, url=grafana.url + "/dashboards", status=1).stderr
    assert "not as a Grafana does" in push(grafana, url=lab.node_exporter().url, status=1).stderr
    assert "cannot reach" in push(grafana, url=f"http://127.0.0.1:{free_ports()}", status=1).stderr
    assert grafana.writes == []
