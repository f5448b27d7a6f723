"""A careful program in another language: one container, removed whatever happens.

With --guardian, also when it is killed.
"""

import http.client
import json
import os
import signal
import socket
import sys
import time

IMAGE = os.environ.get("LEAKY_IMAGE", "sandbox:test")
NAME = f"leaky-{os.getpid()}-{os.urandom(8).hex()}"
DELETE_TRIES = 8
SETTLE_SECONDS = 2.5  # no request lands later than this
cancels = []


def exchange(method, path, body=None, timeout=10):
    """Returns the status and body, or None for both. No signal cuts a request short."""
    connection = http.client.HTTPConnection("localhost")
    try:
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.settimeout(timeout)
        connection.sock.connect(os.environ["DOCKER_HOST"].removeprefix("unix://"))
        text = None if body is None else json.dumps(body).encode()
        connection.request(method, path, text, {"Content-Type": "application/json"})
        with connection.getresponse() as response:
            return response.status, response.read()
    except (OSError, http.client.HTTPException):
        return None, None
    finally:
        connection.close()


def send(*request, **options):
    return exchange(*request, **options)[0]


def remove(create_was_answered):
    failures = 0
    while failures < DELETE_TRIES:
        status = send("DELETE", f"/containers/{NAME}?force=1&v=1", timeout=2)
        if status == 204 or (status == 404 and create_was_answered):
            return True
        if status == 404:
            time.sleep(SETTLE_SECONDS)
            create_was_answered = True
        else:
            time.sleep((0.001 if status else 0.01) * 2**failures)  # longer for an absent engine
            failures += 1
    print(f"could not remove {NAME}", file=sys.stderr)
    return False


def start_guardian():
    """Returns once a process of another session waits to tear down, unless we dismiss it."""
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        ours.close()
        os.setsid()
        theirs.send(b".")
        if not theirs.recv(1):
            remove(create_was_answered=False)
        os._exit(0)
    theirs.close()
    ours.recv(1)
    return ours


def run_command():
    status, made = exchange("POST", f"/containers/{NAME}/exec", {"Cmd": ["echo", "hello"]})
    return status == 201 and send("POST", f"/exec/{json.loads(made)['Id']}/start", {}) == 200


def work():
    return (
        not cancels
        and send("POST", f"/containers/{NAME}/start") == 204
        and send("GET", f"/containers/{NAME}/json") == 200
        and run_command()
        and not cancels
    )


def main():
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _frame: cancels.append(number))
    guardian = start_guardian() if "--guardian" in sys.argv else None
    created = None
    try:
        spec = {"Image": IMAGE, "Cmd": ["sleep", "600"]}
        created = send("POST", f"/containers/create?name={NAME}", spec)
        worked = created == 201 and work()
    finally:
        removed = remove(create_was_answered=created is not None)
    if guardian:
        guardian.send(b".")
        os.wait()
    send("GET", "/_reapcheck/checkpoint")
    return 0 if worked and removed else 1


if __name__ == "__main__":
    sys.exit(main())
