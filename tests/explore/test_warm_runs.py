"""A run that is forked from the warm process is the same program as one that is started cold."""

import os
import re
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import suite
from searching import causes, plans
from waiting import until
from warmed import BOX, FEW, LIVE, Case

SURROUNDINGS = """
    import os, signal, sys, box

    def plain(value):
        run = os.path.dirname(os.environ["REAPCHECK_SOCKET"])
        return repr(value).replace(run, "RUN")

    def main():
        with open("/proc/self/status") as status:
            fields = ("Sig", "Umask", "Uid", "Cap", "NoNew", "Threads")
            state = [line for line in status if line.startswith(fields) and line[:4] != "SigQ"]
        held = sorted(os.listdir("/proc/self/fd"))
        held = [fd for fd in held if "libffi" not in os.path.realpath(f"/proc/self/fd/{fd}")]
        import tempfile
        started = vars(sys.modules["__main__"])
        box.note(
            argv=sys.argv,
            path=plain(sys.path),
            main=plain([started.get(key) for key in ("__file__", "__package__")]),
            flags=repr(sys.flags),
            variables=plain(sorted(os.environ.items())),
            folders=plain([os.getcwd(), tempfile.gettempdir()]),
            leads=os.getpid() == os.getpgrp() == os.getsid(0),
            state=state,
            held=held,
            interrupt=signal.getsignal(signal.SIGINT) is signal.default_int_handler,
            input=sys.stdin.read(),
        )
        sys.exit(box.live())

    if __name__ == "__main__":
        main()
"""


def endings(result):
    """How the run of each finding ended, and the code that is blamed for it."""
    return [
        (
            re.sub("0x[0-9a-f]+", "", str(run["program"])),
            run["finding"]["fault_at"][0],
            [leak["made_at"] for leak in run["leaks"]],
        )
        for run in result.runs[1:]
    ]


class Commands(Case):
    def check(self, *command):
        self.write("main.py", SURROUNDINGS)
        return self.assert_alike(self.search(*command))

    def test_a_script_with_flags_and_arguments(self):
        noted = self.check(sys.executable, "-O", "-u", "main.py", "a b", "-c")
        self.assertEqual(noted["argv"], ["main.py", "a b", "-c"])
        self.assertTrue(noted["leads"])

    def test_a_module(self):
        self.check(sys.executable, "-m", "main", "x")

    def test_a_command_behind_env(self):
        noted = self.check("env", "EXTRA=1", sys.executable, "-c", "import main; main.main()")
        self.assertIn("('EXTRA', '1')", noted["variables"])

    def test_a_console_script(self):
        self.write("bin/tool", f"#!{sys.executable}\n" + textwrap.dedent(SURROUNDINGS))
        self.environment["PATH"] += f":{self.folder}/bin"
        self.check("tool")

    def test_a_launcher_runs_each_time_and_may_move_the_program(self):
        script = 'HOME=$TMPDIR/home; mkdir "$HOME"; cp main.py "$HOME"; cd; exec "$0" main.py'
        self.assertIn(
            "RUN/tmp/home/main.py", self.check("sh", "-c", script, sys.executable)["main"]
        )

    def test_what_cannot_be_forked_says_why(self):
        self.write("main.py", LIVE)
        ping = "import box; box.send('GET', '/_ping') or open('unanswered', 'w')"
        for why, script in (
            ("not_python", '"$0" main.py; exit'),
            ("launcher", 'exec "$0" main.py 3>"$TMPDIR/log"'),
            ("launcher", f'"$0" -c "{ping}"; exec "$0" main.py'),
        ):
            with self.subTest(script):
                self.assert_cold(self.search("sh", "-c", script, sys.executable), why)
        self.assertFalse((self.folder / "unanswered").exists())
        self.assert_cold(self.explore(LIVE, options=("--cold", *FEW)), "asked")
        self.assert_cold(self.explore(LIVE, options=("--max-runs", 3)), "few_runs")
        self.write("box.py", BOX.replace("socket, time", "_socket as socket, time"))
        self.assert_cold(self.search("env", sys.executable, "main.py"), "few_imports")


