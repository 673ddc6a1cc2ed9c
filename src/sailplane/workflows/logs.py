"""`sailplane logs`: what a component has written, whether or not it still runs."""

import re
from collections import deque
from collections.abc import Iterator

from sailplane.builtin.table import FUNCTIONS
from sailplane.errors import SailplaneError
from sailplane.local import logfiles
from sailplane.local.state import Folder
from sailplane.pipeline.printing import printed_by

# Logs quote what users wrote, which must not reach a terminal as commands.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def logs(folder: Folder, component: str, tail: int | None, follow: bool) -> Iterator[str]:
    with folder.explaining_errors():
        names = sorted(path.stem for path in folder.logs.glob("*.log") if not re.search(r"-\d", path.stem))
    if not names:
        raise SailplaneError(f"no control plane has run in {folder.path}; start one with `sailplane up`")
    if component in names:
        yield from _lines(folder, component, tail, follow)
    elif "controller" in names and _is_function(folder, component):
        earlier = printed_by(component, _lines(folder, "controller", None, follow=False))
        yield from deque(earlier, maxlen=tail)
        yield from printed_by(component, _lines(folder, "controller", 0, follow)) if follow else ()
    else:
        hint = " (`sailplane up --audit` keeps one)" if component == "audit" else ""
        raise SailplaneError(
            f"there is no log of {component!r}{hint}; choose from {', '.join(names)}, or name a Function"
        )


def _is_function(folder: Folder, name: str) -> bool:
    return name in FUNCTIONS or any(printed_by(name, _lines(folder, "controller", None, follow=False)))


def _lines(folder: Folder, component: str, tail: int | None, follow: bool) -> Iterator[str]:
    with folder.explaining_errors():
        for line in logfiles.read(folder.log(component), tail, lambda: follow and folder.is_running()):
            yield _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", line.decode(errors="replace"))
