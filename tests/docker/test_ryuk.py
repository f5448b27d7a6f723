"""Ryuk, the reaper of Testcontainers: what it removes, when, and when not."""

import contextlib
import sys
import unittest
from pathlib import Path

import suite
from common import FakeCase
from waiting import until

HERE = Path(__file__).resolve().parent / "ryuk"
OURS = {"session": "one"}


class Ryuk(FakeCase):
    common_images = True

    def ryuk(self, *env, image="testcontainers/ryuk:0.11.0"):
        host = {"AutoRemove": True, "PublishAllPorts": True}
        self.start("ryuk", host, Image=image, Env=env, ExposedPorts={"8080/tcp": {}}, Labels=OURS)

    def lease(self, line=b"label=session%3Done\n"):
        link = self.dial("ryuk", 8080)
        link.sendall(line)
        self.assertEqual(link.recv(4), b"ACK\n")
        return link

    def leaks(self):
        return sorted(leak["name"] for leak in self.verdict()["leaks"])

    def test_what_fits_is_removed_at_the_verdict_and_the_trace_says_so(self):
        self.serve()
        self.ryuk("RYUK_RECONNECTION_TIMEOUT=1h30m")
        link = self.lease()
        for kind in ("network", "volume"):
            self.must("POST", f"/{kind}s/create", {"Name": "ours", "Labels": OURS})
            self.must("POST", f"/{kind}s/create", {"Name": f"other-{kind}"})
        self.start("db", {"NetworkMode": "ours"}, Image="postgres", Labels=OURS)
        self.must("POST", "/commit?container=db&repo=snapshot", {})
        self.start("stranger", Image="nginx", Labels={"session": "two"})
        link.close()
        self.assertEqual(self.state("db"), "running 0")
        self.assertEqual(self.leaks(), ["other-network", "other-volume", "stranger"])
        for what in ("container db", "network ours", "volume ours", "image snapshot"):
            self.assertIn(f"Ryuk removes the {what}", str(self.verdict()["trace"]))

    def test_what_is_in_use_stays(self):
        self.serve()
        self.ryuk()
        for kind in ("network", "volume"):
            self.must("POST", f"/{kind}s/create", {"Name": kind, "Labels": OURS})
        self.start("user", {"NetworkMode": "network", "Binds": ["volume:/v"]}, Image="nginx")
        self.lease().close()
        self.assertEqual(self.leaks(), ["network", "user", "volume"])

    def test_nothing_is_removed_while_a_lease_is_open_or_it_is_paused(self):
        self.serve()
        self.ryuk()
        first, second = self.lease(), self.lease()
        self.create("box", Labels=OURS)
        first.close()
        self.assertEqual(self.leaks(), ["box", "ryuk"])
        self.must("POST", "/containers/ryuk/pause")
        second.close()
        self.assertEqual(self.leaks(), ["box", "ryuk"])
        self.must("POST", "/containers/ryuk/unpause")
        self.assertEqual(self.leaks(), [])

    def test_removed_first_it_removes_nothing(self):
        self.serve()
        self.ryuk()
        self.create("box", Labels=OURS)
        self.lease().close()
        self.must("DELETE", "/containers/ryuk?force=1")
        self.assertEqual(self.leaks(), ["box"])

    def test_stopped_with_no_lease_it_reaps_at_once(self):
        self.serve()
        self.ryuk("RYUK_RECONNECTION_TIMEOUT=1h")
        self.create("box", Labels=OURS)
        link = self.lease()
        link.shutdown(1)
        self.assertEqual(link.recv(1), b"")
        self.must("POST", "/containers/ryuk/stop?t=600")
        self.assertEqual(self.state("box"), "gone")

    def test_with_no_client_it_gives_up(self):
        self.serve()
        self.create("box", Labels=OURS)
        self.ryuk("RYUK_CONNECTION_TIMEOUT=10ms")
        until(lambda: self.state("ryuk") == "gone", "its removal")
        self.assertEqual(self.leaks(), ["box"])

    def test_bad_lines_remove_nothing(self):
        self.serve()
        self.ryuk()
        self.create("box", Labels=OURS)
        for line in (b"&\n", b"colour=red\n", b"\xff\0%zz\n", b"label=session%3Done&label=more\n"):
            self.lease(line).close()
        endless = self.dial("ryuk", 8080)
        with contextlib.suppress(ConnectionError):
            endless.sendall(b"x" * 200_000)
            self.assertEqual(endless.recv(1), b"")
        self.assertEqual(self.leaks(), ["box"])

    def test_a_filter_that_takes_a_bystander_is_wrong(self):
        self.serve({"bystanders": {"containers": [{"name": "neighbour", "labels": OURS}]}})
        self.ryuk()
        self.lease().close()
        self.assertEqual(self.verdict()["verdict"], "wrong")

    def test_a_world_can_name_a_copy(self):
        self.serve({"images": [{"name": "corp/reaper", "ryuk": True}]})
        self.ryuk(image="corp/reaper")
        self.create("box")
        self.lease(b"name=^box$\r\n").close()
        self.assertEqual(self.leaks(), [])


class Reports(unittest.TestCase):
    def judge(self, verdict, scenario, *args):
        program = (sys.executable, HERE / "session.py", *args)
        result = suite.reapcheck("run", "--strict", HERE / scenario, "--", *program)
        self.assertEqual(result.verdict, verdict, result.text)
        return result

    def test_a_broken_link_costs_live_containers_unless_it_is_made_again(self):
        result = self.judge("wrong", "link-breaks.json", "long-test")
        self.assertLess(result.text.index("Ryuk removes"), result.text.index("program exited"))
        self.judge("clean", "link-breaks.json", "long-test", "--fixed")

    def test_a_checkpoint_finds_the_networks_that_ryuk_would_hide(self):
        result = self.judge("leak", "networks-pile-up.json", "ensembles")
        self.assertEqual(result.kinds, {"network"})
        self.judge("clean", "networks-pile-up.json", "ensembles", "--fixed")
        self.judge("clean", "networks-pile-up.json", "ensembles", "--no-checkpoint")


if __name__ == "__main__":
    suite.main()
