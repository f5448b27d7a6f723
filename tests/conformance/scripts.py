"""Seeded shell scripts of everyday Docker CLI commands, and what survives them on an engine.

Every name begins with $P, and everything carries the label $L or such a name. No command reaches
beyond those, so a script is safe on an engine that holds other things.
"""

from __future__ import annotations

import json
import random
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import suite
from engine import Engine, unique
from waiting import until

LABEL = "reapcheck-script"
LASTING = ["sleep 600", "sleep 600", "tail -f /dev/null", "sh -c 'echo up; sleep 600'"]
BRIEF = ["true", "false", "echo hi", "sh -c 'exit 3'"]
# The fake does not understand these, and has to say so where it matters.
OPAQUE = ["date", "ls /"]
# Follows a command whose effect lags, since the engine itself could give either outcome otherwise.
SETTLE = "; sleep 1"


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names: list[str] = []
        self.has_network = False
        self.has_auto_remove = False
        self.brief: set[str] = set()

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def maybe(self, chance: float, text: str) -> str:
        return f" {text}" if self.random.random() < chance else ""

    def old_name(self) -> str:
        return self.pick(*self.names)

    def options(self) -> str:
        anonymous = "--mount type=volume,dst=/anon,volume-label=$L"
        text = self.maybe(0.35, "--rm") + self.maybe(0.3, "--init")
        self.has_auto_remove |= "--rm" in text
        text += self.maybe(0.35, f"-v $P-{self.pick('v', 'w')}:/data") + self.maybe(0.3, anonymous)
        if self.names and self.random.random() < 0.3:
            other = self.old_name()
            shared = [f"--{space} container:{other}" for space in ("pid", "ipc", "network")]
            return f"{text} {self.pick(*shared, f'--link {other}:db', f'--volumes-from {other}')}"
        text += self.maybe(0.3, "--ipc shareable")
        return text + self.maybe(0.7 if self.has_network else 0.03, "--network $P-n")

    def make(self) -> str:
        verb = self.pick("run -d", "run -d", "run -d", "create", "run")
        lasts = verb != "run" and self.random.random() < 0.8
        command = self.pick(*LASTING) if lasts else self.pick(*BRIEF)
        if verb == "run -d" and not lasts and self.random.random() < 0.3:
            command = self.pick(*OPAQUE)
        options = self.options()
        name = f"$P-{self.pick(*'abc')}"
        self.names.append(name)
        if not lasts:
            self.brief.add(name)
        line = f"docker {verb} --name {name} -l $L{options} $IMAGE {command}"
        return line + (SETTLE if verb == "run -d" and not lasts else "")

    def change(self) -> str:
        name = self.old_name()
        ends = SETTLE if self.has_auto_remove else ""
        begins = SETTLE if self.brief else ""
        some = f"$(docker ps {self.pick('-q', '-aq')} -f label=$L{self.maybe(0.5, self.filter())})"
        line = self.pick(
            f"start {name}{begins}",
            f"stop -t {self.pick('0', '1')} {name}{ends}",
            f"kill {name}{ends}",
            f"kill -s {self.pick('TERM', 'HUP')} {name}{SETTLE}",
            f"restart -t 0 {name}{begins or ends}",
            f"rm{self.maybe(0.4, '-v')} {name}",
            f"rm -f{self.maybe(0.5, '-v')} {name}{ends}",
            f"rm{self.maybe(0.6, '-f')}{self.maybe(0.5, '-v')} {some}{ends}",
            f"stop -t 0 {some}{ends}",
            f"exec {name} {self.pick(*BRIEF)} {self.pick('&&', '||')} docker rm -f {name}{ends}",
            f"pause {name}",
            f"unpause {name}",
            f"rename {name} $P-{self.pick(*'abc')}",
            f"kill {name} && docker wait {name}; docker rm {name}{ends}",
            f"network {self.pick('connect', 'disconnect')} $P-n {name}",
            "network rm $P-n",
            f"volume create --label $L $P-{self.pick('v', 'w')}",
            f"volume rm{self.maybe(0.3, '-f')} $P-{self.pick('v', 'w')}",
            f"volume rm $(docker volume ls -q -f label=$L{self.maybe(0.5, '-f dangling=true')})",
        )
        return f"docker {line}"

    def filter(self) -> str:
        states = [f"status={state}" for state in ("running", "exited", "created", "paused")]
        return "-f " + self.pick(*states, "name=$P-a", "volume=$P-v", "network=$P-n", "exited=0")

    def script(self) -> list[str]:
        self.has_network = self.random.random() < 0.3
        lines = ["docker network create --label $L $P-n"] if self.has_network else []
        lines += [self.make() for _ in range(self.random.randint(1, 2))]
        for _ in range(self.random.randint(2, 5)):
            lines.append(self.make() if self.random.random() < 0.15 else self.change())
        return lines


