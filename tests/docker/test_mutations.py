"""The conformance cases with their bodies and parameters spoilt at random: every request is
answered, every JSON reply can be read, and a sanitizer build finds nothing."""

import json
import random
import re
import sys

import suite
from common import FakeCase
from fake import Stream

sys.path.append(str(suite.ROOT / "tests" / "conformance"))
from cases import read_cases  # noqa: E402
from engines import world_for  # noqa: E402
from steps import Session  # noqa: E402

ROUNDS = int(sys.argv.pop(1)) if sys.argv[1:] and sys.argv[1].isdigit() else 1
TEXTS = ["", " ", "/", ":", "::", "-1", "0", "9" * 25, "a" * 5000, "%s\n'\"\\", "é\ud800", "../.."]
VALUES = [None, True, -1, 0.5, 1e300, [], {}, [None], [[]], [{}], {"": None}, {"a": []}, *TEXTS]


def spoil(value, dice):
    if dice.random() < 0.15:
        return dice.choice(VALUES)
    if isinstance(value, dict):
        return {
            dice.choice(TEXTS) if dice.random() < 0.05 else key: spoil(item, dice)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [spoil(item, dice) for item in value * dice.choice([1, 1, 1, 2])]
    return value


class SpoilingEngine:
    """Sends a spoilt copy ahead of each request."""

    def __init__(self, engine, dice):
        self.engine, self.dice, self.address, self.must = engine, dice, engine.address, engine.must
        self.statuses = set()

    def request(self, method, path, body=None):
        def parameter(match):
            return self.dice.choice([match[0], "=", "=-1", "=%ff%2F", "=" + "9" * 25, "=..%3A"])

        def hurried(path):
            return re.sub(r"/(stop|restart)\b\??", r"/\1?t=0&", path)

        if not isinstance(body, bytes):
            spoilt = hurried(re.sub(r"=[^&]*", parameter, path))
            stream = Stream(self.engine, method, spoilt, body and spoil(body, self.dice))
            self.statuses.add(stream.status)
            if stream.headers["Content-Length"] and "json" in stream.headers.get_content_type():
                data = stream.rest()
                json.loads(data if method != "HEAD" else "0")
            stream.close()
        return self.engine.request(method, hurried(path), body)


class Mutations(FakeCase):
    def test_spoilt_requests_are_answered(self):
        self.spoil_cases({})

    def test_spoilt_requests_are_answered_as_podman(self):
        self.spoil_cases({"engine": "podman"})

    def spoil_cases(self, release):
        images = {name: name for name in ("image", "rich", "broken")}
        self.serve(world_for(images, release))
        engine = SpoilingEngine(self.engine, random.Random(1))
        for case in read_cases() * ROUNDS:
            session = Session(engine, images, True)
            for step in (each.text for each in case.steps):
                if step.startswith("run "):
                    session.step(f"create {step[4:]}")
                    session.step(f"POST /containers/#{step.split()[1]}/start")
                elif re.match("create|network|volume|exec|[A-Z]", step):
                    session.step(step.partition(" | ")[0])
            for listing in ("/containers/json?all=1", "/networks", "/volumes", "/images/json"):
                self.assertIsInstance(self.must("GET", listing), (list, dict))
            for container in self.must("GET", "/containers/json?all=1"):
                engine.request("POST", f"/containers/{container['Id']}/start")
                engine.request("GET", f"/containers/{container['Id']}/json")
            self.must("POST", "/_reapcheck/reset")
        self.assertLessEqual({200, 201, 204, 400, 404, 409}, engine.statuses)


if __name__ == "__main__":
    suite.main()
