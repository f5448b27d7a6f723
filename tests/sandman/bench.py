"""Runs bench-sandman; with REAPCHECK_TEST_ENGINE set, on that engine too."""

import subprocess

import suite
from engine import Engine
from sandbox_image import sandbox_image

if __name__ == "__main__":
    program = suite.TEST_BIN / "bench-sandman"
    if suite.ENGINE:
        with sandbox_image(Engine()) as image:
            subprocess.run([program, suite.ENGINE, image], check=True)
    else:
        subprocess.run([program], check=True)
