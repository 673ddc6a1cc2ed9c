"""Checks what a provider asks for beyond its own kinds against what an administrator allows."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from sailplane.api.objects import Obj

_MOST_REFUSALS = 50


def refused(requested: Sequence[Obj], allowed: Sequence[Obj]) -> list[str]:
    """The requested actions that no allowed rule covers, each as text such as `get secrets`."""
    return list(islice((each for rule in requested for each in _uncovered(rule, allowed)), _MOST_REFUSALS))


def _uncovered(rule: Obj, allowed: Sequence[Obj]) -> Iterator[str]:
    verbs, names = rule.get("verbs") or (), rule.get("resourceNames") or [None]
    for verb, url in product(verbs, rule.get("nonResourceURLs") or ()):
        if not any(_has(each, "verbs", verb) and _has(each, "nonResourceURLs", url) for each in allowed):
            yield f"{verb} {url}"
    for verb, group, resource, name in product(
        verbs, rule.get("apiGroups") or (), rule.get("resources") or (), names
    ):
        if not any(
            _has(each, "verbs", verb)
            and _has(each, "apiGroups", group)
            and _has(each, "resources", resource)
            and (not each.get("resourceNames") or name in each["resourceNames"])
            for each in allowed
        ):
            yield f"{verb} {resource}{f'.{group}' if group else ''}{f' {name}' if name else ''}"


def _has(rule: Obj, field: str, value: str) -> bool:
    return not {value, "*"}.isdisjoint(rule.get(field) or ())
