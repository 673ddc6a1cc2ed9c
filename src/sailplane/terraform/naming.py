"""The templates of a kind's naming rule, filled in. `catalog.Naming` has their syntax."""

import re
from string import Formatter

from sailplane.formats import fieldpath
from sailplane.terraform.catalog import Naming
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.values import Values


def needs_name(template: str) -> bool:
    return any("name" in (choices or "").split("|") for _, choices, _, _ in Formatter().parse(template))


def named(values: Values, naming: Naming, external_name: str) -> Values:
    """`values`, with the attribute that the external name sets."""
    if not (naming.argument and external_name):
        return values
    name = naming.prefix + external_name.removeprefix(naming.prefix)
    block, _, attribute = naming.argument.rpartition(".")
    if block:
        return values | {block: [item | {attribute: name} for item in values.get(block) or ()]}
    return values | {attribute: name}


def name_in(values: Values, naming: Naming) -> str:
    """The value of the attribute that the external name sets."""
    block, _, attribute = naming.argument.rpartition(".")
    holder = next(iter(values.get(block) or ()), {}) if block else values
    return str(holder.get(attribute) or "")


async def fill(template: str, external_name: str, values: Values, cloud: Cloud) -> str:
    """The filled-in template, or "" if a value that it needs is not known."""
    text = ""
    for literal, names, part, _ in Formatter().parse(template):
        text += literal
        if names:
            value = await _first_value(names.split("|"), external_name, values, cloud)
            if not value:
                return ""
            text += re.split("[/:,]", value)[-1] if part == "last" else value
    return text


async def _first_value(names: list[str], external_name: str, values: Values, cloud: Cloud) -> str:
    for name in names:
        path = [int(step) if step.isdecimal() else step for step in name.lstrip(".").split(".")]
        value = external_name if name == "name" and external_name else fieldpath.lookup(values, path)
        if value is None or value == "":
            value = await cloud.template_value(name)
        if isinstance(value, str | int | float) and value != "":
            return str(value).lower() if isinstance(value, bool) else str(value)
    return ""
