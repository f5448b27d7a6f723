"""Seeded random sequences of calls on two containers, a network and a volume."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cases import Case, Step, read_file
from steps import Session
from waiting import until

RECORDING = Path(__file__).with_name("sequences.txt")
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


def steps_of(seed: int) -> list[str]:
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
        if status != 200 or reply["State"]["Status"] in ("removing", "dead", "stopping", "stopped"):
            return False
        if reply["State"]["Running"] and "exit 3" in reply["Config"]["Cmd"]:
            return False
        if reply["State"]["Status"] == "exited" and reply["HostConfig"]["AutoRemove"]:
            return False
    return True


class Sequence(Case):
    def perform(self, session: Session) -> Iterator[str]:
        """Each step's result, and the state after each that has changed it."""
        before = "[]"
        for step in self.steps:
            result = session.step(step.text)
            until(lambda: at_rest(session), f"rest after {step.text}")
            state = session.step("state")
            yield result if state == before else f"{result} {state}"
            before = state


def sequence_of(seed: int) -> Case:
    return Sequence(f"seed {seed}", RECORDING, [Step(text) for text in steps_of(seed)])


def read_sequences() -> list[Case]:
    return read_file(RECORDING, Sequence)
