"""Nothing is lost or doubled when the server, the agent or a target fails."""

import threading
import time
from http.client import HTTPException

import pytest

from harness.common import eventually
from harness.faults import stored
from harness.remote_write import write


class Sender(threading.Thread):
    """Sends numbered samples of eight GPUs as fast as it can, and repeats each request until it is taken."""

    def __init__(self, server, node):
        super().__init__(daemon=True)
        self.server, self.node, self.sent, self.done = server, node, [], threading.Event()
        self.start()

    def run(self):
        start = int(time.time() - 3600) * 1000
        while not self.done.is_set() and len(self.sent) < 20000:
            sample = (start + 10 * len(self.sent), len(self.sent) % 700)
            labels = {"__name__": "DCGM_FI_DEV_POWER_USAGE", "node": self.node}
            eventually(lambda: self.send([(labels | {"UUID": f"GPU-{gpu}"}, [sample]) for gpu in range(8)]))  # noqa: B023
            self.sent.append(sample)

    def send(self, series):
        try:
            return write(self.server, series)[0] == 204
        except HTTPException:
            return False


def test_server_killed_under_load_loses_and_doubles_nothing(lab, sink):
    server = lab.server()
    agent = lab.agent_of_both("n1", server, sink, interval="100ms")
    senders = [Sender(server, f"load{number}") for number in range(3)]

    for away in (0, 3, 1):
        goal = len(senders[0].sent) + 150
        eventually(lambda: len(senders[0].sent) > goal)  # noqa: B023
        server.kill()
        time.sleep(away)
        server.start()
    for sender in senders:
        sender.done.set()
        sender.join()
    agent.stop()

    def check():
        for sender in senders:
            assert stored(server, sender.node, "device_power_watts") == {
                f"GPU-{gpu}": sender.sent for gpu in range(8)
            }
        assert [time for time, _ in stored(server, "n1", "node_info")[None]] == sink.times()

    assert len(sink.times()) > 30
    assert set(sink.authorizations) == {None}  # The server's token went to the server alone.
    check()
    server.stop()  # Now they come from chunks, not from the log.
    server.start()
    check()


def test_agent_flushes_on_sigterm(lab, sink):
    agent = lab.agent("n1", "--push", sink.url, "--cluster-name", "lab", interval="5m")
    eventually(sink.times)
    agent.stop()
    assert len(sink.times()) == 2
    labels = sink.samples[0][0]
    assert (labels["cluster"], labels["node"], labels["job"], labels["instance"]) == (
        "lab",
        "n1",
        "fleetlens",
        "n1",
    )
    assert all(list(labels) == sorted(labels) and all(labels.values()) for labels, _, _ in sink.samples)


@pytest.mark.parametrize(("status", "ending"), [(503, "stop"), (401, "stop"), (404, "kill"), (429, "kill")])
def test_queue_waits_on_disk_for_the_next_agent(lab, sink, status, ending):
    sink.status = status
    agent = lab.agent("n1", "--push", sink.url, interval="100ms")
    eventually(lambda: len(sink.authorizations) >= 4)
    getattr(agent, ending)()
    ended = time.time() * 1000
    sink.status = 204
    agent.start()
    eventually(lambda: sink.times() and sink.times()[-1] > ended)
    times = sink.times()
    assert times == sorted(set(times))
    assert sum(time < ended for time in times) >= 3


def test_bad_request_does_not_block_the_queue(lab, sink):
    sink.status = 400
    agent = lab.agent("n1", "--push", sink.url, interval="100ms")
    eventually(
        lambda: agent.metrics()[f'fleetlens_push_requests_total{{url="{sink.url}",outcome="rejected"}}'] >= 2
    )
    sink.status = 204
    assert eventually(sink.times)


def test_hung_gpu_stalls_nothing_else(lab, sink):
    gpus = lab.gpus("n1")
    agent = lab.agent("n1", "--push", sink.url, interval="200ms", **gpus.env)
    eventually(lambda: sink.times("DCGM_FI_DEV_GPU_UTIL"))
    gpus.save(hang=True)
    eventually(lambda: sum(time > sink.times("DCGM_FI_DEV_GPU_UTIL")[-1] for time in sink.times()) > 5)
    assert not any(series.startswith("DCGM") for series in agent.metrics())
    agent.stop()
