"""Small programs with one habit each: `subject.py HABIT [FILE]`. Few imports keep them quick."""

import _signal
import _socket
import _thread
import os
import sys

NAME = f"subject-{os.getpid()}"


def send(method, path, body=""):
    """Returns the status, or 0 if none came."""
    line = _socket.socket(_socket.AF_UNIX)
    head = f"{method} {path} HTTP/1.1\r\nHost: d\r\nConnection: close\r\n"
    head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    try:
        line.connect(os.environ["REAPCHECK_SOCKET"])
        line.sendall((head + body).encode())
        return int(line.recv(65536)[9:12] or 0)
    except OSError:
        return 0
    finally:
        line.close()


def create(name=NAME, auto_remove="false"):
    body = f'{{"Image":"x","Cmd":["sleep","600"],"HostConfig":{{"AutoRemove":{auto_remove}}}}}'
    return send("POST", f"/containers/create?name={name}", body) == 201


def start(name=NAME):
    return send("POST", f"/containers/{name}/start") == 204


def inspect(name=NAME):
    return send("GET", f"/containers/{name}/json") == 200


def remove(name=NAME, tries=4):
    path = f"/containers/{name}?force=1&v=1"
    return any(send("DELETE", path) in (204, 404) for _ in range(tries))


def careful(name=NAME):
    worked = create(name) and start(name)
    return remove(name) and worked


def two_bugs():
    """No rollback after a failed start, and no second try at the delete."""
    return create() and start() and remove(tries=1)


def no_rollback():
    return create() and start() and remove()


def polls():
    """Only a failure of the last look, which is not part of the loop, skips the clean-up."""
    if create():
        for _ in range(200):
            inspect()
        if not inspect():
            return False
    return remove()


def threads():
    """Three lives side by side. Only the volume's gives up after one failure."""
    results = []

    def volume():
        made = send("POST", "/volumes/create", f'{{"Name":"{NAME}"}}') == 201
        return made and send("DELETE", f"/volumes/{NAME}") == 204

    def live(life, ended):
        results.append(life())
        ended.release()

    lives = (lambda: careful(NAME + "a"), lambda: careful(NAME + "b"), volume)
    locks = [_thread.allocate_lock() for _ in lives]
    for at, lock in enumerate(locks):
        lock.acquire()
        _thread.start_new_thread(live, (lives[at], lock))
    for lock in locks:
        lock.acquire()
    return all(results)


def flaky():
    """Leaks after a failed start, but only the first time."""
    if create() and not start() and not os.path.exists(sys.argv[2]):
        os.mkdir(sys.argv[2])
        return False
    return remove()


def stalls():
    """Has no rollback, and after a failed delete says so in a pipe and never ends."""
    if not (create() and start()):
        return False
    if not remove(tries=1):
        with open(sys.argv[2], "w") as pipe:
            pipe.write("stalled\n")
        _signal.pause()
    return True


def crashes():
    worked = create() and start()
    removed = remove()
    if not worked:
        os.kill(os.getpid(), _signal.SIGSEGV)
    return removed


def keeps_quiet():
    careful()
    return True


def sweeps():
    worked = careful()
    if not worked:
        remove("neighbour")
    return worked


def looks_around():
    inspect("neighbour")
    return careful()


def trusts_auto_remove():
    if not (create(auto_remove="true") and start()):
        return False
    return remove()


def asks_too_much():
    """After a failed start it makes a call that the fake lacks."""
    if create() and not start():
        send("POST", "/swarm/init")
    return remove()


def shrugs():
    """It exits 0 whatever happens, and has a variable whose value is a word of our messages."""
    body = '{"Image":"x","Env":["TOKEN=best-effort"]}'
    send("POST", f"/containers/create?name={NAME}", body)
    remove()
    return True


def two_survivors():
    """A failed delete of the container is its last try, and keeps it from its volume too."""
    if send("POST", "/volumes/create", f'{{"Name":"{NAME}"}}') != 201:
        return False
    create()
    return remove(tries=1) and any(send("DELETE", f"/volumes/{NAME}") == 204 for _ in range(3))


if __name__ == "__main__":
    sys.exit(0 if globals()[sys.argv[1]]() else 1)
