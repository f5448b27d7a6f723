"""The fake-caido program, as a container's entrypoint on a real engine."""

import http.client
import json
import unittest
from contextlib import suppress

import engine
import suite
from waiting import until

LOGIN = "mutation { loginAsGuest { token { accessToken } } }"


def ask(port, document, token=""):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=suite.DEADLINE)
    try:
        body = json.dumps({"query": document})
        connection.request("POST", "/graphql", body, {"Authorization": f"Bearer {token}"})
        return json.load(connection.getresponse())["data"]
    finally:
        connection.close()


def log_in(port):
    """A published port breaks connections until the container listens, so this polls."""

    def token():
        with suppress(ConnectionError):
            return ask(port, LOGIN)["loginAsGuest"]["token"]["accessToken"]

    return until(token, "a login")


class InAContainer(unittest.TestCase):
    def test_it_serves_a_published_port_until_it_is_stopped(self):
        real = engine.Engine()
        entrypoint = 'ENTRYPOINT ["fake-caido"]'
        with real.image([suite.TEST_BIN / "fake-caido"], changes=[entrypoint]) as image:
            config = {
                "Image": image,
                "ExposedPorts": {"48080/tcp": {}},
                "HostConfig": {"PortBindings": {"48080/tcp": [{"HostIp": "127.0.0.1"}]}},
            }
            path = "/containers/" + real.must("POST", "/containers/create", config)["Id"]
            real.must("POST", f"{path}/start")
            ports = real.must("GET", f"{path}/json")["NetworkSettings"]["Ports"]
            port = int(ports["48080/tcp"][0]["HostPort"])

            self.assertEqual(ask(port, "{ projects { id } }", log_in(port)), {"projects": []})
            self.assertIsNone(ask(port, "{ projects { id } }"))
            real.must("POST", f"{path}/stop?t=60")
            self.assertEqual(real.must("GET", f"{path}/json")["State"]["ExitCode"], 0)


if __name__ == "__main__":
    suite.need_engine()
    suite.main()
