"""The written cases, and the world in which the fake matches the test images."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine import Engine
from steps import Session

RECORDED_API = "1.41"
RICH = ["VOLUME /data", "EXPOSE 80", "LABEL from=image", 'ENTRYPOINT ["env"]', "WORKDIR /tmp"]


@dataclass
class Case:
    title: str
    path: Path
    lines: list[str] = field(default_factory=list)

    @property
    def fake_only(self) -> bool:
        """Its results come from the engines' source, because no test prunes on a real engine."""
        return self.title.endswith("(fake only)")

    def run(self, engine: Engine, images: Mapping[str, str], is_fake: bool) -> list[str]:
        """Its lines, with this engine's results."""
        session = Session(engine, images, is_fake)
        steps = [line.partition(" => ")[0] for line in self.lines]
        if steps[-1] != "state":
            steps.append("state")
        lines = []
        try:
            for step in steps:
                lines.append(f"{step} => {session.step(step)}")
        except (AssertionError, OSError) as error:
            raise AssertionError("\n".join([f"== {self.title}", *lines, repr(error)])) from error
        finally:
            session.clean_up()
        return lines


def read_cases() -> list[Case]:
    cases = []
    for path in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("== "):
                cases.append(Case(line[3:], path))
            elif line:
                cases[-1].lines.append(line)
    return cases


def write_cases(cases: list[Case]) -> None:
    for path in {case.path for case in cases}:
        blocks = ["\n".join([f"== {c.title}", *c.lines, ""]) for c in cases if c.path == path]
        path.write_text("\n".join(blocks), encoding="utf-8")


def world_for(images: Mapping[str, str], api: str) -> dict[str, Any]:
    base = {"command": ["sleep", "600"], "env": ["PATH=/usr/local/bin:/bin"]}
    rich = {"volumes": ["/data"], "ports": ["80/tcp"], "labels": {"from": "image"}}
    return {
        "api": {"max": api},
        "images": [
            {"name": f"{images['image']}:latest", **base},
            {"name": images["rich"], **base, **rich, "entrypoint": ["env"], "workdir": "/tmp"},
            {"name": images["broken"], "command": ["/nope"], "not_found": True},
            {"name": "*", "missing": True},
        ],
        "execs": [{"argv": ["/nope"], "not_found": True}],
    }


def difference(title: str, engine: Iterable[str], fake: Iterable[str]) -> str:
    """Empty if they agree."""
    lines = list(difflib.unified_diff(list(engine), list(fake), lineterm="", n=30))[3:]
    return "\n".join([f"== {title} (- engine, + fake)", *lines, ""]) if lines else ""
