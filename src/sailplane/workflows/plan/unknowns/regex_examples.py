"""Makes up a text that a regular expression matches. The expression is only parsed, and never run."""

import re
import string
import warnings
from importlib import import_module
from typing import Any

# Python's parser has no public name, but it is the only one at hand that gives a tree.
_parser = import_module("re._parser")

_LONGEST = 300
_CHARACTERS = string.digits[1:] + string.ascii_letters + "0-_./: "
_CLASSES = {"DIGIT": string.digits, "WORD": string.ascii_letters + string.digits + "_", "SPACE": " "}


def example_of(pattern: str, variant: int) -> str:
    """Other variants give other texts, where the expression allows that. "" if it cannot be read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _example(_parser.parse(pattern), variant)
    except (re.error, OverflowError, RecursionError):
        return ""


def _example(nodes: Any, variant: int) -> str:
    return "".join(_part(kind.name, argument, variant) for kind, argument in nodes)[:_LONGEST]


def _part(kind: str, argument: Any, variant: int) -> str:
    match kind:
        case "LITERAL":
            return chr(argument)
        case "SUBPATTERN":
            return _example(argument[-1], variant)
        case "BRANCH":
            return _example(argument[1][variant % len(argument[1])], variant)
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, inner = argument
            count: int = min(max(least, 2 + variant % 3), most, _LONGEST)
            return _example(inner, variant) * count
        case "ANY" | "NOT_LITERAL" | "IN":
            allowed = [each for each in _CHARACTERS if _allows(kind, argument, each)]
            return allowed[variant % len(allowed)] if allowed else ""
    return ""


def _allows(kind: str, argument: Any, character: str) -> bool:
    match kind:
        case "IN":
            is_listed = any(_allows(each.name, inner, character) for each, inner in argument)
            return is_listed != bool(argument[0][0].name == "NEGATE")
        case "LITERAL" | "NOT_LITERAL":
            return (chr(argument) == character) == (kind == "LITERAL")
        case "RANGE":
            return bool(argument[0] <= ord(character) <= argument[1])
        case "CATEGORY":
            return (character in _CLASSES[argument.name.rpartition("_")[2]]) != ("_NOT_" in argument.name)
    return kind == "ANY"
