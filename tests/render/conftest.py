import pytest

from sailplane.formats.yaml import dump
from tests.support import objects as k
from tests.support.functions import rendered


class Bench:
    """Renders a Widget through a pipeline, from files as a user would."""

    def __init__(self, folder):
        self.folder = folder

    def file(self, name, *objects):
        (self.folder / name).write_text("---\n".join(map(dump, objects)))
        return self.folder / name

    def files(self, *steps, spec=None, **fields):
        pipeline = [
            {
                "step": f"step-{index}",
                "functionRef": {"name": f"function-{name}"},
                "input": input_,
                **(rest[0] if rest else {}),
            }
            for index, (name, input_, *rest) in enumerate(steps)
        ]
        widget = {"apiVersion": "lab.example.org/v1", "kind": "Widget"}
        composition = k.make(
            "apiextensions.crossplane.io/v1",
            "Composition",
            "widgets",
            spec={"compositeTypeRef": widget, "mode": "Pipeline", "pipeline": pipeline},
        )
        xr = k.make(*widget.values(), "w", spec=spec or {}, **fields)
        return self.file("xr.yaml", xr), self.file("composition.yaml", composition)

    def __call__(self, *steps, flags=(), observed=(), required=(), **xr):
        given = {"-o": observed, "-e": required}
        more = [
            part
            for flag, objects in given.items()
            if objects
            for part in (flag, self.file(f"{flag[1]}.yaml", *objects))
        ]
        return rendered(*self.files(*steps, **xr), *more, *flags)


@pytest.fixture
def render(tmp_path):
    return Bench(tmp_path)
