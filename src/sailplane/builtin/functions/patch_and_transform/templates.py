"""Compiles a whole input, with its patch sets inlined."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from sailplane.api.objects import Obj
from sailplane.builtin.functions.inputs import HEADER_FIELDS, Section
from sailplane.builtin.functions.patch_and_transform.connection import (
    Detail,
    SecretTemplate,
    compile_detail,
    compile_secret,
)
from sailplane.builtin.functions.patch_and_transform.patches import (
    ENVIRONMENT_ROUTES,
    RESOURCE_ROUTES,
    Patch,
    compile_patch,
)
from sailplane.builtin.functions.patch_and_transform.readiness import Check, compile_readiness

REFUSES_UNKNOWN_SINCE = "0.4.0"
"""The first release of the function in which an unknown field is an error."""


@dataclass(frozen=True, slots=True)
class Template:
    name: str
    base: Obj | None
    """None where the template patches what an earlier step desired."""
    patches: tuple[Patch, ...]
    details: tuple[Detail, ...]
    is_ready: Check


@dataclass(frozen=True, slots=True)
class Program:
    environment_patches: tuple[Patch, ...]
    templates: tuple[Template, ...]
    secret: SecretTemplate
    warnings: tuple[str, ...]


def compile_program(input_: Obj, ignores_unknown: bool = False) -> Program:
    root = Section(input_, ignores_unknown=ignores_unknown)
    root.allow(*HEADER_FIELDS, "resources", "patchSets", "environment", "writeConnectionSecretToRef")
    patch_sets = dict(map(_compile_patch_set, root.sections("patchSets")))
    environment = root.section("environment", "patches", required=False).sections("patches")
    resources = root.sections("resources", required=not environment)
    return Program(
        tuple(compile_patch(section, ENVIRONMENT_ROUTES) for section in environment),
        tuple(_compile_template(section, patch_sets) for section in resources),
        compile_secret(root),
        tuple(dict.fromkeys(root.warnings)),
    )


def _compile_patch_set(section: Section) -> tuple[str, list[Patch]]:
    name = section.text("name")
    section = section.owned_by(f'patch set "{name}"')
    section.allow("name", "patches")
    return name, [compile_patch(patch, RESOURCE_ROUTES) for patch in section.sections("patches")]


def _compile_template(section: Section, patch_sets: Mapping[str, list[Patch]]) -> Template:
    name = section.text("name")
    section = section.owned_by(f'resource "{name}"')
    section.allow("name", "base", "patches", "connectionDetails", "readinessChecks")
    base = section.get("base", dict) if section.has("base") else None
    if base is not None and not base.get("kind"):
        raise section.error("base", "needs a kind")
    return Template(
        name,
        base,
        tuple(_compile_patches(section, patch_sets)),
        tuple(map(compile_detail, section.sections("connectionDetails"))),
        compile_readiness(section),
    )


def _compile_patches(template: Section, patch_sets: Mapping[str, list[Patch]]) -> Iterator[Patch]:
    for section in template.sections("patches"):
        if section.choice("type", (*RESOURCE_ROUTES, "PatchSet"), "FromCompositeFieldPath") == "PatchSet":
            for patch in patch_sets[section.choice("patchSetName", patch_sets)]:
                yield replace(patch, where=f"{section.where()} ({patch.where})")
        else:
            yield compile_patch(section, RESOURCE_ROUTES)
