"""Builds, with a fake for the relay's engine."""

import suite
from building import BuildsOnDocker
from relayed import Relayed
from serving import Server

OTHER = "ab" * 32


class Builds(BuildsOnDocker, Relayed):
    def setUp(self):
        world = {
            "images": [{"name": "*-made-*", "missing": True}],
            "bystanders": {"containers": [{"name": "other", "id": OTHER, "state": "exited"}]},
            "build_steps": [
                {"line": "RUN printf*", "stdout": f" ---> Running in {OTHER[:12]}\n", "exit": 1}
            ],
        }
        self.engine = self.enterContext(Server(world=world))

    def stranger(self):
        return OTHER[:12]

    def test_a_step_that_cannot_be_looked_up_is_an_error(self):
        self.engine.rules("container.inspect: fail")
        relay = self.relay()
        relay.build(self.dockerfile("RUN false"))
        self.assertIn("cannot tell whether call #1 left the container", relay.stop().run["error"])


if __name__ == "__main__":
    suite.main()
