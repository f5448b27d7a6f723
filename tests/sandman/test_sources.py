"""Sources: what stays read-only in them, and that binding them leaves nothing on the host."""

import os
import signal
import subprocess
import sys
import tempfile
import unittest
from contextlib import contextmanager
from pathlib import Path

import suite
from engine import Engine
from processes import DEADLINE, environment, sandman, started
from serving import Server
from waiting import read_line, until


class Sources(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def make(self, tree):
        """A path that ends in / is a folder, and a text that starts with -> a link."""
        for name, text in tree.items():
            path = self.root / name
            (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
            if text.startswith("->"):
                path.symlink_to(text[2:])
            elif not name.endswith("/"):
                path.write_text(text)

    def listing(self, folder):
        top = self.root / folder
        return sorted(str(path.relative_to(top)) for path in top.rglob("*"))

    def line(self, *sources):
        words = [word for source in sources for word in ("--source", f"{self.root}/{source}")]
        return ["run", "-q", "--no-caido", "--image", self.image, *words]

    @contextmanager
    def sandbox(self, *sources):
        """Gives the command's process and its container's id."""
        with started(self.engine.address, suite.SANDMAN, *self.line(*sources)) as run:
            yield run, read_line(run.stdout)
            run.terminate()
            run.wait(DEADLINE)


class OnTheFake(Sources):
    image = "sandbox:1"

    def setUp(self):
        super().setUp()
        self.engine = self.enterContext(Server())

    def mounts(self, *sources):
        with self.sandbox(*sources) as (_, container):
            mounts = self.engine.must("GET", f"/containers/{container}/json")["HostConfig"][
                "Mounts"
            ]
        return [
            m["Target"].removeprefix("/workspace/") + (":ro" if m.get("ReadOnly") else "")
            for m in mounts
        ]

    def test_what_the_metadata_points_to_is_read_only_too(self):
        cases = {
            "file": ({".git": "gitdir: meta\r\n", "meta/": ""}, [".git:ro", "meta:ro"]),
            "long": ({".git": "gitdir: meta" + "\n" * 9000, "meta/": ""}, [".git:ro", "meta:ro"]),
            "link": ({".git": "->meta", "meta/": ""}, ["meta:ro"]),
            "both": ({".git": "->f", "f": "gitdir: meta", "meta/": ""}, ["f:ro", "meta:ro"]),
            "deep": ({".agents": "->a/b/c", "a/b/c/": ""}, ["a", "a/b", "a/b/c:ro"]),
            "hooks": ({".git/hooks": "->../h", ".git/up": "->..", "h/": ""}, [".git:ro", "h:ro"]),
            "worktree": (
                {".git": "gitdir: bare/worktrees/w", "bare/worktrees/w/commondir": "../..\n"},
                [".git:ro", "bare:ro"],
            ),
            "outside": ({".git": "gitdir: ..", ".codex": "->../file"}, [".git:ro"]),
            "nowhere": ({".git": "gitdir: absent", ".codex": "->.codex"}, [".git:ro"]),
        }
        for name, (tree, expected) in cases.items():
            with self.subTest(name):
                self.make({f"{name}/{path}": text for path, text in tree.items()})
                self.assertEqual(self.mounts(name), [name, *(f"{name}/{m}" for m in expected)])

    def test_metadata_is_read_only_through_every_source_that_reaches_it(self):
        self.make({"all/app/.git/": "", "all/lib/.git/": "", "other/": ""})
        self.assertEqual(
            self.mounts("all", "all/app", "all/lib", "other:all/lib"),
            [
                "all",
                "all/app",
                "all/app/.git:ro",
                "all/lib",
                "app",
                "app/.git:ro",
                "lib",
                "lib/.git:ro",
            ],
        )

    def test_a_source_that_cannot_be_bound_safely_is_refused(self):
        self.make({"own/.git": "gitdir: .", "a/file": "", "a/out": "->../b", "b/": ""})
        for sources, words in (
            (["own"], "is its own git folder"),
            (["a", "b:a/file/x"], "a/file/x: Not a directory"),
            (["a", "b:a/new/x", "b:a/out/x"], "a/out/x"),
        ):
            done = sandman(self.engine.address, *self.line(*sources), "true")
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertIn(words, done.stderr)
        self.assertEqual((self.listing("a"), self.listing("b")), (["file", "out"], []))

    def test_a_mount_point_that_we_may_not_make_is_left_to_the_engine(self):
        self.make({"a/": "", "b/": ""})
        (self.root / "a").chmod(0o555)
        drop = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        line = [*(drop if os.geteuid() == 0 else []), suite.SANDMAN, *self.line("a", "b:a/sub")]
        done = subprocess.run(
            [*line, "true"],
            env=environment(self.engine.address),
            input="",
            capture_output=True,
            text=True,
            timeout=DEADLINE,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, "a/sub.*Permission denied.*will stay")

    def test_mount_points_stay_until_their_last_sandbox_has_gone(self):
        self.make({"a/kept/": "", "b/": ""})
        sources = ["a:app", "b:app/sub/deep", "b:app/kept"]
        with self.sandbox(*sources) as (first, _), self.sandbox(*sources):
            first.terminate()
            first.wait(DEADLINE)
            self.assertEqual(self.listing("a"), ["kept", "sub", "sub/deep"])
        self.assertEqual(self.listing("a"), ["kept"])

    def test_mount_points_go_after_a_failure_or_a_kill_but_new_files_stay(self):
        self.make({"a/": "", "b/": ""})
        sources = ["a:app", "b:app/sub/deep"]
        with self.sandbox(*sources) as (run, _):
            self.make({"a/sub/output": ""})
            os.killpg(run.pid, signal.SIGKILL)
            until(lambda: self.listing("a") == ["sub", "sub/output"], "the guardian")
        self.engine.rules("image.inspect: fail 500")
        done = sandman(self.engine.address, *self.line(*sources), "--no-guardian", "true")
        self.assertEqual((done.returncode, self.listing("a")), (125, ["sub", "sub/output"]))


class OnARealEngine(Sources):
    engine = Engine()

    def test_metadata_cannot_be_changed_and_nothing_is_left(self):
        self.image = self.enterContext(self.engine.image())
        self.make({"a/.git": "gitdir: x/meta", "a/x/meta/": "", "a/.codex": "->y", "a/y/": ""})
        self.make({"b/file": "from b\n"})
        script = "touch x/meta/f .codex/f; mv x z; touch x/new; cat sub/deep/file"
        line = [*self.line("a:app", "b:app/sub/deep"), "--no-guardian", "-w", "/workspace/app"]
        done = sandman(self.engine.address, *line, "sh", "-c", script)
        self.assertEqual((done.returncode, done.stdout), (0, "from b\n"), done.stderr)
        self.assertEqual(self.listing("a"), [".codex", ".git", "x", "x/meta", "x/new", "y"])


if __name__ == "__main__":
    if "OnARealEngine" in sys.argv:
        suite.need_engine()
    suite.main()
