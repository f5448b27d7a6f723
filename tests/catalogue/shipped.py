"""The catalogue's files, and the leaky programs."""

import json

from suite import ROOT, TEST_BIN, reapcheck

FAULTS = ROOT / "faults"
SCENARIOS = {
    f"{path.parent.name}/{path.stem}": json.loads(path.read_text())
    for path in sorted(FAULTS.glob("*/*.json"))
    if path.parent.name != "worlds"
}
CLASSES = {path.name for path in FAULTS.iterdir()} - {"worlds"}
LEAKY = json.loads((ROOT / "tests/leaky/programs.json").read_text())


def class_of(name):
    return name.split("/")[0]


def run_leaky(row, *options, program=None):
    """Runs a row of programs.json under its scenario, or another program with the row's flags."""
    name, *flags = row["command"]
    return reapcheck("run", row["scenario"], *options, "--", TEST_BIN / (program or name), *flags)
