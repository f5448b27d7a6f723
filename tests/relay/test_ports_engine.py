"""The relay at the published ports of a real engine."""

import contextlib
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import suite
from fronts import AtPorts, host_port
from real import OnRealEngine
from waiting import until


def echoed(port, data):
    with (
        contextlib.suppress(OSError),
        ThreadPoolExecutor() as pool,
        socket.create_connection(("127.0.0.1", port), 60) as connection,
        connection.makefile("rb") as stream,
    ):
        reading = pool.submit(stream.read)
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return reading.result()
    return None


class Ports(AtPorts, OnRealEngine):
    server = ("sh", "-c", "printf yes > /tmp/up; exec httpd -f -h /tmp")

    def test_bytes_pass_untouched_with_a_half_close(self):
        relay = self.relay()
        port = host_port(relay, self.publish(relay, command="nc -ll -p 80 -e cat".split()))
        until(lambda: echoed(port, b"hi") == b"hi", "the echo")
        data = b"\x16" + os.urandom(8 << 20)
        self.assertTrue(echoed(port, data) == data)


if __name__ == "__main__":
    suite.need_engine()
    suite.main()
