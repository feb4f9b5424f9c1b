"""Stands in for Amazon Managed Prometheus: botocore checks each signature, and a real store does the rest."""

import json
import os
import re
import shutil
import subprocess
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness.common import PATH, environment, require_programs
from harness.programs import opener

REGION = "eu-west-1"
WORKSPACE = "/workspaces/ws-12345678-abcd-1234-abcd-123456789012"
AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=([^/]+)/([^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)"
)

# It runs in moto's Python, which has botocore, and answers each line with a signature.
SIGNER = """
import json, sys
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

for line in sys.stdin:
    asked = json.loads(line)
    request = AWSRequest(asked["method"], asked["url"], asked["headers"], bytes.fromhex(asked["body"]))
    request.context["timestamp"] = asked["headers"]["x-amz-date"]
    signer = SigV4Auth(Credentials(asked["key"], asked["secret"]), "aps", asked["region"])
    claim = signer.string_to_sign(request, signer.canonical_request(request))
    print(signer.signature(claim, request), flush=True)
"""


class SigningProxy(ThreadingHTTPServer):
    """A context manager. `url` is the workspace's, and `env` holds credentials that it accepts.

    `keys` maps each access key id that it knows to (secret, session token or None).
    `accepted` counts the requests that were passed on, and `refused` those that got a 403.
    """

    def __init__(self, upstream, session_token=None):
        moto = os.environ.get("MOTO_SERVER", "moto_server")
        require_programs(moto)
        python = Path(shutil.which(moto, path=PATH)).resolve().with_name("python")
        self.signer = subprocess.Popen(
            [python, "-c", SIGNER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment(),
        )
        self.lock = threading.Lock()
        self.upstream = upstream
        self.keys = {"AKIDPROXY": ("proxy/secret+key", session_token)}
        self.env = {"AWS_ACCESS_KEY_ID": "AKIDPROXY", "AWS_SECRET_ACCESS_KEY": "proxy/secret+key"}
        self.env |= {"AWS_REGION": REGION} | ({"AWS_SESSION_TOKEN": session_token} if session_token else {})
        self.accepted = self.refused = 0
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{WORKSPACE}"
        self.write_url = self.url + "/api/v1/remote_write"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        with self.lock:
            self.signer.communicate()

    def is_signed(self, method, path, headers, body):
        match = AUTHORIZATION.fullmatch(headers.get("authorization", ""))
        if not match or match[1] not in self.keys:
            return False
        key, scope, names, given = match.groups()
        secret, token = self.keys[key]
        signed = {name: headers.get(name, "") for name in names.split(";")}
        if not {"host", "x-amz-date"} <= signed.keys() or signed.get("x-amz-security-token") != token:
            return False
        asked = {"method": method, "url": f"http://{headers['host']}{path}", "headers": signed}
        asked |= {"body": body.hex(), "key": key, "secret": secret, "region": REGION}
        print(json.dumps(asked), file=self.signer.stdin, flush=True)
        return self.signer.stdout.readline().strip() == given and scope.endswith(
            f"/{REGION}/aps/aws4_request"
        )

    def admits(self, *request):
        with self.lock:
            signed = self.is_signed(*request)
            self.accepted += signed
            self.refused += not signed
        return signed

    def pass_on(self, method, path, headers, body):
        path = re.sub(r"^/workspaces/ws-[^/]+", "", path).replace("/api/v1/remote_write", "/api/v1/write")
        kept = {
            name: value for name, value in headers.items() if name.lower() not in ("host", "authorization")
        }
        request = urllib.request.Request(self.upstream + path, body or None, kept, method=method)
        try:
            with opener.open(request, timeout=60) as response:
                return response.status, response.read()
        except urllib.error.HTTPError as error:
            return error.code, error.read()
        except OSError as error:
            return 502, str(error).encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        request = (self.command, self.path, self.headers, body)
        status, answer = 403, b'{"message":"the signature does not match"}'
        if self.server.admits(*request):
            status, answer = self.server.pass_on(*request)
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass
