"""`docker cp` of one large file into a container and out again, streamed on this side."""

import hashlib
import os
import subprocess
import tarfile
import time
from pathlib import Path

MIB = 1 << 20


class Noise:
    """An endless file that keeps the digest of what was read from it."""

    def __init__(self) -> None:
        self.block = os.urandom(2 * MIB)
        self.count = 0
        self.digest = hashlib.sha256()

    def read(self, size: int) -> bytes:
        self.count += 1
        data = self.block[self.count % MIB :][:size]
        self.digest.update(data)
        return data


def round_trip(docker: Path, address: str, box: str, size: int, env) -> tuple[float, float]:
    """The seconds that each way took. Fails unless the same bytes came back."""
    cp = [docker, "--host", address, "cp"]
    noise = Noise()
    entry = tarfile.TarInfo("large")
    entry.size = size
    start = time.monotonic()
    with (
        subprocess.Popen([*cp, "-", f"{box}:/tmp"], stdin=subprocess.PIPE, env=env) as inward,
        tarfile.open(fileobj=inward.stdin, mode="w|", bufsize=MIB, copybufsize=MIB) as tar,
    ):
        tar.addfile(entry, noise)
    middle = time.monotonic()
    back = hashlib.sha256()
    with subprocess.Popen([*cp, f"{box}:/tmp/large", "-"], stdout=subprocess.PIPE, env=env) as out:
        with tarfile.open(fileobj=out.stdout, mode="r|", bufsize=MIB) as tar:
            file = tar.extractfile(tar.next())
            while data := file.read(MIB):
                back.update(data)
        out.stdout.read()
    assert (inward.returncode, out.returncode) == (0, 0)
    assert back.digest() == noise.digest.digest(), "other bytes came back"
    return middle - start, time.monotonic() - middle
