"""Tags, execs, events and pauses, on a real engine."""

import suite
from checked import ChecksOnAnyEngine
from real import OnRealEngine


class Checks(ChecksOnAnyEngine, OnRealEngine):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.other = cls.enterClassContext(cls.engine.image(files={"/other": b""}))


if __name__ == "__main__":
    suite.need_engine()
    suite.main()
