"""Links in the manual lead somewhere, and the README leads to every page."""

import re
import unittest

import suite
from pages import PAGES, prose_of


def links_of(page):
    prose = re.sub(r"`[^`]*`", "", prose_of(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Links(unittest.TestCase):
    def test_each_resolves(self):
        for page in (*PAGES, *suite.ROOT.glob("tests/**/README.md")):
            for link in links_of(page):
                with self.subTest(page=page.name, link=link):
                    path, _, anchor = link.partition("#")
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_the_readme_lists_every_page(self):
        listed = {suite.ROOT / link.partition("#")[0] for link in links_of(PAGES[0])}
        self.assertEqual(set(PAGES[1:]) - listed, set())


if __name__ == "__main__":
    suite.main()
