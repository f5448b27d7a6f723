"""sandman's test cases and scenarios, one by one, with what each costs and reaches."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from sandbox import NO_MUTANT, Limits, Outcome, Sandbox
from tree import BUILD, FOLDER, ONE_CASE, TREE, Failure, digest, files_in, output_of

MEASURES = FOLDER / "cases.json"
LEFT_OUT = {"long", "engine", "clients"}
# A case that takes more processor time than this is too dear to run for each mutant.
UNBROKEN = Limits(processor=4, idle=60)
LIST_PYTHON = """
import runpy, sys, unittest
sys.path.insert(0, sys.argv[1].rpartition("/")[0])
for name, value in runpy.run_path(sys.argv[1]).items():
    wanted = name in sys.argv[2:] or not sys.argv[2:]
    if wanted and isinstance(value, type) and issubclass(value, unittest.TestCase):
        for test in unittest.TestLoader().getTestCaseNames(value):
            print(f"{name}.{test}")
"""


@dataclass(eq=False)
class Case:
    name: str
    version: str  # a digest of its file
    command: list[str]
    environment: dict[str, str]
    processor: float = 0
    idle: float = 0
    reached: int = 0
    passed_at: float = float("-inf")

    @property
    def key(self) -> str:
        return f"{self.name} {self.version}"

    def run(self, sandbox: Sandbox, mutant: int = NO_MUTANT) -> Outcome:
        """The limit on idling lets a request of sandman's take its whole default time-out."""
        limits = Limits(5 * self.processor + 1, 3 * self.idle + 35)
        return sandbox.run(self.command, self.environment, limits, mutant)


def names_from(sandbox: Sandbox, command: list[str], environment: dict[str, str]) -> list[str]:
    listed = sandbox.run(command, environment, Limits(60, 60))
    if listed.status != 0:
        raise Failure(f"cannot list the cases of {' '.join(command[-2:])}:\n{listed.output}")
    return listed.output.split()


def suite_cases(sandbox: Sandbox) -> Iterator[Case]:
    tests = output_of("ctest", "--test-dir", BUILD / "tests/sandman", "--show-only=json-v1")
    units = json.loads((BUILD / "compile_commands.json").read_text())
    # CI runs the CMocka programs under Valgrind. This finds their leaks far more cheaply.
    leak_checker = output_of("cc", "-print-file-name=liblsan.so").strip()
    preload = f"{Path(leak_checker).resolve()} {ONE_CASE}"
    for test in json.loads(tests)["tests"]:
        properties = {each["name"]: each["value"] for each in test["properties"]}
        if LEFT_OUT.intersection(properties.get("LABELS", ())):
            continue
        environment = dict(pair.split("=", 1) for pair in properties["ENVIRONMENT"])
        command = test["command"]
        if "python" in Path(command[0]).name:
            script, *classes = command[1:]
            listing = [sys.executable, "-c", LIST_PYTHON, script, *classes]
            for name in names_from(sandbox, listing, environment):
                run = [sys.executable, script, "--failfast", name]
                yield Case(f"{test['name']}: {name}", digest(Path(script)), run, environment)
            continue
        objects = f"/{Path(command[0]).name}.dir/"
        version = digest(*(Path(unit["file"]) for unit in units if objects in unit["command"]))
        for name in names_from(sandbox, command, {"LD_PRELOAD": str(ONE_CASE)}):
            chosen = {**environment, "LD_PRELOAD": preload, "MUTATE_CASE": name}
            yield Case(f"{test['name']}: {name}", version, command, chosen)


def scenarios() -> Iterator[Case]:
    for path in sorted(TREE.glob("faults/*/*.json")):
        if path.parent.name != "worlds":
            name = f"{path.parent.name}/{path.stem}"
            command = [str(BUILD / "bin/reapcheck"), "run", "--strict", name]
            yield Case(name, digest(path), command, {})


def find(sandbox: Sandbox, pool: Executor) -> list[Case]:
    """Those that pass with no mutant. Each is run again only once it or src/ has changed."""
    sources = digest(*files_in(TREE / "src"))
    stored = json.loads(MEASURES.read_text()) if MEASURES.exists() else {}
    measures = stored.get(sources, {})

    def measure(case: Case) -> bool:
        if case.key not in measures:
            outcome = sandbox.run(case.command, case.environment, UNBROKEN)
            if outcome.status is not None and outcome.status != 0:
                print(f"left out, as it fails or is skipped: {case.name}", file=sys.stderr)
                return False
            passed = outcome.status == 0
            measures[case.key] = passed and (outcome.processor, outcome.idle, hex(outcome.reached))
        if not measures[case.key]:
            print(f"left out, as it takes too long: {case.name}", file=sys.stderr)
            return False
        case.processor, case.idle, reached = measures[case.key]
        case.reached = int(reached, 16)
        return True

    cases = [*suite_cases(sandbox), *scenarios()]
    usable = list(pool.map(measure, cases))
    draft = MEASURES.with_suffix(".new")
    draft.write_text(json.dumps({sources: measures}))
    draft.replace(MEASURES)
    if not any(usable):
        raise Failure("no test passes, even with no mutant")
    return [case for case, is_usable in zip(cases, usable) if is_usable]
