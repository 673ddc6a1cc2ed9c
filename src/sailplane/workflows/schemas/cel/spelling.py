"""Reads the words of a rule, and respells the calls that the evaluator cannot be taught."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""(?P<skipped>\s+|//[^\n]*)
    |(?:[bB]?[rR]|[rR][bB])(?P<raw>'{3}|"{3}|['"]).*?(?P=raw)
    |[bB]?(?P<quote>'{3}|"{3}|['"])(?:\\.|[^\\])*?(?P=quote)
    |\w+|.""",
    re.VERBOSE | re.DOTALL,
)
_FIRST_IF_ANY = "[?0]"
_PRESENT_VALUES = ".filter(each_, each_.hasValue()).map(each_, each_.value())"


def _tokens(rule: str) -> list[re.Match[str]]:
    return [each for each in _TOKEN.finditer(rule) if not each["skipped"]]


def respelled(rule: str) -> str:
    """The evaluator cannot overload its own functions, return optional values from ours, or run `transformMap`."""
    tokens = _tokens(rule)
    words = [each[0] for each in tokens]
    respelt = list(words)
    for opening, last_comma, closing in _calls(words):
        name = opening - 1
        call = "".join(words[max(opening - 3, 0) : opening])
        if call.endswith((".indexOf", ".lastIndexOf")):
            respelt[name] += "_"
        elif call.endswith(".validate") or call == "format.named":
            respelt[closing] += _FIRST_IF_ANY
        elif call == "optional.unwrap":
            respelt[opening - 3 : opening], respelt[closing] = ["", "", ""], f"){_PRESENT_VALUES}"
        elif call.endswith(".unwrapOpt"):
            respelt[name - 1 : opening + 1], respelt[closing] = ["", "", ""], _PRESENT_VALUES
        elif call.endswith(".transformMapEntry"):
            respelt[name], respelt[closing] = "transformList", ").merged_()"
        elif call.endswith(".transformMap"):
            respelt[name], respelt[closing] = "transformList", "}).merged_()"
            respelt[last_comma] += f"{{{words[opening + 1]}: "
    starts = [0, *(each.end() for each in tokens)]
    return "".join(rule[starts[index] : each.start()] + respelt[index] for index, each in enumerate(tokens))


def _calls(words: list[str]) -> Iterator[tuple[int, int, int]]:
    """For each pair of parentheses, the indexes of the opening one, of its last comma, and of the closing one."""
    unclosed: list[list[int]] = []
    for index, word in enumerate(words):
        if word in ("(", "[", "{"):
            unclosed.append([index, index])
        elif word == "," and unclosed:
            unclosed[-1][1] = index
        elif word in (")", "]", "}") and unclosed:
            opening, last_comma = unclosed.pop()
            if words[opening] + word == "()":
                yield opening, last_comma, index


def uses_old_self(rule: str) -> bool:
    return "oldSelf" in rule and any(each[0] == "oldSelf" for each in _tokens(rule))


def selected_fields(rule: str) -> Iterator[list[str]]:
    """Each chain of fields that the rule selects from `self`: ["a", "b"] for `self.a.?b.size()`."""
    words = [each[0] for each in _tokens(rule) if each[0] != "?"] + ["", ""]
    for index in (index for index, word in enumerate(words) if word == "self" and words[index - 1] != "."):
        chain = []
        while words[index + 1] == "." and words[index + 2].isidentifier() and words[index + 3] != "(":
            chain.append(words[index + 2])
            index += 2
        yield chain
