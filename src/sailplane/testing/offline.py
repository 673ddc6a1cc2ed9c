"""Runs a case without a cluster, through `sailplane render`."""

from dataclasses import replace

from sailplane.api.objects import dig, name_of
from sailplane.errors import SailplaneError
from sailplane.testing.bench import Bench
from sailplane.testing.matching import Composed
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.render.composites import render_subject
from sailplane.workflows.render.project import with_dependencies
from sailplane.workflows.render.subject import subject_of


async def rendered(
    composite: Manifest,
    setup: list[Manifest],
    observed: list[Manifest],
    timeout: float,
    validates: bool,
    bench: Bench,
) -> Composed:
    cluster = overlaid(bench.apis, setup)
    functions = [each for each in setup if each.obj["kind"] == "Function"]
    inputs = replace(
        bench.inputs(timeout, "spec.timeout"),
        functions="the setup" if functions else None,
        required=["cluster"],
        held={"the setup": functions, "cluster": cluster},
    )
    subject = subject_of(composite, await with_dependencies(cluster, composite, inputs))
    try:
        result = await render_subject(subject, observed, inputs)
    except SailplaneError as error:
        return Composed(error=str(error))
    problems = []
    if validates:
        check = bench.schema_check(subject, setup)
        problems = [*await check.of_composite(result), *await check.of_resources(result, observed)]
    return Composed(result.xr, result.resources, problems=problems)


def overlaid(from_project: list[Manifest], setup: list[Manifest]) -> list[Manifest]:
    """A case's own object replaces the project's of that name, and its Composition replaces those for its kind."""

    def keys(each: Manifest) -> set[str]:
        composed = dig(each.obj, "spec", "compositeTypeRef")
        named = {f"{each.gvk} {name_of(each.obj)}"}
        return named | ({f"{dig(composed, 'apiVersion')} {dig(composed, 'kind')}"} if composed else set())

    replaced = {key for each in setup for key in keys(each)}
    return [*(each for each in from_project if not keys(each) & replaced), *setup]
