"""Runs the steps of one case on one engine. README.md describes them."""

from __future__ import annotations

import base64
import io
import json
import re
import socket
import tarfile
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from engine import Engine, messages_in, root_tar, tar_of, unique
from engines import is_podman
from fake import Stream, unframe
from waiting import until

HOST_CONFIG = """AutoRemove Binds ExtraHosts Init IpcMode Links LogConfig Memory Mounts
    NetworkMode PidMode PortBindings PublishAllPorts ReadonlyRootfs RestartPolicy ShmSize Tmpfs
    VolumeDriver VolumesFrom""".split()
LABEL = "reapcheck-conformance"


def select(value: Any, path: list[str]) -> Any:
    if not path:
        return value
    key, rest = path[0], path[1:]
    if key in ("*", "~*"):
        items = value.values() if isinstance(value, dict) else value or []
        chosen = [select(item, rest) for item in items]
        return sorted(chosen, key=json.dumps) if key == "~*" else chosen
    if key == "keys":
        return sorted(value or {})
    if key.endswith("?"):
        return select(value, [key[:-1]]) not in (None, "", 0, [], {}, "0001-01-01T00:00:00Z")
    if isinstance(value, list):
        return select(value[int(key)], rest) if int(key) < len(value) else None
    return select(value.get(key), rest) if isinstance(value, dict) else None


