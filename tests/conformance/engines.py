"""The engines whose results are recorded, and the worlds in which the fake stands for them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from engine import Engine

# A result that names no engine is the first one's, and that of each that gives no other.
RECORDED: dict[str, dict[str, Any]] = {
    "docker-20": {"api": {"max": "1.41"}},
    "docker-28": {"api": {"max": "1.51"}},
    "podman-5": {"engine": "podman", "api": {"max": "1.44"}},
}
FIRST = next(iter(RECORDED))
RICH = ["VOLUME /data", "EXPOSE 80", "LABEL from=image", 'ENTRYPOINT ["env"]', "WORKDIR /tmp"]


def is_podman(engine: Engine) -> bool:
    return engine.must("GET", "/version")["Components"][0]["Name"] == "Podman Engine"


def identify(engine: Engine) -> tuple[str, dict[str, Any]]:
    """The recorded engine that it is most like, and the world that makes the fake its release."""
    release = {"api": {"max": engine.must("GET", "/version")["ApiVersion"]}}
    if is_podman(engine):
        return "podman-5", {"engine": "podman", **release}
    return FIRST if release == RECORDED[FIRST] else "docker-28", release


def world_for(images: Mapping[str, str], release: Mapping[str, Any]) -> dict[str, Any]:
    """The world in which the fake has the test images."""
    base = {"command": ["sleep", "600"], "env": ["PATH=/usr/local/bin:/bin"]}
    rich = {"volumes": ["/data"], "ports": ["80/tcp"], "labels": {"from": "image"}}
    return {
        **release,
        "images": [
            {"name": f"{images['image']}:latest", **base},
            {"name": images["rich"], **base, **rich, "entrypoint": ["env"], "workdir": "/tmp"},
            {"name": images["broken"], "command": ["/nope"], "not_found": True},
            {"name": "*", "missing": True},
        ],
        "execs": [{"argv": ["/nope"], "not_found": True}],
    }
