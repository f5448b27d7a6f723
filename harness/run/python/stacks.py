"""Writes the stack to the run's journal before each connect, request and start of a child.

stack/journal.h has the format. No descriptor is held between two records. A signal's handler may
raise anything in here, so only the failures of our own system calls are caught.
"""

import _thread
import os
from posix import close, fstat, getpid, write
from posix import open as open_file

from _reapcheck_frames import capture, spell
from _reapcheck_patching import after_import, hide_frame, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

METHODS = (b"GET ", b"POST ", b"DELETE ", b"HEAD ", b"PUT ", b"PATCH ", b"OPTIONS ")
REQUEST_LENGTH = 100
APPENDING = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_CLOEXEC

# The program may put mocks in the places of these, or empty its environment.
environment = os.environ
journal = environment.get("REAPCHECK_STACKS")
thread_id = getattr(_thread, "get_native_id", lambda: _thread.get_ident() % 2**31)


def record(kind: str, key: int, what: object, stack: "list[Any]") -> None:
    global journal
    journal = environment.get("REAPCHECK_STACKS", journal)
    line = "\t".join((kind, str(getpid()), str(key), str(what), spell(stack))) + "\n"
    try:
        descriptor = open_file(journal or "", APPENDING, 0o600)
        try:
            write(descriptor, line.encode("utf-8", "surrogateescape"))
        finally:
            close(descriptor)
    except UnicodeEncodeError:
        pass
    except OSError as error:
        if error.errno is None:
            raise


def record_socket(kind: str, sock: "Any", what: object) -> None:
    try:
        inode = fstat(sock.fileno()).st_ino
    except (AttributeError, TypeError):
        return  # a mock
    except OSError as error:
        if error.errno is None:
            raise
        return
    record(kind, inode, what, capture())


def record_request(sock: "Any", data: "Any") -> None:
    if type(data) is memoryview and data.ndim == 1:
        data = data[:REQUEST_LENGTH].tobytes()
    if type(data) in (bytes, bytearray) and data.startswith(METHODS):
        words = data[:REQUEST_LENGTH].split(None, 2)[:2]
        record_socket("send", sock, b" ".join(words).decode("utf-8", "surrogateescape"))


def record_connect(sock: "Any", address: "Any") -> None:
    port = address[1] if type(address) is tuple and len(address) > 1 else 0
    record_socket("connect", sock, port if type(port) is int else 0)


def record_buffers(sock: "Any", buffers: "Any") -> None:
    if type(buffers) in (list, tuple) and buffers:
        record_request(sock, buffers[0])


def recording(note: "Any") -> "Any":
    """For a method of sockets, whose first argument `note` gets."""

    def make(real: "Any") -> "Any":
        def method(self: "Any", *args: "Any", **options: "Any") -> "Any":
            try:
                if args:
                    if note is record_buffers and hasattr(args[0], "__next__"):
                        args = (list(args[0]),) + args[1:]
                    note(self, args[0])
                return real(self, *args, **options)
            except BaseException as error:
                hide_frame(error)
                raise

        return method

    return make


def watch_sockets(module: "Any") -> None:
    for name in ("connect", "connect_ex"):
        wrap(module, "socket." + name, recording(record_connect))
    for name in ("send", "sendall"):
        wrap(module, "socket." + name, recording(record_request))
    wrap(module, "socket.sendmsg", recording(record_buffers))


def recording_headers(real: "Any") -> "Any":
    """aiohttp may leave the sending to uvloop, or to a task that it makes by itself."""

    def write_headers(self: "Any", status_line: "Any", *args: "Any", **options: "Any") -> "Any":
        ask = getattr(getattr(self, "transport", None), "get_extra_info", None)
        if ask and type(status_line) is str:
            record_request(ask("socket"), status_line.encode("utf-8", "replace"))
        return real(self, status_line, *args, **options)

    return write_headers


def spawning(real: "Any") -> "Any":
    def execute_child(self: "Any", *args: "Any", **options: "Any") -> "Any":
        try:
            record("spawn", thread_id(), "", capture())
            return real(self, *args, **options)
        except BaseException as error:
            hide_frame(error)
            raise
        finally:
            record("spawned", thread_id(), getattr(self, "pid", None) or 0, [])

    return execute_child


class System:
    """Stands for os.system. Like that, and unlike a function, it does not bind to a class."""

    def __init__(self, real: "Any") -> None:
        self.real = real

    def __call__(self, *args: "Any", **options: "Any") -> "Any":
        try:
            record("spawn", thread_id(), "", capture())
            return self.real(*args, **options)
        finally:
            record("spawned", thread_id(), 0, [])

    def __reduce__(self) -> "Any":
        return "system"


after_import("socket", watch_sockets)
after_import("subprocess", lambda it: wrap(it, "Popen._execute_child", spawning))
after_import(
    "aiohttp.http_writer", lambda it: wrap(it, "StreamWriter.write_headers", recording_headers)
)
wrap(os, "system", System)
os.system.__module__ = "os"
