"""The stored samples, and running reapcheck among them."""

import json
import shutil
import tempfile
from pathlib import Path

import suite

SAMPLES = Path(__file__).resolve().parent / "1"


def load(name):
    return json.loads((SAMPLES / name).read_text())


def reapcheck(*args):
    """Runs in a copy of the samples' folder, since a search saves files."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(SAMPLES, folder, dirs_exist_ok=True)
        return suite.reapcheck(*args, cwd=folder)
