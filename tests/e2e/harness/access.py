"""What the tests of access need: passwords, certificates, munged, and a provider of logins."""

import base64
import hashlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import urllib.parse
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import ANY

from harness.common import environment, eventually, require_programs

SECRET = "a-secret-of-the-proxy"
NOBODY = {"user": None, "role": None, "login": False, "own_jobs_only": False, "time": ANY}


def run(*words, feed=None, user=None):
    words = [str(word) for word in words]
    return subprocess.check_output(words, input=feed, user=user, env=environment(), stderr=subprocess.DEVNULL)


@dataclass
class Reply:
    status: int
    headers: Message
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def cookie(self):
        return {"Cookie": self.headers["Set-Cookie"].split(";")[0]}


def ask(url, headers=None, body=None, method=None, tls=None):
    """One request, with no redirect followed. A body that is not bytes goes as JSON."""
    parts = urllib.parse.urlsplit(url)
    headers = dict(headers or {})
    if body is not None and not isinstance(body, bytes):
        body, headers = json.dumps(body).encode(), {"Content-Type": "application/json"} | headers
    if tls:
        connection = HTTPSConnection(parts.netloc, timeout=60, context=tls)
    else:
        connection = HTTPConnection(parts.netloc, timeout=60)
    try:
        target = parts.path + (f"?{parts.query}" if parts.query else "")
        connection.request(method or ("GET" if body is None else "POST"), target, body, headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read().decode(errors="replace"))
    finally:
        connection.close()


def session(server, headers=None):
    return ask(f"{server.url}/api/v1/session", headers).json


def by_proxy(user, secret=SECRET):
    return {"X-Forwarded-User": user, "X-Fleetlens-Proxy-Secret": secret}


def password_of(user):
    return f"pass wörd:{user}"


def htpasswd_line(user, password=None, kind="-B"):
    require_programs("htpasswd")
    return run("htpasswd", "-nb", kind, user, password or password_of(user)).decode().strip()


def log_in(url, user, password=None, **more):
    return ask(f"{url}/api/v1/login", body={"user": user, "password": password or password_of(user)}, **more)


def certificate(folder, name, issuer=None, names="IP:127.0.0.1"):
    """The paths of a new certificate and its key. With no issuer it is an authority's."""
    require_programs("openssl")
    crt, key = folder / f"{name}.crt", folder / f"{name}.key"
    words = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    words += ["-subj", f"/CN={name}", "-days", "2", "-out", crt, "-keyout", key]
    if issuer:
        words += ["-CA", issuer[0], "-CAkey", issuer[1], "-addext", f"subjectAltName={names}"]
    run(*words)
    return crt, key


def tls_flags(pair):
    return ["--tls-cert", pair[0], "--tls-key", pair[1]]


class Munged:
    def __init__(self, folder):
        self.socket = folder / "munge.sock"
        conf = folder / "slurm.conf"
        conf.write_text(f"ClusterName=test\nAuthInfo=ttl=300,socket={self.socket}\n")
        self.env = {"SLURM_CONF": conf}

    def credential(self, payload, user=None):
        return run("munge", f"--socket={self.socket}", "--string", payload, user=user).decode().strip()


@contextmanager
def munged():
    """A munged with a key of its own."""
    require_programs("munged", "munge")
    # Not pytest's folder, whose path is too long for a socket's name.
    folder = Path(tempfile.mkdtemp(prefix="fleetlens-munge-"))
    folder.chmod(0o755)
    key = folder / "munge.key"
    key.touch(0o600)
    key.write_bytes(os.urandom(128))
    daemon = Munged(folder)
    words = ["munged", "--foreground", "--force", f"--key-file={key}", f"--socket={daemon.socket}"]
    words += [f"--pid-file={folder}/pid", f"--seed-file={folder}/seed"]
    process = subprocess.Popen(words, env=environment(), stderr=subprocess.DEVNULL)
    try:
        probe = ["munge", "--no-input", f"--socket={daemon.socket}"]
        eventually(lambda: subprocess.run(probe, env=environment(), capture_output=True).returncode == 0)
        yield daemon
    finally:
        process.kill()
        process.wait()
        shutil.rmtree(folder)


def by_munge(munge, server, method="GET", target="/api/v1/session", body=b"", user=None, **claim):
    digest = f"{method} {target.replace('/', '%2F')}  {hashlib.sha256(body).hexdigest()}"
    words = {
        "purpose": "fleetlens-request-1",
        "host": "127.0.0.1",
        "port": server.url.rsplit(":", 1)[1],
        "client": socket.gethostname().split(".")[0],
        "request": hashlib.sha256(digest.encode()).hexdigest(),
    }
    return {"Authorization": "Munge " + munge.credential(" ".join((words | claim).values()), user)}


@contextmanager
def mock_server(answer):
    """The URL of a server whose replies are `answer(request)`, as (status, headers, JSON)."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, content = answer(self)
            self.send_response(status)
            for name, value in ({"Content-Type": "application/json"} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def oidc_provider(folder, email):
    """A mock OpenID Connect provider, which takes whoever comes for `email`."""
    require_programs("openssl")
    key = folder / "oidc.key"
    run("openssl", "genrsa", "-out", key, "2048")
    modulus = bytes.fromhex(run("openssl", "rsa", "-in", key, "-noout", "-modulus").decode().split("=")[1])

    def id_token(issuer):
        claims = {"iss": issuer, "aud": "fleetlens", "sub": "17", "email": email, "email_verified": True}
        parts = [{"alg": "RS256"}, claims | {"exp": int(time.time()) + 3600}]
        signed = ".".join(_base64url(json.dumps(part).encode()) for part in parts)
        return f"{signed}.{_base64url(run('openssl', 'dgst', '-sha256', '-sign', key, feed=signed.encode()))}"

    def answer(request):
        issuer = f"http://127.0.0.1:{request.server.server_port}"
        url = urllib.parse.urlsplit(request.path)
        if url.path == "/authorize":
            query = dict(urllib.parse.parse_qsl(url.query))
            back = urllib.parse.urlencode({"code": "granted", "state": query["state"]})
            return 302, {"Location": f"{query['redirect_uri']}?{back}"}, {}
        if url.path == "/token":
            return 200, {}, {"access_token": "a", "token_type": "Bearer", "id_token": id_token(issuer)}
        if url.path == "/keys":
            return 200, {}, {"keys": [{"kty": "RSA", "alg": "RS256", "n": _base64url(modulus), "e": "AQAB"}]}
        paths = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
        return 200, {}, {"issuer": issuer} | {name: issuer + path for name, path in paths.items()}

    return mock_server(answer)
