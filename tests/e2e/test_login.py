"""Logging in with a password or a token, and the session that follows."""

import json

from harness.access import (
    NOBODY,
    ask,
    htpasswd_line,
    log_in,
    password_of,
    session,
)
from harness.common import eventually
from harness.programs import fleetlens


def test_login_lasts_until_logout_or_a_change_of_password(lab, users):
    users.write_bytes(b"\xef\xbb\xbf# staff\r\n\r\n" + users.read_bytes().replace(b"\n", b" \r\n"))
    server = lab.server("--htpasswd", users, "--admin", "ana")
    assert session(server) == NOBODY | {"login": True}
    assert log_in(server.url, "ana", "wrong").text == log_in(server.url, "absent").text

    ana, ben = log_in(server.url, "ana"), log_in(server.url, "ben")
    assert ana.json == NOBODY | {"user": "ana", "role": "admin", "login": True} == session(server, ana.cookie)
    assert ana.headers["Set-Cookie"].endswith("; HttpOnly; SameSite=Strict")
    assert "Max-Age=0" in ask(f"{server.url}/api/v1/logout", ana.cookie, {}).headers["Set-Cookie"]
    assert [session(server, one.cookie)["user"] for one in (ana, ben)] == [None, "ben"]

    users.write_text(f"{htpasswd_line('old', kind='-m')}\n{htpasswd_line('ben', 'new')}")
    eventually(lambda: session(server, ben.cookie)["user"] is None)
    eventually(lambda: "line 1: the hash of 'old'" in server.log.read_text() and session(server))
    assert [log_in(server.url, *who).status for who in (["ben", "new"], ["ana"], ["old"])] == [200, 401, 401]
    assert password_of("ana") not in server.log.read_text()
    again = fleetlens("server", "--data", lab.path("data"), "--htpasswd", users, status=2)
    assert "htpasswd -B" in again.stderr


def test_guessing_is_limited_and_does_not_lock_out_others(lab, users):
    server = lab.server("--htpasswd", users)
    assert [log_in(server.url, "ana", "guess").status for _ in range(6)] == [401] * 5 + [429]
    refused = log_in(server.url, "ana")
    assert refused.status == 429
    assert 0 < int(refused.headers["Retry-After"]) <= 300
    assert log_in(server.url, "ben").status == 200
    assert log_in(server.url, "ana", headers={"X-Forwarded-For": "192.0.2.1"}).status == 200


def test_token_logs_in_until_it_is_rotated(lab):
    server = lab.server("--require-token")
    url = f"{server.url}/api/v1/login"
    tokens = {role: (server.data / f"{role}.token").read_text() for role in ("agent", "admin")}
    assert ask(url, body={"token": tokens["agent"]}).status == 401
    assert [ask(url, body=bad).status for bad in (b"user=ana", [], {}, {"token": "x" * 5000})] == [400] * 4
    admin = ask(url, body={"token": tokens["admin"]})
    assert session(server, admin.cookie) == NOBODY | {"role": "admin"}
    assert tokens["admin"].strip() not in admin.headers["Set-Cookie"]
    (server.data / "admin.token").write_text("another\n")
    eventually(lambda: session(server, admin.cookie) == NOBODY)


def test_two_port_forwards_have_a_cookie_each(lab):
    server = lab.server()
    token = json.dumps({"token": server.bearer("viewer")["Authorization"].split()[1]}).encode()
    cookies = [
        ask(f"{server.url}/api/v1/login", {"Host": f"localhost:{port}"}, token).headers["Set-Cookie"]
        for port in (1001, 1002)
    ]
    assert len({cookie.split("=")[0] for cookie in cookies}) == 2
