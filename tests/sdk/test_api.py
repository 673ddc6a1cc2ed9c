"""Programs depend on the Python API. Lines may be added to api.txt, and never removed."""

import inspect
from pathlib import Path

from sailplane import sdk, testing
from sailplane.testing import fixtures

PINNED = Path(__file__).with_name("api.txt")


def surface():
    for module in (sdk, testing, fixtures):
        for name in module.__all__:
            yield from _lines(f"{module.__name__}.{name}", getattr(module, name))


def _lines(path, value):
    if inspect.isfunction(value):
        parameters = [
            each.replace(annotation=each.empty) for each in inspect.signature(value).parameters.values()
        ]
        yield f"{path}{inspect.Signature(parameters)}"
        return
    yield path
    if inspect.isclass(value):
        members = dict.fromkeys(inspect.get_annotations(value)) | dict(vars(value))
        for name, member in members.items():
            is_made = name == "__init__" and value not in (sdk.Step, sdk.Function, testing.Outcome)
            if is_made or not name.startswith("_"):
                yield from _lines(f"{path}.{name}", member)


def test_the_api_is_the_pinned_one():
    assert sorted(surface()) == PINNED.read_text().splitlines()
