"""The man pages say what --help says, and the programs run anywhere."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import suite

COMMANDS = {
    suite.REAPCHECK: {"run", "explore", "record", "compare", "serve", "list", "completion"},
    suite.SANDMAN: {"run", "ps", "reap"},
}


def output(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, check=True, **options)
    assert not done.stderr, done.stderr
    return done.stdout


def options_in(lines):
    """Each option on these lines, with the name of its value or ""."""
    pattern = r"(?:^|, )(--[a-z-]+)(?: ([A-Z]\S*|unix:\S+))?"
    return {found for line in lines for found in re.findall(pattern, line.strip())}


def options_of(program, command):
    text = output(program, command, "--help")
    return options_in(re.findall(r"^ {2,6}(-.*?)(?:  |$)", text, re.M))


def man_page(program):
    return suite.BUILD / "ci" / "packaging" / f"{program.name}.1"


def man_tags(program, section):
    text = man_page(program).read_text().split(f".SH {section}\n")[1].split(".SH ")[0]
    return [re.sub(r"^\.B |\\f.|\\", "", tag) for tag in re.findall(r"^\.TP\n(.*)", text, re.M)]


class Help(unittest.TestCase):
    def test_every_command_has_an_example_and_a_version(self):
        for program, commands in COMMANDS.items():
            for command in ([], *([name] for name in commands)):
                with self.subTest(program=program.name, command=command):
                    text = output(program, *command, "--help")
                    self.assertRegex(text, rf"Examples?:\n +{program.name} ")
                    version = output(program, *command, "--version")
                    self.assertRegex(version, rf"^{program.name} \d+\.\d+\.\d+\n$")


class Programs(unittest.TestCase):
    def test_no_library_is_loaded_from_the_current_folder(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "libc.so.6").write_text("no library")
            output(suite.SANDMAN, "--version", cwd=folder)
            self.assertIn("1 clean", output(suite.REAPCHECK, "run", "ports/late", cwd=folder))


class ManPages(unittest.TestCase):
    def test_commands_and_options_are_those_of_the_help(self):
        for program, commands in COMMANDS.items():
            with self.subTest(program.name):
                self.assertEqual(set(man_tags(program, "COMMANDS")), commands)
                offered = set().union(*(options_of(program, command) for command in commands))
                self.assertEqual(options_in(man_tags(program, "OPTIONS")), offered)

    def test_they_are_typeset_without_a_warning_and_name_the_version(self):
        for program in COMMANDS:
            text = output("groff", "-man", "-ww", "-Tascii", "-P-cbou", man_page(program))
            self.assertIn(output(program, "--version").strip(), text)


if __name__ == "__main__":
    suite.main()
