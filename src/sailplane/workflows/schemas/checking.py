"""Validates an object offline as the API server would: against its schema, for unknown fields, and by CEL rules."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from sailplane.api.objects import SET_BY_SERVER, Obj, dig
from sailplane.api.schemas import structural
from sailplane.api.schemas.prune import Omissions, prune_and_default
from sailplane.api.schemas.unknown_fields import unknown_field
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import Segment, format_path
from sailplane.formats.json_schema import located_violations
from sailplane.formats.regexes import compile_regex
from sailplane.formats.text import did_you_mean
from sailplane.formats.unknown import is_unknown
from sailplane.workflows.schemas.cel.rules import NotChecked, fault_in, holds
from sailplane.workflows.schemas.cel.spelling import uses_old_self
from sailplane.workflows.schemas.value_formats import unmet_format

Path = tuple[Segment, ...]
ProblemType = Literal["schema", "cel", "unknownField"]

METADATA = [*SET_BY_SERVER, "name", "namespace", "generateName", "labels", "annotations", "finalizers"]
METADATA += ["ownerReferences", "deletionTimestamp", "deletionGracePeriodSeconds"]
# How the rules of a managed resource's CRD say that a field of spec.forProvider is missing.
_REQUIRED = " is a required parameter"
_RULES = "x-kubernetes-validations"
_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_KEYWORDS = ["type", "enum", "pattern", "minimum", "maximum", "multipleOf"]
_KEYWORDS += [bound + measure for bound in ("min", "max") for measure in ("Length", "Items", "Properties")]
_ALL_BUT_PATTERN = {*_KEYWORDS, "required", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum"} - {
    "pattern"
}
_ALL_BUT_PATTERN |= {"allOf", "anyOf", "oneOf", "not"}


class Problem(NamedTuple):
    path: Path
    message: str
    is_warning: bool = False
    type: ProblemType = "schema"


def problems_in(obj: Obj, schema: Obj, *, is_partial: bool = False, old: Obj | None = None) -> list[Problem]:
    """Validate `obj`. `is_partial` skips required fields and CEL rules, for an object that patches will complete.

    With `old`, this validates an apply to that stored object: rules that use `oldSelf` count, and an invalid value
    passes if it is unchanged. Kubernetes calls the latter ratcheting.
    """
    body = {key: value for key, value in obj.items() if key != "status"}
    root = structural.as_resource(schema)
    found = list(_unknown_fields(body, root, (), root))
    stored = {key: value for key, value in as_stored(body, schema).items() if key != "status"}
    old = old and as_stored(old, schema)
    if old and "status" in old:
        stored["status"] = old["status"]
    violations = _violations(stored, schema, requires=not is_partial)
    if old and violations:
        # An apply fails on a value of the wrong type before validation begins, so that never ratchets.
        mistyped = located_violations(stored, _only({"type"}, json_schema(schema)), is_unknown)
        violations = [v for v in violations if v in mistyped or not _is_unchanged(stored, old, schema, v[0])]
    found += [Problem(*each) for each in violations]
    return found or ([] if is_partial else list(_rules(stored, old, schema, ())))


def misfits_in(obj: Obj, schema: Obj) -> list[Problem]:
    """All that the schema does not allow in a stored object and its status, whether or not it would ratchet."""
    stored = as_stored(obj, schema)
    found = [Problem(*each) for each in _violations(stored, schema)]
    return [*found, *_rules(stored, None, schema, ())]


def faults_in_schema(schema: Obj) -> Iterator[str]:
    return (each.message for each in located_faults(structural.as_resource(schema), (), ()))


def located_faults(schema: Obj, at: Path, place: Path, unkeyed: Path = ()) -> Iterator[Problem]:
    """The usual reasons for which the API server refuses a CRD's schema: its types, defaults and rules.

    `at` is the path of the field in an object, and `place` that of its schema in the CRD. `unkeyed` is the path of a
    list around it whose items have no keys.
    """
    where = format_path(at) or "the root"
    if not (
        schema.get("type")
        or schema.get(structural.PRESERVE_UNKNOWN)
        or schema.get("x-kubernetes-int-or-string")
    ):
        yield Problem(place, f"{where} needs a type")
    elif schema.get("type") and schema["type"] not in _TYPES:
        yield Problem((*place, "type"), f"the type of {where} must be one of {', '.join(_TYPES)}")
    elif schema.get("type") == "array" and "items" not in schema:
        yield Problem(place, f"{where} is an array, and needs items")
    elif schema.get("default") is not None:
        # The API server validates a default as it is written, without the defaults of its own fields.
        for _, message in _violations(schema["default"], schema)[:1]:
            message = message.removeprefix("the whole").lstrip(": ")
            yield Problem((*place, "default"), f"the default of {where} is invalid: {message}")
    if (rules := _rules_of(schema)) != (schema.get(_RULES) or []):
        yield Problem(
            (*place, _RULES), f"{_RULES} of {where} must be a list of maps, each with the text of a rule"
        )
    for index, rule in enumerate(rules):
        if fault := fault_in(rule, schema):
            yield Problem((*place, _RULES, index), f"a rule of {where} is invalid: {fault}")
        elif unkeyed and uses_old_self(rule["rule"]):
            message = (
                f"a rule of {where} uses oldSelf, but the items of {format_path(unkeyed)} cannot be paired with their "
                "old values. Give that list x-kubernetes-list-type: map and x-kubernetes-list-map-keys, or move the "
                "rule to the list"
            )
            yield Problem((*place, _RULES, index), message)
    for name, each in schema.get("properties", {}).items():
        if isinstance(each, dict):
            yield from located_faults(each, (*at, name), (*place, "properties", name), unkeyed)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            is_unkeyed = key == "items" and schema.get("x-kubernetes-list-type") != "map"
            yield from located_faults(
                schema[key], (*at, "*"), (*place, key), unkeyed or (at if is_unkeyed else ())
            )


def as_stored(obj: Obj, schema: Obj) -> Obj:
    """The object as the API server stores and serves it: pruned, and with defaults."""
    stored = prune_and_default(obj, structural.as_resource(schema), "", Omissions())
    return {key: value for key, value in stored.items() if value is not None}


def _violations(value: Any, schema: Obj, *, requires: bool = True) -> list[tuple[Path, str]]:
    """A schema's patterns have Go's syntax, which JSON Schema would read differently or not at all. RE2 checks them."""
    root = _only(_ALL_BUT_PATTERN, json_schema(schema, requires=requires))
    return [*located_violations(value, root, is_unknown), *_mismatches(value, schema, ())]


def _mismatches(value: Any, schema: Obj, at: Path) -> Iterator[tuple[Path, str]]:
    pattern = schema.get("pattern")
    if pattern and isinstance(value, str) and not (is_unknown(value) or compile_regex(pattern).search(value)):
        yield at, f'{format_path(at) or "the whole"}: the value does not match "{pattern}"'
    if not is_unknown(value) and (expected := unmet_format(value, schema.get("format", ""))):
        cure = ". Encode it, or move it to stringData" if at[:1] == ("data",) and "base64" in expected else ""
        yield at, f"{format_path(at) or 'the whole'} must be {expected}{cure}"
    for step, item, inner in structural.children(value, schema):
        if inner is not None:
            yield from _mismatches(item, inner, (*at, step))


def _only(keywords: set[str], schema: Obj) -> Obj:
    """A JSON Schema with only these keywords, at every level."""
    kept = {key: value for key, value in schema.items() if key in keywords}
    kept |= {key: _only(keywords, schema[key]) for key in ("items", "additionalProperties") if key in schema}
    if "properties" in schema:
        kept["properties"] = {name: _only(keywords, inner) for name, inner in schema["properties"].items()}
    return kept


def _is_unchanged(value: Any, old: Any, schema: Obj, path: Path) -> bool:
    """Whether the value at `path`, or one that holds it, is as in the old object."""
    if value == old or not path:
        return bool(value == old)
    step = path[0]
    inner = schema.get("items") if isinstance(step, int) else structural.field_schema(schema, step)
    return _is_unchanged(value[step], _counterpart(old, schema, step, value[step]), inner or {}, path[1:])


def _counterpart(old: Any, schema: Obj, step: Segment, item: Any) -> Any:
    """The old value of a field or an item. The API server can pair a list's items only if they have keys."""
    if isinstance(old, dict):
        return old.get(step)
    if isinstance(old, list) and (keys := schema.get("x-kubernetes-list-map-keys")):
        return next((each for each in old if all(dig(each, key) == dig(item, key) for key in keys)), None)
    return None


