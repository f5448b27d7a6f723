"""Waiting, with a deadline, for what another process does."""

from __future__ import annotations

import select
import time
from collections.abc import Callable
from typing import IO, Any

import suite


def until(condition: Callable[[], Any], what: str) -> Any:
    """Polls for something that gives no other sign, and returns the condition's value."""
    deadline = time.monotonic() + suite.DEADLINE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.005)
    return value


def read_line(pipe: IO[bytes], containing: str = "") -> str:
    """The next line of an unbuffered pipe that holds the text."""
    seen = []
    while select.select([pipe], [], [], suite.DEADLINE)[0] and (line := pipe.readline().decode()):
        if containing in line:
            return line.strip()
        seen.append(line)
    raise AssertionError(f"no line with {containing!r} in {seen}")
