"""With no hint, the search finds the known leaks of real clients."""

import tempfile
import unittest
from pathlib import Path

import clients
import suite
from clients import STRIX_NEW, STRIX_OLD
from running import PATIENCE, PROGRAMS, RUN_AND_REMOVE, reapcheck, survivors

SESSION = PROGRAMS / "strix_session.py"
STRIX = ["--world", "strix", "--", STRIX_OLD, SESSION]
CONFTEST = """
import docker, pytest

@pytest.fixture
def box():
    container = docker.from_env().containers.run("alpine", "sleep 60", detach=True)
    yield container
    container.remove(force=True)
"""


class Case(unittest.TestCase):
    def explore(self, *args):
        result = reapcheck("explore", "--depth", "1", *PATIENCE, *args)
        self.assertEqual(result.runs[0]["verdict"], "clean", result.text)
        return result

    def assert_found(self, result, call, steps):
        """A plan with those steps at that call leaked, and a finding stands for it."""
        fingerprints = {
            plan["fingerprint"]
            for plan in result.report["tried"]
            if plan["verdict"] == "leak"
            and plan["faults"][0].startswith(call)
            and plan["faults"][0].endswith(f": {steps}")
        }
        findings = [run for run in result.runs[1:] if run["finding"]["fingerprint"] in fingerprints]
        self.assertTrue(findings, result.text)
        for run in findings:
            if result.report["search"]["complete"]:
                self.assertEqual(run["finding"]["status"], "confirmed")
            self.assertIn(call, run["finding"]["calls"])
            self.assertEqual(survivors(run), {"container": 1})
        self.assertEqual(result.status, 1)


class StockClients(Case):
    def test_docker_py_leaks_when_a_start_fails(self):
        result = self.explore("--kinds", "errors", "--", clients.PYTHON, "-c", RUN_AND_REMOVE)
        self.assert_found(result, "container.start", "fail 500")

    def test_a_fixture_of_pytest_leaks_likewise_and_runs_warm(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "conftest.py").write_text(CONFTEST)
            Path(folder, "test_box.py").write_text("def test_box(box):\n    box.reload()\n")
            pytest = [clients.PYTHON.with_name("pytest"), "-q", "-pno:cacheprovider", folder]
            result = self.explore("--kinds", "errors", "--", *pytest)
        self.assertTrue(result.report["search"]["warm"], result.text)
        self.assertEqual(result.report["search"]["starts"]["spoiled"], 0)
        self.assert_found(result, "container.start", "fail 500")

    def test_the_cli_leaks_when_it_is_ended_during_a_create_but_not_when_a_start_fails(self):
        result = self.explore("--", clients.DOCKER, "run", "--rm", "alpine", "true")
        self.assert_found(result, "container.create", "cancel TERM")
        refused = [
            plan["verdict"]
            for plan in result.report["tried"]
            if plan["faults"][0].startswith("container.start") and "fail" in plan["faults"][0]
        ]
        self.assertEqual(set(refused), {"clean"})


class Strix(Case):
    def test_the_whole_of_the_latest_release(self):
        result = self.explore("--world", "strix", "--", STRIX_NEW, SESSION)
        self.assertTrue(result.report["search"]["complete"])
        self.assertTrue(result.report["search"]["warm"], result.text)
        self.assert_found(result, "container.start", "fail 500")
        self.assert_found(result, "exec.create", "fail 500")
        self.assert_found(result, "container.inspect", "ports none")
        self.assert_found(result, "container.delete", "fail 409")
        self.assert_found(result, "container.create", "apply, drop")
        self.assert_found(result, "container.create", "cancel")
        self.assert_found(result, "container.create", "cancel TERM")
        refused = {
            plan["verdict"]
            for plan in result.report["tried"]
            if plan["faults"][0].startswith("caido.") and "fail" in plan["faults"][0]
        }
        self.assertEqual(refused, {"clean"})

    def test_the_refused_login_of_the_older_one(self):
        result = self.explore("--kinds", "errors", "--only", "caido.login", *STRIX)
        self.assert_found(result, "caido.login", "fail 500")

    def test_the_open_client_fails_the_fault_free_run(self):
        result = reapcheck("explore", "--max-runs", "1", *PATIENCE, *STRIX, "--checkpoint")
        self.assertEqual((result.status, result.verdict, result.kinds), (1, "leak", {"socket"}))


if __name__ == "__main__":
    clients.need_clients()
    suite.DEADLINE = 1200
    suite.main()