def json_schema(schema: Obj, *, requires: bool = True, closed: bool = False) -> Obj:
    """A structural schema as JSON Schema. `closed` also refuses unknown fields, and keeps the descriptions."""

    def converted(inner: Obj, is_closed: bool = closed) -> Obj:
        return json_schema(inner, requires=requires, closed=is_closed)

    kept = [*_KEYWORDS, *(["required"] if requires else ()), *(["description", "default"] if closed else ())]
    result = {key: schema[key] for key in kept if key in schema}
    if "required" in result:
        # The API server accepts a name twice, and JSON Schema does not.
        result["required"] = list(dict.fromkeys(result["required"]))
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if schema.get(exclusive) is True and bound in result:
            result[exclusive] = result.pop(bound)
    if schema.get("x-kubernetes-int-or-string") or schema.get("format") == "int-or-string":
        result["type"] = ["string", "number" if schema.get("format") == "quantity" else "integer"]
    if schema.get("nullable") and isinstance(result.get("type"), str):
        result["type"] = [result["type"], "null"]
    if schema.get("x-kubernetes-list-type") == "set":
        result["uniqueItems"] = True
    result |= {
        key: converted(schema[key])
        for key in ("items", "additionalProperties")
        if isinstance(schema.get(key), dict)
    }
    if "properties" in schema:
        result["properties"] = {name: converted(inner) for name, inner in schema["properties"].items()}
        if closed and not (
            schema.get(structural.PRESERVE_UNKNOWN) or schema.get(structural.EMBEDDED_RESOURCE)
        ):
            result.setdefault("additionalProperties", False)
    for key in ("allOf", "anyOf", "oneOf") if requires else ():
        result |= {key: [converted(each, False) for each in schema[key]]} if key in schema else {}
    return result | ({"not": converted(schema["not"], False)} if requires and "not" in schema else {})


