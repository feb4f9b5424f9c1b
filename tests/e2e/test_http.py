"""What the server makes of the bytes on a connection."""

import socket
import ssl

import pytest

from harness.access import (
    ask,
    certificate,
    tls_flags,
)


@pytest.mark.parametrize("secure", [False, True], ids=["http", "https"])
def test_large_chunked_and_pipelined_requests_share_a_connection(lab, authority, secure):
    tls = ssl.create_default_context(cafile=authority[0]) if secure else None
    server = lab.server(*(tls_flags(certificate(lab.folder, "head", authority)) if secure else []), tls=tls)
    chunks = [b'{"runs":', b" " * (3 << 20), b"[]}", b""]
    requests = (
        f"POST /api/v1/import HTTP/1.1\r\nAuthorization: {server.bearer('admin')['Authorization']}\r\n"
        "Transfer-Encoding: chunked\r\n\r\n"
    ).encode() + b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
    requests += (
        b"HEAD /healthz HTTP/1.1\r\nCookie: " + b"x" * 20_000 + b"\r\n\r\nGET /healthz HTTP/1.0\r\n\r\n"
    )

    plain = socket.create_connection(("127.0.0.1", int(server.url.rsplit(":", 1)[1])), timeout=60)
    with tls.wrap_socket(plain, server_hostname="127.0.0.1") if secure else plain as connection:
        connection.sendall(requests)
        replies = connection.makefile("rb").read()
    assert (replies.count(b"HTTP/1.1 200 OK\r\n"), replies.count(b"\r\n\r\nok\n")) == (3, 1)


def test_a_request_that_comes_with_the_end_of_its_tls_session_is_answered(lab, authority):
    context = ssl.create_default_context(cafile=authority[0])
    server = lab.server(*tls_flags(certificate(lab.folder, "head", authority)), tls=context)
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    session = context.wrap_bio(incoming, outgoing, server_hostname="127.0.0.1")
    with socket.create_connection(("127.0.0.1", int(server.url.rsplit(":", 1)[1])), timeout=60) as plain:

        def until_done(step):
            while True:
                try:
                    return step()
                except ssl.SSLWantReadError:
                    plain.sendall(outgoing.read())
                    received = plain.recv(65536)
                    assert received, "the server hung up"
                    incoming.write(received)

        until_done(session.do_handshake)
        session.write(b"GET /healthz HTTP/1.1\r\n\r\n")
        with pytest.raises(ssl.SSLWantReadError):
            session.unwrap()
        assert until_done(session.read).startswith(b"HTTP/1.1 200 ")


def test_header_is_bounded_in_sum_and_a_body_is_invited(lab):
    address = ("127.0.0.1", int(lab.server().url.rsplit(":", 1)[1]))
    with socket.create_connection(address, timeout=60) as connection:
        connection.sendall(
            b"POST /api/v1/login HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
        )
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(b"{}")
        assert connection.recv(100).startswith(b"HTTP/1.1 400 ")
    with socket.create_connection(address, timeout=60) as connection:
        connection.sendall(b"GET /healthz HTTP/1.0\r\n" + (b"X: " + b"x" * 3000 + b"\r\n") * 30 + b"\r\n")
        assert b"header limit" in connection.makefile("rb").read()


def test_bad_range_or_escape_is_named(lab):
    server = lab.server()
    for query, name in (("since=1h&until=2h", "until"), ("limit=1&limit=x", "limit"), ("name=%zz", "name")):
        reply = ask(f"{server.url}/api/v1/jobs?{query}")
        assert (reply.status, reply.json["error"].split(":")[0]) == (400, name)
