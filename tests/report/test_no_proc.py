"""Reports where /proc is not mounted. The sanitizers cannot run there."""

import os

import suite
from surroundings import ENDINGS, OWN_MOUNTS, WRITERS, Case, shell

# This /dev is the namespace's own, so a fault that replaces /dev/stdout harms nothing.
BARE = """
mkdir -p dev; mount -t tmpfs none dev; touch dev/null; mount --bind /dev/null dev/null
ln -s /proc/self/fd/1 dev/stdout; ln -s /proc/self/fd dev/fd
mount --rbind dev /dev; mount -t tmpfs none /proc
exec "$@" 3>third
"""


class NoProc(Case):
    def test_descriptors_are_written_by_each_of_their_names(self):
        self.need_namespaces()
        wrapper = [*OWN_MOUNTS, *shell(BARE)]
        os.symlink("/dev/stdout", self.folder / "link")
        for command, option in WRITERS:
            for path in ["-", "link", "/dev/fd/3"] if option == "--json" else ["-"]:
                with self.subTest(command=command, option=option, path=path):
                    done = self.finish(command, option, path, wrapper=wrapper)
                    self.assert_usual(done)
                    text = (self.folder / "third").read_text() if "3" in path else done.stdout
                    self.assertIn(text[:1], ["{", "<"])
                    self.assertTrue(text.endswith(ENDINGS[option]), text)


if __name__ == "__main__":
    suite.main()
