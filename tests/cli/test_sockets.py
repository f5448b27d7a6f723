"""Checkpoints: which connections count as held."""

import textwrap

import suite
from case import Case, faults, program


class Checkpoints(Case):
    def held(self, code, *args):
        """The names of the sockets that leak if `held` stays open. None does if it is closed."""
        whole = "start()\n" + textwrap.dedent(code) + "\ndelete()\n%s\ncontrol('GET checkpoint')"
        self.assertIn("socket", self.judge("clean", whole % "held.close()", *args).run["checked"])
        return [leak["name"] for leak in self.judge("leak", whole % "", *args).run["leaks"]]

    def test_an_idle_connection(self):
        self.assertEqual(self.held("held = send('GET /_ping'); read_reply(held)"), ["docker"])

    def test_one_that_was_never_used(self):
        self.assertEqual(self.held("held = connect()"), ["docker"])

    def test_one_that_was_shut_down_but_not_closed(self):
        code = "held = send('GET /_ping'); read_reply(held); held.shutdown(socket.SHUT_RDWR)"
        self.assertEqual(self.held(code), ["docker"])

    def test_a_stream_that_the_fake_has_ended(self):
        self.assertEqual(self.held("held = execute('true')[1]; read_all(held)"), ["docker"])

    def test_one_to_a_caido_whose_container_has_gone(self):
        code = "held = send('GET /health', port=caido_port()); read_reply(held)"
        self.assertEqual(self.held(code), ["caido"])

    def test_a_search_tells_a_port_from_the_engine(self):
        code = """
            create(Image="redis", HostConfig={"PublishAllPorts": True})
            call("POST /containers/box/start")
            held = connect(int(inspect()["NetworkSettings"]["Ports"]["6379/tcp"][0]["HostPort"]))
            held.sendall(b"PING\\r\\n"); held.recv(9); delete(); control("GET checkpoint")
        """
        result = suite.reapcheck("explore", "--max-runs", "4", *program(code))
        self.assertIn("keeps a port connection", result.text)

    def test_one_that_was_reset(self):
        code = """
            held = send("GET /health", port=caido_port())
            try:
                held.recv(1)
            except ConnectionResetError:
                pass
        """
        self.assertEqual(self.held(code, *faults("caido.health: drop")), ["caido"])

    def test_one_among_many_that_came_and_went(self):
        code = """
            held = execute("true")[1]
            read_all(held)
            for _ in range(150):
                with execute("true")[1] as stream:
                    read_all(stream)
        """
        self.assertEqual(self.held(code), ["docker"])

    def test_a_close_that_is_on_its_way_counts_as_closed(self):
        code = """
            import time
            create(); delete()
            held = connect()
            if os.fork() == 0:
                end = time.monotonic() + 0.05
                while time.monotonic() < end:
                    pass
                os._exit(0)
            held.close()
            control("GET checkpoint")
        """
        self.assertIn("socket", self.judge("clean", code).run["checked"])

    def test_a_connection_is_exempt_until_it_calls_the_engine(self):
        code = """
            create(); delete()
            own = send("GET /v1.41/_reapcheck/checkpoint")
            assert read_reply(own) == (200, {"sockets": []})
            control("GET checkpoint")
        """
        self.judge("clean", code)
        then = r"own.sendall(b'GET /_ping HTTP/1.1\r\n\r\n'); read_reply(own); "
        self.judge("leak", code + f"    {then}control('GET checkpoint')")

    def test_sockets_are_unchecked_without_a_checkpoint_in_the_programs_life(self):
        result = self.judge("clean", "held = connect(); create(); delete()")
        self.assertIn("socket", result.run["unchecked"])
        self.assertIn("Not checked: sockets", result.text)
        code = """
            create(); delete()
            waiting = send("GET /_ping")
            control("GET parked")
            if os.fork() == 0:
                read_reply(waiting)
                waiting.close()
                control("GET checkpoint")
        """
        result = self.judge("clean", code, *faults("system.ping: wait exit"))
        self.assertIn("socket", result.run["unchecked"])

    def test_a_checkpoint_says_nothing_of_what_is_made_after_it(self):
        code = "control('GET checkpoint'); held = connect(); create(); delete()"
        self.assertIn("socket", self.judge("clean", code).run["unchecked"])

    def test_a_crowd_is_told_apart_like_a_few(self):
        code = """
            create(); delete()
            crowd = []
            for number in range(600):
                headers = "Connection: close\\r\\n" if number % 4 else ""
                crowd.append(send("GET /_ping", headers=headers))
                read_reply(crowd[-1])
            for each in crowd[::3]:
                each.close()
            control("GET checkpoint")
        """
        held = sorted(int(leak["id"]) for leak in self.judge("leak", code).run["leaks"])
        self.assertEqual(held, [3 + number for number in range(600) if number % 3])


class OtherKinds(Case):
    MAKE = "create(); call('POST /networks/create', {'Name': 'net'})\n"
    REMOVE = "\ndelete(); call('DELETE /networks/net')"

    def test_what_is_alive_then_leaks_though_it_goes_later(self):
        ask = "assert control('GET checkpoint?check=networks')['leaks'][0]['name'] == 'net'"
        result = self.judge("leak", self.MAKE + ask + self.REMOVE)
        found = [(leak["name"], leak["gone_later"]) for leak in result.run["leaks"]]
        self.assertEqual(found, [("net", True)])
        self.assertNotIn("never tried", result.text)

    def test_what_stays_is_listed_once(self):
        ask = "control('GET checkpoint?check=containers,networks,volumes')\n"
        leaks = self.judge("leak", self.MAKE + ask * 2).run["leaks"]
        self.assertEqual([leak["name"] for leak in leaks], ["box", "net"])

    def test_what_is_allowed_or_not_asked_for_does_not(self):
        ask = "control('GET checkpoint?check=containers,volumes')"
        self.judge("clean", self.MAKE + ask + self.REMOVE, "--allow", "container:box")

    def test_an_unknown_kind_is_refused(self):
        code = """
            status, reply = call("GET /_reapcheck/checkpoint?check=network")
            assert status == 400 and 'mean "networks"' in reply["message"]
            assert call("GET /_reapcheck/checkpoint?check")[0] == 400
            create(); delete()
        """
        self.judge("clean", code)


if __name__ == "__main__":
    suite.main()
