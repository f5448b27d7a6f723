"""Runs the manual's pytest example."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import clients
import suite


class Example(unittest.TestCase):
    def test_the_unshielded_teardown_leaks_and_the_shielded_one_does_not(self):
        env = clients.environment(Path(self.enterContext(tempfile.TemporaryDirectory())))
        env["PATH"] = f"{suite.REAPCHECK.parent}{os.pathsep}{env['PATH']}"
        done = subprocess.run(
            [clients.PYTHON, "-m", "pytest", "-p", "no:cacheprovider", "-v", "-W", "error"],
            cwd=Path(__file__).with_name("example"),
            env=env,
            capture_output=True,
            text=True,
            timeout=suite.DEADLINE,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn("[unshielded-leak] PASSED", done.stdout)
        self.assertIn("[shielded-clean] PASSED", done.stdout)


if __name__ == "__main__":
    clients.need_clients()
    suite.main()
