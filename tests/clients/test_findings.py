"""Runs each replay command of docs/clients.md, which must end in a leak."""

import os
import shlex
import unittest

import clients
import engine
import suite
from running import PATIENCE, reapcheck

IMAGE = "alpine"


def replays():
    """The words after `reapcheck run` in each command that has a rule."""
    page = (suite.ROOT / "docs" / "clients.md").read_text().replace("\\\n", "")
    found = [
        [os.path.expandvars(word) for word in shlex.split(line)[2:]]
        for line in page.splitlines()
        if line.startswith("reapcheck run ") and "--fault" in line
    ]
    assert len(found) == page.count("--fault"), "a replay command was not understood"
    return found


class Case(unittest.TestCase):
    def confirm(self, commands, *options):
        self.assertTrue(commands)
        for words in commands:
            with self.subTest(shlex.join(words)):
                result = reapcheck("run", *PATIENCE, *options, *words)
                self.assertEqual(result.verdict, "leak", result.text)
                self.assertEqual(result.run["unfired"], [])


class OnTheFake(Case):
    def test_each_replay_leaks(self):
        self.confirm(replays())

    def test_each_program_is_clean_with_no_fault(self):
        for program in {tuple(words[words.index("--") :]) for words in replays()}:
            with self.subTest(shlex.join(program)):
                result = reapcheck("run", *PATIENCE, "--world", "strix", *program)
                self.assertEqual(result.verdict, "clean", result.text)


class OnARealEngine(Case):
    @unittest.skipUnless(suite.ENGINE, "REAPCHECK_TEST_ENGINE names no engine")
    def test_each_replay_that_needs_only_a_plain_image_leaks(self):
        plain = [words for words in replays() if any(IMAGE in word for word in words)]
        with engine.Engine().image() as image:
            commands = [[word.replace(IMAGE, image) for word in words] for words in plain]
            self.confirm(commands, "--engine", suite.ENGINE)


if __name__ == "__main__":
    clients.need_clients()
    os.environ["REAPCHECK_TEST_CLIENTS"] = str(clients.FOLDER)
    suite.main()
