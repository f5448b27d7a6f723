"""--check images, execs and files."""

import json
import shlex

import suite
from case import Case, faults, program

TAG = "assert call('POST /images/base/tag?repo=job&tag=1')[0] == 201\n"
UNTAG = "call('DELETE /images/job:1')\n"
GIVE_UP = "start(); execute('sleep', '600')[1].close()\n"
CHECKPOINT = "control('GET checkpoint')\n"
LIFE = "create(); delete()\n"


def named(result, fate="leaks"):
    return [(each["kind"], each["name"]) for each in result.run[fate]]


class Images(Case):
    def check(self, verdict, code, *args, **options):
        return self.judge(verdict, code, "--check", "images", *args, **options)

    def test_a_tag_survives_until_it_is_removed(self):
        result = self.check("leak", TAG)
        self.assertEqual(named(result), [("image", "job:1")])
        self.assertRegex(result.text, r"made by #1 image.tag\n( {8}.*\n)* +removal was never")
        self.check("clean", TAG + "call('DELETE /images/docker.io/library/job:1')")

    def test_a_pull_is_no_survivor_even_over_a_tag(self):
        pull = "read_head(send('POST /images/create?fromImage=job&tag=1'))\n"
        self.check("clean", LIFE + pull)
        self.check("clean", TAG + pull)

    def test_a_moved_tag_survives_until_it_is_moved_back(self):
        move = "old = call('GET /images/job:1/json')[1]['Id']\n" + TAG
        back = "call(f'POST /images/{old}/tag?repo=job&tag=1')"
        self.assertIn("job:1: moved from another image", self.check("leak", move).text)
        self.check("clean", move + back)
        self.check("clean", LIFE + "call('POST /images/base/tag?repo=base')")

    def test_tries_by_name_or_id_count_and_can_be_blocked(self):
        by_id = "call('DELETE /images/' + call('GET /images/base/json')[1]['Id'][:19])\n"
        for removal in (UNTAG, by_id):
            code = TAG + removal + "sys.exit(1)"
            leak = self.check("leak", code, *faults("image.delete@1: fail"), exits=1)
            self.assertEqual([each["status"] for each in leak.run["leaks"][0]["attempts"]], [500])
            self.check("blocked", code, *faults("image.delete: fail"), exits=1)
        self.check("leak", TAG + UNTAG, *faults("image.delete[force=false]: fail 409"))

    def test_a_tag_can_be_allowed(self):
        result = self.check("clean", TAG, "--allow", "image:job:*")
        self.assertEqual(named(result, "allowed"), [("image", "job:1")])
        self.check("leak", TAG, "--allow", "image:other:*")

    def test_explore_names_the_causes_and_saves_the_check(self):
        code = "if call('POST /images/base/tag?repo=job&tag=1')[0] == 201: " + UNTAG
        options = ("--depth", 1, "--kinds", "errors,lost-replies", "--check", "images")
        result = suite.reapcheck("explore", *options, "--save", self.folder, *program(code))
        self.assertIn("leaves an image: it gives up when the removal fails", result.text)
        self.assertIn("leaves an image: it never learns that it made one", result.text)
        self.assertIn("could not remove an image", result.text)
        saved = sorted(self.folder.glob("*.json"))
        self.assertEqual({json.loads(path.read_text())["check"] for path in saved}, {"images"})
        again = suite.reapcheck("run", self.folder, *program(code))
        self.assertEqual({run["verdict"] for run in again.runs}, {"leak", "wrong"})


