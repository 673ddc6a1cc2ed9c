"""Runs a case without a cluster, through `sailplane render`."""

from collections.abc import Callable
from pathlib import Path

from sailplane.api.objects import Obj, annotations_of, dig, labels_of, name_of
from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.errors import SailplaneError
from sailplane.testing.matching import Composed
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.render.composites import render_composite
from sailplane.workflows.render.inputs import Inputs


async def rendered(
    composite: Manifest,
    setup: list[Manifest],
    observed: list[Manifest],
    timeout: float,
    source_dir: Path | None,
    say: Callable[[str], None],
) -> Composed:
    def of_kind(kind: str) -> list[Manifest]:
        return [each for each in setup if each.obj["kind"] == kind]

    gvk = composite.gvk
    xrds = [
        each
        for each in of_kind("CompositeResourceDefinition")
        if (dig(each.obj, "spec", "group"), dig(each.obj, "spec", "names", "kind")) == (gvk.group, gvk.kind)
    ]
    compositions = [each for each in of_kind("Composition") if _is_selected(each.obj, composite)]
    default = dig(xrds[0].obj, "spec", "defaultCompositionRef", "name") if xrds else None
    compositions = [each for each in compositions if name_of(each.obj) == default] or compositions
    if len(compositions) != 1:
        raise composite.error(
            f"{len(compositions)} Compositions of the setup suit it, and one must. A claim needs a live case."
        )
    held = {
        "composite": [composite],
        "composition": compositions,
        "xrd": xrds,
        "observed": observed,
        "functions": of_kind("Function"),
        "setup": setup,
    }
    inputs = Inputs(
        functions="functions" if held["functions"] else None,
        required=["setup"],
        include_whole=True,
        timeout=timeout,
        settings=FunctionSettings(source_dir),
        say=say,
        held=held,
    )
    try:
        xr, *resources = await render_composite(
            "composite", "composition", "observed", "xrd" if xrds else None, inputs
        )
    except SailplaneError as error:
        return Composed(error=str(error))
    return Composed(xr, {annotations_of(each)[RESOURCE_NAME]: each for each in resources})


def _is_selected(composition: Obj, composite: Manifest) -> bool:
    xr = composite.obj
    machinery = dig(xr, "spec", "crossplane") or xr.get("spec")
    labels = dig(machinery, "compositionSelector", "matchLabels") or {}
    if not isinstance(labels, dict):
        raise composite.error("compositionSelector.matchLabels must be a map, such as {tier: prod}.", "spec")
    is_chosen = (
        dig(machinery, "compositionRef", "name") in (None, name_of(composition))
        and labels.items() <= labels_of(composition).items()
    )
    return is_chosen and dig(composition, "spec", "compositeTypeRef") == {
        key: xr[key] for key in ("apiVersion", "kind")
    }
