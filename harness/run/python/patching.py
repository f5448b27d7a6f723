"""Changes modules as the program imports them."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

patches = {}


class Finder:
    """Has a module patched once the finders after this one have had it loaded."""

    def find_spec(self, name: str, *rest: "Any") -> "Any":
        if name not in patches:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, *rest) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec and hasattr(spec.loader, "exec_module") and not isinstance(spec.loader, type):
            execute = spec.loader.exec_module

            def exec_module(module: "Any") -> None:
                execute(module)
                if module.__name__ == name:
                    patches[name](module)

            spec.loader.exec_module = exec_module
        return spec


def after_import(name: str, patch: "Callable[[Any], None]") -> None:
    patches[name] = patch
    if name in sys.modules:
        patch(sys.modules[name])


def hide_frame(error: BaseException) -> None:
    """Takes the catching frame out of the traceback. Before Python 3.11, `raise` puts it back."""
    error.__traceback__ = error.__traceback__.tb_next


def wrap(module: "Any", path: str, make: "Callable[[Any], Any]") -> None:
    """Replaces a function with what `make` makes of it, unless this version has no such one."""
    holder, _, name = path.rpartition(".")
    owner = getattr(module, holder, None) if holder else module
    real = getattr(owner, name, None)
    if real is None:
        return
    wrapper = make(real)
    for key in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(wrapper, key, getattr(real, key, None))
    wrapper.__wrapped__ = real
    setattr(owner, name, wrapper)


sys.meta_path.insert(0, Finder())
