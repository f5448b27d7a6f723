"""Fails if the hook changes how long objects live, or what becomes of an exception."""

import asyncio
import concurrent.futures
import gc
import os
import pickle
import signal
import socket
import weakref

gc.disable()


class Thing:
    system = os.system


class Alarm(OSError):
    pass


def fail(thing):
    raise ValueError


def hands_work_on(pool, loop):
    thing = Thing()
    assert pool.submit(fail, thing).exception()
    return weakref.ref(thing), loop.create_task(asyncio.sleep(0))


loop = asyncio.new_event_loop()
with concurrent.futures.ThreadPoolExecutor(1) as pool:
    gone, task = hands_work_on(pool, loop)
assert gone() is None
loop.run_until_complete(task)

assert Thing().system("exit 1") == 256
assert pickle.loads(pickle.dumps(os.system)) is os.system


def alarm(*_):
    raised.append(1)
    raise Alarm


def send_until_alarm(round):
    """A function, since Python 3.13 leaves the jump of a loop outside the `try` around it."""
    while len(raised) == round:
        ours.send(b"GET / HTTP/1.1\r\n")
        theirs.recv(100)


raised, caught = [], []
ours, theirs = socket.socketpair()
theirs.setblocking(False)
signal.signal(signal.SIGALRM, alarm)
for round in range(200):
    try:
        signal.setitimer(signal.ITIMER_REAL, (round + 1) / 1e6)
        send_until_alarm(round)
    except Alarm:
        caught.append(1)
assert len(caught) == len(raised) == 200
print("undisturbed")
