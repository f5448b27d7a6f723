"""Builds, on a real engine. Only Docker shows the containers of their steps."""

import re

import suite
from building import BuildsOnAnyEngine, BuildsOnDocker
from engine import Connection, Engine, tar_of
from real import OnRealEngine


class OnDocker(BuildsOnDocker, OnRealEngine):
    def stranger(self):
        """Another build's step, which only its age tells from one of ours."""
        step = self.engine.build(self.dockerfile("RUN false")).steps[0]
        self.forget_later("containers", step)
        return step

    def test_a_build_that_its_client_gives_up_leaves_nothing(self):
        relay = self.relay()
        connection = Connection(relay.address)
        context = tar_of({"Dockerfile": self.dockerfile("RUN echo begun; sleep 600")})
        connection.request("POST", "/build", context)
        with connection.getresponse() as reply:
            next(line for line in reply if b'"begun' in line)
        connection.close()
        self.assertEqual(relay.stop().verdict, "clean")


class OnPodman(BuildsOnAnyEngine, OnRealEngine):
    def test_a_step_that_is_kept_is_named(self):
        for line, query, kept in (
            ("RUN false", "", 1),
            ("ENV A=1", "rm=0", 1),
            ("RUN false", "forcerm=1", 0),
        ):
            with self.subTest(query):
                relay = self.relay()
                relay.build(self.dockerfile(line), query)
                result = relay.stop()
                named = re.findall(r"kept the build container (\w+)", result.run.get("error", ""))
                for step in named:
                    self.engine.must("DELETE", f"/containers/{step}?force=1")
                self.assertEqual((len(named), result.status == 2), (kept, bool(kept)), result.text)


def load_tests(loader, *_):
    return loader.loadTestsFromTestCase(OnPodman if Engine().is_podman() else OnDocker)


if __name__ == "__main__":
    suite.need_engine()
    suite.main()
