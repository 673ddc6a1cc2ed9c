"""Plausible values in place of unknown ones.

Runs are numbered, and the stand-ins for one value differ between any two of the first runs: in length, and in nearly
every character. So a part of a value, such as its first three characters, differs too.
"""

import re
import zlib
from base64 import b64encode
from collections.abc import Callable
from typing import Any, TypeAlias

from sailplane.api.objects import Obj

_DEEPEST = 6
_LENGTHS = (3, 4, 1, 2)
"""Of a list in each run. The first two are long enough for the indexes that programs usually take."""
_NUMBERS = (5432, 3, 443, 1, 100_000, 20)


class Seed:
    """The letters and digits of one value in one run."""

    def __init__(self, origin: str, run: int) -> None:
        self.origin, self.run = origin, run
        self._number = zlib.crc32(origin.encode())
        scrambled = f"{self._number * 2654435761**2:030}"[-30:]
        self.digits = "".join(str((int(each) + run) % 9 + 1) for each in scrambled)
        self.letter = "abcdef"[(self._number + run) % 6]
        self.word = f"{self.letter}{self.digits[: 8 + run % 4]}"

    def within(self, part: object) -> "Seed":
        return Seed(f"{self.origin}/{part}", self.run)

    def among(self, choices: Any) -> Any:
        """The first runs take the choices in turn. Later ones mix them, so that two values do not always agree."""
        mixed = zlib.crc32(f"{self.run}/{self.origin}".encode()) >> 8
        return choices[self.run if self.run < len(choices) else mixed % len(choices)]

    def words(self, count: int, separator: str) -> str:
        return separator.join(self.within(at).word for at in range(count))

    @property
    def place(self) -> str:
        return f"{('us-east', 'eu-west', 'ap-south')[self.run % 3]}-{self.digits[0]}"

    @property
    def address(self) -> str:
        return f"{self.digits[:2]}.{self.digits[2:4]}.{self.digits[4:6]}"


Override: TypeAlias = Callable[[Seed, Any], Any]
"""Gives another stand-in in place of the usual one."""


def _path(seed: Seed) -> str:
    return f"{seed.digits[:12]}/{seed.words(12, '/')}"


def _arn(seed: Seed) -> str:
    partition = "aws-cn" if seed.run % 3 == 2 else "aws"
    return f"arn:{partition}:{seed.letter * 3}:{seed.place}:{seed.digits[:12]}:{seed.words(4, '/')}"


SHAPES: dict[str, Callable[[Seed], Any]] = {
    "id": lambda seed: f"{seed.letter * 3}-{seed.word}",
    "arn": _arn,
    "url": lambda seed: f"https://{seed.word}.{seed.place}.{seed.words(3, '.')}/{_path(seed)}",
    "path": lambda seed: f"/{_path(seed)}",
    "host": lambda seed: seed.words(6, "."),
    "endpoint": lambda seed: f"{seed.words(6, '.')}:{seed.digits[:4]}",
    "digits": lambda seed: seed.digits[:12],
    "port": lambda seed: seed.digits[:4],
    "ip": lambda seed: f"{seed.address}.{seed.digits[6:8]}",
    "cidr": lambda seed: f"{seed.address}.0/{24 + seed.run % 4}",
    "zone": lambda seed: f"{seed.place}{seed.letter}",
    "version": lambda seed: ".".join(seed.digits[:3]),
    "email": lambda seed: f"{seed.word}@{seed.words(3, '.')}",
    "time": lambda seed: "203{}-0{}-1{}T0{}:1{}:2{}Z".format(*seed.digits),
    "base64": lambda seed: b64encode(seed.words(2, "-").encode()).decode(),
    "json": lambda seed: f'{{"{seed.word}": "{seed.words(1, "")}"}}',
    "number": lambda seed: int(seed.digits[: 1 + (seed.run + 3) % 4]),
    "boolean": lambda seed: seed.among((True, False)),
    "list": lambda seed: [SHAPES["id"](seed.within(at)) for at in range(_LENGTHS[seed.run % 4])],
    "map": lambda seed: {seed.within(at).word: seed.within(-at).word for at in range(1, 2 + seed.run % 2)},
    # Whatever a program splits this by, it gets several parts.
    "parts": lambda seed: "".join(seed.words(9, each) + each for each in "/:.-_,@") + seed.word,
}
_SHAPE_BY_NAME = [
    (re.compile(pattern), shape)
    for pattern, shape in (
        (r"(^a|A)rns?$", "arn"),
        (r"(?i)ur[li]s?$|issuer$|link$", "url"),
        (r"(?i)endpoints?$", "endpoint"),
        (r"(?i)cidr", "cidr"),
        (r"(^i|I)ps?(Address(es)?)?$", "ip"),
        (r"(?i)(address|host|hostname|fqdn|dnsname|domainname|dns)$", "host"),
        (r"(?i)(account|owner)(id)?$|number$", "digits"),
        (r"(^p|P)ort$", "port"),
        (r"(?i)zones?$", "zone"),
        (r"(?i)version(actual)?$", "version"),
        (r"(?i)email$", "email"),
        (r"(At|Time|Timestamp|Date)$", "time"),
        (r"(?i)^data$|certificate$", "base64"),
        (r"(?i)(policy|json)$", "json"),
    )
]


def shape_of(name: str) -> str:
    """What a string probably looks like, going by the name of its field."""
    return next((shape for pattern, shape in _SHAPE_BY_NAME if pattern.search(name)), "id")


def is_identifier(name: str) -> bool:
    """Whether the cloud makes the field's value unique, so that no program can have it as a constant."""
    return shape_of(name) in ("arn", "url") or name == "id" or name.endswith("Id")


def stand_in(name: str, schema: Obj, seed: Seed, depth: int = 0) -> Any:
    """A value for the field `name` that fits the schema, which may be empty."""
    if choices := schema.get("enum"):
        return seed.among(choices)
    match schema.get("type"):
        case "boolean":
            return SHAPES["boolean"](seed)
        case "integer" | "number":
            return _NUMBERS[seed.run % len(_NUMBERS)] + int(seed.digits[0]) * (seed.run % 2 == 0)
        case "array":
            # Lists within a list are short, or the size would grow with the power of the depth.
            length = _LENGTHS[seed.run % len(_LENGTHS)] if depth == 0 else 1 + seed.run % 2
            items = schema.get("items") or {}
            return [stand_in(name, items, seed.within(at), depth + 1) for at in range(length)]
        case "object" if "properties" in schema:
            fields = schema["properties"].items() if depth < _DEEPEST else ()
            return {key: stand_in(key, inner, seed.within(key), depth + 1) for key, inner in fields}
        case "object":
            inner = schema.get("additionalProperties")
            inner = inner if isinstance(inner, dict) else {}
            keys = SHAPES["map"](seed)
            return {key: stand_in("", inner, seed.within(key), depth + 1) for key in keys}
    return SHAPES["time" if schema.get("format") == "date-time" else shape_of(name)](seed)
