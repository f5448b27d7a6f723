"""The written cases and their results on each engine. README.md describes the format."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from engine import Engine
from engines import FIRST, RECORDED
from steps import Session

FOLDER = Path(__file__).with_name("cases")
ENGINE = "|".join(RECORDED)


@dataclass
class Step:
    text: str
    results: dict[str, str] = field(default_factory=dict)
    # Where the fake is known to differ from an engine: the docs' name for that, and its result.
    known: dict[str, tuple[str, str]] = field(default_factory=dict)

    def result_on(self, engine: str) -> str:
        return self.results.get(engine, self.results.get(FIRST, ""))

    def result_on_fake(self, engine: str) -> str:
        return self.known[engine][1] if engine in self.known else self.result_on(engine)

    def lines(self) -> Iterator[str]:
        yield f"{self.text} => {self.result_on(FIRST)}"
        for engine in RECORDED:
            if self.result_on(engine) != self.result_on(FIRST):
                yield f"  {engine} => {self.results[engine]}"
            if engine in self.known:
                yield "  fake {} ({}) => {}".format(engine, *self.known[engine])


@dataclass
class Case:
    title: str
    path: Path
    steps: list[Step] = field(default_factory=list)
    # The engines on which it would hang or race, each with the docs' name for the cause.
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def fake_only(self) -> bool:
        """Its results come from the engines' source, because no test prunes on a real engine."""
        return self.title.endswith("(fake only)")

    def perform(self, session: Session) -> Iterator[str]:
        return (session.step(step.text) for step in self.steps)

    def run(self, engine: Engine, images: Mapping[str, str], is_fake: bool) -> list[str]:
        """The result of each step."""
        session = Session(engine, images, is_fake)
        results: list[str] = []
        try:
            results.extend(self.perform(session))
        except (AssertionError, OSError) as error:
            so_far = [f"== {self.title}", *self.lines_with(results), repr(error)]
            raise AssertionError("\n".join(so_far)) from error
        finally:
            session.clean_up()
        return results

    def lines_with(self, results: Iterable[str]) -> list[str]:
        return [f"{step.text} => {result}" for step, result in zip(self.steps, results)]

    def difference(self, expected: Iterable[str], found: Iterable[str]) -> str:
        """Empty if they agree."""
        both = self.lines_with(expected), self.lines_with(found)
        lines = list(difflib.unified_diff(*both, lineterm="", n=30))[3:]
        return "\n".join([f"== {self.title} (- expected, + fake)", *lines, ""]) if lines else ""

    def lines(self) -> Iterator[str]:
        yield f"== {self.title}"
        yield from (f"  not on {engine} ({name})" for engine, name in self.left_out.items())
        for step in self.steps:
            yield from step.lines()


def read_file(path: Path, kind: type[Case] = Case) -> list[Case]:
    cases: list[Case] = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        text, _, result = line.partition(" => ")
        if line.startswith("== "):
            cases.append(kind(line[3:], path))
        elif match := re.fullmatch(rf"  not on ({ENGINE}) \((.+)\)", line):
            cases[-1].left_out[match[1]] = match[2]
        elif match := re.fullmatch(rf"  fake ({ENGINE}) \((.+)\)", text):
            cases[-1].steps[-1].known[match[1]] = match[2], result
        elif match := re.fullmatch(rf"  ({ENGINE})", text):
            cases[-1].steps[-1].results[match[1]] = result
        elif line.startswith(" "):
            raise ValueError(f"{path}:{number}: this is no result of {', '.join(RECORDED)}")
        elif line:
            cases[-1].steps.append(Step(text, {FIRST: result}))
    return cases


def read_cases() -> list[Case]:
    cases = [case for path in sorted(FOLDER.glob("*.txt")) for case in read_file(path)]
    for case in cases:
        if case.steps[-1].text != "state":
            case.steps.append(Step("state"))
    return cases


def write_cases(cases: list[Case]) -> None:
    for path in {case.path for case in cases}:
        blocks = ["\n".join([*case.lines(), ""]) for case in cases if case.path == path]
        path.write_text("\n".join(blocks), encoding="utf-8")
