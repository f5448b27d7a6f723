"""What a report says must agree with its trace."""

import suite
from case import Case, faults, program


class Sentences(Case):
    def test_calls_are_numbered_without_holes(self):
        rules = faults("container.create: delay 1ms, delay 1ms", "container.delete: fail")
        result = self.judge(
            "blocked", "create(); inspect(); delete(); sys.exit(1)", "--verbose", *rules, exits=1
        )
        self.assertRegex(
            result.text, r"(?s)#1 +container.create.*#2 +container.inspect.*#3 +container.delete"
        )
        self.assertIn("#3 container.delete ?force=1&v=1: failed", result.text)

    def test_a_refused_prune_is_an_attempt(self):
        code = "create(); call('POST /containers/prune')"
        result = self.judge("leak", code, *faults("container.prune: fail"))
        self.assertNotIn("never tried", result.text)
        self.assertEqual(result.run["leaks"][0]["attempts"][0]["call"], "container.prune")

    def about(self, kinds, code, cause, depth=1):
        found = suite.reapcheck("explore", "--kinds", kinds, "--depth", depth, *program(code))
        return [run["about"] for run in found.runs[1:] if run["finding"]["cause"] == cause][0]

    def test_a_handler_that_makes_calls_does_not_end_at_once(self):
        code = """
            def stop_and_die(*_):
                call('POST /containers/box/stop?t=0')
                signal.signal(15, signal.SIG_DFL)
                os.kill(os.getpid(), 15)
            signal.signal(15, stop_and_die)
            create(); delete()
            """
        self.assertIn("makes more calls", self.about("cancels", code, "leak/ends-on-SIGTERM"))

    def test_a_fault_inside_the_clean_up_does_not_skip_it(self):
        code = "create(); assert call('POST /containers/box/stop')[0] != 500; delete()"
        about = self.about("errors", code, "leak/no-clean-up/container.stop")
        self.assertIn("breaks off its clean-up", about)

    def test_a_removal_that_is_refused_was_not_interrupted(self):
        code = """
            seen = count_signals(2, 15)
            start(); inspect(); delete("v=1" if len(seen) > 1 else "force=1&v=1")
            call("GET /_ping")
            """
        self.assertIn("is refused while", self.about("cancels", code, "leak/interrupted"))


if __name__ == "__main__":
    suite.main()
