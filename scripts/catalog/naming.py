"""Turns upstream's external-name strategies into the catalog's `Naming` rules."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from string import Formatter
from typing import Any

import msgspec

from sailplane.terraform.catalog.rows import Naming
from sailplane.terraform.plugin.schema import Block
from scripts.catalog.external_names import Call
from scripts.catalog.profile import Corrections, Profile

_VARIABLE = re.compile(r"\{\{\s*\.([\w.]+)\s*\}\}")
# Matches `{{ if .a }}{{ .a }}{{ else }}{{ .b }}{{ end }}`, which is `{a|b}` in our templates.
_FALLBACK = re.compile(
    r"\{\{\s*if \.([\w.]+)\s*\}\}\{\{\s*\.\1\s*\}\}"
    r"\{\{\s*else\s*\}\}\{\{\s*\.([\w.]+)\s*\}\}\{\{\s*end\s*\}\}"
)
_VARIABLE_PREFIX = re.compile(r"^(parameters|setup\.configuration)\.")
_VARIABLES = {"external_name": "name", "parameters.name": ".name"}


def naming_of(strategy: Call, fixes: Corrections, block: Block, profile: Profile) -> Naming | None:
    """Returns None if the rule is unknown, or if it uses an attribute that the plugin's `block` lacks."""
    naming = fixes.naming or _evaluate(strategy, _strategies(profile), profile)
    if naming is None:
        return None
    extra = {name: value for name in ("occupant", "content", "identity") if (value := getattr(fixes, name))}
    naming = msgspec.structs.replace(naming, **extra)
    return naming if _attributes_used(naming, profile) <= block.type[1].keys() else None


def from_template(variables: Mapping[str, str], argument: str, template: str) -> Naming | None:
    """The rule for a Go template of the ID, or None if it needs more than variables and their fallbacks."""

    def placeholder(match: re.Match[str]) -> str:
        known = {**_VARIABLES, **variables}
        names = (known.get(each, _VARIABLE_PREFIX.sub("", each)) for each in match.groups())
        return "{" + "|".join(dict.fromkeys(names)) + "}"

    import_id = _VARIABLE.sub(placeholder, _FALLBACK.sub(placeholder, template))
    if "{{" in import_id:
        return None
    is_part_of_id = not argument and "{name}" in import_id
    return Naming(argument, import_id=import_id, external_name="{id:last}" if is_part_of_id else "{id}")


def _strategies(profile: Profile) -> dict[str, Callable[..., Naming | None]]:
    templated = partial(from_template, profile.template_variables)
    return {
        "IdentifierFromProvider": lambda: Naming(),
        "NameAsIdentifier": lambda: Naming("name"),
        "ParameterAsIdentifier": lambda argument: Naming(argument),
        "FrameworkResourceWithComputedIdentifier": lambda name, *_: Naming(external_name=f"{{{name}}}"),
        "TemplatedStringAsIdentifier": templated,
        # This helper is not upjet's own, but several providers define it alike.
        "TemplatedStringAsIdentifierWithNoName": partial(templated, ""),
        **profile.strategies,
    }


def _evaluate(call: Call, functions: Mapping[str, Callable[..., Any]], profile: Profile) -> Any:
    """Calls our counterpart of a Go function. Returns None if it or one of its arguments is unknown."""
    args = [_evaluate(a, profile.template_helpers, profile) if isinstance(a, Call) else a for a in call.args]
    if call.name not in functions or None in args:
        return None
    try:
        inspect.signature(functions[call.name]).bind(*args)
    except TypeError:
        return None
    return functions[call.name](*args)


def _attributes_used(naming: Naming, profile: Profile) -> set[str]:
    """The top-level Terraform attributes that the rule reads or sets."""
    external_name = "" if naming.argument else naming.external_name
    templates = "".join((naming.import_id, naming.provided_id, external_name, *naming.occupant))
    names = {name for _, choices, _, _ in Formatter().parse(templates) for name in (choices or "").split("|")}
    paths = names - {"name", *profile.placeholders}
    paths |= {naming.argument, naming.read_by, *naming.content, *naming.identity}
    return {path.lstrip(".").partition(".")[0] for path in paths if path}