def _unknown_fields(value: Any, schema: Obj, at: Path, root: Obj) -> Iterator[Problem]:
    for step, item, inner in structural.children(value, schema):
        if structural.is_header_field(schema, step):
            if step == "metadata" and isinstance(item, dict):
                yield from (_not_metadata((*at, step, key)) for key in item if key not in METADATA)
        elif inner is not None:
            yield from _unknown_fields(item, inner, (*at, step), root)
        elif not structural.keeps_undeclared(schema):
            yield Problem((*at, step), unknown_field((*at, step), root), type="unknownField")
    if isinstance(value, list) and (keys := schema.get("x-kubernetes-list-map-keys")):
        names = [[each.get(key) for key in keys] if isinstance(each, dict) else at for each in value]
        for index in (index for index, name in enumerate(names) if name in names[:index]):
            yield Problem(
                (*at, index),
                f"{format_path((*at, index))} has the {' and '.join(keys)} of an earlier item. Choose another",
            )


def _not_metadata(path: Path) -> Problem:
    hint = did_you_mean(str(path[-1]), METADATA) or " Remove it."
    hint = " Move it out of metadata, by indenting it less." if path[-1] == "spec" else hint
    return Problem(path, f"{format_path(path)} is not a field of this kind.{hint}", type="unknownField")


def _rules_of(schema: Obj) -> list[Obj]:
    """The rules that are well formed. An XRD's schema is free-form, so nothing has checked that yet."""
    given = schema.get(_RULES)
    return [each for each in given if isinstance(dig(each, "rule"), str)] if isinstance(given, list) else []


def _rules(value: Any, old: Any, schema: Obj, at: Path, is_unchanged: bool = False) -> Iterator[Problem]:
    # A rule at the root never ratchets, and neither does a rule that uses `oldSelf` or that ends in an error.
    is_unchanged = is_unchanged or (bool(at) and value == old)
    for rule in _rules_of(schema):
        where, text = format_path(at) or "the object", rule.get("rule", "")
        is_transition = uses_old_self(text)
        if (is_transition and old is None and not rule.get("optionalOldSelf")) or is_unknown(str(value)):
            continue
        try:
            if not holds(rule, schema, value, old) and (is_transition or not is_unchanged):
                said = str(rule.get("message") or f"the rule `{text}` does not hold")
                if said.endswith(_REQUIRED):
                    yield Problem(at, f"{said.removesuffix(_REQUIRED)} is missing. Add it", type="cel")
                else:
                    yield Problem(at, f"{where}: {said}", type="cel")
        except SailplaneError as error:
            is_fault = not isinstance(error, NotChecked)
            verdict = "fails" if is_fault else "is not checked"
            yield Problem(at, f"{where}: the rule `{text[:200]}` {verdict}: {error}", not is_fault, "cel")
    for step, item, inner in structural.children(value, schema):
        if inner is not None and item is not None:
            yield from _rules(item, _counterpart(old, schema, step, item), inner, (*at, step), is_unchanged)
