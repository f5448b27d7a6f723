"""Leaks a volume in each way in which Python can come to a call. It runs from Python 3.6 on."""

import asyncio
import concurrent.futures
import contextlib
import os
import subprocess
import threading

from volumes import connect, make, make_later


class Box:
    @staticmethod
    def open(name):
        def inner():
            make(name)  # @method:Box.open.inner

        inner()  # @method:Box.open


@contextlib.contextmanager
def managed():
    make("managed")  # @managed:managed
    yield


def generate():
    yield make("generated")  # @generated:generate


def curl(name):
    body = '{"Name":"' + name + '"}'
    socket = os.environ["REAPCHECK_SOCKET"]
    return ["curl", "-s", "--unix-socket", socket, "--json", body, "http://d/volumes/create"]


def line(name):
    return "timeout 200 '" + "' '".join(curl(name)) + "'; true"


def plain():
    Box.open("method")  # @method:plain
    kept = connect()
    make("first", kept)  # @first
    make("second", kept)  # @second
    with managed():  # @managed
        list(generate())  # @generated


def threads():
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(make, "submitted").result()  # @submitted
        pool.submit(make, "same-thread").result()  # @same-thread
    thread = threading.Thread(target=make, args=("thread",))
    thread.start()  # @thread:threads
    thread.join()


def children():
    subprocess.run(curl("run"), check=True)  # @run:children
    subprocess.run(line("shell"), shell=True, check=True)  # @shell
    os.system(line("system"))  # @system
    one = subprocess.Popen(curl("one"))  # @one
    other = subprocess.Popen(curl("other"))  # @other
    one.wait()
    other.wait()


async def nested():
    await asyncio.shield(make_later("nested"))  # @nested:nested


def from_thread(loop):
    asyncio.run_coroutine_threadsafe(make_later("back"), loop).result()  # @back:from_thread


async def left():
    await make_later("left")  # @left:left


async def right():
    await make_later("right")  # @right:right


async def tasks(loop):
    await make_later("awaited")  # @awaited:tasks
    await loop.create_task(make_later("task"))  # @task
    await asyncio.gather(left(), right())  # @left:tasks @right:tasks
    await asyncio.wait_for(nested(), 200)  # @nested:tasks
    await loop.run_in_executor(None, make, "executor")  # @executor
    await loop.run_in_executor(None, from_thread, loop)  # @back:tasks
    child = await asyncio.create_subprocess_exec(*curl("async-child"))  # @async-child
    await child.wait()


plain()  # @all
threads()  # @all
children()  # @all
main_loop = asyncio.new_event_loop()
asyncio.set_event_loop(main_loop)
main_loop.run_until_complete(tasks(main_loop))  # @all
