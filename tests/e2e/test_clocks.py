"""Agents whose clocks are wrong."""

import json
import time

from harness.common import eventually, require_programs
from harness.faults import Clock, check_of, rfc3339, stored
from harness.programs import http
from harness.remote_write import write

FEW = ("--disable", "all", "--enable", "node_info,meminfo")
HOUR = 3600


def agent_with_clock(lab, node, ahead, server):
    clock = Clock(lab.folder / f"clock-{node}", ahead)
    lab.agent(node, *FEW, server=server, interval="200ms", **clock.env)
    return clock


def alerts(server):
    return {(alert["kind"], alert["node"]): alert["message"] for alert in server.get("alerts")["items"]}


def test_a_wrong_clock_is_reported_by_name_and_harms_no_other_data(lab):
    config = lab.folder / "server.yaml"
    config.write_text(json.dumps({"findings": {"wrong_clock": {"for": "1s"}}}))
    server = lab.server(
        "--config", config, "--interval", "200ms", "--retention", "6h", "--resolve-after", "1s"
    )
    now = int(time.time())
    history = [(second * 1000, 1) for second in range(now - 5 * HOUR, now - HOUR, 60)]
    assert write(server, [({"__name__": "fleetlens_node_info", "node": "other"}, history)])[0] == 204
    server.stop()
    server.start()

    for number in range(4):
        lab.agent(f"good{number}", *FEW, server=server, interval="200ms")
    eventually(lambda: len(server.get("status")["clocks"]) == 4)
    offsets = {"fast": 400 * 24 * HOUR, "slow": -3 * HOUR, "hasty": 300}
    clocks = [agent_with_clock(lab, node, ahead, server) for node, ahead in offsets.items()]

    eventually(lambda: len(alerts(server)) == 3)
    assert alerts(server) == {
        (
            "wrong_clock",
            "fast",
        ): "The node's clock is 400d ahead of the server's, so its samples are dropped.",
        ("wrong_clock", "slow"): "The node's clock is 3h behind the server's, so its samples are dropped.",
        ("wrong_clock", "hasty"): (
            "The node's clock is 5m ahead of the server's, so its samples go under the wrong times."
        ),
    }
    assert "400d ahead" in server.cli("node", "fast").stdout
    assert "3h behind" in server.cli("alerts").stdout
    assert all(node in check_of(server, "Agents")["detail"] for node in offsets)
    assert 'kind="wrong_clock"' in http(server.url + "/metrics")[1]
    assert "node slow, whose clock is 3h behind" in server.log.read_text()

    server.stop()  # The retention is applied at the start.
    server.start()
    eventually(lambda: check_of(server, "Ledger and series")["state"] == "ok")
    assert stored(server, "other", "node_info", "6h") == {None: history}
    assert max(file.stem for file in server.data.glob("series/*.db")) <= rfc3339(now + HOUR)
    for clock in clocks:
        clock.shift(0)
    eventually(lambda: not alerts(server))
    eventually(lambda: stored(server, "fast", "node_info"))


def test_a_slow_clock_does_not_write_into_the_past_of_its_name(lab):
    server = lab.server()
    for number in range(2):
        lab.agent(f"good{number}", *FEW, server=server, interval="200ms")
    eventually(lambda: len(server.get("status")["clocks"]) == 2)
    agent_with_clock(lab, "slow", -HOUR, server)
    eventually(lambda: server.get("status")["samples"]["too_late"])
    assert stored(server, "slow", "node_info") == {}


def test_a_server_with_a_fast_clock_keeps_the_samples(lab):
    server = lab.server(**Clock(lab.folder / "clock", HOUR).env)
    lab.agent("n1", *FEW, server=server, interval="200ms")
    eventually(lambda: stored(server, "n1", "node_info"))
    assert server.get("status")["samples"]["too_late"] == 0


def test_a_server_with_a_slow_clock_gets_the_samples_once_it_is_set(lab):
    clock = Clock(lab.folder / "clock", -HOUR)
    server = lab.server(**clock.env)
    lab.agent("n1", *FEW, server=server, interval="200ms")
    eventually(lambda: "putting off the samples of node n1" in server.log.read_text())
    assert "Wrong clock: n1" in check_of(server, "Agents")["detail"]
    refused_by = time.time()
    clock.shift(0)
    [samples] = eventually(lambda: stored(server, "n1", "node_info")).values()
    assert samples[0][0] < refused_by * 1000
    assert server.get("status")["samples"]["too_early"] == 0


def test_a_fast_clock_does_not_shut_other_nodes_out_of_a_prometheus(lab):
    require_programs("prometheus")
    prometheus = lab.prometheus({})
    config = lab.folder / "server.yaml"
    target = {"url": prometheus.url + "/api/v1/write", "queue_config": {"batch_send_deadline": "100ms"}}
    config.write_text(json.dumps({"server": {"remote_write": [target]}}))
    server = lab.server("--config", config)
    for number in range(2):
        lab.agent(f"witness{number}", *FEW, server=server, interval="200ms")
    agent_with_clock(lab, "fast", 24 * HOUR, server)
    eventually(lambda: server.get("status")["samples"]["too_early"])
    lab.daemons[-1].stop()  # Its stale markers are from the future too.
    lab.agent("good", *FEW, server=server, interval="200ms")
    eventually(
        lambda: '"good"' in http(prometheus.url + "/api/v1/query?query=fleetlens_node_info")[1], timeout=20
    )