class Session:
    def __init__(self, engine: Engine, images: Mapping[str, str], is_fake: bool) -> None:
        self.engine, self.images, self.is_fake = engine, images, is_fake
        self.stem = unique("case")
        self.mine = quote(json.dumps({"label": [f"{LABEL}={self.stem}"]}))
        self.ids: dict[str, str] = {}
        self.anonymous: list[str] = []
        self.streams: dict[str, Stream] = {}
        self.removals: dict[str, Stream] = {}
        self.own_images: list[str] = []
        self.step_containers: list[str] = []
        self.saved = b""
        self.port = ""
        self.began = time.time()

    def expand(self, text: str) -> str:
        text = text.replace("MINE", f"{LABEL}={self.stem}").replace("PORT", self.port)
        text = re.sub(r"@(\w+)", lambda m: self.images.get(m[1], f"{self.stem}-{m[1]}"), text)
        return re.sub(
            r"#(\w+)(?::(\d+))?", lambda m: self.ids.get(m[1], "0" * 64)[: int(m[2] or 64)], text
        )

    def contract(self, text: str) -> str:
        """Puts back the short forms, so that the results of two engines can be compared."""
        for name, image in self.images.items():
            text = text.replace(image, f"@{name}")
        for name, full in self.ids.items():
            text = text.replace(full, f"#{name}").replace(full[:12], f"#{name}:12")
        text = text.replace(f"{self.stem}-", "@").replace(self.stem, "MINE")
        text = re.sub(r'("HostPort": ")\d+', r"\1PORT", text)
        return re.sub(r"[0-9a-f]{64}", "ID", text)

    def step(self, line: str) -> str:
        line, _, fields = line.partition(" | ")
        verb, _, rest = self.expand(line).partition(" ")
        if not self.is_fake and "/prune" in unquote(rest):
            raise AssertionError(f"a prune is never sent to a real engine: {line}")
        if verb.isupper():
            status, reply = self.engine.request(*self.request_of(f"{verb} {rest}"))
            if status == 200 and rest.startswith("/volumes?"):
                # Podman lists what fits any one filter, and so the volumes of others.
                reply["Volumes"] = [v for v in reply["Volumes"] or [] if self.owns(v["Name"])]
            chosen = fields.split() if status < 300 else []
            results = [status, *(select(reply, self.expand(f).split(".")) for f in chosen)]
        else:
            results = getattr(self, f"do_{verb}")(rest)
        return self.contract(" ".join(json.dumps(r, sort_keys=True) for r in results))

    @staticmethod
    def request_of(text: str) -> tuple[str, str, Any]:
        method, path, *body = text.split(" ", 2)
        return method, quote(path, safe="/?&=%:"), json.loads(body[0]) if body else None

    def named(self, text: str) -> tuple[str, str, dict[str, Any]]:
        short, _, extra = text.partition(" ")
        body = json.loads(extra or "{}")
        body["Labels"] = {LABEL: self.stem, **body.get("Labels", {})}
        return short, f"{self.stem}-{short}", body

    def inspect(self, short: str) -> dict[str, Any] | None:
        status, reply = self.engine.request("GET", self.expand(f"/containers/#{short}/json"))
        return reply if status == 200 else None

    def do_create(self, text: str) -> list[Any]:
        short, name, body = self.named(text)
        host_config = {key: body.pop(key) for key in HOST_CONFIG if key in body}
        body = {"Image": self.images["image"], "HostConfig": host_config, **body}
        # Podman's forced delete waits this long for a process that outlives TERM.
        body.setdefault("StopTimeout", 0)
        name = body.pop("name", name)
        status, reply = self.engine.request("POST", f"/containers/create?name={quote(name)}", body)
        if status == 201:
            self.ids[short] = reply["Id"]
            if host_config.get("AutoRemove") and not self.is_fake:
                path = f"/containers/{reply['Id']}/wait?condition=removed"
                self.removals[reply["Id"]] = Stream(self.engine, "POST", path)
            mounts = (self.inspect(short) or {}).get("Mounts", [])
            for mount in sorted(mounts, key=lambda mount: mount["Destination"]):
                self.note_volume(self.volume_of(mount))
        return [status]

    def volume_of(self, mount: dict[str, Any]) -> str:
        """Docker 28 leaves out the name of a volume that a path alone in Binds has made."""
        return mount["Source"].split("/")[-2] if mount["Type"] == "volume" else self.stem

    def note_volume(self, name: str) -> None:
        if not self.owns(name):
            self.anonymous.append(name)
            self.ids[f"anon{len(self.anonymous)}"] = name

    def do_run(self, text: str) -> list[Any]:
        created = self.do_create(text)
        if created != [201]:
            return ["not created", *created]
        return [
            self.engine.request("POST", self.expand(f"/containers/#{text.split()[0]}/start"))[0]
        ]

    def do_network(self, text: str) -> list[Any]:
        short, name, body = self.named(text)
        body = {"Name": name, "CheckDuplicate": True, **body}
        status, reply = self.engine.request("POST", "/networks/create", body)
        if status == 201:
            self.ids[short] = reply["Id"]
        return [status]

    def do_volume(self, text: str) -> list[Any]:
        _, name, body = self.named(text)
        status, reply = self.engine.request("POST", "/volumes/create", {"Name": name, **body})
        if status == 201:
            self.note_volume(reply["Name"])
        return [status]

    def do_image(self, short: str) -> list[Any]:
        name = f"{self.stem}-{short}"
        if self.is_fake:
            self.engine.must("POST", f"/images/create?fromImage={name}")
        else:
            tar = root_tar([], {"/name": name.encode()})
            self.engine.must("POST", f"/images/create?fromSrc=-&repo={name}", tar)
        self.ids[short] = self.engine.must("GET", f"/images/{name}/json")["Id"].split(":")[1]
        self.own_images.append(self.ids[short])
        return ["made"]

    def note_image(self, short: str) -> None:
        status, image = self.engine.request("GET", f"/images/{self.stem}-{short}/json")
        if status == 200:
            self.ids[short] = image["Id"].split(":")[1]
            self.own_images.insert(0, self.ids[short])

    def do_build(self, text: str) -> list[Any]:
        short, query, dockerfile = text.split(" ", 2)
        query = quote(f"t={self.stem}-{short}&nocache=1&{query}", safe="&=")
        built = self.engine.build(json.loads(dockerfile), query)
        # Podman's images of the steps. A forced delete of one takes its hidden containers along.
        self.own_images[:0] = re.findall(r"^--> (\w{12})$", built.output, re.MULTILINE)[::-1]
        self.note_image(short)
        left = []
        for step in built.steps:
            status, container = self.engine.request("GET", f"/containers/{step}/json")
            if status == 200:
                self.step_containers.append(step)
                if container["Config"]["Image"] != self.id_of(self.images["image"]):
                    self.own_images.insert(0, container["Image"])
                left.append("{Status} {ExitCode}".format(**container["State"]))
        failure = built.messages[-1].get("errorDetail", {}).get("code", bool(built.error))
        return [built.status, failure, len(built.steps), left]

    def id_of(self, image: str) -> str:
        return self.engine.must("GET", f"/images/{image}/json")["Id"]

    def do_commit(self, text: str) -> list[Any]:
        short, query = text.split(" ", 1)
        path = quote(f"/commit?repo={self.stem}-{short}&{query}", safe="/?&=")
        status = self.engine.request("POST", path, {})[0]
        self.note_image(short)
        return [status]

    def do_import(self, text: str) -> list[Any]:
        short, query = text.split(" ", 1)
        path = quote(f"/images/create?fromSrc=-&repo={self.stem}-{short}&{query}", safe="/?&=")
        status = self.engine.request("POST", path, tar_of({"name": self.stem}))[0]
        self.note_image(short)
        return [status]

    def do_save(self, path: str) -> list[Any]:
        status, self.saved = self.engine.request("GET", path)
        if status != 200:
            return [status]
        with tarfile.open(fileobj=io.BytesIO(self.saved)) as tar:
            manifest = tar.extractfile("manifest.json")
            assert manifest
            return [status, select(json.load(manifest), ["*", "RepoTags"])]

    def do_load(self, _: str) -> list[Any]:
        status, reply = self.engine.request("POST", "/images/load?quiet=1", self.saved)
        return [status, select(messages_in(reply), ["*", "stream"])]

    def do_export(self, text: str) -> list[Any]:
        short, name = text.split()
        status, data = self.engine.request("GET", self.expand(f"/containers/#{short}/export"))
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            file = tar.extractfile(name)
            return [status, file and file.read().decode()]

    def do_exec(self, text: str) -> list[Any]:
        short, container, extra = text.split(" ", 2)
        body = {"AttachStdout": True, "AttachStderr": True, **json.loads(extra)}
        path = self.expand(f"/containers/#{container}/exec")
        status, reply = self.engine.request("POST", path, body)
        if status == 201:
            self.ids[short] = reply["Id"]
        return [status]

    def do_open(self, text: str) -> list[Any]:
        short, request = text.split(" ", 1)
        self.streams[short] = Stream(self.engine, *self.request_of(request))
        return [self.streams[short].status]

    def do_send(self, text: str) -> list[Any]:
        short, data = text.split(" ", 1)
        self.streams[short].socket.sendall(json.loads(data).encode())
        return ["sent"]

    def do_shut(self, short: str) -> list[Any]:
        self.streams[short].half_close()
        return ["shut"]

    def do_close(self, short: str) -> list[Any]:
        self.streams.pop(short).close()
        return ["closed"]

    def do_read(self, text: str) -> list[Any]:
        short, _, count = text.partition(" ")
        stream = self.streams[short]
        data = stream.file.read(int(count)) if count else self.streams.pop(short).rest()
        if stream.status >= 400:
            return []
        if data[:1] in (b"\1", b"\2"):
            texts = [part.decode() for part in unframe(data)]
        elif data[:1] == b"{":
            return [json.loads(data)["StatusCode"]]
        else:
            texts = [data.decode()]
        texts = [re.sub(r"\d{4}-[\d-]+T[\d:]+\.\d{9}Z", "TIME", text) for text in texts]
        return [re.sub(r"(?i).*(OCI runtime|exec command)[^\r]*", "ERROR", text) for text in texts]

    def do_output(self, request: str) -> list[Any]:
        return self.do_open(f"_ {request}") + self.do_read("_")

    def do_put(self, text: str) -> list[Any]:
        _, path, files = self.request_of(f"PUT {text}")
        out = io.BytesIO()
        if isinstance(files, str):
            return [self.engine.request("PUT", path, files.encode() * 100)[0]]
        with tarfile.open(fileobj=out, mode="w:gz" if files.pop("gzip", False) else "w") as tar:
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                if content is None:
                    entry.type = tarfile.DIRTYPE
                elif isinstance(content, dict):
                    entry.type = tarfile.SYMTYPE if "symlink" in content else tarfile.LNKTYPE
                    entry.linkname = next(iter(content.values()))
                else:
                    entry.size = len(content.encode())
                tar.addfile(entry, io.BytesIO(content.encode()) if entry.size else None)
        return [self.engine.request("PUT", path, out.getvalue())[0]]

    def do_get(self, path: str) -> list[Any]:
        stream = Stream(self.engine, *self.request_of(f"GET {path}"))
        data = stream.rest()
        if stream.status != 200:
            return [stream.status]
        stat = json.loads(base64.b64decode(stream.headers["X-Docker-Container-Path-Stat"]))
        files: dict[str, Any] = {}
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            for entry in tar:
                file = None if entry.issym() else tar.extractfile(entry)
                files[entry.name] = file.read().decode() if file else entry.linkname or None
        return [200, stat["name"], "folder" if stat["mode"] >> 31 else stat["size"], files]

    def status_of(self, short: str) -> str:
        reply = self.inspect(short)
        return reply["State"]["Status"] if reply else "gone"

    def do_await(self, text: str) -> list[Any]:
        short, wanted = text.split()
        until(lambda: self.status_of(short) == wanted, text)
        return [wanted]

    def do_dial(self, short: str) -> list[Any]:
        ports = select(self.inspect(short), ["NetworkSettings", "Ports", "*", "0", "HostPort"])
        self.port = next(filter(None, ports), self.port)
        with socket.socket() as probe:
            return [probe.connect_ex(("127.0.0.1", int(self.port))) == 0]

    def do_events(self, filters: str) -> list[Any]:
        # Podman stops reading its log of past events once `until` has come.
        end = "stream=0" if is_podman(self.engine) else f"until={time.time():.9f}"
        path = f"/events?since={self.began:.9f}&{end}&filters={quote(filters)}"
        stream = Stream(self.engine, "GET", path)
        lines = stream.rest().decode().splitlines()
        if stream.status != 200:
            return [stream.status]
        events = [json.loads(line) for line in lines if self.stem in line]
        return [[f"{event['Type']} {event['Action']}" for event in events]]

    def labelled(self, path: str) -> list[dict[str, Any]]:
        """The clean-up removes all of these, so an engine's filter is not taken on trust."""
        listed = self.engine.must("GET", f"{path}filters={self.mine}")
        assert all(each["Labels"].get(LABEL) == self.stem for each in listed), listed
        return listed

    def containers(self) -> list[dict[str, Any]]:
        return self.labelled("/containers/json?all=1&")

    def networks(self) -> list[dict[str, Any]]:
        return self.labelled("/networks?")

    def volumes(self) -> list[str]:
        names = [each["Name"] for each in self.engine.must("GET", "/volumes")["Volumes"] or []]
        return [name for name in names if self.owns(name)]

    def owns(self, volume: str) -> bool:
        return self.stem in volume or volume in self.anonymous

    def do_state(self, _: str) -> list[Any]:
        containers = self.containers()
        # A real engine takes a container off its list before its volumes, and ends a wait last.
        for gone in set(self.removals) - {container["Id"] for container in containers}:
            self.removals.pop(gone).rest()
        things = self.volumes()
        for container in containers:
            reply = self.engine.must("GET", f"/containers/{container['Id']}/json")
            name = reply["Name"][1:] if self.stem in reply["Name"] else reply["Id"]
            things.append(f"{name} {reply['State']['Status']} {reply['State']['ExitCode']}")
        for network in self.networks():
            members = self.engine.must("GET", f"/networks/{network['Id']}")["Containers"]
            names = sorted(self.contract(member) for member in members)
            things.append(f"{network['Name']}({' '.join(names)})")
        return [sorted(map(self.contract, things))]

    def clean_up(self) -> None:
        for stream in [*self.streams.values(), *self.removals.values()]:
            stream.close()

        for step in self.step_containers:
            self.engine.request("DELETE", f"/containers/{step}?force=1&v=1")

        def remove_containers() -> bool:
            listed = self.containers()
            for container in listed:
                self.engine.request("DELETE", f"/containers/{container['Id']}?force=1&v=1")
            return not listed

        until(remove_containers, "the containers to go")
        for network in self.networks():
            self.engine.must("DELETE", f"/networks/{network['Id']}")
        for volume in self.volumes():
            self.engine.must("DELETE", f"/volumes/{volume}?force=1")
        for image in self.own_images:
            self.engine.request("DELETE", f"/images/{image}?force=1")
