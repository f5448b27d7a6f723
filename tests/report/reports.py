"""Runs reapcheck for all four of its reports, and parses them."""

import html.parser
import json
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import suite


def script(code):
    """The end of a command line that runs this Python under reapcheck."""
    return ["--", sys.executable, "-IS", str(Path(__file__).with_name("script.py")), code]


def leaky(name, *args):
    return ["--", str(suite.TEST_BIN / f"leaky-{name}"), *args]


class Page(html.parser.HTMLParser):
    """Builds a tree, and fails on a tag that is closed out of turn."""

    def __init__(self):
        super().__init__()
        self.builder = ElementTree.TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, {name: value or "" for name, value in attributes})
        if tag in ("meta", "input"):
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)


def text_of(element):
    return "".join(element.itertext())


class Reports:
    def __init__(self, *args, **options):
        with tempfile.TemporaryDirectory() as folder:
            junit, page = Path(folder, "r.xml"), Path(folder, "r.html")
            self.result = suite.reapcheck("run", "--junit", junit, "--html", page, *args, **options)
            assert self.result.report, self.result.text
            self.raw = {
                "terminal": self.result.text,
                "json": json.dumps(self.result.report, ensure_ascii=False),
                "junit": junit.read_bytes().decode(),
                "html": page.read_bytes().decode(),
            }
        self.terminal = self.result.text
        self.junit = ElementTree.fromstring(self.raw["junit"])
        parser = Page()
        parser.feed(self.raw["html"])
        self.page = parser.builder.close()
        # What a person reads in each.
        self.shown = {
            "terminal": self.terminal,
            "junit": text_of(self.junit),
            "html": text_of(self.page.find("body")),
        }

    def lanes(self):
        """The first timeline: for each lane's name, the class and the words of its marks."""
        cells = list(self.page.find(".//div[@class='timeline']"))
        return {
            name.text: [(mark.get("class").split()[0], mark.text) for mark in lane]
            for name, lane in zip(cells[::2], cells[1::2])
        }
