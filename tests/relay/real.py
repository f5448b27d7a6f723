"""The base of the relay's tests on a real engine, which others may be using."""

from engine import Engine
from relayed import Relayed


class OnRealEngine(Relayed):
    @classmethod
    def setUpClass(cls):
        cls.engine = Engine()
        cls.image = cls.enterClassContext(cls.engine.image())

    def setUp(self):
        self.made = {"containers": [], "networks": [], "volumes": []}
        self.addCleanup(self.clear)

    def forget_later(self, kind, name):
        self.made[kind].append(name)

    def clear(self):
        for kind, names in self.made.items():
            for name in names:
                self.engine.request("DELETE", f"/{kind}/{name}?force=1&v=1")

    def assert_all_gone(self, run):
        for life in run["resources"]:
            self.assert_gone(f"{life['kind']}s", life["id"])
