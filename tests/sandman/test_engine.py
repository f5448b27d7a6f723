"""The library and the command on a real engine, which must be left as it was found."""

import subprocess
import unittest
from contextlib import ExitStack

import suite
from engine import Engine, unique
from orphan_cases import OrphanCases
from processes import environment, sandman
from sandbox_image import sandbox_image, strix_like_image


class RealEngine(OrphanCases, unittest.TestCase):
    engine = Engine()

    @classmethod
    def setUpClass(cls):
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        cls.image = stack.enter_context(sandbox_image(cls.engine))
        cls.strix_like = stack.enter_context(strix_like_image(cls.engine))
        stack.enter_context(cls.engine.unchanged())

    def test_the_library(self):
        network = self.engine.must("POST", "/networks/create", {"Name": unique("network")})["Id"]
        self.addCleanup(self.engine.must, "DELETE", f"/networks/{network}")
        arguments = [self.engine.address, self.image, network, self.strix_like]
        subprocess.run(
            [suite.TEST_BIN / "sandman-real-engine", *arguments],
            env=environment(self.engine.address),
            timeout=suite.DEADLINE,
            check=True,
        )
        self.assertEqual(self.containers(), set())

    def test_the_command_passes_on_streams_and_the_exit_status(self):
        line = ["run", "-q", "--image", self.image, "sh", "-c", "cat; echo err >&2; exit 7"]
        done = sandman(self.engine.address, *line, input="in")
        self.assertEqual((done.returncode, done.stdout, done.stderr), (7, "in", "err\n"))
        self.assertEqual(self.containers(), set())


if __name__ == "__main__":
    suite.need_engine()
    suite.main()
