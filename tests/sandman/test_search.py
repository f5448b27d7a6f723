"""The search finds nothing in sandman with its optional features on, and does reach them."""

import json
import tempfile
import unittest
from pathlib import Path

import suite

TOKEN = {"data": {"loginAsGuest": {"token": {"accessToken": "guest"}}}}
# The image is private, and its Caido lets a guest in but makes no project.
WORLD = {
    "format": 1,
    "images": [{"name": "*", "missing": True, "pull_password": "driver-password"}],
    "execs": [
        {"argv": ["curl", "..."], "stdout": json.dumps(TOKEN)},
        {"argv": ["sh", "-c", "*", "sandman-pass-through", "*"], "exit": 0},
        {"argv": ["sh", "-c", "*", "sandman-stop", "*"], "kills": "{{-1}}"},
    ],
    "ports": [
        {"port": 48080, "http": [{"path": "/health", "json": {"ready": True}}, {"status": 500}]}
    ],
}
DRIVER = {
    "actions": ["up", "exec", "caido"],
    "tun": True,
    "defer": True,
    "pass_through": True,
    "terminal": True,
    "credentials": "helper",
    "command": ["cat"],
}


class Search(unittest.TestCase):
    def test_the_driver_with_every_feature(self):
        world = Path(self.enterContext(tempfile.TemporaryDirectory()), "world.json")
        world.write_text(json.dumps(WORLD))
        program = [suite.BUILD / "bin" / "reapcheck-driver", json.dumps(DRIVER)]
        search = ["--depth", 1, "--kinds", "errors,cancels", "--world", world]
        found = suite.reapcheck("explore", *search, "--", *program)
        self.assertEqual(found.status, 0, found.text)
        self.assertTrue(found.report["search"]["complete"])
        self.assertIn("caido: pass-through", found.runs[0]["program"]["output"])
        faulted = {rule.split(":")[0] for plan in found.report["tried"] for rule in plan["faults"]}
        self.assertLessEqual({"image.pull@1", "exec.start@3", "exec.resize@1"}, faulted)


if __name__ == "__main__":
    suite.main()
