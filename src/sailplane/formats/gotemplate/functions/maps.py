"""Sprig's functions for maps. Where Go's order is random, ours is sorted."""

from typing import Any

from sailplane.errors import SailplaneError
from sailplane.formats.gotemplate.functions.strings import text
from sailplane.formats.gotemplate.values import Callee
from sailplane.formats.goverbs import type_name

Map = dict[str, Any]


def _dict(*items: Any) -> Map:
    return {text(key): value for key, value in zip(items[::2], (*items[1::2], ""), strict=False)}


def _set(target: Map, key: str, value: Any) -> Map:
    target[key] = value
    return target


def _unset(target: Map, key: str) -> Map:
    target.pop(key, None)
    return target


def _merge(overwrite: bool, target: Map, *sources: Map) -> Map:
    for source in sources:
        for key, value in list(source.items()):
            if isinstance(value, dict) and isinstance(target.get(key), dict) and target[key]:
                _merge(overwrite, target[key], value)
            elif overwrite or (value is not None and not target.get(key)):
                target[key] = value
    return target


def _dig(*arguments: Any) -> Any:
    *keys, fallback, value = arguments
    for key in keys:
        if not (isinstance(value, dict) and isinstance(key, str)):
            raise SailplaneError(
                f"it looks for strings in maps, not for {type_name(key)} in {type_name(value)}"
            )
        if key not in value:
            return fallback
        value = value[key]
    return value


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


FUNCTIONS = {
    "dict": Callee("a*", _dict),
    "get": Callee("ms", lambda source, key: source.get(key, "")),
    "set": Callee("msa", _set),
    "unset": Callee("ms", _unset),
    "hasKey": Callee("ms", lambda source, key: key in source),
    "pluck": Callee("sm*", lambda key, *sources: [each[key] for each in sources if key in each]),
    "keys": Callee("m*", lambda *sources: [key for each in sources for key in sorted(each)]),
    "values": Callee("m", lambda source: [source[key] for key in sorted(source)]),
    "pick": Callee("ms*", lambda source, *keys: {key: source[key] for key in keys if key in source}),
    "omit": Callee("ms*", lambda source, *keys: {key: source[key] for key in source.keys() - keys}),
    "merge": Callee("mm*", lambda *maps: _merge(False, *maps), is_deep=True),
    "mergeOverwrite": Callee("mm*", lambda *maps: _merge(True, *maps), is_deep=True),
    "dig": Callee("aaaa*", _dig),
    "deepCopy": Callee("a", _copy, is_deep=True),
}
