"""The manual's pages, split into prose and fenced blocks."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import suite

PAGES = [suite.ROOT / "README.md", *sorted(suite.ROOT.glob("docs/*.md"))]
FENCE = re.compile(
    r"^(?: *<!-- example: (?P<marks>[^\n]*?) -->\n+)?"
    r"(?P<fence> *```+)(?P<language>\w*)\n(?P<text>.*?)^(?P=fence)$",
    re.M | re.S,
)
MARKS = re.compile(r"exit \d+|needs (engine|clients)|skip .+|file [\w./-]+|output( of the first)?")


@dataclass
class Block:
    place: str
    language: str
    text: str
    marks: dict[str, str]


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    blocks = []
    for found in FENCE.finditer(text):
        place = f"{page.name}:{text.count(chr(10), 0, found.start('text'))}"
        marks = [mark.strip() for mark in found["marks"].split(";")] if found["marks"] else []
        for mark in marks:
            assert MARKS.fullmatch(mark), f"{place}: '{mark}' is no mark"
        assert found["language"] not in ("bash", "shell", "console"), f"{place}: write ```sh"
        values = {mark.partition(" ")[0]: mark.partition(" ")[2] for mark in marks}
        blocks.append(Block(place, found["language"], dedent(found["text"]), values))
    assert not re.search("^ *(<!-- example|```)", prose_of(page), re.M), f"{page}: a stray fence"
    return blocks


def prose_of(page: Path) -> str:
    return FENCE.sub("", page.read_text())