class Runs(Case):
    def test_each_has_its_own_seeds(self):
        self.library(dice="import random\nown = random.Random()")
        program = "import box, dice, random\nbox.note(a=random.random(), b=dice.own.random())"
        self.assert_warm(self.explore(program + LIVE))
        self.assertEqual(self.starts["left"], [])
        drawn = [value for each in self.notes(warm=True) for value in each.values()]
        self.assertEqual(len(set(drawn)), len(drawn))

    def test_a_module_appears_when_it_is_imported_and_does_then_what_it_did(self):
        self.library(
            **{
                "kit/__init__": "",
                "kit/late": """
                    import atexit, os, box
                    os.environ["LATE"] = os.environ.get("EARLY", "unset")
                    atexit.register(lambda: box.note(order=box.order + ["late"]))
                    print("loading")
                """,
            }
        )
        result = self.explore("""
            import atexit, io, os, sys, box, kit
            box.order = ["kit.late" in sys.modules, hasattr(kit, "late"), os.getenv("LATE")]
            atexit.register(box.order.append, "first")
            os.environ["EARLY"] = "set"
            sys.stdout = io.StringIO()
            from kit import late
            atexit.register(box.order.append, "last")
            box.order += [sys.modules["kit.late"] is late, os.getenv("LATE"), sys.stdout.getvalue()]
            sys.exit(box.live())
        """)
        order = [False, False, None, True, "set", "loading\n", "last", "late"]
        self.assertEqual(self.assert_alike(result)["order"], order)
        self.assertEqual(self.starts["left"], [])

    def test_it_ends_as_a_cold_one_does(self):
        """Each refused look leads to another ending. A cold rerun of each finding must agree."""
        program = """
            import box, gc, signal, sys, threading, weakref

            def thread():
                main = threading.main_thread()
                threading.Thread(target=lambda: (main.join(), box.remove())).start()

            def kept():
                box.kept = type("Kept", (), {"__del__": lambda self, end=box.remove: end()})()

            def generator():
                def hold(end=box.remove):
                    try:
                        yield
                    finally:
                        end()
                box.kept = hold()
                next(box.kept)

            endings = [
                thread,
                lambda: weakref.finalize(box, box.remove),
                kept,
                lambda: (kept(), gc.freeze()),
                generator,
                lambda: sys.exit(3),
                lambda: sys.exit("gave up"),
                lambda: 1 / 0,
                lambda: signal.raise_signal(signal.SIGINT),
                lambda: print("unflushed", end=""),
            ]
            box.create()
            for ending in endings:
                if box.send("GET", "/containers/box/json") != 200:
                    ending()
                    break
            else:
                box.remove()
        """
        options = ("--depth", 1, "--kinds", "errors", "--only", "container.inspect", "--no-prune")
        warm = self.explore(program, options=options)
        self.assert_warm(warm)
        self.assertEqual(self.starts["forked"], 1 + len(warm.report["tried"]))
        cold = self.explore(program, options=("--cold", *options))
        self.assertEqual(plans(warm), plans(cold))
        self.assertEqual(plans(warm)["container.inspect@3: fail 500",], "clean")
        self.assertEqual(endings(warm), endings(cold))

    def test_cancels_orphans_and_sockets_get_the_verdicts_of_cold_runs(self):
        program = """
            import box, os, signal, socket, sys
            line = socket.socket(socket.AF_UNIX)
            line.connect(os.environ["REAPCHECK_SOCKET"])
            try:
                made = box.create()
                started = box.send("POST", "/containers/box/start") == 204
            finally:
                box.remove()
            if made:
                line.close()
            if made and not started and os.fork() == 0:
                os.setsid()
                signal.pause()
        """
        options = ("--depth", 1, "--kinds", "errors,cancels", "--check", "sockets", "--grace", "1s")
        warm = self.explore(program, options=options)
        self.assert_warm(warm)
        cold = self.explore(program, options=("--cold", *options))
        self.assertEqual(plans(warm), plans(cold))
        leaked = {kind for plan in warm.report["tried"] for kind in plan.get("leaked", ())}
        self.assertEqual(leaked, {"container", "process", "socket"})

    def test_the_plans_of_a_slow_program_run_cold_until_it_is_warm(self):
        slow = ("--fault", "container.delete@1: delay 2s", "--skip", "container.delete")
        result = self.explore(LIVE, options=("--jobs", 2, *slow, *FEW))
        self.assert_warm(result)
        self.assertEqual((result.status, len(result.report["tried"])), (0, 7), result.text)
        learning_run = 1
        self.assertGreater(self.starts["cold"], self.starts["checked_cold"] + learning_run)

    def test_default_socket_paths_lead_to_it(self):
        result = self.explore("""
            import box, os, sys
            run = os.path.dirname(os.environ["TMPDIR"])
            if os.path.realpath("/run/docker.sock").startswith(run):
                sys.exit(box.live(place="/run/docker.sock"))
        """)
        if result.report["search"]["redirect"] == "off":
            self.skipTest("this system allows no mount namespace")
        self.assert_warm(result)

    def test_nothing_outlives_a_command_that_is_killed(self):
        program = """
            import box, os, signal
            if box.is_warm():
                box.note(run=os.getpid(), keeper=os.getppid(), warm_process=box.MADE_IN)
                signal.pause()
            raise SystemExit(box.live())
        """
        self.write("main.py", program)
        notes = self.folder / "notes"
        command = [suite.REAPCHECK, "explore", "--", sys.executable, "main.py"]
        with subprocess.Popen(command, env=self.environment, cwd=self.folder) as search:
            try:
                until(lambda: notes.exists() and notes.read_text(), "a warm run")
            finally:
                search.send_signal(signal.SIGKILL)
        for pid in self.notes(warm=True)[0].values():
            until(lambda pid=pid: not Path(f"/proc/{pid}").exists(), "its end")
        until(lambda: not os.listdir(self.folder / "tmp"), "the removal of the folders")


