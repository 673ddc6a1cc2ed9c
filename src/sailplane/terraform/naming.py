"""The templates of a kind's naming rule, filled in."""

from string import Formatter

from sailplane.terraform.cloud import Cloud
from sailplane.terraform.values import Values


async def fill(template: str, external_name: str, values: Values, cloud: Cloud) -> str:
    """The filled-in template, or "" if a value that it needs is not known.

    `{a|b}` takes the first of several attributes that is set.
    """
    text = ""
    for literal, names, _, _ in Formatter().parse(template):
        text += literal
        if names:
            value = await _first_value(names.split("|"), external_name, values, cloud)
            if not value:
                return ""
            text += value
    return text


async def _first_value(names: list[str], external_name: str, values: Values, cloud: Cloud) -> str:
    for name in names:
        value = external_name if name == "name" and external_name else values.get(name)
        if value is None or value == "":
            value = await cloud.template_value(name)
        if isinstance(value, str | int | float) and value != "":
            return str(value).lower() if isinstance(value, bool) else str(value)
    return ""
