"""docs/names.md has every name of our own that the code has, and no other."""

import ast
import re
from functools import cache

from sailplane.composition.rollouts import policy, release
from tests.docs import flags
from tests.docs.pages import ROOT

SOURCE = ROOT / "src/sailplane"
LISTS, _, FLAGS = flags.PAGE.read_text().partition(flags.HEADING)
CONTROLLERS = (
    "api/conditions.py",
    "api/packages.py",
    "builtin/function_lookup.py",
    "composition/",
    "managed/",
)
CONTROLLERS += ("operations/", "packages/", "protection/", "rbac/")
# The code passes these to its own child processes.
PRIVATE_VARIABLES = {"SAILPLANE_CONFINED_TO", "SAILPLANE_EDITED", "SAILPLANE_EMULATOR_AUTHORITY"}


@cache
def sources():
    return {str(path.relative_to(SOURCE)): path.read_text() for path in SOURCE.rglob("*.py")}


def found(pattern, texts):
    return {name for text in texts for name in re.findall(pattern, text)}


def test_each_annotation_and_label_is_listed():
    pattern = r"sailplane\.dev/([a-z-]*[a-z])(?![\w-])"
    built = [text for module in (policy, release) for text in vars(module).values() if isinstance(text, str)]
    purposes = found(r'\n_PURPOSE = "(\w+)"', sources().values())
    names = found(pattern, [*sources().values(), *built]) | purposes | {f"{each}-of" for each in purposes}
    assert found(pattern, [LISTS]) == names


def test_each_variable_is_listed():
    names = found(r'"(SAILPLANE_[A-Z_]+)"', sources().values())
    assert found(r"`(SAILPLANE_[A-Z_]+)", [LISTS]) == names - PRIVATE_VARIABLES


def test_each_condition_and_reason_is_listed():
    """A reason can reach its condition by many ways, so every capitalized word in such a module is a candidate."""
    words = {
        node.value
        for name, text in sources().items()
        if name.startswith(CONTROLLERS) and re.search(r"(?i)condition|reason|phase|\bEvent\(", text)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Constant) and re.fullmatch("[A-Z][A-Za-z]+", str(node.value))
        if isinstance(node.value, str) and not node.value.isupper()
    }
    tables = LISTS.partition("## Conditions")[2].partition("## Environment")[0]
    listed = found(r"`([A-Z]\w+)`", [tables])
    others = found(r"(?m)^\w+$", [(ROOT / "tests/docs/words-of-others.txt").read_text()])
    assert words - others - listed == set(), "list these in docs/names.md, or in words-of-others.txt"
    assert listed <= found(r"\"([A-Z]\w+)\"", sources().values())


def test_the_flags_are_those_of_the_help():
    assert flags.section() == flags.HEADING + FLAGS, "run `python -m tests.docs.flags`"
