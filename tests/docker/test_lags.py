"""What follows an engine's reply follows the fake's, and lands by what the program does."""

import subprocess
import sys

import suite
from common import FakeCase, filters

ONE_CALL = """
import sys
from engine import Engine
print(Engine(sys.argv[1]).request(*sys.argv[2:])[0])
"""


class Lagging(FakeCase):
    def setUp(self):
        self.serve()
        self.must("POST", "/networks/create", {"Name": "net"})

    def begin(self, auto_remove=True, **config):
        host = {"AutoRemove": auto_remove, "Binds": ["data:/d"], "NetworkMode": "net", "Init": True}
        self.start("box", host, **{"Cmd": ["sleep", "600"], **config})

    def from_new_process(self, method, path):
        argv = [sys.executable, "-c", ONE_CALL, self.engine.address, method, path]
        return int(subprocess.check_output(argv, timeout=suite.DEADLINE))

    def leaks(self):
        return sorted(leak["name"] for leak in self.verdict()["leaks"] if leak["name"] != "net")


class AutoRemoval(Lagging):
    def kill(self):
        self.begin()
        self.must("POST", "/containers/box/kill")

    def test_a_volume_deleted_right_after_a_kill_leaks_each_time(self):
        for _ in range(50):
            self.kill()
            self.assertEqual(self.status("DELETE", "/volumes/data"), 409)
            self.assertEqual(self.leaks(), ["data"])

    def test_a_wait_for_the_removal_makes_it_clean(self):
        self.kill()
        reply = self.must("POST", "/containers/box/wait?condition=removed")
        self.assertEqual(reply["StatusCode"], 137)
        self.assertEqual(self.status("DELETE", "/volumes/data"), 204)
        self.assertEqual(self.leaks(), [])

    def test_a_stop_and_a_plain_wait_do_not_wait_for_it(self):
        self.begin()
        self.must("POST", "/containers/box/stop")
        self.assertEqual(self.must("POST", "/containers/box/wait")["StatusCode"], 143)
        self.assertEqual(self.status("DELETE", "/volumes/data"), 409)

    def test_another_waiter_does_not_hurry_it_and_is_answered(self):
        self.begin()
        waiter = self.stream("POST", "/containers/box/wait?condition=removed")
        self.must("POST", "/containers/box/kill")
        self.assertEqual(self.status("DELETE", "/volumes/data"), 409)
        self.assertIn(b"137", waiter.rest())

    def test_it_shows_as_removing_and_keeps_its_name(self):
        self.kill()
        self.assertEqual(self.state("box"), "removing 137")
        listed = self.must("GET", f"/containers/json?{filters(status=['removing'])}")
        self.assertEqual([c["Status"] for c in listed], ["Removal In Progress"])
        self.assertEqual(self.status("POST", "/containers/create?name=box", {"Image": "a"}), 409)
        self.assertEqual(self.status("POST", "/containers/box/start"), 409)
        self.assertEqual(self.status("DELETE", "/containers/box?force=1"), 409)
        self.assertEqual(self.status("DELETE", "/volumes/data"), 409)

    def test_its_network_is_free_at_once(self):
        self.kill()
        self.assertEqual(self.status("DELETE", "/networks/net"), 204)

    def test_it_lands_for_a_second_try(self):
        self.kill()
        self.assertEqual([self.status("DELETE", "/volumes/data") for _ in range(2)], [409, 204])

    def test_it_lands_before_a_slow_call(self):
        self.kill()
        self.create("other")
        self.assertEqual(self.status("DELETE", "/volumes/data"), 204)

    def test_it_lands_before_another_process_calls(self):
        self.kill()
        self.assertEqual(self.from_new_process("DELETE", "/volumes/data"), 204)

    def test_it_lands_while_the_program_waits_for_its_event(self):
        events = self.stream("GET", f"/events?{filters(event=['destroy'])}")
        self.kill()
        self.assertIn(b'"destroy"', events.file.readline())


class Exits(Lagging):
    def assert_still_running(self):
        self.assertEqual(self.state("box"), "running 0")
        self.assertEqual(self.status("DELETE", "/containers/box"), 409)
        self.assertEqual(self.status("DELETE", "/networks/net"), 403)

    def test_a_short_command_outlasts_its_start(self):
        self.begin(False, Cmd=["false"])
        self.assert_still_running()
        self.assertEqual(self.must("POST", "/containers/box/wait")["StatusCode"], 1)
        self.assertEqual(self.status("DELETE", "/containers/box"), 204)

    def test_a_wait_opened_before_the_start_does_not_hurry_it(self):
        self.create("box", Cmd=["false"])
        waiter = self.stream("POST", "/containers/box/wait?condition=next-exit")
        self.must("POST", "/containers/box/start")
        self.assertEqual(self.state("box"), "running 0")
        self.assertIn(b'"StatusCode":1', waiter.rest())

    def test_only_sigkill_is_waited_for(self):
        self.begin(False)
        self.must("POST", "/containers/box/kill?signal=TERM")
        self.assert_still_running()
        self.assertEqual(self.state("box"), "exited 143")

    def test_a_forced_delete_takes_an_exit_over(self):
        self.begin(Cmd=["true"])
        self.assertEqual(self.status("DELETE", "/containers/box?force=1"), 204)
        self.assertEqual(self.status("DELETE", "/volumes/data"), 204)

    def test_the_next_process_can_delete_the_container(self):
        self.begin(False, Cmd=["true"])
        self.assertEqual(self.from_new_process("DELETE", "/containers/box"), 204)

    def test_both_land_before_the_verdict(self):
        self.begin(Cmd=["true"])
        self.assertEqual(self.leaks(), ["data"])


if __name__ == "__main__":
    suite.main()