def script_of(seed: int) -> list[str]:
    return Writer(seed).script()


def variables(stem: str, image: str) -> dict[str, str]:
    return {"P": stem, "L": f"{LABEL}={stem}", "IMAGE": image}


def shell(lines: Iterable[str]) -> list[str]:
    return ["sh", "-c", "\n".join([*lines, "true"])]


def describe(kind: str, name: str, stem: str, running: bool = False) -> str:
    short = name.removeprefix(f"{stem}-") if name.startswith(stem) else "anonymous"
    return f"{kind} {short}{' running' if running else ''}"


def comparable(lines: list[str], things: list[str]) -> list[str]:
    """Whether a survivor with an unknown command still runs is a guess that changes no verdict."""
    if any(f"$IMAGE {command}" in line for line in lines for command in OPAQUE):
        return [thing.removesuffix(" running") for thing in things]
    return things


def on_engine(lines: list[str], image: str, environment: Mapping[str, str]) -> list[str]:
    """What survives on the real engine. It is removed afterwards."""
    engine, stem = Engine(), unique("script")
    mine = quote(json.dumps({"label": [f"{LABEL}={stem}"]}))
    named = quote(json.dumps({"name": [stem]}))

    def containers() -> list[dict[str, Any]]:
        return engine.must("GET", f"/containers/json?all=1&filters={mine}")

    def volumes() -> set[str]:
        lists = [engine.must("GET", f"/volumes?filters={f}")["Volumes"] for f in (mine, named)]
        return {volume["Name"] for listed in lists for volume in listed or []}

    def networks() -> list[str]:
        return [network["Name"] for network in engine.must("GET", f"/networks?filters={mine}")]

    def remove_containers() -> bool:
        listed = containers()
        for container in listed:
            engine.request("DELETE", f"/containers/{container['Id']}?force=1")
        return not listed

    try:
        env = {**environment, **variables(stem, image), "DOCKER_HOST": engine.address}
        subprocess.run(
            shell(lines), env=env, capture_output=True, timeout=suite.DEADLINE, check=True
        )
        things = [describe("volume", name, stem) for name in volumes()]
        things += [describe("network", name, stem) for name in networks()]
        for container in containers():
            name = min(container["Names"], key=len)[1:]
            running = container["State"] in ("running", "paused")
            things.append(describe("container", name, stem, running))
        return sorted(things)
    finally:
        until(remove_containers, "the containers to go")
        for name in networks():
            engine.must("DELETE", f"/networks/{name}")
        for name in volumes():
            until(lambda n=name: engine.request("DELETE", f"/volumes/{n}")[0] != 409, name)


def on_fake(
    lines: list[str], world: Path, environment: Mapping[str, str]
) -> tuple[list[str], bool]:
    """What survives on the fake, and whether its report names a guess or a gap."""
    stem = unique("script")
    env = {**environment, **variables(stem, "busybox")}
    run = suite.reapcheck("run", "--world", world, "--", *shell(lines), env=env).run
    things = [
        describe(leak["kind"], leak["name"], stem, leak.get("detail") == "running")
        for leak in run["leaks"]
    ]
    return sorted(things), bool(run.get("assumed") or run["unsupported"])
