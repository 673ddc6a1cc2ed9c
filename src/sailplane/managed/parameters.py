"""Walking and editing `spec.forProvider` and `spec.initProvider`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from sailplane.api.objects import Obj, clone, dig
from sailplane.api.redaction import HIDDEN, WITHHELD, without_credentials, without_secret_data
from sailplane.formats import fieldpath
from sailplane.managed.contract import FieldPattern, Location, ManagedKind
from sailplane.managed.fields.list_items import pair_items
from sailplane.managed.references.in_lists import with_resolved

SECTIONS = ("forProvider", "initProvider")


def parameters_of(obj: Obj, section: str = "forProvider") -> Obj:
    return dig(obj, "spec", section) or {}


def with_parameters(obj: Obj, parameters: Obj, section: str = "forProvider") -> Obj:
    if parameters == parameters_of(obj, section):
        return obj
    return obj | {"spec": (obj.get("spec") or {}) | {section: parameters}}


def all_parameters(obj: Obj) -> Obj:
    """`forProvider` merged over `initProvider`, including the values that references have resolved inside lists."""
    merged: Obj = _over(with_resolved(obj, "forProvider"), with_resolved(obj, "initProvider"))
    return merged


def only_initial(obj: Obj) -> Iterator[Location]:
    return _lacking(with_resolved(obj, "forProvider"), with_resolved(obj, "initProvider"), ())


def shown_parameters(obj: Obj, kind: ManagedKind) -> Obj:
    """All parameters with their secret values hidden, for a log or a plan."""
    shown: Obj = without_credentials(without_secret_data(all_parameters(obj)))
    for pattern in kind.hidden:
        for at in fieldpath.expand(shown, pattern):
            fieldpath.put(shown, at, HIDDEN)
    return shown


def with_observed(
    parameters: Obj, observed: Obj, ignored: Iterable[Location], *, adds: bool, item_keys: Sequence[str] = ()
) -> Obj:
    """The parameters with observed values at the ignored paths, for an API whose update sends every field."""
    main: Obj = clone(parameters)
    for location in (each for each in ignored if each and each[0] in observed and each[0] in main):
        copy_matches(main, observed, location, adds=adds, item_keys=item_keys)
    return main


def copy_matches(
    target: Any, source: Any, pattern: Location, *, adds: bool, item_keys: Sequence[str]
) -> None:
    """Copy the values that match `pattern` from `source` into `target`.

    Matching keys that `source` lacks are removed. New keys are added only with `adds`.
    """
    step, rest = pattern[0], pattern[1:]
    if rest == (fieldpath.WILDCARD,) and isinstance(dig(source, str(step)), list):
        rest = ()  # `list[*]` means the whole list, whatever its length.
    if isinstance(target, list) and isinstance(source, list):
        for index, at in pair_items(target, source, item_keys, rest[0] if len(rest) == 1 else "").items():
            item = source[at]
            if fieldpath.fits(index, step) and rest:
                copy_matches(target[index], item, rest, adds=adds, item_keys=item_keys)
            elif fieldpath.fits(index, step):
                target[index] = clone(item)
    elif isinstance(target, dict):
        source = source if isinstance(source, dict) else {}
        keys = {**target, **source} if adds else target
        for key in [key for key in keys if fieldpath.fits(key, step)]:
            if rest:
                copy_matches(target.get(key), source.get(key), rest, adds=adds, item_keys=item_keys)
            elif source.get(key) is None:
                target.pop(key, None)
            else:
                target[key] = clone(source[key])


def pattern_of(location: Location) -> FieldPattern:
    return tuple("*" if isinstance(step, int) else step for step in location)


def _over(main: Any, initial: Any) -> Any:
    if isinstance(main, dict) and isinstance(initial, dict) and initial:
        return main | {key: _over(main.get(key), value) for key, value in initial.items()}
    if _are_blocks(main, initial):
        return [_over(*pair) for pair in zip_longest(main, initial)]
    return initial if main is None else main


def _lacking(main: Any, initial: Any, at: Location) -> Iterator[Location]:
    if isinstance(initial, dict) and isinstance(main, dict | None):
        for key, value in initial.items():
            yield from _lacking(dig(main, key), value, (*at, key))
    elif _are_blocks(main, initial):
        for index, pair in enumerate(zip_longest(main, initial)):
            yield from _lacking(*pair, (*at, index))
    elif main is None and initial is not None:
        yield at


def _are_blocks(*lists: Any) -> bool:
    return all(isinstance(each, list) and each and isinstance(each[0], dict) for each in lists)


def masked_paths(value: Any, at: Location = ()) -> Iterator[Location]:
    """The places of the strings that have a mask where a credential belongs."""
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from masked_paths(item, (*at, step))
    elif isinstance(value, str) and WITHHELD in value:
        yield at


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
