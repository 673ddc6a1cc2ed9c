"""`composition generate`: a Composition for an XRD, whose only step marks composed resources ready."""

from collections.abc import Callable
from pathlib import Path

from sailplane.api.composites import storage_version
from sailplane.api.kinds import COMPOSITION, XRD
from sailplane.formats.images import DEFAULT_REGISTRY, dns_label, parse_image
from sailplane.formats.yaml import dump
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.project.dependencies.adding import add_dependency
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.generating import files
from sailplane.workflows.project.generating.converting import crds_of
from sailplane.workflows.project.generating.pipelines import step_for

_AUTO_READY = f"{DEFAULT_REGISTRY}/crossplane-contrib/function-auto-ready"


async def generate_composition(
    project: Project,
    file: Path,
    registries: RegistrySettings,
    say: Callable[[str], None],
    *,
    prefix: str = "",
    plural: str = "",
    path: Path | None = None,
) -> Path:
    crd = crds_of(files.read_one(str(files.input_file(project, file)), say, XRD))[0]
    group, names = crd["spec"]["group"], crd["spec"]["names"]
    prefix, plural = prefix.lower(), (plural or names["plural"]).lower()
    files.require_label(plural, "a plural")
    for part in prefix.split(".") if prefix else ():
        files.require_label(part, "a Composition's name (--name)")
    usual = f"{plural}/composition-{prefix}.yaml" if prefix else f"{plural}/composition.yaml"
    target = files.api_file(project, path, usual)
    files.require_new(target, "Pass another --path or --name")
    function = await _auto_ready(project, registries, say)
    composed = {"apiVersion": f"{group}/{storage_version(crd)['name']}", "kind": names["kind"]}
    composition = {
        "apiVersion": COMPOSITION.api_version,
        "kind": COMPOSITION.kind,
        "metadata": {"name": ".".join(filter(None, (prefix, plural, group)))},
        "spec": {
            "compositeTypeRef": composed,
            "mode": "Pipeline",
            "pipeline": [step_for(function, function)],
        },
    }
    files.write_text(target, dump(composition))
    return target


async def _auto_ready(project: Project, registries: RegistrySettings, say: Callable[[str], None]) -> str:
    """The name of function-auto-ready, which becomes a dependency unless the project has it from any registry."""
    found = [
        each.package for _, each in project.runtime_packages if each.package.endswith("/function-auto-ready")
    ]
    if not found:
        await add_dependency(project, f"{_AUTO_READY}:>=v0.0.0", registries, say)
    return dns_label(parse_image(found[0] if found else _AUTO_READY).repository)
