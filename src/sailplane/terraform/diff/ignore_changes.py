"""Fields that are left out of the diff, as with Terraform's `ignore_changes`: they take the state's value."""

from collections.abc import Collection, Iterable, Sequence

from sailplane.api.objects import clone
from sailplane.managed.contract import Location
from sailplane.managed.parameters import copy_matches
from sailplane.terraform.catalog.fields import Fields
from sailplane.terraform.plugin.values import Values


def attribute_paths(ignored: Iterable[Location], fields: Fields) -> list[Location]:
    """The ignored locations under Terraform's names. A field without an attribute is left out."""
    return [path for location in ignored for path in _attribute_paths(location, fields) if path]


def ignoring(
    config: Values,
    state: Values,
    paths: Iterable[Location],
    resets: Collection[Location],
    item_keys: Sequence[str],
) -> Values:
    config = clone(config)
    for path in paths:
        name = str(path[0])
        if config.get(name) is None and path[:1] in resets and isinstance(state.get(name), dict):
            config[name] = {}  # Ignored keys stay when the user removes the map.
        # An unset attribute keeps its value anyway, and setting it could conflict with another attribute.
        if config.get(name) is not None:
            copy_matches(config, state, path, adds=True, item_keys=item_keys)
    return config


def _attribute_paths(location: Location, fields: Fields) -> list[Location]:
    field = fields.get(str(location[0])) if location else None
    if field is None or not field.terraform:
        return []
    rest = location[1:]
    if not (rest and field.fields):
        return [(field.terraform, *rest)]
    if field.collection:
        inner = _attribute_paths(rest[1:], field.fields) if rest[1:] else [()]
        return [(field.terraform, rest[0], *each) for each in inner]
    # An object in a manifest may be a single-item list in Terraform, so give the path with and without an index.
    inner = _attribute_paths(rest, field.fields)
    return [(field.terraform, *step, *each) for each in inner for step in ((), (0,))]
