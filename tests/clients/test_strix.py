"""The real Strix's reported leaks, through its own create_or_reuse and cleanup."""

import re
import unittest
from concurrent.futures import ThreadPoolExecutor

import clients
import running
import suite
from clients import STRIX_NEW, STRIX_OLD
from running import PROGRAMS, calls, survivors


def strix(python, *faults, options=(), flags=(), args=()):
    program = [python, *flags, PROGRAMS / "strix_session.py", *args]
    return running.run(*program, faults=faults, options=["--world", "strix", *options])


class Case(unittest.TestCase):
    def assert_leaks_a_container(self, result, *, output, attempts=0):
        self.assertEqual(result.verdict, "leak", result.text)
        self.assertEqual(survivors(result.run), {"container": 1})
        self.assertEqual(len(result.run["leaks"][0]["attempts"]), attempts)
        self.assertIn(output, result.run["program"]["output"])

    def assert_clean(self, result, *, output):
        self.assertEqual((result.verdict, result.status), ("clean", 0), result.text)
        self.assertEqual([thing["kind"] for thing in result.run["resources"]], ["container"])
        self.assertIn(output, result.run["program"]["output"])


class Quick(Case):
    def test_a_port_that_cannot_be_resolved_leaks_in_both(self):
        for python in (STRIX_OLD, STRIX_NEW):
            result = strix(python, "container.inspect: ports none")
            self.assert_leaks_a_container(result, output="port 48080 could not be resolved")

    def test_a_refused_delete_leaks_in_both(self):
        for python in (STRIX_OLD, STRIX_NEW):
            result = strix(python, "container.delete@1: fail 409")
            self.assert_leaks_a_container(result, output="may need manual reaping", attempts=1)
            self.assertEqual(result.run["program"]["exit"], 0)

    def test_a_delete_that_never_works_goes_unreported(self):
        for options, verdict in ([], "wrong"), (["--best-effort"], "blocked"):
            result = strix(STRIX_NEW, "container.delete: fail 500", options=options)
            self.assertEqual(result.verdict, verdict, result.text)

    def test_only_the_old_release_leaves_its_docker_client_open(self):
        old = strix(STRIX_OLD, args=["--checkpoint"])
        self.assertEqual((old.verdict, old.kinds), ("leak", {"socket"}), old.text)
        self.assertEqual(old.run["program"]["output"].splitlines()[0], "projects: sandbox")
        new = strix(STRIX_NEW, args=["--checkpoint"])
        self.assert_clean(new, output="projects: sandbox")
        self.assertIn("socket", new.run["checked"])

    def test_the_same_shows_at_the_exit_with_no_checkpoint(self):
        old = strix(STRIX_OLD, options=["--check", "sockets"])
        self.assertEqual((old.verdict, old.kinds), ("leak", {"socket"}), old.text)
        self.assertEqual({leak["name"] for leak in old.run["leaks"]}, {"docker"})
        new = strix(STRIX_NEW, options=["--check", "sockets"])
        self.assert_clean(new, output="projects: sandbox")
        self.assertIn("socket", new.run["checked"])

    def test_nothing_of_strix_is_loaded_but_its_runtime_and_settings(self):
        for python in (STRIX_OLD, STRIX_NEW):
            result = strix(python, flags=["-X", "importtime"])
            self.assert_clean(result, output="projects: sandbox")
            loaded = re.findall(r"\| +strix\.(\w+)", result.run["program"]["output"])
            self.assertEqual(set(loaded) - {"utils"}, {"config", "runtime"})

    def test_a_connection_to_another_socket_ends_the_script(self):
        program = (
            "import harness, os, socket\n"
            "path = os.environ['TMPDIR'] + '/own.sock'\n"
            "(server := socket.socket(socket.AF_UNIX)).bind(path)\n"
            "server.listen()\n"
            "harness.stay_inside_the_run()\n"
            "socket.socket(socket.AF_UNIX).connect(path)\n"
        )
        result = running.run("env", f"PYTHONPATH={PROGRAMS}", STRIX_NEW, "-c", program)
        self.assertEqual(result.verdict, "crash", result.text)
        self.assertRegex(result.run["program"]["output"], "refused to reach .*own.sock")


class Patient(Case):
    """Strix waits 68 s over its ten logins, so this runs beside the rest."""

    def test_ten_refused_logins_leak_only_in_the_old_release(self):
        with ThreadPoolExecutor() as pool:
            old, new = pool.map(strix, [STRIX_OLD, STRIX_NEW], ["caido.login: fail 503"] * 2)
        self.assert_leaks_a_container(old, output="loginAsGuest failed after 10 attempts")
        self.assert_clean(new, output="loginAsGuest failed after 10 attempts")
        self.assertEqual([len(calls(each.run, "caido.login")) for each in (old, new)], [10, 10])


if __name__ == "__main__":
    clients.need_clients()
    suite.main()
