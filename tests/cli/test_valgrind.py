"""The verdict is the same with each version of Valgrind, though newer ones report more."""

import unittest

import suite


def judge(*fault):
    return suite.reapcheck("run", "--valgrind", "--", suite.TEST_BIN / "prober", *fault)


class Probing(unittest.TestCase):
    def test_a_call_on_a_descriptor_that_is_not_open_is_no_crash(self):
        result = judge()
        self.assertEqual(result.verdict, "unreached", result.text)
        self.assertLessEqual({"memory", "descriptor"}, set(result.run["checked"]))

    def test_a_leak_is_still_found(self):
        result = judge("leak")
        self.assertEqual((result.verdict, result.kinds), ("leak", {"descriptor"}), result.text)

    def test_an_error_after_many_such_calls_is_still_found(self):
        result = judge("overrun")
        self.assertEqual(result.verdict, "crash", result.text)
        self.assertIn("Invalid read", result.text)


if __name__ == "__main__":
    suite.main()
