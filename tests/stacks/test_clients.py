"""Stacks through the real clients."""

import tempfile
import unittest
from pathlib import Path

import clients
import suite
from marks import PROGRAMS, check_marks


class Clients(unittest.TestCase):
    def test_the_lines_are_found_and_the_http_libraries_folded(self):
        program = PROGRAMS / "real_clients.py"
        with tempfile.TemporaryDirectory() as home:
            variables = clients.environment(Path(home))
            run = suite.reapcheck("run", "--", clients.PYTHON, program, env=variables).run
        check_marks(self, run, program)
        libraries = {
            leak["name"]: [(f["module"], f["function"]) for f in leak["made_at"] if f["library"]]
            for leak in run["leaks"]
        }
        self.assertEqual(
            libraries["docker-py"],
            [
                ("docker/models/containers.py", "ContainerCollection.create"),
                ("docker/models/containers.py", "ContainerCollection.run"),
            ],
        )
        self.assertEqual(
            libraries["aiodocker"], [("aiodocker/containers.py", "DockerContainers.create")]
        )

    def test_act_makes_its_container_in_its_own_source(self):
        program = suite.ROOT / "tests" / "clients" / "programs" / "act.sh"
        words = ("--timeout", "200s", "--fault", "container.delete@1: fail", "--", program)
        with tempfile.TemporaryDirectory() as home:
            result = suite.reapcheck("run", *words, env=clients.environment(Path(home)))
        [container] = [leak for leak in result.run["leaks"] if leak["kind"] == "container"]
        self.assertEqual(
            [container["made_at"][0][key] for key in ("module", "line", "function", "library")],
            ["pkg/container/docker_run.go", 493, "(*containerReference).create.func", False],
        )


if __name__ == "__main__":
    clients.need_clients()
    suite.main()
