"""Compares rendered objects with `assertResources`, by the rules of Chainsaw's assertion trees."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sailplane.api.conditions import conditions_of
from sailplane.api.objects import Obj, dig
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import Segment, format_path
from sailplane.formats.text import did_you_mean, some_of
from sailplane.testing.matching import shown

_Path = tuple[Segment, ...]
_FOR_EACH = re.compile(r"~\w*\.")
_BINDING = re.compile(r"->\s*\w+$")
_IDENTITY = (("metadata", "name"), ("metadata", "annotations", RESOURCE_NAME))
_MOST_DIFFERENCES = 20


class _Mistyped(Exception):
    """An expression does not apply to this object. It may still be true of another."""


class Difference(NamedTuple):
    path: _Path
    message: str


class Candidate(NamedTuple):
    obj: Obj
    is_composite: bool = False

    @property
    def kind(self) -> str:
        return str(self.obj.get("kind") or "")

    def compared_with(self, wanted: Obj) -> list[Difference]:
        return list(
            differences(_with_conditions_of(wanted, self.obj) if self.is_composite else self.obj, wanted)
        )


def _with_conditions_of(wanted: Obj, xr: Obj) -> Obj:
    """Which conditions an XR has, and in what order, depends on the renderer's release. So they go by their types."""
    asserted, own = dig(wanted, "status", "conditions"), {each["type"]: each for each in conditions_of(xr)}
    if not (asserted and isinstance(asserted, list) and all(dig(each, "type") for each in asserted)):
        return xr
    return xr | {"status": xr["status"] | {"conditions": [own.get(str(each["type"])) for each in asserted]}}


def unmet(wanted: Obj, rendered: Mapping[str, Candidate]) -> tuple[_Path, str] | None:
    """None if one of the objects, keyed by title, fits. Otherwise, where and how the nearest differs."""
    kind = wanted["kind"]
    found = {title: each.compared_with(wanted) for title, each in rendered.items() if each.kind == kind}
    if not found:
        kinds = sorted({each.kind or "one without a kind" for each in rendered.values()})
        return (
            "kind",
        ), f"no {kind} is rendered.{did_you_mean(kind, kinds) or f' There are: {some_of(kinds, 12)}.'}"
    if not all(found.values()):
        return None
    title = min(
        found, key=lambda title: (sum(each.path in _IDENTITY for each in found[title]), len(found[title]))
    )
    lines = [each.message for each in found[title][:_MOST_DIFFERENCES]]
    if (more := len(found[title]) - len(lines)) > 0:
        lines.append(f"and {more} more")
    return found[title][0].path, "\n  ".join([f"no {kind} fits. The nearest is {title}:", *lines])


def differences(found: Obj, wanted: Obj) -> Iterator[Difference]:
    """Raises for an expression that cannot be evaluated, so that it never counts as met."""
    return _Tree(is_secret=found.get("kind") == "Secret").compare(found, wanted, ())


class _Tree(NamedTuple):
    is_secret: bool

    def compare(self, found: Any, wanted: Any, at: _Path) -> Iterator[Difference]:
        if isinstance(wanted, dict) and (found is not None or (wanted and all(map(_is_expression, wanted)))):
            yield from self._map(found, wanted, at)
        elif isinstance(wanted, list) and isinstance(found, list) and len(found) == len(wanted):
            for index, (item, inner) in enumerate(zip(found, wanted, strict=True)):
                yield from self.compare(item, inner, (*at, index))
        elif isinstance(wanted, dict | list):
            yield self._difference(found, wanted, at)
        elif not _contains(found, value := _value_of(wanted, found)):
            yield self._difference(found, value, at)

    def _map(self, parent: Any, wanted: Obj, at: _Path) -> Iterator[Difference]:
        for key, inner in wanted.items():
            try:
                yield from self._field(parent, key, inner, at)
            except _Mistyped as error:
                yield Difference((*at, key), f"{format_path((*at, key))}: {error}")

    def _field(self, parent: Any, key: str, wanted: Any, at: _Path) -> Iterator[Difference]:
        for_each = _FOR_EACH.match(key)
        name, path = key[for_each.end() :] if for_each else key, (*at, key)
        if _BINDING.search(name):
            raise SailplaneError(
                f"{format_path(path)}: bindings are not supported. Write the value in place."
            )
        if _is_expression(name):
            found = _evaluate(name, parent)
        elif isinstance(parent, dict) and _unescaped(name) in parent:
            found = parent[_unescaped(name)]
        elif wanted is None:
            problem = f"is absent, and must be there as null. To want it absent, write ({name}): null"
            yield Difference(path, f"{format_path(path)} {problem}")
            return
        else:
            yield self._difference(None, wanted, path)
            return
        if not for_each:
            yield from self.compare(found, wanted, path)
        elif isinstance(found, list | dict):
            for step, item in enumerate(found) if isinstance(found, list) else found.items():
                yield from self.compare(item, wanted, (*path, step))
        else:
            yield Difference(path, f"{format_path(path)} must be a list or a map, and is neither")

    def _difference(self, found: Any, wanted: Any, at: _Path) -> Difference:
        is_hidden = self.is_secret and found is not None and at[0] not in ("apiVersion", "metadata", "type")
        actual = "another value" if is_hidden else shown(found)
        if isinstance(found, list) and isinstance(wanted, list) and len(found) != len(wanted):
            return Difference(
                at, f"{format_path(at)} has {len(found)} items, and must have {len(wanted)}: {actual}"
            )
        return Difference(at, f"{format_path(at)} is {actual}, and must be {shown(wanted)}")


def _contains(found: Any, value: Any) -> bool:
    """Whether `found` is `value`, apart from further keys in its maps."""
    if isinstance(value, dict):
        return isinstance(found, dict) and all(
            key in found and _contains(found[key], value[key]) for key in value
        )
    if isinstance(value, list):
        return isinstance(found, list) and len(found) == len(value) and all(map(_contains, found, value))
    return bool(found == value) and isinstance(found, bool) == isinstance(value, bool)


def _value_of(wanted: Any, found: Any) -> Any:
    if not isinstance(wanted, str):
        return wanted
    return _evaluate(wanted, found) if _is_expression(wanted) else _unescaped(wanted)


def _is_expression(text: str) -> bool:
    return len(text) > 2 and text[0] == "(" and text[-1] == ")" and "\n" not in text


def _unescaped(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == "\\" and "\n" not in text else text


def _evaluate(text: str, value: Any) -> Any:
    import jmespath
    from jmespath.exceptions import JMESPathError, JMESPathTypeError

    try:
        return jmespath.search(text[1:-1].removeprefix("jp;"), value)
    except (JMESPathTypeError, TypeError):
        # The library's message would quote the value, which may be a secret.
        raise _Mistyped(f"{text} is given a value of the wrong type, or none") from None
    except (JMESPathError, RecursionError) as error:
        problem = str(error).partition("\n")[0].rstrip(":")
        raise SailplaneError(
            f"{text} cannot be evaluated: {problem}. Only standard JMESPath is supported, without bindings or "
            "Chainsaw's own functions. To mean the text itself, put a backslash at each end."
        ) from None
