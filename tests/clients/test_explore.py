"""With no hint, the search finds the known leaks of real clients."""

import unittest

import clients
import suite
from clients import STRIX_OLD
from running import PATIENCE, PROGRAMS, RUN_AND_REMOVE, reapcheck, survivors

STRIX = ["--world", "strix", "--", STRIX_OLD, PROGRAMS / "strix_session.py"]


class Case(unittest.TestCase):
    def explore(self, *args):
        result = reapcheck("explore", "--depth", "1", *PATIENCE, *args)
        self.assertEqual(result.runs[0]["verdict"], "clean", result.text)
        return result

    def assert_found(self, result, call, steps):
        """A plan with those steps at that call leaked, and a finding stands for it."""
        causes = {
            plan["cause"]
            for plan in result.report["tried"]
            if plan["verdict"] == "leak"
            and plan["faults"][0].startswith(call)
            and plan["faults"][0].endswith(f": {steps}")
        }
        findings = [run for run in result.runs[1:] if run["finding"]["cause"] in causes]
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
    """A run of Strix takes seconds, so each search gets only its likeliest plans."""

    def test_the_refused_login_and_delete(self):
        result = self.explore("--kinds", "errors", "--max-runs", "58", *STRIX)
        self.assert_found(result, "caido.login", "fail 500")
        self.assert_found(result, "container.delete", "fail 409")

    def test_the_missing_port(self):
        result = self.explore("--kinds", "surprises", "--max-runs", "7", *STRIX)
        self.assert_found(result, "container.inspect", "ports none")

    def test_the_open_client_fails_the_fault_free_run(self):
        result = reapcheck("explore", "--max-runs", "1", *PATIENCE, *STRIX, "--checkpoint")
        self.assertEqual((result.status, result.verdict, result.kinds), (1, "leak", {"socket"}))


if __name__ == "__main__":
    clients.need_clients()
    suite.DEADLINE = 1200
    suite.main()
