"""How a search gets a program through its fault-free run, and goes on beyond what that leaves."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import suite
from searching import ERRORS_ONCE, causes, explore, plans

PRELUDE = f"""
import sys; sys.path.insert(0, {str(suite.ROOT / "tests" / "cli")!r})
from subject import *
def run(name, *argv, **config):
    assert create(name, Cmd=argv, **config) == 201
    assert call(f"POST /containers/{{name}}/start")[0] == 204
def execute(*argv):
    status, made = call("POST /containers/box/exec", dict(Cmd=argv))
    status == 201 and call(f"POST /exec/{{made['Id']}}/start", dict(Detach=True))
def wait(name):
    read_all(send(f"POST /containers/{{name}}/wait", headers="Connection: close\\r\\n"))
"""
DEFAULT_PATHS = ("/var/run/docker.sock", "/run/podman/podman.sock")
# It dials only where the link leads into its own run's folder.
BY_DEFAULT_PATH = """
    folder = os.path.dirname(os.environ["REAPCHECK_SOCKET"])
    assert os.path.dirname(os.path.realpath(sys.argv[1])) == folder, "not redirected"
    os.environ["REAPCHECK_SOCKET"] = sys.argv[1]
    run("box", "sleep", "600"); delete()
    """


def program(code, *args):
    return ["--", sys.executable, "-S", "-c", PRELUDE + textwrap.dedent(code), *args]


def can_redirect():
    return "warning" not in suite.reapcheck("run", "--redirect", "--", "true").text


class WayIn(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_only_the_guesses_that_stall_it_are_changed_and_all_replays_carry_them(self):
        code = """
            import time
            run("db", "postgres"); run("migrate", "migrate", "up"); wait("migrate")
            run("seed", "seed")
            while inspect("db")["State"]["Running"] and inspect("seed")["State"]["Running"]:
                time.sleep(0.1)
            assert inspect("db")["State"]["Running"]
            for name in ("db", "migrate", "seed"):
                delete(name=name)
            """
        limit = ("--max-runs", 8, "--timeout", "2m", "--save", self.folder)
        found = explore(*ERRORS_ONCE, *limit, *program(code))
        self.assertEqual(found.runs[0]["verdict"], "clean", found.text)
        settled = found.report["search"]["settled"]["processes"]
        self.assertEqual([entry["argv"] for entry in settled], [["migrate", "up"], ["seed"]])
        self.assertIn("Settled on", found.text)
        self.assertEqual(subprocess.run(["bash", "-c", found.runs[0]["replay"]]).returncode, 0)
        self.assertIn('"migrate"', Path(found.runs[1]["saved"]).read_text())
        self.assertNotIn("--assume", found.runs[1]["saved_replay"])

    def test_a_secret_in_the_command_stays_out_of_what_is_settled(self):
        code = 'run("job", "job", "--token", "hun" + "ter*22"); wait("job"); delete(name="job")'
        result = explore(*ERRORS_ONCE, *program(code))
        self.assertIn('"argv":["job","--token","*"]', result.text)
        self.assertNotIn("hunter", result.text + str(result.report))
        self.assertNotIn("may_have_skipped", result.report["search"])

    def test_an_answer_that_only_makes_it_give_up_comes_with_a_warning(self):
        code = """
            run("box", "server")
            if any(not inspect()["State"]["Running"] for _ in range(3)):
                delete(); sys.exit(0)
            sys.exit(1)
            """
        found = explore("--max-runs", 1, *program(code))
        self.assertEqual(found.runs[0]["verdict"], "clean", found.text)
        self.assertTrue(found.report["search"]["may_have_skipped"])
        self.assertIn("may have skipped its work", found.text)

    def test_an_answer_under_which_it_does_more_is_preferred(self):
        code = """
            run("setup", "setup"); run("box", "server")
            running = lambda name: all(inspect(name)["State"]["Running"] for _ in range(3))
            setting_up, serving = running("setup"), running("box")
            if setting_up and serving:
                sys.exit(1)
            if serving:
                execute("work")
            delete(); delete(name="setup")
            """
        found = explore("--max-runs", 1, *program(code))
        settled = found.report["search"]["settled"]["processes"]
        self.assertEqual([entry["argv"] for entry in settled], [["setup"]])
        self.assertNotIn("skipped", found.text)

    def test_no_guess_is_changed_to_make_a_survivor_go_away(self):
        code = "run('box', 'server', HostConfig={'AutoRemove': True}); inspect()"
        for ending in ("", "; sys.exit(1)"):
            found = explore(*ERRORS_ONCE, *program(code + ending))
            self.assertEqual(found.runs[0]["verdict"], "leak")
            self.assertNotIn("settled", found.report["search"])

    def test_a_wait_that_depends_on_no_guess_changes_none(self):
        code = """
            run("box", "server"); run("nap", "sleep", "2.2"); wait("nap")
            delete(); delete(name="nap")
            """
        found = explore("--max-runs", 1, *program(code))
        self.assertEqual(found.runs[0]["verdict"], "clean")
        self.assertNotIn("settled", found.report["search"])

    def test_the_search_goes_on_beyond_what_the_fault_free_run_leaves(self):
        for cache in ("'cache'", "f'cache-{os.getpid()}'"):
            code = f"""
                assert call("POST /volumes/create", dict(Name={cache}))[0] == 201
                run("box", "sleep", "600")
                delete() == 204 or delete() == 204 or sys.exit(1)
                """
            found = explore(*ERRORS_ONCE, *program(code))
            self.assertEqual((found.runs[0]["verdict"], found.status), ("leak", 1))
            self.assertEqual(causes(found), ["leak/no-clean-up/container.start"], found.text)
            self.assertEqual([leak["kind"] for leak in found.runs[1]["leaks"]], ["container"])
            self.assertEqual(plans(found)[("container.delete@1: fail 500",)], "clean")

    def test_one_thing_does_not_stand_in_for_another(self):
        code = """
            if create("kept") != 201:
                create("spare")
            """
        found = explore(*ERRORS_ONCE, *program(code))
        self.assertEqual(plans(found)[("container.create@1: fail 500",)], "leak", found.text)

    def test_bad_assumptions_are_refused(self):
        refused = suite.reapcheck("run", "--assume", '{"format":1,"proceses":[]}', "--", "true")
        self.assertEqual(refused.status, 2)
        self.assertIn('--assume:1: unknown key "proceses"', refused.text)


class Redirect(unittest.TestCase):
    def setUp(self):
        if not can_redirect():
            found = explore("--max-runs", 1, *program("create(); delete()"))
            self.assertEqual(
                (found.runs[0]["verdict"], found.report["search"]["redirect"]), ("clean", "off")
            )
            raise unittest.SkipTest("the kernel allows no mount namespace")

    def test_default_paths_lead_to_the_run_and_are_untouched_outside(self):
        before = [os.path.realpath(path) for path in DEFAULT_PATHS], sorted(os.listdir("/run"))
        for path in DEFAULT_PATHS:
            result = suite.reapcheck("run", "--redirect", *program(BY_DEFAULT_PATH, path))
            self.assertEqual(result.verdict, "clean", result.text)
        after = [os.path.realpath(path) for path in DEFAULT_PATHS], sorted(os.listdir("/run"))
        self.assertEqual(before, after)

    def test_the_rest_of_the_folder_stays_in_view(self):
        with tempfile.TemporaryDirectory() as session:
            Path(session, "note").write_text("kept")
            Path(session, "docker.sock").write_text("real")
            code = BY_DEFAULT_PATH + f"assert open('{session}/note').read() == 'kept'"
            environment = {**os.environ, "XDG_RUNTIME_DIR": session}
            words = program(code, f"{session}/docker.sock")
            result = suite.reapcheck("run", "--redirect", *words, env=environment)
            self.assertEqual(result.verdict, "clean", result.text)
            self.assertEqual(sorted(os.listdir(session)), ["docker.sock", "note"])
            self.assertEqual(Path(session, "docker.sock").read_text(), "real")

    def test_a_search_redirects_from_its_first_run_and_replays_say_so(self):
        found = explore(*ERRORS_ONCE, *program(BY_DEFAULT_PATH, DEFAULT_PATHS[0]))
        self.assertEqual(found.runs[0]["verdict"], "clean", found.text)
        self.assertTrue(all(" --redirect " in run["replay"] for run in found.runs))
        plain = explore("--max-runs", 1, *program("create(); delete()"))
        self.assertNotIn("--redirect", plain.runs[0]["replay"])

    def test_a_program_that_works_only_without_it_goes_without(self):
        code = "assert not os.path.islink('/run/podman/podman.sock'); create(); delete()"
        found = explore("--max-runs", 1, *program(code))
        self.assertEqual(found.runs[0]["verdict"], "clean")
        self.assertIn("further without --redirect", found.text)

    def test_one_that_has_used_a_default_path_never_goes_without(self):
        with tempfile.NamedTemporaryFile() as log:
            code = (
                f"\n    print('ran', file=open({log.name!r}, 'a'))"
                + BY_DEFAULT_PATH
                + "sys.exit(1)"
            )
            explore("--no-stacks", *program(code, DEFAULT_PATHS[0]))
            self.assertEqual(log.read(), b"ran\n")

    def test_it_needs_no_privileges(self):
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o755)
            command = shutil.copy(suite.REAPCHECK, folder)
            words = [command, "run", "--redirect", "--verbose", "--", "readlink", DEFAULT_PATHS[0]]
            user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
            done = subprocess.run(
                words,
                capture_output=True,
                text=True,
                cwd="/",
                env={"PATH": "/usr/bin:/bin"},
                **user,
            )
            self.assertRegex(done.stdout + done.stderr, "/other.sock|warning: .* user namespace")


if __name__ == "__main__":
    suite.main()