class ColdChecks(Case):
    # The sample goes by the order in which plans end, and only one job makes that certain.
    WHOLE = ("--kinds", "errors", "--depth", 1, "--jobs", 1)

    def check_falls_back(self, program, detail):
        result = self.explore(program, options=self.WHOLE)
        self.assert_cold(result, "differs")
        self.assertEqual("detail" in self.starts, detail)
        self.assertIn("Started     cold, since a warm run did not do what a cold", result.text)
        cold = self.explore(program, options=("--cold", *self.WHOLE))
        self.assertEqual((plans(result), causes(result)), (plans(cold), causes(cold)))

    def test_another_fault_free_run(self):
        self.check_falls_back(
            "import box\nif box.is_warm(): box.send('GET', '/info')" + LIVE, False
        )

    def test_a_finding_that_only_warm_runs_have(self):
        self.check_falls_back(
            "import box\nif not box.create() or box.work() or not box.is_warm(): box.remove()\n"
            "raise SystemExit(box.send('GET', '/containers/box/json') != 404)",
            True,
        )

    def test_a_leak_that_warm_runs_hide(self):
        self.check_falls_back(
            """
            import box
            fine = box.create() and box.work()
            fine = fine and box.send("DELETE", "/containers/box?force=1") == 204
            if not box.remove():
                raise SystemExit(1)
            if not fine and not box.is_warm():
                box.send("POST", "/volumes/create", "{}")
            """,
            True,
        )

    def test_a_program_that_is_flaky_when_cold_too_stays_warm(self):
        result = self.explore(
            """
            import box, os
            with open(f"turns{box.is_warm()}", "a") as turns:
                turns.write("x")
                if (turns.tell() + box.is_warm()) % 2:
                    box.send("GET", "/info")
            raise SystemExit(box.live())
            """,
            options=("--jobs", 1, *FEW),
        )
        self.assert_warm(result)

    def test_a_run_that_would_import_in_other_surroundings_is_made_cold(self):
        self.library(tuned="import os\nMODE = os.environ['MODE']")
        result = self.explore("""
            import box, os, sys
            os.environ["MODE"] = str(box.create())
            import tuned
            box.work()
            box.note(mode=tuned.MODE)
            sys.exit(not box.remove())
        """)
        self.assert_warm(result)
        self.assertGreater(self.starts["spoiled"], 0)
        self.assertIn({"mode": "False"}, self.notes(warm=False))


if __name__ == "__main__":
    suite.main()
