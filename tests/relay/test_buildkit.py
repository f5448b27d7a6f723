"""BuildKit through the relay, by both ways that clients ask for it."""

import json
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlencode

import clients
import suite
from engine import Connection, Engine, unique
from real import OnRealEngine
from relayed import survivors
from waiting import read_line


class Building(OnRealEngine):
    def tag(self):
        name = f"{unique('made')}:latest"
        self.addCleanup(self.engine.request, "DELETE", f"/images/{name}?noprune=1")
        return name

    def dockerfile(self, line=None):
        """With no line, it gives an image that nobody has built."""
        return f"FROM {self.image}\n{line or 'LABEL ' + unique('label') + '=1'}\n"

    def id_of(self, name):
        status, image = self.engine.request("GET", f"/images/{name}/json")
        self.assertIn(status, (200, 404))
        return image["Id"] if status == 200 else None

    def assert_survivors(self, relay, *names):
        run = relay.stop().run
        expected = sorted(("image", name.removeprefix("sha256:")) for name in names)
        self.assertEqual((survivors(run), run.get("error")), (expected, None))


class Cases:
    """Needs `build(via, dockerfile, *names)`, which gives the image's id, or None if it fails."""

    def test_what_is_built_counts_until_the_program_removes_it(self):
        kept, dropped = self.tag(), self.tag()
        relay = self.relay("--check", "images")
        named = self.build(relay, self.dockerfile(), kept, dropped)
        nameless = self.build(relay, self.dockerfile())
        relay.must("DELETE", f"/images/{dropped}")
        self.assert_survivors(relay, kept, nameless)
        self.assertEqual([self.id_of(image) for image in (named, nameless)], [None, None])
        self.assertIsNotNone(self.id_of(self.image))

    def test_unchecked_it_is_removed_all_the_same_and_a_moved_name_goes_back(self):
        name = self.tag()
        theirs = self.build(self.engine, self.dockerfile(), name)
        relay = self.relay()
        ours = self.build(relay, self.dockerfile(), name)
        self.assertEqual(self.id_of(name), ours)
        self.assert_survivors(relay)
        self.assertEqual((self.id_of(name), self.id_of(ours)), (theirs, None))

    def test_an_image_that_the_cache_gives_again_stays_its_first_builders(self):
        dockerfile, name = self.dockerfile(), self.tag()
        theirs = self.build(self.engine, dockerfile)
        self.addCleanup(self.engine.request, "DELETE", f"/images/{theirs}?noprune=1")
        relay = self.relay("--check", "images")
        self.assertEqual(self.build(relay, dockerfile), theirs)
        self.assert_survivors(relay)
        self.assertEqual(self.id_of(theirs), theirs)

        self.build(self.engine, dockerfile, self.tag())
        relay = self.relay("--check", "images")
        self.assertEqual(self.build(relay, dockerfile, name), theirs)
        self.assert_survivors(relay, name)
        self.assertEqual((self.id_of(name), self.id_of(theirs)), (None, theirs))

    def test_a_build_that_fails_leaves_nothing(self):
        relay = self.relay("--check", "images")
        self.assertIsNone(self.build(relay, self.dockerfile("RUN false"), self.tag()))
        self.assert_survivors(relay)


class ByTheBuildCall(Cases, Building):
    """Podman takes the call, and uses its own builder."""

    def build(self, via, dockerfile, *names):
        query = [("version", 2), ("forcerm", 1), *(("t", name) for name in names)]
        messages = via.build(dockerfile, urlencode(query)).messages
        ids = [m["aux"]["ID"] for m in messages if isinstance(m.get("aux"), dict)]
        return ids[-1] if ids else None


class ByBuildx(Cases, Building):
    def buildx(self, via, dockerfile, *args, bake=None):
        """Starts it in a folder of its own, which is returned too."""
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (home / "Dockerfile").write_text(dockerfile)
        (home / "docker-bake.json").write_text(json.dumps({"target": bake}))
        env = {**clients.environment(home), "DOCKER_HOST": via.address}
        argv = [clients.BUILDX, *args, "--progress=plain"]
        process = subprocess.Popen(argv, cwd=home, env=env, stderr=subprocess.PIPE, bufsize=0)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process, home

    def build(self, via, dockerfile, *names):
        tags = (f"--tag={name}" for name in names)
        process, home = self.buildx(via, dockerfile, "build", "--iidfile=id", *tags, ".")
        process.communicate(timeout=suite.DEADLINE)
        return (home / "id").read_text() if process.returncode == 0 else None

    def test_builds_that_share_a_connection_are_told_apart(self):
        one, two, three = self.tag(), self.tag(), self.tag()
        targets = {
            "one": {"tags": [one], "labels": {"name": one}},
            "two": {"tags": [two], "labels": {"name": two}},
            "unstored": {"tags": [three], "output": ["type=cacheonly"]},
        }
        relay = self.relay("--check", "images")
        process, _ = self.buildx(relay, self.dockerfile(), "bake", *targets, bake=targets)
        errors = process.communicate(timeout=suite.DEADLINE)[1]
        self.assertEqual(process.returncode, 0, errors)
        images = [self.id_of(one), self.id_of(two)]
        self.assert_survivors(relay, one, two)
        self.assertEqual([self.id_of(image) for image in images], [None, None])

    def test_a_name_that_appears_during_a_build_cut_short_is_named_and_spared(self):
        for end in (subprocess.Popen.terminate, subprocess.Popen.kill):
            name, unborn, relay = self.tag(), self.tag(), self.relay("--check", "images")
            dockerfile = self.dockerfile(f"RUN echo $((6 * 7))begun {name}; sleep 600")
            process, _ = self.buildx(relay, dockerfile, "build", "-t", name, "-t", unborn, ".")
            read_line(process.stderr, "42begun")
            theirs = self.build(self.engine, self.dockerfile(), name)
            end(process)
            process.communicate(timeout=suite.DEADLINE)
            run = relay.stop().run
            self.assertEqual(survivors(run), [])
            self.assertEqual(run["error"], f"cannot follow, and will not remove, the image {name}")
            self.assertEqual(self.id_of(name), theirs)


class WithNoBuildKit(Building):
    """Podman has none, so Buildx would need a builder's image from a registry."""

    def test_the_refusal_is_passed_on(self):
        relay = self.relay("--check", "images")
        connection = Connection(relay.address)
        self.addCleanup(connection.close)
        connection.request("POST", "/grpc", headers={"Connection": "Upgrade", "Upgrade": "h2c"})
        self.assertEqual(connection.getresponse().status, 404)
        self.assert_survivors(relay)


def load_tests(loader, *_):
    classes = ByTheBuildCall, WithNoBuildKit if Engine().is_podman() else ByBuildx
    return loader.suiteClass(map(loader.loadTestsFromTestCase, classes))


if __name__ == "__main__":
    suite.need_engine()
    clients.need_clients()
    suite.main()
