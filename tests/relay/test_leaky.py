"""Each leaky program that needs no Caido gets the same verdict on a real engine as on the fake."""

import json
import os
import shlex
import tempfile
from pathlib import Path

import suite
from real import OnRealEngine

ROWS = json.loads((suite.ROOT / "tests" / "leaky" / "programs.json").read_text())


def kinds_made(run):
    return sorted(life["kind"] for life in run["resources"])


class Leaky(OnRealEngine):
    def stage(self, row):
        """A world cannot go with a real engine, so this builds one: the scenario and the image."""
        scenario = json.loads((suite.ROOT / "faults" / f"{row['scenario']}.json").read_text())
        world = scenario.pop("world", {})
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "scenario.json")
        path.write_text(json.dumps(scenario))
        if not world and not row.get("sweeps"):
            return path, self.image
        volumes = [path for image in world.get("images", []) for path in image["volumes"]]
        image = self.enterContext(self.engine.image(changes=[f"VOLUME {v}" for v in volumes]))
        for _ in world.get("bystanders", {}).get("containers", []):
            self.container(self.engine, {"Image": image})
        return path, image

    def after_a_bystander(self, name, command):
        """Wraps a command so that, once the run has begun, someone else makes a container."""
        curl = [
            "curl", "-fsS", "--unix-socket", self.engine.address.removeprefix("unix://"),
            "--json", json.dumps(self.spec(Binds=[f"{name}:/v"])),
            f"http://localhost/containers/create?name={name}",
        ]  # fmt: skip
        return ["sh", "-c", f'{shlex.join(curl)} && exec "$@"', "sh", *command]

    def compare(self, row):
        command = [suite.TEST_BIN / row["command"][0], *row["command"][1:]]
        on_fake = suite.reapcheck("run", row["scenario"], *row["options"], "--", *command)
        scenario, image = self.stage(row)
        if row["valgrind"]:  # it would watch the wrapper
            bystander = self.container(self.engine)
        else:
            bystander = self.name("containers")
            self.forget_later("volumes", bystander)
            command = self.after_a_bystander(bystander, command)
        real = suite.reapcheck(
            "run", scenario, "--timeout", "3m", "--grace", "1m", *row["options"],
            "--engine", self.engine.address, "--", *command,
            env={**os.environ, "LEAKY_IMAGE": image, "LEAKY_PATIENT": "1"},
        )  # fmt: skip
        self.assertEqual(on_fake.verdict, row["verdict"], on_fake.text)
        self.assertEqual(
            (real.status, real.verdict, real.kinds, kinds_made(real.run)),
            (on_fake.status, on_fake.verdict, on_fake.kinds, kinds_made(on_fake.run)),
            real.text,
        )
        self.assert_all_gone(real.run)
        self.assertEqual(self.inspect(bystander)["State"]["Status"], "created")
        if not row["valgrind"]:
            self.assert_there("volumes", bystander)
        self.engine.must("DELETE", f"/containers/{bystander}")
        self.assertEqual(self.engine.containers_of(image), [])


def add_case(name, row):
    setattr(Leaky, f"test_{name.replace('-', '_')}", lambda self: self.compare(row))


for each in ROWS:
    if not each["caido"]:
        add_case(each["program"], each)
    if each["program"] in ("second-cancel", "abandoned-create", "gone-is-failure"):
        careful = {"command": ["leaky-careful", *each["command"][1:]], "verdict": "clean"}
        add_case(f"careful-in-place-of-{each['program']}", {**each, **careful})

if __name__ == "__main__":
    suite.need_engine()
    suite.main()
