"""64 threads and 2,000 sessions under seeded random faults. SANDMAN_SEED picks another sequence."""

import json
import os
import random
import re
import tempfile
import unittest
from pathlib import Path

import suite

SEED = int(os.environ.get("SANDMAN_SEED", "1"))
ANY = ["fail 500", "drop", "apply, drop", "apply, fail 500", "delay 10ms"]
SURPRISES = ["container vanish", "container exit 1"]

# For each call: how many times it is sure to come, and what may happen to it.
CALLS = {
    "image.inspect": (1500, ANY),
    "container.create": (1400, [*ANY, "apply, drop truncate", "apply, fail 409"]),
    "container.start": (1200, ANY + SURPRISES),
    "container.inspect": (700, [*ANY, *SURPRISES, "ports none"]),
    "exec.create": (1100, ANY + SURPRISES),
    "exec.start": (1000, [*ANY, "stream cut"]),
    "exec.inspect": (800, ANY),
    "caido.login": (500, ["fail 503", "drop"]),
    "caido.health": (300, ANY),
    "caido.create-project": (250, ANY),
    "container.delete": (1400, [*ANY, "fail 409", "container removing", "container dead"]),
}


def faults():
    chance = random.Random(SEED)
    return [
        f"{call}@{nth}: {chance.choice(steps)}"
        for call, (count, steps) in CALLS.items()
        for nth in chance.sample(range(1, count), count // 12)
    ]


class Stress(unittest.TestCase):
    def test_ends_clean_with_descriptors_and_memory_flat(self):
        scenario = {
            "format": 1,
            "about": "Seeded random faults.",
            "faults": faults(),
            "world": {"images": [{"name": "*", "volumes": ["/data"]}]},
            "expect": {"exit": 0},
        }
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "stress.json")
            path.write_text(json.dumps(scenario))
            program = suite.TEST_BIN / "sandman-stress"
            result = suite.reapcheck("run", path, "--timeout", "220s", "--", program, SEED)
        output = result.run["program"]["output"]
        print(output)
        self.assertEqual(result.verdict, "clean", result.run["reasons"])
        self.assertIn("socket", result.run["checked"])
        self.assertGreaterEqual(int(re.search(r"sandboxes: (\d+)", output)[1]), 2000)
        for outcome in ("ok", "cancelled", "create", "start", "exited", "project", "exec"):
            self.assertRegex(output, rf"(?m)^{outcome}: ")


if __name__ == "__main__":
    suite.main()
