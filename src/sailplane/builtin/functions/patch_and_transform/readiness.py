"""Readiness checks. Each is compiled into a predicate on the observed composed resource."""

from collections.abc import Callable
from typing import Any, TypeAlias

from sailplane.api.conditions import READY, find_condition, is_true
from sailplane.api.objects import Obj, dig
from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.patch_and_transform.values import deferred
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.fieldpath import FieldPathError, MissingField, Segment, describe_type
from sailplane.formats.unknown import is_unknown

Check: TypeAlias = Callable[[Obj], bool]

_TYPES = ("MatchCondition", "MatchString", "MatchInteger", "MatchTrue", "MatchFalse", "NonEmpty", "None")


def compile_readiness(template: Section) -> Check:
    """A predicate that is true if all of the template's checks pass or, without checks, if Ready is True.

    The predicate raises if an observed field's type differs from the expected value's.
    """
    checks = [_compile_check(section) for section in template.sections("readinessChecks")]
    if not checks:
        return lambda obj: is_true(obj, READY)
    return lambda obj: all(check(obj) for check in checks)


def _compile_check(section: Section) -> Check:
    section.allow("type", "fieldPath", "matchString", "matchInteger", "matchCondition")
    match section.choice("type", _TYPES):
        case "None":
            return lambda _: True
        case "MatchCondition":
            return _condition_check(section.section("matchCondition", "type", "status", required=False))
        case "MatchString":
            return _field_check(section, section.get("matchString", str))
        case "MatchInteger":
            return _field_check(section, section.get("matchInteger", int))
        case "NonEmpty":
            return _field_check(section, None)
        case boolean:
            return _field_check(section, boolean == "MatchTrue")


def _condition_check(section: Section) -> Check:
    type_, status = section.get("type", str, READY), section.get("status", str, "True")
    return lambda obj: (dig(find_condition(obj, type_), "status") or "Unknown") == status


def _field_check(section: Section, expected: Any) -> Check:
    """Whether the field equals `expected`, or, for None, whether it is there at all."""
    section.get("fieldPath", str)
    return deferred(section, lambda: _path_check(section.field_path("fieldPath"), section.where(), expected))


def _path_check(path: tuple[Segment, ...], where: str, expected: Any) -> Check:
    def check(obj: Obj) -> bool:
        try:
            value = fieldpath.get(obj, path)
        except MissingField:
            return False
        except FieldPathError as error:
            raise SailplaneError(f"{where}: {error}") from None
        if is_unknown(value):  # A plan assumes that a resource becomes ready.
            return True
        if expected is not None and describe_type(value) != describe_type(expected):
            found = f"{fieldpath.format_path(path)} is {describe_type(value)}"
            raise SailplaneError(f"{where}: {found}, not {describe_type(expected)}")
        return expected is None or bool(value == expected)

    return check
