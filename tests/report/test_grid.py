"""A search in the HTML report: its grid, and each finding's line and stacks."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

import suite
from reports import Page, text_of

APP = """\
from script import call, create
def serve():
    if "Id" in create("web") and not call("POST", "/containers/web/start"):  # <b>
        call("DELETE", "/containers/web?force=1")
        return
    raise SystemExit(1)
serve()
"""


class Grid(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        client = Path(__file__).with_name("script.py").read_text()
        (self.folder / "script.py").write_text(client.replace("exec(sys.argv[1])", ""))
        (self.folder / "app.py").write_text(APP)

    def page(self, *options):
        search = ("--depth", 1, "--kinds", "errors,surprises", "--html", "r.html", *options)
        suite.reapcheck("explore", *search, "--", sys.executable, "-B", "app.py", cwd=self.folder)
        parser = Page()
        parser.feed((self.folder / "r.html").read_text())
        return parser.builder.close()

    def cells(self, page):
        head, *rows = page.findall(".//table/tr")
        self.assertEqual([cell.text for cell in head], [None, "errors", "surprises"])
        return {
            row[0].text: [(cell.get("class"), text_of(cell)) for cell in row[1:]] for row in rows
        }

    def test_it_shows_where_the_program_is_weak_and_leads_to_the_line(self):
        page = self.page()
        cells = self.cells(page)
        self.assertEqual(list(cells), ["container.create", "container.start", "container.delete"])
        self.assertEqual(cells["container.create"], [("passes", "0 of 2"), (None, "")])
        self.assertEqual(cells["container.start"][0], ("fails", "2 of 2 #1"))
        link = page.find(".//table//a").get("href")
        (finding,) = (
            run for run in page.iter("details") if run.find(f".//*[@id='{link[1:]}']") is not None
        )
        self.assertEqual(text_of(finding.find("summary/b")), "#1 app.py:3")
        self.assertRegex(text_of(finding.find("p/code")), "(?s)^app.py:3 in serve\n.* # <b>$")
        self.assertRegex(
            text_of(finding.find("pre")), r"(?s)Fault at .*app.py:3 .*made .*app.py:3 "
        )

    def test_with_a_baseline_only_what_is_not_known_is_red(self):
        self.page("--write-baseline", "b.json")
        baseline = json.loads((self.folder / "b.json").read_text())
        baseline["findings"] = [e for e in baseline["findings"] if "no-clean-up" in e["cause"]]
        (self.folder / "b.json").write_text(json.dumps(baseline))
        page = self.page("--baseline", "b.json")
        cells = self.cells(page)
        self.assertEqual(cells["container.start"][0][0], "known")
        self.assertEqual(cells["container.delete"][0][0], "fails")
        self.assertEqual(page.find(".//h1").get("class"), "fails")
        self.assertIn("0 worse, 1 known", text_of(page.find(".//h1")))


if __name__ == "__main__":
    suite.main()
