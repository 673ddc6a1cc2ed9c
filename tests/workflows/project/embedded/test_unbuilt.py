"""A function that the project file wants as a tarball, with its source in the usual folder."""

from sailplane.workflows.project.functions import declared_functions
from tests.workflows.project.embedded.conftest import PROJECT

FUNCTIONS = ", functions: [{source: Tarball, tarball: {name: shed, pathPrefix: out/shed}}]}\n"
NOTES = (
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {annotations: { {{ setResourceNameAnnotation "notes" }} }}\n'
)


async def test_the_source_runs_until_the_tarball_is_built(garden):
    garden.write({"crossplane-project.yaml": PROJECT.removesuffix("}\n") + FUNCTIONS}, ".")
    assert garden.function.tarball
    garden.write({"notes.gotmpl": NOTES})
    assert list((await garden.run()).desired.resources) == ["notes"]
    assert "tarball of shed is not built" in garden.said[0]
    assert declared_functions(garden.project)[0].tarball == "out/shed"
    garden.write({"shed-arm64.tar.gz": ""}, "out")
    assert garden.function.tarball


def test_go_in_the_place_of_a_tarball_is_known_to_be_unconfined(garden):
    garden.write({"crossplane-project.yaml": PROJECT.removesuffix("}\n") + FUNCTIONS}, ".")
    garden.write({"go.mod": ""})
    assert not (garden.function.tarball or garden.function.is_confined)
