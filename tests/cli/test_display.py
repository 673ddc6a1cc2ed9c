"""The lines of progress that `up` and `apply` print."""

from sailplane.api.objects import GVK, Ref
from sailplane.cli.display import progress_display
from sailplane.composition.root_causes import explain
from sailplane.workflows.objects.readiness import Progress
from sailplane.workflows.objects.tree import Node


def test_a_failing_composite_shows_its_first_cause(capsys):
    message = explain("Unsynced resources", {"net": "the cluster does not serve Network", "sub": "no quota"})
    ref = Ref(GVK("example.org", "v1", "Shop"), "", "main")
    with progress_display() as display:
        display.show([Node(ref, progress=Progress(False, "ReconcileError", message, failing=True))])
    assert capsys.readouterr().err == (
        "Shop main: ReconcileError: Unsynced resources: net: the cluster does not serve Network\n"
    )


def test_a_package_that_is_waited_for_gets_one_short_line(capsys):
    ref = Ref(GVK("pkg.crossplane.io", "v1", "Configuration"), "", "shop")
    with progress_display() as display:
        display.show(
            [Node(ref, progress=Progress(False, "Unhealthy", "It says " + "much " * 200 + "\nMore."))]
        )
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Configuration shop: Unhealthy: It says much") and line.endswith("…")
    assert len(line) < 250
