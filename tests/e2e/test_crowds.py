"""Slow, stalled and half-closed clients, and crowds of good ones, against a server with little memory."""

import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.common import MIB, eventually
from harness.programs import http
from harness.remote_write import HEADERS, encode, write
from harness.wire import Crowd, answer, cap_memory, head_of, restart_with_open_files

WRITE = "/api/v1/write"
STALLS = [
    b"",
    b"GET /healthz HT",
    b"GET /healthz HTTP/1.1\r\nCookie: " + b"x" * 20_000,
    head_of("/api/v1/login", 1000, {}) + b"{",
    b"GET /metrics HTTP/1.1\r\n\r\n" * 3,  # And it never reads.
]


@pytest.fixture
def crowd():
    with Crowd() as crowd:
        yield crowd


def sample(node, padding=0):
    """One sample that is kept, with so many bytes of a series that is not."""
    at = [(int(time.time() * 1000), 1024)]
    other = {"__name__": "other", "node": node, "noise": random.Random(0).randbytes(padding // 2).hex()}
    return [({"__name__": "node_memory_MemTotal_bytes", "node": node}, at), (other, at)]


def write_request(server, series):
    body = encode(series)
    return head_of(WRITE, len(body), HEADERS | server.bearer("agent")) + body


def kept(server):
    return server.get("status")["samples"]["kept"]


def test_a_flood_of_stalled_strangers_takes_no_agents_connection(lab, crowd):
    server = cap_memory(restart_with_open_files(lab.server(), 1024, 8000), 128)
    request = write_request(server, sample("n1"))
    agents = [crowd.join(server, request) for _ in range(1250)]
    assert {answer(agent)[0] for agent in agents} == {204}
    strangers = [crowd.join(server, STALLS[i % 4]) for i in range(2500)]
    assert strangers[0].recv(1) == b""
    for agent in agents:
        agent.sendall(request)
    assert {answer(agent)[0] for agent in agents} == {204}
    assert write(server, sample("n2"))[0] == 204
    assert server.get("series?node=n2")["items"]


def test_more_clients_than_descriptors_leave_the_files_theirs(lab, crowd):
    server = restart_with_open_files(lab.server(), 256, 256)
    agent = lab.agent("n1", "--disable", "all", "--enable", "loadavg")
    for i in range(400):
        crowd.join(server, STALLS[i % len(STALLS)])
        crowd.join(agent, STALLS[i % len(STALLS)])
    assert "node_load1" in agent.metrics()
    assert write(server, sample("n1"))[0] == 204  # The first, for which a file is made.
    request = write_request(server, sample("n2"))
    assert {answer(crowd.join(server, request))[0] for _ in range(200)} == {204}
    assert kept(server) == 201
    server.stop()
    assert "raise the limit on open files" in server.log.read_text()
    assert "Too many open files" not in server.log.read_text()


def test_a_large_body_is_refused_before_it_is_sent_unless_its_sender_may_write(lab, crowd):
    server = lab.server()
    for path, headers, status, token in [
        (WRITE, {}, 401, "agent.token"),
        (WRITE, {"Authorization": "Bearer wrong", "Expect": "100-continue"}, 401, "agent.token"),
        (WRITE, {"Authorization": "Munge x"}, 401, "without --munge"),
        ("/api/v1/import", server.bearer("viewer"), 403, "admin.token"),
    ]:
        got, body = answer(crowd.join(server, head_of(path, MIB, headers)))
        assert (got, token in body) == (status, True), body
    endless = b"POST /api/v1/login HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nfffff\r\n" + b" " * 70_000
    assert answer(crowd.join(server, endless))[0] == 401


def test_stalled_uploads_with_a_token_hold_up_no_other(lab, crowd):
    server = cap_memory(lab.server(), 160)
    head = head_of(WRITE, 16 * MIB, HEADERS | server.bearer("agent"))
    for _ in range(200):
        crowd.join(server, head + b"x" * 100)
    hoarders = [crowd.join(server, head + b"x" * 10 * MIB) for _ in range(2)]
    for padding in (0, 100_000):
        assert write(server, sample("n1", padding))[0] == 204
    assert "cut off" not in server.log.read_text()

    # This one needs their memory. They get no status, since Prometheus drops its samples at a 408.
    assert write(server, sample("n1", MIB))[0] == 204
    assert hoarders[0].recv(100) == b""


def test_senders_of_far_more_than_fits_in_memory_all_get_through(lab):
    server = cap_memory(lab.server(), 160)
    body = encode(sample("n1", MIB))
    headers = HEADERS | server.bearer("agent")

    def send(_):
        status, text = http(server.write_url, body, headers)
        return status != 503 and (status, text)

    with ThreadPoolExecutor(400) as senders:
        assert set(senders.map(lambda i: eventually(lambda: send(i)), range(400))) == {(204, "")}
    assert kept(server) == 400


def test_a_half_closed_client_is_answered_if_its_request_is_whole(lab, crowd):
    server = lab.server()
    whole = crowd.join(server, write_request(server, sample("n1")) * 2)
    cut = crowd.join(server, write_request(server, sample("n2", 50_000))[:-1])
    for connection in (whole, cut):
        connection.shutdown(socket.SHUT_WR)
    assert whole.makefile("rb").read().count(b"HTTP/1.1 204 ") == 2
    assert cut.recv(100) == b""
    assert kept(server) == 2
