"""The relay at published ports, on any engine. Port 80 answers `GET /up` with "yes"."""

import http.client
import socket

from relayed import survivors
from waiting import until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def get(port, path="/up"):
    """The status and the body, or None if the connection fails."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", path)
        reply = connection.getresponse()
        return reply.status, reply.read()
    except ConnectionError:
        return None
    finally:
        connection.close()


def host_port(via, box, port=80):
    bindings = via.must("GET", f"/containers/{box}/json")["NetworkSettings"]["Ports"]
    return int(bindings[f"{port}/tcp"][0]["HostPort"])


class AtPorts:
    server = ("sleep", "600")

    def publish(self, relay, fixed="", port=80, start=True, command=None, **host):
        config = {"ExposedPorts": {f"{port}/tcp": {}}, "Cmd": command or self.server}
        bindings = {f"{port}/tcp": [{"HostIp": "127.0.0.1", "HostPort": str(fixed)}]}
        return self.container(relay, config, start, PortBindings=bindings, NetworkMode="", **host)

    def await_server(self, port):
        until(lambda: get(port) == (200, b"yes"), "the server to answer")

    def test_rules_act_at_a_port_of_the_engines_choice(self):
        relay = self.relay("--fault", "port.request[port=80][path=/run]: fail 503")
        box = self.publish(relay)
        port = host_port(relay, box)
        self.assertNotEqual(port, host_port(self.engine, box))
        (listed,) = relay.must("GET", f'/containers/json?filters={{"name":["{box}"]}}')
        self.assertEqual([each["PublicPort"] for each in listed["Ports"]], [port])
        self.await_server(port)
        self.assertEqual(get(port, "/run")[0], 503)
        relay.rules("port.connect: fail")
        self.assertIsNone(get(port))
        seen = {
            (e["call"], e["path"], e.get("status"))
            for e in relay.stop().run["trace"]
            if "port" in e
        }
        self.assertLessEqual({("port.request", "/up", 200), ("port.connect", "", None)}, seen)

    def test_a_fixed_port_passes_the_relay_and_is_free_after_a_stop(self):
        relay = self.relay("--fault", "port.request[path=/run]: fail 503")
        port = free_port()
        first = self.publish(relay, port, Memory=2**61 + 4096)
        config = relay.must("GET", f"/containers/{first}/json")["HostConfig"]
        self.assertEqual(config["PortBindings"]["80/tcp"][0]["HostPort"], str(port))
        self.assertEqual(config["Memory"], self.inspect(first)["HostConfig"]["Memory"])
        self.assertEqual(host_port(relay, first), port)
        self.await_server(port)
        self.assertEqual(get(port, "/run")[0], 503)
        second = self.publish(relay, port, start=False)
        status, reply = relay.request("POST", f"/containers/{second}/start")
        self.assertEqual(status, 500)
        self.assertIn("port is already allocated", reply["message"])
        self.engine.must("POST", f"/containers/{first}/kill")
        self.engine.must("POST", f"/containers/{first}/wait")
        relay.must("POST", f"/containers/{second}/start")
        relay.must("POST", f"/containers/{second}/restart?t=0")
        self.await_server(port)
        relay.must("DELETE", f"/containers/{second}?force=1")
        self.assertRaises(ConnectionRefusedError, socket.create_connection, ("127.0.0.1", port))

    def test_auto_remove_holds_when_a_fixed_port_is_taken(self):
        relay = self.relay()
        with socket.create_server(("127.0.0.1", 0)) as holder:
            box = self.publish(relay, holder.getsockname()[1], start=False, AutoRemove=True)
            self.assertEqual(relay.request("POST", f"/containers/{box}/start")[0], 500)
        self.assert_gone("containers", box)
        self.assertEqual(survivors(relay.stop().run), [])
