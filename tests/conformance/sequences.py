"""Seeded random sequences of calls on two containers, a network and a volume."""

from __future__ import annotations

import json
import random
from collections.abc import Mapping
from typing import Any

from engine import Engine
from steps import Session
from waiting import until

LENGTH = 14

# A weight and a step. C is a container by id, name or prefix, and c its short name.
STEPS = [
    (6, "POST /containers/C/start"),
    (2, "POST /containers/C/stop?t=0"),
    (1, "POST /containers/C/restart?t=0"),
    (2, "POST /containers/C/kill"),
    (1, "POST /containers/C/kill?signal=USR1"),
    (2, "POST /containers/C/pause"),
    (2, "POST /containers/C/unpause"),
    (1, "POST /containers/C/rename?name=@b"),
    (1, "POST /containers/C/rename?name=@c"),
    (2, "DELETE /containers/C"),
    (2, "DELETE /containers/C?v=1"),
    (1, "DELETE /containers/C?force=1"),
    (1, "DELETE /containers/C?force=1&v=1"),
    (1, 'exec e c {"Cmd": ["true"]}'),
    (1, "GET /containers/C/json | State.Running State.Paused NetworkSettings.Networks.keys"),
    (1, 'GET /containers/json?filters={"label":["MINE"]} | *.Names'),
    (1, 'GET /volumes?filters={"name":["@v"],"dangling":["true"]} | Volumes.*.Name'),
    (1, "network n"),
    (2, "DELETE /networks/@n"),
    (2, 'POST /networks/@n/connect {"Container": "C"}'),
    (1, 'POST /networks/@n/disconnect {"Container": "C"}'),
    (1, "volume v"),
    (2, "DELETE /volumes/@v"),
    (1, "DELETE /volumes/#anon1"),
    (4, "create"),
]

OPTIONS: list[tuple[float, dict[str, Any]]] = [
    (0.3, {"AutoRemove": True}),
    (0.2, {"Cmd": ["sh", "-c", "exit 3"]}),
    (0.3, {"Volumes": {"/scratch": {}}}),
    (0.3, {"Binds": ["@v:/named"]}),
    (0.1, {"VolumesFrom": ["@a"]}),
    (0.3, {"NetworkMode": "@n"}),
    (0.1, {"Image": "@rich"}),
]


def sequence(seed: int) -> list[str]:
    dice = random.Random(seed)

    def create(short: str) -> str:
        body = {k: v for odds, option in OPTIONS if dice.random() < odds for k, v in option.items()}
        return f"create {short} {json.dumps(body)}"

    steps = ["network n"] * (dice.random() < 0.3) + [create("a")]
    weights, texts = zip(*STEPS)
    for text in dice.choices(texts, weights, k=LENGTH - len(steps)):
        short = dice.choice("aaab")
        target = dice.choice(["@{}", "#{}", "#{}:12"]).format(short)
        text = text.replace("/C", f"/{target}").replace('"C"', f'"{target}"')
        steps.append(
            create(dice.choice("abb")) if text == "create" else text.replace(" c ", f" {short} ")
        )
    return steps


def at_rest(session: Session) -> bool:
    """A real engine ends a short command and carries out AutoRemove after it has replied."""
    for container in session.containers():
        status, reply = session.engine.request("GET", f"/containers/{container['Id']}/json")
        if status != 200 or reply["State"]["Status"] in ("removing", "dead"):
            return False
        if reply["State"]["Running"] and "exit 3" in reply["Config"]["Cmd"]:
            return False
        if reply["State"]["Status"] == "exited" and reply["HostConfig"]["AutoRemove"]:
            return False
    return True


def run_sequence(seed: int, engine: Engine, images: Mapping[str, str], is_fake: bool) -> list[str]:
    """Each step's result, with the state after each that may have changed it."""
    session = Session(engine, images, is_fake)
    lines = []
    try:
        for step in sequence(seed):
            lines.append(f"{step} => {session.step(step)}")
            if not step.startswith("GET"):
                until(lambda: at_rest(session), f"rest after {lines}")
                lines[-1] += f" {session.step('state')}"
    finally:
        session.clean_up()
    return lines
