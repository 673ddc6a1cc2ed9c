"""Fields that are not compared: the configuration is given whatever value the resource has."""

from collections.abc import Iterable
from typing import Any

from sailplane.api.objects import clone
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import format_path
from sailplane.formats.text import did_you_mean
from sailplane.managed.contract import Location
from sailplane.terraform.fields import Fields
from sailplane.terraform.schema import Block
from sailplane.terraform.values import Values


def check_ignored(ignored: Iterable[Location], fields: Fields) -> list[Location]:
    """The same places by Terraform's names. Raises for one that the kind does not have."""
    return [path for location in ignored if (path := _attribute_path(location, fields))]


def ignoring(config: Values, state: Values, paths: Iterable[Location], block: Block) -> Values:
    config = clone(config)
    for path in paths:
        attribute = block.attributes.get(str(path[0]))
        # An unset computed attribute follows the cloud anyway, and setting it could conflict with another.
        if not (attribute and attribute.computed and config.get(str(path[0])) is None):
            _copy(config, state, path)
    return config


def _attribute_path(location: Location, fields: Fields) -> Location:
    path: list[str | int] = []
    for at, step in enumerate(location):
        if isinstance(step, int) or step == "*":
            continue
        field = fields.get(step)
        if field is None and step.endswith(("Ref", "Refs", "Selector")):
            return ()
        if field is None or not field.settable:
            known = [name for name, each in fields.items() if each.settable]
            raise SailplaneError(
                f"cannot ignore spec.forProvider.{format_path(location)}: there is no field {step}."
                + did_you_mean(step, known)
            )
        path.append(field.terraform)
        rest = location[at + 1 :]
        if not field.fields:
            return (*path, *rest) if field.terraform else ()
        if rest and (isinstance(rest[0], int) or rest[0] == "*"):
            path.append(rest[0])
        fields = field.fields
    return tuple(path)


def _copy(config: Any, state: Any, path: Location) -> None:
    step, rest = path[0], path[1:]
    if isinstance(config, list) and isinstance(state, list):
        # An object in a manifest may be a list of one here.
        inner = rest if isinstance(step, int) or step == "*" else path
        for index, item in enumerate(state[: len(config)]):
            if isinstance(step, int) and index != step:
                continue
            if inner:
                _copy(config[index], item, inner)
            else:
                config[index] = item
    elif isinstance(config, dict):
        found = state.get(step) if isinstance(state, dict) else None
        if rest and isinstance(found, dict) and config.get(step) is None:
            config[step] = {}
        if rest:
            _copy(config.get(step), found, rest)
        elif found in (None, "", []):
            config.pop(step, None)
        else:
            config[step] = found
