"""The real Strix's reported leaks, through its own create_or_reuse and cleanup."""

import unittest
from concurrent.futures import ThreadPoolExecutor

import clients
import running
import suite
from clients import STRIX_NEW, STRIX_OLD
from running import PROGRAMS, calls, survivors


def strix(python, *faults, args=()):
    program = [python, PROGRAMS / "strix_session.py", *args]
    return running.run(*program, faults=faults, options=["--world", "strix"])


class Strix(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # Strix waits 68 s between its ten logins, so these two run beside the other tests.
        pool = ThreadPoolExecutor()
        cls.addClassCleanup(pool.shutdown)
        cls.ten_logins = pool.map(strix, [STRIX_OLD, STRIX_NEW], ["caido.login: fail 503"] * 2)

    def assert_leaks_a_container(self, result, *, output, attempts=0):
        self.assertEqual(result.verdict, "leak", result.text)
        self.assertEqual(survivors(result.run), {"container": 1})
        self.assertEqual(len(result.run["leaks"][0]["attempts"]), attempts)
        self.assertIn(output, result.run["program"]["output"])

    def assert_clean(self, result, *, output):
        self.assertEqual((result.verdict, result.status), ("clean", 0), result.text)
        self.assertEqual([thing["kind"] for thing in result.run["resources"]], ["container"])
        self.assertIn(output, result.run["program"]["output"])

    def test_a_port_that_cannot_be_resolved_leaks_in_both(self):
        for python in (STRIX_OLD, STRIX_NEW):
            result = strix(python, "container.inspect: ports none")
            self.assert_leaks_a_container(result, output="port 48080 could not be resolved")

    def test_a_refused_delete_leaks_in_both(self):
        for python in (STRIX_OLD, STRIX_NEW):
            result = strix(python, "container.delete@1: fail 409")
            self.assert_leaks_a_container(result, output="may need manual reaping", attempts=1)
            self.assertEqual(result.run["program"]["exit"], 0)

    def test_only_the_old_release_leaves_its_docker_client_open(self):
        old = strix(STRIX_OLD, args=["--checkpoint"])
        self.assertEqual((old.verdict, old.kinds), ("leak", {"socket"}), old.text)
        self.assertEqual(old.run["program"]["output"].splitlines()[0], "projects: sandbox")
        new = strix(STRIX_NEW, args=["--checkpoint"])
        self.assert_clean(new, output="projects: sandbox")
        self.assertIn("socket", new.run["checked"])

    def test_ten_refused_logins_leak_only_in_the_old_release(self):
        old, new = self.ten_logins
        self.assert_leaks_a_container(old, output="loginAsGuest failed after 10 attempts")
        self.assert_clean(new, output="loginAsGuest failed after 10 attempts")
        self.assertEqual([len(calls(each.run, "caido.login")) for each in (old, new)], [10, 10])


if __name__ == "__main__":
    clients.need_clients()
    suite.main()
