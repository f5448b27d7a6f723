"""Builds through the relay: cases that must hold on any engine."""

from engine import unique
from relayed import survivors


class BuildsOnAnyEngine:
    """Mixed into a Relayed."""

    def dockerfile(self, *lines):
        return "\n".join([f"FROM {self.image}", *lines])

    def has_image(self, name):
        return self.engine.request("GET", f"/images/{name}/json")[0] == 200

    def test_built_and_committed_images_count_and_are_removed(self):
        built, committed, dropped = (unique("made") + ":latest" for _ in range(3))
        relay = self.relay("--check", "images")
        relay.build(self.dockerfile("ENV A=1"), f"nocache=1&t={built}&t={dropped}")
        relay.must("DELETE", f"/images/{dropped}")
        nameless = relay.build(self.dockerfile("ENV A=2"), "nocache=1&q=1").output.strip()[-64:]
        box, repository = self.container(self.engine), committed.removesuffix(":latest")
        relay.must("POST", f"/commit?container={box}&repo={repository}", {})
        run = relay.stop().run
        names = sorted(("image", name) for name in (built, committed, nameless))
        self.assertEqual((survivors(run), run.get("error")), (names, None))
        self.assertEqual([name for _, name in names if self.has_image(name)], [])
        self.assertTrue(self.has_image(self.image))


class BuildsOnDocker(BuildsOnAnyEngine):
    """Also needs `stranger()`: the short id of someone else's container."""

    def test_a_failed_step_leaks_its_container_which_is_then_removed(self):
        relay = self.relay()
        built = relay.build(self.dockerfile("VOLUME /data", "RUN false"), "nocache=1")
        step = self.inspect(built.steps[-1])
        run = relay.stop().run
        left = [("container", step["Name"][1:]), ("volume", step["Mounts"][0]["Name"])]
        self.assertEqual((survivors(run), run.get("error")), (left, None))
        self.assertEqual(run["leaks"][0]["made_by"]["call"], "image.build")
        self.assert_gone("containers", step["Id"])
        self.assert_gone("volumes", left[1][1])
        self.assertFalse(self.has_image(step["Image"]))

    def test_a_program_may_remove_the_step_or_have_it_removed(self):
        relay = self.relay()
        relay.build(self.dockerfile("RUN false"), "forcerm=1")
        relay.must("DELETE", f"/containers/{relay.build(self.dockerfile('RUN false')).steps[0]}")
        self.assertEqual(relay.stop().verdict, "clean")

    def test_a_step_that_prints_another_containers_id_does_not_get_it_removed(self):
        other = self.stranger()
        line = f"RUN printf '%s\\n' ' ---> Running in {other}'; false"
        for query, leaks in (("rm=1", 1), ("forcerm=1", 0)):
            relay = self.relay()
            built = relay.build(self.dockerfile(line), query)
            self.assertIn({"stream": f" ---> Running in {other}\n"}, built.messages)
            self.assertEqual(len(relay.stop().run["leaks"]), leaks)
            self.assert_there("containers", other)
