"""What may not hide a failure: a gap in the fake, a harmless rule, one refused signal."""

import json
import xml.etree.ElementTree as ET

import suite
from case import Case, faults, program


class Gaps(Case):
    LACKING = "create(); assert call('POST /swarm/init')[0] == 501\n"

    def test_a_gap_comes_first_and_a_failure_still_fails(self):
        junit = self.folder / "junit.xml"
        for rest, would_be in (("", "leak"), ("delete(); sys.exit(1)", "wrong")):
            result = suite.reapcheck("run", "--junit", junit, *program(self.LACKING + rest))
            self.assertEqual((result.verdict, result.run["would_be"]), ("unreached", would_be))
            self.assertRegex(result.run["reasons"][0], "lacks POST /swarm/init.*--engine")
            self.assertEqual(result.kinds, {"container"} if would_be == "leak" else set())
            self.assertEqual(result.status, 1)
            self.assertIsNotNone(ET.parse(junit).find(".//failure"))

    def test_a_gap_passes_nothing(self):
        result = self.judge("unreached", self.LACKING + "delete()")
        self.assertNotIn("would_be", result.run)
        self.judge(
            "unreached",
            self.LACKING + "delete(); sys.exit(1)",
            *faults("container.delete: fail"),
            exits=1,
        )

    def test_compare_sees_the_failure(self):
        paths = [self.folder / name for name in ("before.json", "after.json")]
        for path, code in zip(paths, ("create(); delete()", self.LACKING)):
            path.write_text(json.dumps(suite.reapcheck("run", *program(code)).report))
        compared = suite.reapcheck("compare", *paths)
        self.assertEqual((compared.status, len(compared.report["changes"]["broke"])), (1, 1))

    def test_a_search_blames_the_gap(self):
        code = """
            if create() == 201 and call("POST /containers/box/start")[0] != 204:
                call("POST /swarm/init")
            elif delete() != 204 and delete() != 204:
                sys.exit(1)
            """
        found = suite.reapcheck("explore", "--kinds", "errors", "--depth", 1, *program(code))
        self.assertEqual([run["finding"]["cause"] for run in found.runs[1:]], ["unreached/gap"])
        self.assertEqual(found.status, 1)


class Excuses(Case):
    def test_a_rule_that_only_took_time_excuses_no_failure(self):
        for rule, work in (
            ("system.version@1: delay 1ms", ""),
            ("system.version@1: delay 150ms", ""),
            ("system.version@1: apply, open event:x, abandon", ""),
            ("system.version@1: delay 1ms", "create(); delete()"),
        ):
            self.judge("wrong", f"call('GET /version'); {work}\ntypo", *faults(rule), exits=1)

    def test_a_fault_or_a_time_out_does(self):
        work = "call('GET /version'); create(); delete(); sys.exit(1)"
        self.judge("clean", work, *faults("system.version: fail"), exits=1)
        self.judge("clean", work, *faults("system.version: delay 150ms"), exits=1)
        gives_up = "send('GET /version').close(); sys.exit(1)"
        self.judge("clean", gives_up, *faults("system.version: wait hangup"), exits=1)

    def test_another_signal_or_time_out_is_a_way_of_removal(self):
        forced, kill = "container.delete[force=true]: fail", "container.kill[signal=KILL]: fail"
        for verdict, command, stop in (
            ("leak", "'sleep', '600'", "container.stop[signal=TERM]: fail"),
            ("leak", "'sleep', '600'", "container.stop[t=]: fail"),
            ("leak", "'server'", "container.stop: fail"),
            ("blocked", "'sleep', '600'", "container.stop: fail"),
        ):
            code = f"create(Cmd=[{command}]); call('POST /containers/box/start')\n"
            code += "delete(); sys.exit(1)"
            self.judge(verdict, code, *faults(forced, kill, stop), exits=1)


if __name__ == "__main__":
    suite.main()
