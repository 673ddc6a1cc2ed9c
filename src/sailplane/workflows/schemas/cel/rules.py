"""Compiles and evaluates one rule of `x-kubernetes-validations`."""

import re
from base64 import b64decode
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from sailplane.api.objects import Obj
from sailplane.api.schemas import structural
from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration
from sailplane.formats.text import did_you_mean
from sailplane.workflows.schemas.cel.spelling import respelled, selected_fields, uses_old_self

_EXTENSIONS = """
extensions:
- {name: optional}
- {name: strings, version: 2}
- {name: lists, version: 2}
- {name: sets}
- {name: two-var-comprehensions}
"""
_RESERVED = {
    "true",
    "false",
    "null",
    "in",
    "as",
    "break",
    "const",
    "continue",
    "else",
    "for",
    "function",
    "if",
}
_RESERVED |= {"import", "let", "loop", "package", "namespace", "return", "var", "void", "while"}
_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}
_TYPE_NAMES = re.compile(r"\b(net|kubernetes)\.[A-Z]")
"""The API server has names for the types of its library, and we have none."""


class NotChecked(SailplaneError):
    """The rule could not be evaluated here. That says nothing of the object."""


def holds(rule: Obj, schema: Obj, value: Any, old: Any) -> bool:
    """Whether the value meets the rule. Raise if the rule ends in an error, for which the API server refuses it."""
    text, former = rule.get("rule", ""), _typed(old, schema)
    if rule.get("optionalOldSelf") and uses_old_self(text):
        text, former = f"[oldSelf[?0]].all(oldSelf, {text}\n)", [] if old is None else [former]
    try:
        result = _compiled(text).eval(data={"self": _typed(value, schema), "oldSelf": former})
        outcome = result.value()
    except Exception as error:  # The library has no exception class of its own.
        raise NotChecked(_first_line(str(error))) from None
    if isinstance(outcome, bool):
        return outcome
    if result.type().name() != "ERROR":
        raise NotChecked("it must be true or false")
    # The API server checks a rule's types against the schema, which the evaluator here does not know.
    is_ours = "No matching overloads" in str(outcome)
    raise (NotChecked if is_ours else SailplaneError)(_first_line(str(outcome)))


def fault_in(rule: Obj, schema: Obj) -> str:
    """Why the API server would refuse a CRD with this rule, or "". Mistakes of type are not found."""
    text = str(rule.get("rule", ""))
    try:
        _compiled(text)
    except Exception as error:
        if re.search("Syntax error|undeclared reference", str(error)) and not _TYPE_NAMES.search(text):
            return _first_line(str(error)).partition(" (in container")[0]
    for chain in selected_fields(text):
        inner = schema
        for depth, name in enumerate(chain):
            known = {word: each for key, each in inner.get("properties", {}).items() for word in _names(key)}
            if not known or structural.keeps_undeclared(inner) or structural.is_header_field(inner, name):
                break
            if name not in known:
                return (
                    f"the schema has no field self.{'.'.join(chain[: depth + 1])}.{did_you_mean(name, known)}"
                )
            inner = known[name]
    return ""


@cache
def _environment() -> Any:
    from cel_expr_python import cel

    from sailplane.workflows.schemas.cel.library import declarations

    variables = dict.fromkeys(("self", "oldSelf"), cel.Type.DYN)
    config = cel.NewEnvConfigFromYaml(_EXTENSIONS)
    return cel.NewEnv(config=config, variables=variables, functions=declarations())


@lru_cache(maxsize=512)
def _compiled(text: str) -> Any:
    return _environment().compile(respelled(text))


def _first_line(message: str) -> str:
    return re.sub(r"^([A-Z_]+: |\w+Error: )+(<input>:\d+:\d+: )?", "", message.partition("\n")[0])[:300]


def _names(field: str) -> tuple[str, ...]:
    """The names by which a rule selects a declared field: `x-y` is `x__dash__y`."""
    if field in _RESERVED:
        return field, f"__{field}__"
    return (re.sub(r"__|[./-]", lambda found: _ESCAPES[found[0]], field),)


def _typed(value: Any, schema: Obj) -> Any:
    """The value as a rule sees it, in which the schema decides what is a double, a time, a duration or bytes."""
    if isinstance(value, list):
        return [_typed(item, schema.get("items") or {}) for item in value]
    if isinstance(value, dict):
        declared = schema.get("properties", {})
        return {
            name: _typed(item, structural.field_schema(schema, key) or {})
            for key, item in value.items()
            if item is not None or key not in declared
            for name in (_names(key) if key in declared else (key,))
        }
    if isinstance(value, str):
        with suppress(ValueError, OverflowError, SailplaneError):
            return _formatted(value, schema.get("format"))
    if type(value) in (int, float) and schema.get("type") in ("number", "integer"):
        return float(value) if schema["type"] == "number" else int(value)
    return value


def _formatted(text: str, name: str | None) -> Any:
    if name in ("date", "date-time", "duration"):
        from google.protobuf import duration_pb2, timestamp_pb2

        if name == "duration":
            (duration := duration_pb2.Duration()).FromTimedelta(timedelta(seconds=parse_duration(text)))
            return duration
        (time := timestamp_pb2.Timestamp()).FromDatetime(datetime.fromisoformat(text.upper()))
        return time
    return b64decode(text) if name == "byte" else text
