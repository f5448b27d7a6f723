"""ci/layers, on small made-up trees."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import suite

ROWS = {
    "src/include/": "nothing",
    "harness/base/": "nothing",
    "harness/docker/model/": "`base`",
    "harness/docker/": "`docker/model`",
    "harness/cli/": "`docker/*`, `src/include`",
}
FILES = {
    "src/include/sandman/sandman.h": "#include <stddef.h>\n",
    "harness/base/text.h": "",
    "harness/docker/model/state.h": '#include "base/text.h"\n',
    "harness/docker/engine.h": '#include "docker/model/state.h"\n',
    "harness/cli/cli.h": "",
    "harness/cli/main.c": '#include <sandman/sandman.h>\n#include "cli.h"\n'
    '#include "base/text.h"\n#include "docker/engine.h"\n',
}


def page_of(rows):
    """The first row is on line 3."""
    lines = [f"| `{folder}` | A \\| job | {names} |\n" for folder, names in rows.items() if names]
    return "| Folder | Job | May include |\n|---|---|---|\n" + "".join(lines)


class Layers(unittest.TestCase):
    def check(self, rows=None, files=None, page=None):
        """The status and the lines printed for the sound tree, with changes laid over it."""
        page = page_of({**ROWS, **(rows or {})}) if page is None else page
        with tempfile.TemporaryDirectory() as root:
            for name, text in {**FILES, "docs/architecture.md": page, **(files or {})}.items():
                Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                Path(root, name).write_text(text)
            return self.layers(root)

    def layers(self, *args):
        argv = [sys.executable, suite.ROOT / "ci" / "layers", *args]
        done = subprocess.run(argv, capture_output=True, text=True, timeout=suite.DEADLINE)
        return done.returncode, (done.stdout + done.stderr).splitlines()

    def assert_passes(self, **changes):
        self.assertEqual(self.check(**changes), (0, []))

    def assert_fails(self, *lines, **changes):
        self.assertEqual(self.check(**changes), (1, list(lines)))

    def test_a_sound_tree_passes_by_transitive_permission(self):
        self.assert_passes()

    def test_an_include_that_is_not_allowed_in_any_spelling(self):
        for include in ('#include "other/a.h"', "  # include <other/a.h> /* why */"):
            self.assert_fails(
                "harness/base/b.c:3: harness/base/ may not include from harness/other/",
                rows={"harness/other/": "nothing"},
                files={"harness/other/a.h": "", "harness/base/b.c": f"/* a\n b */\n{include}\n"},
            )

    def test_a_public_header_needs_permission(self):
        self.assert_fails(
            "harness/base/a.c:1: harness/base/ may not include from src/include/",
            "src/lib/a.c:1: src/lib/ may not include from harness/include/",
            rows={"harness/include/": "nothing", "src/lib/": "nothing"},
            files={
                "harness/include/reapcheck/reapcheck.h": "",
                "harness/base/a.c": "#include <sandman/sandman.h>\n",
                "src/lib/a.c": "#include <reapcheck/reapcheck.h>\n",
            },
        )

    def test_a_folder_is_not_allowed_by_its_parent(self):
        self.assert_fails(
            "harness/cli/a.c:1: harness/cli/ may not include from harness/docker/exec/",
            rows={"harness/docker/exec/": "nothing", "harness/cli/": "`docker`, `src/include`"},
            files={"harness/docker/exec/a.h": "", "harness/cli/a.c": '#include "docker/exec/a.h"'},
        )

    def test_a_star_covers_what_is_below_but_not_the_row_itself_or_a_longer_name(self):
        self.assert_fails(
            "harness/docker/a.c:2: harness/docker/ may not include from harness/dockerish/",
            rows={"harness/docker/": "`docker/*`", "harness/dockerish/": "nothing"},
            files={"harness/dockerish/a.h": "", "harness/docker/a.c": '\n#include "dockerish/a.h"'},
        )

    def test_comments_hide_an_include_and_strings_do_not(self):
        self.assert_passes(files={"harness/base/a.c": '/*\n#include "cli/cli.h"\n*/\n'})
        self.assert_fails(
            "harness/base/a.c:2: harness/base/ may not include from src/include/",
            files={"harness/base/a.c": 'char *a = "/*";\n#include <sandman/sandman.h>\n/* */\n'},
        )

    def test_a_path_that_climbs(self):
        self.assert_fails(
            "harness/cli/a.c:1: ../base/text.h must be named from the top folder, with no ../",
            files={"harness/cli/a.c": '#include "../base/text.h"\n'},
        )

    def test_a_header_of_the_other_top_folder(self):
        self.assert_fails(
            "src/lib/a.c:1: base/text.h is no file below src/",
            rows={"src/lib/": "nothing"},
            files={"src/lib/a.c": '#include "base/text.h"\n'},
        )

    def test_a_folder_with_no_row(self):
        self.assert_fails(
            "harness/new/a.c:1: harness/new/ has C files, but no row in the table of layers",
            files={"harness/new/a.c": ""},
        )

    def test_a_row_or_a_name_with_no_folder(self):
        self.assert_fails(
            "docs/architecture.md:4: harness/bsae is no other folder with C files",
            "docs/architecture.md:8: there is no folder harness/old/ with C files",
            rows={"harness/base/": "`bsae`", "harness/old/": "`base`"},
        )

    def test_a_name_that_is_not_needed(self):
        self.assert_fails(
            "docs/architecture.md:4: harness/base/ lists src/include, but does not need it",
            rows={"harness/base/": "`src/include`"},
        )

    def test_a_name_is_needed_if_it_alone_allows_an_include(self):
        files = {"harness/run/a.c": '#include "base/text.h"\n'}
        self.assert_passes(rows={"harness/run/": "`docker`"}, files=files)
        self.assert_fails(
            "docs/architecture.md:8: harness/run/ lists harness/docker, but does not need it",
            rows={"harness/run/": "`base`, `docker`"},
            files=files,
        )

    def test_a_cycle_in_the_code(self):
        self.assert_fails(
            "harness/base/a.c:1: a cycle in the code: harness/base -> harness/cli -> harness/base",
            "    then harness/cli/main.c:3",
            "harness/base/a.c:1: harness/base/ may not include from harness/cli/",
            files={
                "harness/base/a.c": '#include "cli/cli.h"\n',
                "harness/cli/main.c": '#include <sandman/sandman.h>\n\n#include "base/text.h"\n',
            },
            rows={"harness/cli/": "`base`, `src/include`"},
        )

    def test_a_cycle_in_the_table_though_the_code_has_none(self):
        self.assert_fails(
            "docs/architecture.md:8: a cycle in the table: harness/a -> harness/b -> harness/a",
            "    then docs/architecture.md:9",
            rows={"harness/a/": "`b`, `base`", "harness/b/": "`a`"},
            files={
                "harness/a/a.c": '#include "b/b.h"\n#include "base/text.h"\n',
                "harness/b/b.h": '#include "base/text.h"\n',
            },
        )

    def test_rows_that_cannot_be_read(self):
        for row, words in {
            "| harness/base/ | Job | nothing |": "a row has three cells",
            "| `harness/base/` | nothing |": "a row has three cells",
            "| `tests/` | Job | nothing |": "a row has three cells",
            "| `harness/base/` | Job | nothing |": "harness/base/ has a row already",
            "| `harness/new/` | Job | base |": "the last cell needs folders in backquotes",
        }.items():
            status, lines = self.check(page=page_of(ROWS) + row)
            self.assertEqual(status, 1)
            self.assertIn(f"docs/architecture.md:8: {words}", "\n".join(lines))

    def test_every_table_of_layers_is_read_and_no_other(self):
        first, *rest = ROWS.items()
        other = "\n| Folder | Holds |\n|---|---|\n| `ci/` | Scripts |\n\n"
        self.assert_passes(page=page_of(dict([first])) + other + page_of(dict(rest)))

    def test_a_page_that_is_absent_or_has_no_table(self):
        for (status, lines), words in (
            (self.check(page="# Architecture\n"), "has no table"),
            (self.layers(suite.ROOT, "absent.md"), "cannot read absent.md"),
        ):
            self.assertEqual(status, 2)
            self.assertIn(words, lines[0])


if __name__ == "__main__":
    suite.main()
