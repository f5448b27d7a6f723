"""testcontainers with its defaults and no world."""

import unittest

import clients
import suite
from running import PROGRAMS, run, survivors

PROGRAM = (clients.PYTHON, PROGRAMS / "testcontainers_defaults.py")


class Defaults(unittest.TestCase):
    def test_each_container_comes_up_with_no_guess(self):
        for name in ("plain", "redis", "postgres"):
            with self.subTest(name):
                result = run(*PROGRAM, name)
                self.assertEqual(result.verdict, "clean", result.text)
                self.assertEqual(result.run.get("assumed", []), [])

    def test_the_image_s_own_volume_leaks_if_it_is_forgotten(self):
        result = run(*PROGRAM, "postgres", "--no-clean-up")
        self.assertEqual((result.verdict, survivors(result.run)), ("leak", {"volume": 1}))

    def test_the_reaper_clears_up_after_a_kill(self):
        result = run(*PROGRAM, "postgres", faults=["exec.create@1: kill"])
        self.assertEqual(result.verdict, "clean", result.text)

    def test_a_failed_delete_leaks_since_the_reaper_is_removed_at_exit(self):
        result = run(*PROGRAM, "plain", faults=["container.delete@1: fail 500"])
        self.assertEqual((result.verdict, survivors(result.run)), ("leak", {"container": 1}))


if __name__ == "__main__":
    clients.need_clients()
    suite.main()
