"""The relay at published ports, with a fake for its engine."""

import json
import os
import tempfile
from pathlib import Path
from urllib.request import Request, urlopen

import suite
from fronts import AtPorts, host_port
from relayed import Relayed
from serving import Server


class Ports(AtPorts, Relayed):
    def setUp(self):
        world = Path(self.enterContext(tempfile.TemporaryDirectory())) / "world.json"
        ports = [{"port": 80, "http": [{"path": "/up", "body": "yes"}]}]
        world.write_text(json.dumps({"format": 1, "ports": ports}))
        self.engine = self.enterContext(Server("--world", world))

    def test_caidos_calls_are_named_and_patched(self):
        relay = self.relay("--fault", 'caido.login@2: patch {"data": null}')
        port = host_port(relay, self.publish(relay, port=48080), 48080)
        query = json.dumps({"query": "mutation { loginAsGuest { token { accessToken } } }"})
        request = Request(f"http://127.0.0.1:{port}/graphql", query.encode())
        replies = []
        for _ in range(2):
            with urlopen(request) as reply:
                replies.append(json.load(reply)["data"])
        self.assertEqual([data and list(data) for data in replies], [["loginAsGuest"], None])
        calls = [
            e["call"] for e in relay.stop().run["trace"] if e.get("service", "docker") != "docker"
        ]
        self.assertEqual(calls, ["caido.login"] * 2)

    def test_ports_can_be_left_alone(self):
        relay = self.relay(env={**os.environ, "REAPCHECK_DIRECT_PORTS": "1"})
        box = self.publish(relay)
        self.assertEqual(host_port(relay, box), host_port(self.engine, box))


if __name__ == "__main__":
    suite.main()
