"""The part of Grafana's HTTP API that `grafana push` uses, written from its documentation. It is no Grafana.

It listens on loopback. Release 10 is stricter about titles, and lists versions in another shape, than 12.
"""

import copy
import json
import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

AMAZON_PLUGIN = "grafana-amazonprometheus-datasource"
TOKENS = {"glsa_admin": "Admin", "glsa_viewer": "Viewer"}


class ApiError(Exception):
    def __init__(self, code, message, **more):
        self.code = code
        self.body = {"message": message, **more}


def found(table, uid, what):
    if uid not in table:
        raise ApiError(404, f"{what} not found")
    return table[uid]


class FakeGrafana(ThreadingHTTPServer):
    def __init__(self, version="10.4.1", sub_path="", tls=None):
        """`tls` is the paths of a certificate and its key."""
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = self.origin + sub_path
        self.sub_path = sub_path
        self.version = version
        self.plugins = {"prometheus"}
        self.sources = {}  # These three are by uid.
        self.folders = {}
        self.dashboards = {}
        self.writes = []  # (method, path) of those that succeeded.
        self.before_write = lambda: None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def old(self):
        return int(self.version.split(".")[0]) < 12

    def plugin(self, name):
        return {"id": found({name: name for name in self.plugins}, name, "Plugin"), "enabled": True}

    def list_sources(self):
        return [
            {k: v for k, v in source.items() if k != "secureJsonFields"} for source in self.sources.values()
        ]

    def add_source(self, body):
        if body.get("uid") in self.sources or any(s["name"] == body["name"] for s in self.sources.values()):
            raise ApiError(409, "data source with the same name already exists")
        number = len(self.sources) + 1
        usual = {"uid": f"made-{number}", "isDefault": False, "readOnly": False, "secureJsonFields": {}}
        source = {"id": number, "version": 1, "jsonData": {}, **usual, **body}
        self.sources[source["uid"]] = source
        return {"datasource": source, "id": number, "message": "Datasource added"}

    def update_source(self, uid, body):
        """What the body leaves out is gone, but for secrets."""
        old = found(self.sources, uid, "Data source")
        if old["readOnly"]:
            raise ApiError(403, "Cannot update read-only data source")
        if not {"name", "type", "access"} <= body.keys():
            raise ApiError(400, "bad request data")
        kept = {key: old[key] for key in ("id", "uid", "readOnly", "secureJsonFields")}
        self.sources[uid] = {"jsonData": {}, **body, **kept, "version": old["version"] + 1}
        return {"datasource": self.sources[uid], "message": "Datasource updated"}

    def add_folder(self, body):
        if body["uid"] in self.folders or (
            self.old and any(f["title"] == body["title"] for f in self.folders.values())
        ):
            raise ApiError(409, "a folder with the same name already exists in the current location")
        self.folders[body["uid"]] = {"id": len(self.folders) + 1, **body}
        return self.folders[body["uid"]]

    def save_dashboard(self, body):
        model = copy.deepcopy(body["dashboard"])
        folder = body.get("folderUid", "")
        if folder and folder not in self.folders:
            raise ApiError(400, "folder not found")
        old = self.dashboards.get(model["uid"])
        if model.get("id") is not None and (not old or old["dashboard"]["id"] != model["id"]):
            raise ApiError(404, "Dashboard not found")
        if old and old["meta"]["provisioned"]:
            raise ApiError(400, "Cannot save provisioned dashboard")
        if old and not body.get("overwrite") and model.get("version") != old["dashboard"]["version"]:
            raise ApiError(412, "The dashboard has been changed by someone else", status="version-mismatch")
        for uid, other in list(self.dashboards.items()):
            same_place = (other["meta"]["folderUid"], other["dashboard"]["title"]) == (folder, model["title"])
            if self.old and same_place and uid != model["uid"]:
                if not body.get("overwrite"):
                    raise ApiError(412, "A dashboard with the same name already exists", status="name-exists")
                del self.dashboards[uid]
        history = old["history"] if old else []
        model |= {
            "id": old["dashboard"]["id"] if old else len(self.dashboards) + 1,
            "version": len(history) + 1,
        }
        self.dashboards[model["uid"]] = {
            "dashboard": model,
            "meta": {"folderUid": folder, "provisioned": False},
            "history": [{"version": model["version"], "message": body.get("message", "")}, *history],
        }
        return {"id": model["id"], "uid": model["uid"], "status": "success", "version": model["version"]}

    def dashboard(self, uid):
        stored = found(self.dashboards, uid, "Dashboard")
        migrated = {} if self.old else {"schemaVersion": 42}
        return {"dashboard": stored["dashboard"] | migrated, "meta": stored["meta"]}

    def versions(self, uid):
        history = found(self.dashboards, uid, "Dashboard")["history"]
        return history if self.old else {"continueToken": "", "versions": history}

    def answer(self, method, path, token, body):
        if path == "/api/health":
            return {"database": "ok", "version": self.version}
        if token not in TOKENS:
            raise ApiError(401, "Invalid API key")
        if TOKENS[token] != "Admin" and (method != "GET" or path.startswith("/api/datasources")):
            raise ApiError(403, "You'll need additional permissions to perform this action")
        routes = {
            "GET /api/org": lambda: {"id": 1, "name": "Main Org."},
            "GET /api/plugins/([^/]+)/settings": self.plugin,
            "GET /api/datasources": self.list_sources,
            "GET /api/datasources/uid/([^/]+)": lambda uid: found(self.sources, uid, "Data source"),
            "POST /api/datasources": self.add_source,
            "PUT /api/datasources/uid/([^/]+)": self.update_source,
            "GET /api/folders": lambda: list(self.folders.values()),
            "GET /api/folders/([^/]+)": lambda uid: found(self.folders, uid, "Folder"),
            "POST /api/folders": self.add_folder,
            "GET /api/dashboards/uid/([^/]+)": self.dashboard,
            "GET /api/dashboards/uid/([^/]+)/versions": self.versions,
            "POST /api/dashboards/db": self.save_dashboard,
        }
        for pattern, route in routes.items():
            if match := re.fullmatch(pattern, f"{method} {path}"):
                if method == "GET":
                    return route(*match.groups())
                self.before_write()
                answer = route(*match.groups(), body)
                self.writes.append((method, path))
                return answer
        raise ApiError(404, "Not found")


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        grafana = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        if not path.startswith(grafana.sub_path + "/"):
            return self.reply(302, {}, location=grafana.url + self.path)
        try:
            if body and self.headers["content-type"] != "application/json":
                raise ApiError(415, "bad content type")
            token = self.headers.get("authorization", "").removeprefix("Bearer ")
            path = path.removeprefix(grafana.sub_path)
            self.reply(200, grafana.answer(self.command, path, token, json.loads(body or "null")))
        except ApiError as error:
            self.reply(error.code, error.body)

    do_GET = do_POST = do_PUT = serve

    def reply(self, code, body, **headers):
        data = json.dumps(body).encode()
        self.send_response(code)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
