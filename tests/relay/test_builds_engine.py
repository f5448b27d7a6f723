"""Builds, on a real engine."""

import suite
from building import BuildsOnAnyEngine
from engine import Connection, tar_of
from real import OnRealEngine


class Builds(BuildsOnAnyEngine, OnRealEngine):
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


if __name__ == "__main__":
    suite.need_engine()
    suite.main()
