"""--check sockets: the connections that a program holds when it begins to exit."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
import venv
from pathlib import Path

import suite
from case import PRELUDE, Case, faults

HOLD = "create(); delete(); held = send('GET /_ping'); read_reply(held)\n"


def python(code, *flags):
    return [sys.executable, *flags, "-c", PRELUDE + HOLD + textwrap.dedent(code)]


def shell(line, *program):
    return ["sh", "-c", line, "sh", *program]


class Exit(Case):
    def run_it(self, program, *args, **options):
        return suite.reapcheck("run", "--check", "sockets", *args, "--", *program, **options)

    def leaks(self, program, *args, first="system.ping", **options):
        result = self.run_it(program, *args, **options)
        found = [(leak["kind"], leak["made_by"]["call"]) for leak in result.run["leaks"]]
        self.assertEqual((result.verdict, found), ("leak", [("socket", first)]), result.text)
        return result

    def clean(self, program, *args, **options):
        result = self.run_it(program, *args, **options)
        self.assertEqual(result.verdict, "clean", result.text)
        self.assertIn("socket", result.run["checked"], result.text)
        return result

    def unchecked(self, why, program, *args):
        result = self.run_it(program, *args)
        self.assertEqual(result.verdict, "clean", result.text)
        self.assertIn("socket", result.run["unchecked"])
        self.assertIn(why, result.run["unchecked_because"]["socket"])
        self.assertIn(why, " ".join(result.text.split()))


class Python(Exit):
    def test_what_the_interpreter_would_close_is_a_leak(self):
        self.assertIn("--check sockets", self.leaks(python("")).run["replay"])
        self.clean(python("held.close()"))
        self.assertTrue(self.clean(python(""), "--allow", "socket:docker").run["allowed"])

    def test_the_programs_own_exit_handlers_come_first(self):
        for code in (
            "import atexit; atexit.register(held.close)",
            "import weakref; weakref.finalize(send, held.close)",
            "import threading as t; t.Thread(target=lambda: "
            "(t.main_thread().join(), held.close())).start()",
        ):
            with self.subTest(code):
                self.clean(python(code))

    def test_an_exit_that_skips_the_handlers(self):
        self.leaks(python("import atexit; atexit.register(held.close); os._exit(0)"))
        self.clean(python("held.close(); os._exit(0)"))

    def test_a_connection_to_a_port(self):
        code = "held.close(); start(); held = send('GET /health', port=caido_port())\n"
        self.leaks(python(code + "read_reply(held); delete()"), first="caido.health")

    def test_a_venv_with_a_script_a_module_and_a_handler_from_before_the_hook(self):
        venv.create(self.folder, symlinks=True)
        packages = next(self.folder.glob("lib/*/site-packages"))
        (packages / "a.pth").write_text(
            "import atexit, sys; sys.late = []; "
            "atexit.register(lambda: [each.close() for each in __import__('sys').late])\n"
        )
        script = packages / "app.py"
        code = "if sys.argv[1:]: sys.late.append(held)"
        script.write_text(f"#!{self.folder}/bin/python\n{PRELUDE}{HOLD}{code}")
        script.chmod(0o700)
        for program in [script], [self.folder / "bin/python", "-m", "app"]:
            self.leaks(program)
            self.clean([*program, "close"])

    def test_the_users_own_path_and_sitecustomize_still_work(self):
        (self.folder / "sitecustomize.py").write_text("mine = 7")
        code = "import sitecustomize; print(sitecustomize.mine, sys.path)"
        env = {**os.environ, "PYTHONPATH": str(self.folder)}
        plain = suite.reapcheck("run", "--", *python(code), env=env).run["program"]
        self.assertTrue(plain["output"].startswith("7 "))
        self.assertEqual(self.leaks(python(code), env=env).run["program"], plain)

    def test_without_the_hook_nothing_counts_as_checked(self):
        for flag in "-I", "-S", "-E":
            self.unchecked("without reapcheck's hook", python("held.close()", flag))
        self.unchecked("hook", shell('PYTHONPATH=. "$@"; true', *python("held.close()")))
        self.unchecked("hook", python("held.close(); import atexit; atexit._clear()"))

    def test_a_signal_that_ends_it_leaves_sockets_unchecked(self):
        for name in "TERM", "INT":
            rule = faults(f"system.info: cancel {name}, hang")
            self.unchecked("a signal ended", python("call('GET /info')"), *rule)

    def test_a_signal_that_it_handles_does_not(self):
        code = "signal.signal(signal.SIGTERM, lambda *_: sys.exit(1)); call('GET /info')"
        self.leaks(python(code), *faults("system.info: cancel TERM, hang"))

    def test_a_helper_is_no_finding(self):
        code = "held.close(); import subprocess; subprocess.run(sys.argv[1:], check=True)"
        self.clean([*python(code), *python("")])

    def test_but_a_helper_that_does_all_the_work_is_not_called_clean(self):
        code = "import subprocess, sys; subprocess.run(sys.argv[1:])"
        self.unchecked("left its connections to", [sys.executable, "-c", code, *python("")])

    def test_a_search_checks_each_run(self):
        args = "explore", "--check", "sockets", "--max-runs", "1", "--"
        self.assertIn("Leaked   socket docker", suite.reapcheck(*args, *python("")).text)


class Static(Exit):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.holder = Path(folder.name, "holder")
        source = Path(__file__).with_name("holder.c")
        subprocess.run(["cc", "-static", "-pthread", "-o", cls.holder, source], check=True)

    def test_behind_each_kind_of_launcher(self):
        for launcher in (
            [],
            shell('"$@"; true'),
            shell('"$@" &'),
            ["env", "timeout", "60", *shell('("$@"; true) | cat')],
        ):
            with self.subTest(launcher):
                self.leaks([*launcher, self.holder], first="volume.create")
                self.clean([*launcher, self.holder, "close"])

    def test_a_signal_behind_a_launcher(self):
        self.unchecked("holder was not seen to exit", shell('"$@"; true', self.holder, "die"))

    @unittest.skipUnless(shutil.which("valgrind"), "Valgrind is not installed")
    def test_behind_a_shell_that_valgrind_runs(self):
        self.leaks(shell('"$@"; true', self.holder), "--valgrind", first="volume.create")

    def test_a_tool_is_no_finding(self):
        self.clean(shell('"$@"; true', shutil.copy(self.holder, self.folder / "docker")))

    def test_a_system_that_refuses_the_filter(self):
        """A process can have only one such filter, so a run within a run is refused."""
        inner = [suite.REAPCHECK, "run", "--check", "sockets", "--", self.holder]
        output = self.run_it(inner).run["program"]["output"]
        self.assertRegex(output, "(?s)clean.*does not let reapcheck hold")

    def test_a_program_that_cannot_start(self):
        script = self.folder / "script"
        script.write_text("#!/no/such/interpreter\n")
        script.chmod(0o700)
        result = self.run_it([script])
        self.assertEqual(result.status, 2)
        self.assertIn("cannot start", result.text)

    def test_a_checkpoint_after_the_clients_exit_checks_nothing(self):
        ask = shlex.join([sys.executable, "-c", PRELUDE + "control('GET checkpoint')"])
        result = suite.reapcheck("run", "--", *shell(f'"$@" && {ask}', self.holder))
        self.assertEqual(result.verdict, "clean", result.text)
        self.assertIn("after a client had exited", result.run["unchecked_because"]["socket"])

    def test_but_a_helpers_exit_does_not_spoil_it(self):
        code = "held.close(); os.system(sys.argv[1]); control('GET checkpoint')"
        result = suite.reapcheck("run", "--", *python(code), self.holder)
        self.assertIn("socket", result.run["checked"])


class Others(Exit):
    def test_the_driver_is_clean(self):
        result = suite.reapcheck("run", "--check", "sockets", *faults("container.start: cancel"))
        self.assertEqual(result.verdict, "clean", result.text)

    def test_serve_refuses(self):
        result = suite.reapcheck("serve", "--check", "sockets")
        self.assertEqual(result.status, 2)
        self.assertIn("/_reapcheck/checkpoint", result.text)


if __name__ == "__main__":
    suite.main()
