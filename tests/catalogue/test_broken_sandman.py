"""The driver does not hide a sandman that forgets a sandbox."""

import os
import unittest

from suite import TEST_BIN, main, reapcheck


class Broken(unittest.TestCase):
    def test_freeing_the_manager_does_not_make_up_for_the_clean_up(self):
        env = {**os.environ, "LD_PRELOAD": str(TEST_BIN / "libidle-cleanup.so")}
        result = reapcheck("run", "socket/after-clean-up", env=env)
        self.assertEqual((result.verdict, result.kinds), ("leak", {"container"}), result.text)
        self.assertIn("forgotten: scan-1", result.run["program"]["output"])


if __name__ == "__main__":
    main()
