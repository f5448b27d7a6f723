"""Times `docker cp` of 1 GiB each way, bare and relayed, and gives the peak memory."""

import shutil
import sys
import tempfile
from pathlib import Path

import clients
import suite
from copying import MIB, round_trip
from engine import Engine
from serving import Server

SIZE = 1024 * MIB
MOST_MIB = 32


def measure(via: Engine, image: str, docker: Path, env: dict[str, str]) -> tuple[float, float]:
    box = via.must("POST", "/containers/create", {"Image": image})["Id"]
    seconds = round_trip(docker, via.address, box, SIZE, env)
    via.must("DELETE", f"/containers/{box}")
    return seconds


def main() -> int:
    suite.need_engine()
    docker = clients.DOCKER if clients.DOCKER.exists() else shutil.which("docker")
    if not docker:
        suite.skip_file("there is no Docker CLI")
    engine = Engine()
    with tempfile.TemporaryDirectory() as home, engine.image() as image:
        env = clients.environment(Path(home))
        direct = measure(engine, image, docker, env)
        with Server("--engine", engine.address) as relay:
            relayed = measure(relay, image, docker, env)
            peak = relay.peak_kib() / 1024
    assert relay.result.verdict == "clean", relay.result.text
    for way, bare, through in zip(("in", "out"), direct, relayed, strict=True):
        print(f"docker cp of 1 GiB {way}: {bare:.1f} s directly, {through:.1f} s through the relay")
    print(f"reapcheck's peak resident memory: {peak:.1f} MiB (aim: under {MOST_MIB})")
    return 0 if peak < MOST_MIB else 1


if __name__ == "__main__":
    sys.exit(main())
