"""Tries a mutant against the cases that reach it, and keeps what came of that."""

from __future__ import annotations

import json
import re
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from cases import Case
from mutants import Mutant
from sandbox import Sandbox
from tree import FOLDER

JOURNAL = FOLDER / "results.jsonl"
TRUSTED_FOR = 600  # seconds after a case has passed


@dataclass
class Result:
    caught_by: str = ""
    hung: bool = False
    passed: list[str] = field(default_factory=list)  # the keys of the cases that missed it


def load() -> dict[str, Result]:
    """The last line about a mutant counts. One that an interruption cut short does not."""
    results = {}
    for line in JOURNAL.read_text().splitlines() if JOURNAL.exists() else ():
        with suppress(ValueError):
            key, result = json.loads(line)
            results[key] = Result(**result)
    return results


def suite_of(case_name: str) -> str:
    return re.split("[:/]", case_name)[0]


class Trials:
    """Any number of threads may call `attempt`, each for another mutant."""

    def __init__(
        self, sandbox: Sandbox, cases: list[Case], mutants: list[Mutant], results: dict[str, Result]
    ) -> None:
        self.sandbox = sandbox
        self.cases = cases
        self.results = results
        self.lock = threading.Lock()
        self.in_file: Counter[str] = Counter()  # a bit for each mutant
        self.catches: Counter[tuple[str, ...]] = Counter()
        self.misses: Counter[tuple[str, str]] = Counter()
        for mutant in mutants:
            self.in_file[mutant.path] |= 1 << mutant.number
            result = results.get(mutant.key, Result())
            self.count_catch(mutant, result)
            self.misses.update((key, mutant.path) for key in result.passed)

    def count_catch(self, mutant: Mutant, result: Result) -> None:
        self.catches[suite_of(result.caught_by), mutant.path] += 1
        self.catches[result.caught_by, mutant.path] += 1
        self.catches[result.caught_by, mutant.path, mutant.function] += 1

    def reaching(self, mutant: Mutant) -> list[Case]:
        return [case for case in self.cases if case.reached >> mutant.number & 1]

    def untried(self, mutant: Mutant, result: Result) -> list[Case]:
        passed = set(result.passed)
        return [case for case in self.reaching(mutant) if case.key not in passed]

    def promise(self, case: Case, mutant: Mutant, trodden: int) -> float:
        """High for a cheap case that is about the mutant's file, goes where those that were tried
        did not, or has caught its neighbours or is in a suite that has. Misses in that file lower
        it, unless the case has many catches there to set against them."""
        catches = self.catches[case.name, mutant.path]
        in_file = case.reached & self.in_file[mutant.path]
        chance = (
            1
            + 10 * in_file.bit_count() / case.reached.bit_count()
            + min((in_file & ~trodden).bit_count(), 5)
            + min(self.catches[suite_of(case.name), mutant.path], 10)
            + min(catches, 3)
            + 4 * min(self.catches[case.name, mutant.path, mutant.function], 3)
        )
        cost = case.processor + case.idle / 100
        return chance / cost / (1 + self.misses[case.key, mutant.path] / (4 + 4 * catches))

    def passes(self, case: Case) -> bool:
        """Whether it passes with no mutant, as loaded as the machine is now."""
        if time.monotonic() - case.passed_at > TRUSTED_FOR:
            if case.run(self.sandbox).status != 0:
                return False
            case.passed_at = time.monotonic()
        return True

    def run(self, case: Case, mutant: Mutant, result: Result) -> None:
        """A catch is two failures in a row, each after the mutant has changed something."""
        for _ in range(2):
            outcome = case.run(self.sandbox, mutant.number)
            if outcome.status == 0:
                case.passed_at = time.monotonic()
                result.passed.append(case.key)
                self.misses[case.key, mutant.path] += 1
                return
            if not outcome.reached >> mutant.number & 1 or not self.passes(case):
                return
        result.caught_by, result.hung, result.passed = case.name, outcome.status is None, []

    def attempt(self, mutant: Mutant, afresh: bool, effort: float) -> None:
        before = self.results.get(mutant.key, Result())
        result = Result(passed=[] if afresh else list(before.passed))
        left = self.untried(mutant, result)
        trodden = 0
        while left and effort > 0 and not result.caught_by:
            case = max(
                left, key=lambda c: (c.name == before.caught_by, self.promise(c, mutant, trodden))
            )
            left.remove(case)
            self.run(case, mutant, result)
            trodden |= case.reached
            effort -= case.processor
        with self.lock, JOURNAL.open("a") as journal:
            self.results[mutant.key] = result
            self.count_catch(mutant, result)
            journal.write("\n" + json.dumps([mutant.key, asdict(result)]))
