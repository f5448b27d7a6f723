"""Completion offers what the tables hold, and each shell makes the right line of it."""

import os
import pty
import select
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import suite
from test_manual import COMMANDS, options_of, output

# What is typed before a tab, and the words of the line after it.
LINES = [
    ("reapcheck expl", ["explore"]),
    ("reapcheck explore --dep", ["explore", "--depth"]),
    ("reapcheck explore --kinds default,ki", ["explore", "--kinds", "default,kills"]),
    ("reapcheck explore --ignore=leak/gi", ["explore", "--ignore=leak/gives-up"]),
    ("reapcheck run --world stri", ["run", "--world", "strix"]),
    ("reapcheck run --fault 'image.pull@1: aba", ["run", "--fault", "image.pull@1: abandon"]),
    ("reapcheck run --fault image.pull:aba", ["run", "--fault", "image.pull:abandon"]),
    ("reapcheck run --json zf", ["run", "--json", "zf $(file)"]),
    ("reapcheck run --json=zf", ["run", "--json=zf $(file)"]),
    ("reapcheck explore --save z", ["explore", "--save", "z folder/"]),
    ("reapcheck run --jobs zf", ["run", "--jobs", "zf"]),
    ("reapcheck run -- sandm", ["run", "--", "sandman"]),
    ("reapcheck run -- cat --j", ["run", "--", "cat", "--j"]),
]


def offers(*words):
    lines = output(suite.REAPCHECK, "__complete", *words).splitlines()
    return {line.split("\t")[0] for line in lines[1:]}


def listed(topic):
    return {line.split()[0] for line in output(suite.REAPCHECK, "list", topic).splitlines()}


class Offers(unittest.TestCase):
    def test_commands_and_options_are_those_of_the_help(self):
        self.assertEqual(offers(""), COMMANDS[suite.REAPCHECK])
        for command in COMMANDS[suite.REAPCHECK]:
            with self.subTest(command):
                names = {name for name, _ in options_of(suite.REAPCHECK, command)}
                self.assertEqual(offers(command, "--"), names)

    def test_calls_steps_and_scenarios_are_those_that_are_listed(self):
        self.assertEqual(offers("run", "--fault", ""), listed("calls"))
        self.assertEqual(offers("explore", "--skip", "image.pull,"), listed("calls"))
        self.assertEqual(offers("run", "--fault", "image.pull[name=a:1]: apply, "), listed("steps"))
        classes = {name.split("/")[0] for name in listed("scenarios")}
        self.assertEqual(offers("run", "--strict", ""), listed("scenarios") | classes)
        worlds = {path.stem for path in (suite.ROOT / "faults" / "worlds").glob("*.json")}
        self.assertEqual(offers("serve", "--world", ""), worlds)

    def test_a_rule_is_completed_only_where_a_call_or_a_step_stands(self):
        for rule, expected in [
            ("'container.cr", {"container.create:", "container.create@"}),
            ("image.pull[name=a:", set()),
            ("image.pull: wait event:", set()),
            ("image.pull: fail d", set()),
        ]:
            self.assertEqual(offers("run", "--fault", rule), expected, rule)

    def test_the_parser_takes_each_value_that_is_offered(self):
        for option in ("--kinds", "--check", "--allow", "--ignore"):
            values = offers("explore", option, "")
            self.assertGreater(len(values), 3, option)
            given = [word for value in values for word in (option, value)]
            if option == "--kinds":
                given = [option, ",".join(values)]
            result = suite.reapcheck("explore", *given, "--", "true")
            self.assertEqual(result.status, 3, result.text)

    def test_an_unknown_command_or_shell(self):
        self.assertEqual(offers("nothing", "--"), set())
        for words in ([], ["tcsh"], ["bash", "zsh"]):
            done = subprocess.run([suite.REAPCHECK, "completion", *words], capture_output=True)
            self.assertEqual((done.returncode, done.stdout), (2, b""))
            self.assertIn(b"bash, zsh or fish", done.stderr)


class InAShell:
    """Types at a real shell, in which the line's first word then only notes its arguments."""

    def setUp(self):
        if not shutil.which(self.argv[0]):
            self.skipTest(f"{self.argv[0]} is not installed")
        self.home = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.home)
        (self.home / "z folder").mkdir()
        (self.home / "zf $(file)").touch()
        self.environment = {
            "PATH": f"{suite.REAPCHECK.parent}:/usr/bin:/bin",
            "HOME": str(self.home),
            "TERM": "dumb",
        }

    def type(self, text):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        argv = ["setsid", "--ctty", "--wait", *self.argv]
        with subprocess.Popen(argv, cwd=self.home, env=self.environment, **streams) as shell:
            os.close(theirs)
            try:
                os.write(ours, f"{self.set_up}; PS1=READY$((1))\n".encode())
                self.read_until(ours, b"READY1")
                os.write(ours, f"{text}\t\x01printf '<%s>' \x05; echo END$((1))\n".encode())
                shown = self.read_until(ours, b"END1")
            finally:
                shell.kill()
        return shown[shown.rindex("<" + text.split()[0]) : shown.rindex(">")].split("><")[1:]

    def read_until(self, fd, mark):
        shown = b""
        while mark not in shown:
            self.assertTrue(select.select([fd], [], [], 60)[0], shown)
            shown += os.read(fd, 4096)
        return shown.decode(errors="replace")

    def test_a_tab_completes_the_line(self):
        for typed, expected in LINES:
            with self.subTest(typed):
                self.assertEqual(self.type(typed), expected)


class Bash(InAShell, unittest.TestCase):
    argv = ("bash", "--norc", "--noprofile")
    set_up = 'eval "$(reapcheck completion bash)"'

    def test_sandman_is_completed_from_its_help(self):
        self.environment["SCRIPT"] = str(suite.ROOT / "ci" / "packaging" / "sandman.bash")
        self.set_up = '. "$SCRIPT"'
        self.assertEqual(self.type("sandman re"), ["reap"])
        self.assertEqual(self.type("sandman reap --d"), ["reap", "--dry-run"])
        self.assertEqual(self.type("sandman run --no-g"), ["run", "--no-guardian"])
        self.assertEqual(self.type("sandman run -- ls --no-g"), ["run", "--", "ls", "--no-g"])


class Zsh(InAShell, unittest.TestCase):
    argv = ("zsh", "--no-rcs")
    set_up = (
        "bindkey -e; unsetopt auto_remove_slash; autoload compinit; compinit -u;"
        ' eval "$(reapcheck completion zsh)"'
    )


class Fish(InAShell, unittest.TestCase):
    argv = ("fish", "--no-config", "-c", "reapcheck completion fish | source; complete -C $argv[1]")

    def type(self, text):
        """fish can say what it offers. A sole offer takes the place of the last word."""
        found = output(*self.argv, text, cwd=self.home, env=self.environment).splitlines()
        words = text.split("'")[0].split()[1:] + text.split("'")[1:]
        return [*words[:-1], found[0].split("\t")[0]] if len(found) == 1 else words


if __name__ == "__main__":
    suite.main()
