"""Programs whose bugs differ only in where they are: `bugs.py NAME`. A comment marks each line to
fix."""

import contextlib
import json
import os
import signal
import socket
import sys


def send(method, path, body=""):
    head = f"{method} {path} HTTP/1.1\r\nHost: d\r\nConnection: close\r\n"
    head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(os.environ["REAPCHECK_SOCKET"])
        line.sendall((head + body).encode())
        reply = line.recv(65536)
    status = int(reply[9:12] or 500)
    if status >= 400 and status != 404:
        raise OSError(status)
    return json.loads(reply.partition(b"\r\n\r\n")[2] or "{}") if "exec" in path else None


def create(name):
    send("POST", f"/containers/create?name={name}", '{"Image":"x","Cmd":["sleep","600"]}')


def start(name):
    send("POST", f"/containers/{name}/start")


def inspect(name):
    send("GET", f"/containers/{name}/json")


def stop(name):
    send("POST", f"/containers/{name}/stop?t=0")


def remove(name):
    for _ in range(3):
        with contextlib.suppress(OSError):
            return send("DELETE", f"/containers/{name}?force=1")
    raise OSError(name)


def no_finally():
    create("box")  # no finally
    start("box")
    inspect("box")
    stop("box")
    remove("box")


def bring_up(name):
    create(name)  # no rollback
    start(name)


def alike():
    """Both bugs skip the clean-up after a failed start, and the first has two callers."""
    for name in ("one", "two"):
        bring_up(name)
        remove(name)
    bring_up("three")
    remove("three")
    create("four")  # the same mistake
    start("four")
    remove("four")


def twice():
    create("one")  # first of two
    start("one")
    remove("one")
    create("two")  # second of two
    start("two")
    remove("two")


def close(name):
    stop(name)  # stop comes first
    remove(name)


def broken_off():
    create("box")  # outside the try
    start("box")
    try:
        inspect("box")
    finally:
        close("box")


def roll_back(name):
    send("DELETE", f"/containers/{name}?force=1")  # one try in the rollback


def two_removals():
    """Without the failed start, the same failed delete is another line's."""
    create("box")
    try:
        start("box")
    except OSError:
        roll_back("box")
        raise
    send("DELETE", "/containers/box?force=1")  # one try at the end


def then(first, second):
    def both():
        first()
        second()

    return both


def pipeline():
    """The faults escape from links of different depths."""
    life = then(lambda: create("box"), lambda: start("box"))  # the pipeline
    for step in (inspect, stop, remove):
        life = then(life, lambda step=step: step("box"))
    life()


def late_notice():
    """It notes a Ctrl-C and stops before its next step, with no clean-up."""
    noticed = []
    signal.signal(signal.SIGINT, lambda *_: noticed.append(True))
    signal.signal(signal.SIGTERM, lambda *_: noticed.append(True))
    for step in (create, start, inspect, remove):
        step("box")  # stops early
        if noticed:
            sys.exit(1)


def bring_up_with_care(name):
    create(name)
    try:
        start(name)
    except OSError:
        remove(name)
        raise


def first_loop():
    for name in ("aa", "bb"):
        bring_up_with_care(name)  # first loop
    for name in ("aa", "bb"):
        remove(name)


def two_loops():
    """A failure in the second turn leaves what the first made."""
    first_loop()
    for name in ("cc", "dd"):
        bring_up_with_care(name)  # second loop
    for name in ("cc", "dd"):
        remove(name)


def impatient():
    """It cleans up after one Ctrl-C, but a second ends it. Only the start is outside the try."""
    create("box")
    start("box")
    try:
        signal.signal(signal.SIGINT, count_signal)
        inspect("box")
    finally:
        remove("box")


def count_signal(*_):
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def exits_on_sigterm():
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    create("box")  # SystemExit is no OSError
    with contextlib.suppress(OSError):
        start("box")
    remove("box")


def run(name):
    """The exit code of a command in the container."""
    made = send("POST", f"/containers/{name}/exec", '{"Cmd":["true"]}')
    send("POST", f"/exec/{made['Id']}/start", '{"Detach":true}')
    return send("GET", f"/exec/{made['Id']}/json")["ExitCode"]


def job_fails():
    create("box")  # leaves if the job fails
    start("box")
    if run("box") != 0:
        return
    remove("box")


def never_ready():
    create("box")  # leaves if it is never ready
    start("box")
    if all(run("box") != 0 for _ in range(3)):
        return
    remove("box")


def forgets():
    create("box")  # never removed
    start("box")


def asks_often():
    """Only the last ping and the last inspect are outside the try."""
    create("box")
    try:
        for _ in range(6):
            inspect("box")
        for _ in range(3):
            send("GET", "/_ping")
    except BaseException:
        remove("box")
        raise
    inspect("box")
    remove("box")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
