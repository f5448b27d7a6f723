"""What the Python programs here know of reapcheck."""

import ipaddress
import os
import socket
import sys
from typing import Any

SOCKET = os.environ.get("REAPCHECK_SOCKET") or sys.exit("run this program under reapcheck")
CLEANS_UP = "--no-clean-up" not in sys.argv


def checkpoint() -> None:
    """Has reapcheck count each connection that is still open as a leak."""
    with socket.socket(socket.AF_UNIX) as control:
        control.connect(SOCKET)
        control.sendall(b"GET /_reapcheck/checkpoint HTTP/1.0\r\n\r\n")
        with control.makefile("rb") as reply:
            assert reply.readline().split()[1] == b"200"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def stay_inside_the_run() -> None:
    """Ends the program before it looks up or dials anything but loopback and the run's socket."""

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event == "socket.getaddrinfo":
            place = args[0]
        elif event in ("socket.connect", "socket.sendto"):
            place = args[1][0] if isinstance(args[1], tuple) else args[1]
        else:
            return
        if place != SOCKET and not is_loopback(place):
            print(f"refused to reach {place!r}", file=sys.stderr, flush=True)
            os.abort()

    sys.addaudithook(audit)
