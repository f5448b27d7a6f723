"""For tests on a real engine: requests to it, an image made of local files, and its state."""

from __future__ import annotations

import http.client
import io
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlencode

import suite

# The addresses of the real engine and of the relays to it.
REAL_ADDRESSES = {suite.ENGINE}


def unique(stem: str) -> str:
    """A name that no other process uses."""
    return f"reapcheck-test-{stem}-{secrets.token_hex(5)}"


class Connection(http.client.HTTPConnection):
    """HTTP to a unix:///PATH address."""

    def __init__(self, address: str, timeout: float = suite.DEADLINE) -> None:
        super().__init__("docker", timeout=timeout)
        self.path = address.removeprefix("unix://")

    def putrequest(self, method: str, url: str, *args: Any, **options: Any) -> None:
        """Others may keep things on a real engine, and a filter is one mistake from taking them."""
        if f"unix://{self.path}" in REAL_ADDRESSES and "/prune" in unquote(url):
            raise AssertionError(f"a prune is never sent to a real engine: {url}")
        super().putrequest(method, url, *args, **options)

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(self.path)


class Engine:
    """The engine that REAPCHECK_TEST_ENGINE names, or whatever answers at `address`."""

    def __init__(self, address: str = suite.ENGINE) -> None:
        self.address = address

    def request(self, method: str, path: str, body: Any = None) -> tuple[int, Any]:
        """The status and the reply, parsed if it is one JSON value. Bytes are sent as a tar."""
        headers = {}
        if isinstance(body, bytes):
            headers["Content-Type"] = "application/x-tar"
        elif body is not None:
            headers["Content-Type"] = "application/json"
            body = json.dumps(body).encode()
        connection = Connection(self.address)
        try:
            connection.request(method, path, body, headers)
            reply = connection.getresponse()
            data = reply.read()
        finally:
            connection.close()
        try:
            return reply.status, json.loads(data)
        except ValueError:
            return reply.status, data

    def must(self, method: str, path: str, body: Any = None) -> Any:
        """The reply to a request that has to succeed."""
        status, reply = self.request(method, path, body)
        assert status < 400, f"{method} {path}: {status} {reply!r}"
        return reply

    def build(self, context: str | bytes, query: str = "") -> Built:
        """Builds a Dockerfile, or a whole context."""
        body = context if isinstance(context, bytes) else tar_of({"Dockerfile": context})
        status, reply = self.request("POST", f"/build?{query}", body)
        return Built(status, messages_in(reply))

    def is_podman(self) -> bool:
        parts = self.must("GET", "/version").get("Components", [])
        return any(part["Name"] == "Podman Engine" for part in parts)

    def containers_of(self, image: str) -> list[dict[str, Any]]:
        """The list's entries for the containers of an image that was named with no tag."""
        spellings = (image, f"{image}:latest", f"docker.io/library/{image}:latest")
        return [c for c in self.must("GET", "/containers/json?all=1") if c["Image"] in spellings]

    def state(self) -> set[str]:
        """A line for each container (with its name and state), network and volume."""
        containers = self.must("GET", "/containers/json?all=1")
        volumes = self.must("GET", "/volumes")["Volumes"] or []
        return (
            {f"container {c['Id']} {' '.join(c['Names'])} {c['State']}" for c in containers}
            | {f"network {n['Id']} {n['Name']}" for n in self.must("GET", "/networks")}
            | {f"volume {v['Name']}" for v in volumes}
        )

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Fails if the block does not leave the engine as it found it."""
        before = self.state()
        yield
        after = self.state()
        assert before == after, f"left: {sorted(after - before)}; lost: {sorted(before - after)}"

    @contextmanager
    def image(
        self,
        programs: Iterable[str | Path] = (),
        files: Mapping[str, bytes] | None = None,
        changes: Iterable[str] = (),
        headers: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> Iterator[str]:
        """Gives the unique name of a busybox image, and afterwards removes it and its containers.

        `programs` are copied to /usr/local/bin with their shared libraries. `files` maps paths to
        contents, and all are executable. `changes` are Dockerfile lines, such as "VOLUME /data".
        `headers` maps paths to fields of their tarfile.TarInfo. The default command sleeps.
        """
        name = unique("image")
        lines = ['CMD ["sleep", "600"]', "ENV PATH=/usr/local/bin:/bin", *changes]
        query = [("fromSrc", "-"), ("repo", name), *(("changes", line) for line in lines)]
        root = root_tar(programs, files or {}, headers)
        self.must("POST", f"/images/create?{urlencode(query)}", root)
        self.must("GET", f"/images/{name}/json")
        try:
            yield name
        finally:
            for container in self.containers_of(name):
                self.request("DELETE", f"/containers/{container['Id']}?force=1&v=1")
            self.must("DELETE", f"/images/{name}?force=1")


def tar_of(files: Mapping[str, str], mode: str = "w") -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as tar:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text.encode())
            tar.addfile(entry, io.BytesIO(text.encode()))
    return out.getvalue()


def messages_in(reply: Any) -> list[dict[str, Any]]:
    """What `Engine.request` gave for a stream of JSON lines."""
    return (
        [json.loads(line) for line in reply.splitlines()] if isinstance(reply, bytes) else [reply]
    )


@dataclass
class Built:
    status: int
    messages: list[dict[str, Any]]

    @property
    def output(self) -> str:
        return "".join(message.get("stream", "") for message in self.messages)

    @property
    def error(self) -> str | None:
        return self.messages[-1].get("error") or self.messages[-1].get("message")

    @property
    def steps(self) -> list[str]:
        """The short ids that the output gives for the steps' containers."""
        return re.findall(r"Running in (\w+)", self.output)


def output_of(*argv: str) -> str:
    return subprocess.run(argv, capture_output=True, text=True, check=False).stdout


def root_tar(
    programs: Iterable[str | Path],
    files: Mapping[str, bytes],
    headers: Mapping[str, Mapping[str, Any]] | None = None,
) -> bytes:
    """A root file system: busybox with its applets in /bin, an empty /tmp, and what is given."""
    busybox = shutil.which("busybox")
    assert busybox, "the test image needs busybox (Debian: busybox-static)"
    binaries = {"/bin/busybox": busybox}
    binaries.update({f"/usr/local/bin/{os.path.basename(p)}": str(p) for p in programs})
    for binary in list(binaries.values()):
        binaries.update({lib: lib for lib in re.findall(r"(/\S+) \(0x", output_of("ldd", binary))})
    contents = {path: Path(source).read_bytes() for path, source in binaries.items()}

    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:

        def add(path: str, data: bytes = b"", mode: int = 0o755, **fields: Any) -> None:
            entry = tarfile.TarInfo(os.path.normpath(path).lstrip("/"))
            entry.size, entry.mode = len(data), mode
            for field, value in {**fields, **(headers or {}).get(path, {})}.items():
                setattr(entry, field, value)
            tar.addfile(entry, io.BytesIO(data))

        add("/tmp", mode=0o1777, type=tarfile.DIRTYPE)
        for path, data in {**contents, **files}.items():
            add(path, data)
        for applet in set(output_of(busybox, "--list").split()) - {"busybox"}:
            add(f"/bin/{applet}", type=tarfile.SYMTYPE, linkname="busybox")
    return out.getvalue()
