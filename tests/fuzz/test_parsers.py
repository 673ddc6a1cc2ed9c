"""Whatever a parser is given, it returns a value that holds up, or raises SailplaneError."""

import os
import random
import time
from contextlib import suppress

import pytest

from sailplane.builtin.functions.go_templating.helpers import FUNCTIONS
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath, yaml
from sailplane.formats.gotemplate.running import BudgetExhausted
from sailplane.formats.gotemplate.template import compile_template
from sailplane.terraform.plugin import cty
from tests.support import templates
from tests.support.scalars import scalar

pytestmark = [pytest.mark.fuzz, pytest.mark.timeout(0)]

_SPLINTERS = [
    *"{}[]().$|\"'`\\-:=,*&!#%<>?@ \n\t\0é𝄞",
    "{{",
    "}}",
    "end",
    "else",
    "9" * 30,
    "1e999",
    "---",
    "<<: ",
    "&a ",
    "*a",
    "!!",
]


def mutated(rng, text):
    for _ in range(rng.choice((0, 1, 1, 2, 4))):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice((0, 0, 1, 3))
        text = text[:start] + rng.choice([*_SPLINTERS, "", text[start:end] * 40]) + text[end:]
    return text


def json_value(rng, depth=3):
    kind = rng.randrange(7 if depth else 5)
    if kind == 5:
        return [json_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    if kind == 6:
        return {rng.choice("abc"): json_value(rng, depth - 1) for _ in range(rng.randrange(3))}
    return (
        None,
        rng.random() < 0.5,
        rng.randrange(-(2**62), 2**62),
        rng.random(),
        mutated(rng, scalar(rng)),
    )[kind]


def template(rng):
    name = rng.choice(list(FUNCTIONS))
    any_call = f"{{{{ {name} {' '.join(templates.value(rng) for _ in range(rng.randrange(4)))} }}}}"
    source = mutated(rng, rng.choice((templates.template(rng), any_call)))
    with suppress(SailplaneError, BudgetExhausted):
        assert isinstance(
            compile_template(source, FUNCTIONS).run({"Values": json_value(rng)}, steps=20_000).text, str
        )


def field_path(rng):
    text = mutated(
        rng, "".join(rng.choices(("a", ".b", "[0]", "[*]", "[a.b]", '["c"]', "[2]"), k=rng.randrange(1, 5)))
    )
    obj = {"a": json_value(rng)}
    with suppress(SailplaneError):
        path = fieldpath.parse(text)
        fieldpath.format_path(path)
        for each in fieldpath.expand(obj, path):
            fieldpath.put(obj, each, "set")
            assert fieldpath.lookup(obj, each) == "set", text


def yaml_scalar(rng):
    value = {mutated(rng, scalar(rng)): json_value(rng)}
    text = yaml.dump(value)
    assert yaml.load(text) == value
    with suppress(SailplaneError):
        yaml.read_documents(mutated(rng, f"{text}x: {scalar(rng)}").encode(), "fuzz")


def cty_type(rng, depth=3):
    kind = rng.choice(
        ("string", "number", "bool", "dynamic", *(("list", "set", "map", "object", "tuple") if depth else ()))
    )
    if kind == "object":
        return [kind, {name: cty_type(rng, depth - 1) for name in rng.sample("abc", rng.randrange(4))}]
    if kind == "tuple":
        return [kind, [cty_type(rng, depth - 1) for _ in range(rng.randrange(3))]]
    return [kind, cty_type(rng, depth - 1)] if kind in ("list", "set", "map") else kind


def cty_value(rng):
    type_ = cty_type(rng)
    try:
        data = cty.encode(json_value(rng), type_)
    except SailplaneError:
        return
    value = cty.decode(data, type_)
    assert cty.decode(cty.encode(value, type_), type_) == value
    at = rng.randrange(len(data))
    with suppress(SailplaneError):
        cty.decode(data[:at] + rng.randbytes(rng.randrange(3)) + data[at + 1 :], type_)


@pytest.mark.parametrize("target", [template, field_path, yaml_scalar, cty_value])
def test_a_parser_survives(target):
    """A failure names its seed. SAILPLANE_FUZZ_SEED starts from that one."""
    seed = int(os.environ.get("SAILPLANE_FUZZ_SEED") or 1)
    end = time.monotonic() + float(os.environ.get("SAILPLANE_FUZZ_SECONDS") or 600)
    while time.monotonic() < end:
        try:
            target(random.Random(seed))
        except Exception as error:
            raise AssertionError(f"seed {seed}") from error
        seed += 1
