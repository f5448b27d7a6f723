"""What the search must not take for a stall, or for progress."""

import unittest

import suite
from searching import explore
from test_way_in import program


class Stalls(unittest.TestCase):
    def test_a_slow_program_is_not_taken_for_one_that_polls(self):
        # Each would also exit 0 with the other answer, which would then hide the container.
        start = "import time; run('box', 'server', HostConfig={'AutoRemove': True})\n"
        pause = "inspect(); time.sleep(1.7); inspect(); time.sleep(0.7)"
        work = "for step in range(12): inspect(); execute('make', str(step)); time.sleep(0.2)"
        for code in (pause, work):
            found = explore("--max-runs", 1, *program(start + code))
            self.assertEqual(found.runs[0]["verdict"], "leak", found.text)
            self.assertNotIn("settled", found.report["search"])

    def test_an_answer_fits_a_command_that_differs_from_run_to_run(self):
        code = """
            run("db", "serve", "-l", "/in/fixed/text")
            run("box", "count", "-l", f"/in/{os.urandom(8).hex()}/text"); wait("box")
            assert inspect("db")["State"]["Running"]
            delete(); delete(name="db")
            """
        found = explore("--max-runs", 1, *program(code))
        self.assertEqual(found.runs[0]["verdict"], "clean", found.text)
        (settled,) = found.report["search"]["settled"]["processes"]
        self.assertEqual(settled["argv"], ["count", "-l", "/in/*/text"])

    def test_a_command_that_differs_from_run_to_run_is_no_sign_of_progress(self):
        code = """
            run("box", "count", os.urandom(8).hex()); run("db", "serve")
            for name in ("box", "db") * 3:
                inspect(name)
            sys.exit(1)
            """
        found = explore("--max-runs", 1, *program(code))
        self.assertEqual(found.runs[0]["verdict"], "leak", found.text)
        self.assertNotIn("settled", found.report["search"])


if __name__ == "__main__":
    suite.main()
