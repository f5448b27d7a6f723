"""Each real client through a full life cycle, with its clean-up and without."""

import unittest

import clients
import suite
from running import PROGRAMS, calls, run, survivors


def python(name):
    return [clients.PYTHON, PROGRAMS / name]


class LifeCycles(unittest.TestCase):
    def check(self, program, *, sockets, **left):
        """`left` counts what survives without the clean-up; `sockets` says that it checks them."""
        whole = run(*program)
        self.assertEqual((whole.verdict, whole.status), ("clean", 0), whole.text)
        self.assertEqual(whole.run["program"]["exit"], 0)
        self.assertEqual(whole.run["unsupported"], [])
        self.assertEqual("socket" in whole.run["checked"], sockets)

        cut = run(*program, "--no-clean-up")
        self.assertEqual((cut.verdict, cut.status), ("leak", 1), cut.text)
        self.assertEqual(cut.run["program"]["exit"], 0, cut.text)
        found = survivors(cut.run)
        self.assertEqual(found.pop("socket", 0) > 0, sockets, cut.text)
        self.assertEqual(found, left, cut.text)

    def test_docker_cli(self):
        self.check([PROGRAMS / "docker_cli.sh"], sockets=False, container=1, network=1, volume=2)

    def test_compose(self):
        self.check([PROGRAMS / "compose.sh"], sockets=False, container=2, network=1, volume=1)

    def test_docker_py(self):
        self.check(python("docker_py.py"), sockets=True, container=1, network=1, volume=1)

    def test_aiodocker(self):
        self.check(python("aiodocker_client.py"), sockets=True, container=1, network=1, volume=1)

    def test_testcontainers(self):
        self.check(python("testcontainers_client.py"), sockets=False, container=1, network=1)

    def test_caido_sdk(self):
        self.check(python("caido_sdk.py"), sockets=True, container=1)

    def test_docker_py_loses_no_output_in_500_execs(self):
        result = run(*python("docker_py_execs.py"))
        self.assertEqual(result.verdict, "clean", result.text)
        self.assertEqual(len(calls(result.run, "exec.start")), 500)
        self.assertEqual(result.run["program"]["output"], "500 whole\n")

    def test_the_fake_caido_answers_within_the_published_schema(self):
        result = run(*python("caido_schema.py"))
        self.assertEqual(result.verdict, "clean", result.text)
        self.assertEqual(
            result.run["program"]["output"].splitlines(),
            ["loginAsGuest", "createProject", "createProject NameTakenUserError", "selectProject"]
            + ["projects", "currentProject", "viewer", "deleteProject"]
            + ["deleteProject UnknownIdUserError", "selectProject UnknownIdUserError"],
        )


if __name__ == "__main__":
    clients.need_clients()
    suite.main()