class Execs(Case):
    def check(self, verdict, code, *args, **options):
        return self.judge(verdict, code, "--check", "execs", *args, **options)

    def test_it_survives_in_a_container_that_stays(self):
        only = [("exec", "sleep 600")]
        self.check("clean", GIVE_UP + "delete()")
        self.assertEqual(self.check("leak", GIVE_UP).kinds, {"container"})
        self.assertEqual(named(self.check("leak", GIVE_UP, "--allow", "container")), only)
        self.check("clean", GIVE_UP, "--allow", "container", "--allow", "exec:sleep *")
        world = self.write("world.json", bystanders={"containers": [{"name": "box"}]})
        result = self.check("leak", "execute('sleep', '600')", "--world", world)
        self.assertEqual(named(result), only)

    def test_it_is_blocked_only_if_nothing_could_stop_it(self):
        code, stuck = GIVE_UP + "delete(); sys.exit(1)", "container.delete: fail"
        self.assertEqual(self.check("leak", code, *faults(stuck), exits=1).kinds, {"exec"})
        rules = faults("container.*@3+: fail", "exec.create@2+: fail")
        self.check("blocked", code, *rules, exits=1)

    def test_a_detached_or_attended_exec_was_not_given_up(self):
        detached = """start()
made = call('POST /containers/box/exec', {'Cmd': ['sleep', '600']})[1]
assert call(f"POST /exec/{made['Id']}/start", {'Detach': True})[0] == 200
"""
        self.check("clean", detached + CHECKPOINT, "--allow", "container")
        attended = "start(); held = execute('sleep', '600')\n" + CHECKPOINT + "delete()"
        self.check("clean", attended, "--allow", "socket")


class Files(Case):
    def check(self, verdict, code, *args):
        prelude = LIFE + "os.chdir(os.environ['TMPDIR'])\n"
        return self.judge(verdict, prelude + code, "--check", "files", *args)

    def test_the_top_entries_survive_and_no_link_is_followed(self):
        kept = self.write("kept/file.json")
        code = f"os.makedirs('work/a'); os.symlink({str(kept.parent)!r}, 'link'); open('log', 'w')"
        result = self.check("leak", code)
        self.assertEqual(named(result), [("file", "link"), ("file", "log"), ("file", "work")])
        self.assertIn("file link: a link in TMPDIR", result.text)
        self.assertTrue(kept.exists())
        self.check("clean", code, "--allow", "file:l*", "--allow", "file:work")

    def test_a_name_stays_text(self):
        result = self.check("leak", r"open(b'\x1b[2J\n\xff', 'w')")
        self.assertEqual(named(result), [("file", "\x1b[2J\n\ufffd")])
        self.assertNotIn("\x1b", result.text)

    def test_what_a_runtime_keeps_does_not_count(self):
        result = self.check("clean", "os.mkdir('node-compile-cache'); os.mkdir('hsperfdata_me')")
        self.assertIn("file", result.run["checked"])

    def test_a_tmpdir_that_is_gone_is_empty_and_one_that_is_a_link_is_unchecked(self):
        remove = "os.rmdir(os.environ['TMPDIR'])\n"
        self.assertIn("file", self.check("clean", remove).run["checked"])
        link = f"os.symlink({str(self.write('a.json').parent)!r}, os.environ['TMPDIR'])"
        self.assertIn("file", self.check("clean", remove + link).run["unchecked"])


class Asking(Case):
    ALL_THREE = TAG + GIVE_UP + "os.mkdir(os.environ['TMPDIR'] + '/work')"

    def test_they_are_off_by_default(self):
        result = self.judge("clean", self.ALL_THREE, "--allow", "container")
        self.assertLessEqual({"image", "exec", "file"}, set(result.run["unchecked"]))
        self.judge("unreached", TAG)

    def test_the_option_and_the_scenario_add_up_and_the_replay_has_the_option(self):
        scenario = self.write("s.json", check="Images", allow=["container"])
        result = self.judge("leak", self.ALL_THREE, scenario, "--check", "files, execs")
        self.assertEqual(result.kinds, {"image", "exec", "file"})
        self.assertEqual(shlex.split(result.run["replay"])[3:5], ["--check", "execs,files"])

    def test_a_mistake_is_named(self):
        for args, said in (
            (("--check", "images,exec"), 'unknown check "exec"; did you mean "execs"?'),
            (("--check", ","), "names nothing to check"),
            ((self.write("s.json", check="flies"),), 'unknown check "flies"'),
        ):
            result = suite.reapcheck("run", *args, "--", "true")
            self.assertEqual(result.status, 2)
            self.assertIn(said, result.text)


if __name__ == "__main__":
    suite.main()
