"""Remote write 1.0, written from its specification and sharing no code with the product."""

import struct
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import snappy

from harness.programs import http

HEADERS = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}
STALE = struct.unpack("<d", struct.pack("<Q", 0x7FF0000000000002))[0]


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _nested(field, content):
    return _varint(field << 3 | 2) + _varint(len(content)) + content


def encode(series):
    """`series` is a list of (labels, [(milliseconds, value), ...])."""
    message = bytearray()
    for labels, samples in series:
        body = b"".join(
            _nested(1, _nested(1, k.encode()) + _nested(2, v.encode())) for k, v in sorted(labels.items())
        )
        body += b"".join(
            _nested(2, struct.pack("<Bd", 9, value) + b"\x10" + _varint(time)) for time, value in samples
        )
        message += _nested(1, body)
    return snappy.compress(bytes(message))


def write(server, series):
    return http(server.write_url, encode(series), HEADERS | server.bearer("agent"))


def _fields(message):
    at = 0

    def varint():
        nonlocal at
        number = shift = 0
        while True:
            number |= (message[at] & 127) << shift
            at, shift = at + 1, shift + 7
            if message[at - 1] < 128:
                return number

    while at < len(message):
        tag = varint()
        if tag & 7 == 0:
            yield tag >> 3, varint()
        else:
            size = 8 if tag & 7 == 1 else varint()
            at += size
            yield tag >> 3, message[at - size : at]


def decode(body):
    """A list of (labels, milliseconds, value)."""
    samples = []
    for _, series in _fields(snappy.uncompress(body)):
        parts = [(field, dict(_fields(content))) for field, content in _fields(series)]
        labels = {part[1].decode(): part[2].decode() for field, part in parts if field == 1}
        samples += [(labels, part[2], struct.unpack("<d", part[1])[0]) for field, part in parts if field == 2]
    return samples


def is_stale(value):
    return struct.pack("<d", value) == struct.pack("<d", STALE)


@dataclass
class Request:
    headers: Message
    size: int
    samples: list


class Sink(ThreadingHTTPServer):
    """A target that answers with `status` and `reply_headers`, once `open` is set, and keeps what it accepts.

    `samples` and `stale` hold (labels, milliseconds, value). `tls` is a server's SSLContext.
    """

    def __init__(self, tls=None):
        self.status = 204
        self.reply_headers = {}
        self.open = threading.Event()
        self.open.set()
        self.samples = []
        self.stale = []
        self.requests = []
        self.authorizations = []
        self.paths = []
        sink = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                status = sink.status
                sink.authorizations.append(self.headers["Authorization"])
                sink.paths.append(self.path)
                sink.open.wait()
                if status == 204:
                    samples = decode(body)
                    sink.requests.append(Request(self.headers, len(body), samples))
                    sink.stale += [sample for sample in samples if is_stale(sample[2])]
                    sink.samples += [sample for sample in samples if not is_stale(sample[2])]
                self.send_response(status)
                for header in sink.reply_headers.items():
                    self.send_header(*header)
                self.end_headers()

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/write"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.open.set()
        self.shutdown()
        self.server_close()

    def times(self, metric="fleetlens_node_info"):
        return [time for labels, time, _ in self.samples if labels["__name__"] == metric]

    def names(self):
        return {labels["__name__"] for labels, _, _ in self.samples}
