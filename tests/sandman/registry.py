"""A registry on loopback that serves one image, and only to those who know its password."""

import base64
import gzip
import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from engine import root_tar, unique

MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def image_parts(name):
    """What is served, by the last part of its path."""
    tar = root_tar((), {"/name": name.encode()})
    layer = gzip.compress(tar, 1)
    config = {"os": "linux", "rootfs": {"type": "layers", "diff_ids": [digest(tar)]}}
    config = json.dumps({**config, "config": {"Env": ["PATH=/bin"]}}).encode()

    def link(kind, data):
        media_type = f"application/vnd.docker.{kind}"
        return {"mediaType": media_type, "size": len(data), "digest": digest(data)}

    manifest = {
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": link("container.image.v1+json", config),
        "layers": [link("image.rootfs.diff.tar.gzip", layer)],
    }
    manifest = json.dumps(manifest).encode()
    return {"": b"{}", "latest": manifest, **{digest(p): p for p in (manifest, config, layer)}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.parts.get(self.path.rpartition("/")[2])
        status = 404 if body is None else 200
        if self.headers["Authorization"] != self.server.authorization:
            status, body = 401, b'{"errors": [{"code": "UNAUTHORIZED", "message": "who is it"}]}'
        self.send_response(status)
        self.send_header("WWW-Authenticate", 'Basic realm="test"')
        self.send_header("Docker-Distribution-Api-Version", "registry/2.0")
        self.send_header("Content-Type", MANIFEST if status == 200 else "application/json")
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if body and self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET  # noqa: N815

    def handle(self):
        """An engine tries TLS first, and takes an answer in plain HTTP as the sign to fall back."""
        if self.rfile.peek(1)[:1] == b"\x16":
            self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")
        else:
            super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def private_image(user, password):
    """Gives the image's reference. Its file /name holds the last part of that."""
    name = unique("private")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.parts = image_parts(name)
        server.authorization = f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}/{name}"
        finally:
            server.shutdown()
