"""Random Go templates that are mostly valid."""

from sailplane.formats.gotemplate.functions.table import STANDARD

_UNREPEATABLE = (
    "rand",
    "gen",
    "uuid",
    "shuffle",
    "now",
    "ago",
    "date",
    "Date",
    "crypt",
    "AES",
    "htpasswd",
    "keys",
    "values",
)
FUNCTIONS = {
    name: callee.signature
    for name, callee in STANDARD.items()
    if not callee.is_slow and not any(part in name for part in _UNREPEATABLE)
}
_STRINGS = [
    "",
    "a",
    "Hello World",
    " x ",
    "a,b,,c",
    "fooBar_baz-9",
    "1.2.3",
    "10",
    "-3.5",
    "é✓",
    "a\\nb",
    "/a/b.c",
    "%d %s",
    "%v",
    "[a-c]+",
    "aGk=",
]
_NUMBERS = ["0", "1", "2", "3", "-1", "7", "12"]


def value(rng, code="a", depth=2):
    if code == "a":
        if depth and rng.random() < 0.25:
            return f"({call(rng, depth - 1)})"
        code = rng.choice("sssiifbnlm" if depth else "sifb")
    match code:
        case "s":
            return f'"{rng.choice(_STRINGS)}"'
        case "i":
            return rng.choice(_NUMBERS)
        case "f":
            return rng.choice(["1.5", "-0.25", "2.0", "1e21", "123456.789"])
        case "b":
            return rng.choice(["true", "false"])
        case "l":
            return f"(list {' '.join(value(rng, rng.choice('sif'), 0) for _ in range(rng.randrange(4)))})"
        case "m":
            pairs = (f'"{key}" {value(rng, depth=0)}' for key in rng.sample("abc", rng.randrange(3)))
            return f"(dict {' '.join(pairs)})"
    return ".Values.absent"


def call(rng, depth=2):
    name, signature = rng.choice(list(FUNCTIONS.items()))
    if signature.endswith("*"):
        signature = signature[:-2] + signature[-2] * rng.randrange(1, 4)
    return " ".join([name, *(value(rng, code, depth) for code in signature)])


def template(rng, depth=2):
    def action(text):
        return rng.choice(["{{ ", "{{- ", "{{"]) + text + rng.choice([" }}", " -}}", "}}"])

    def tail():
        return f"{action('else')} {template(rng, depth - 1) if depth else 'x'} {action('end')}"

    match rng.randrange(14):
        case 0:
            return action(f"{call(rng)} | {rng.choice(['toJson', 'quote', 'typeOf', 'print', 'not'])}")
        case 1:
            return f"a {action(f'if {value(rng)}')} b {action(f'else if {value(rng)}')} c {tail()}"
        case 2:
            return f"{action(f'with $v := {value(rng)}')} {action('.')} {action('$v')} {tail()}"
        case 3:
            jump = action("if not $v") + action(rng.choice(["break", "continue"])) + action("end")
            loop = action(f"range $k, $v := {value(rng, rng.choice('lm'))}")
            return f"{loop}{jump}{action('$k')}={action('$v')}\n{tail()}"
        case 4:
            steps = (f"$x := {value(rng)}", f"$x = {value(rng)}", "$x")
            return "\n{{- /* note */ -}}\n".join(map(action, steps))
        case 5:
            verb = rng.choice(["", "5", "-5", "05", ".2", "+", "#"]) + rng.choice("vdsqxfgt")
            return action(f'printf "%{verb}" {value(rng)}')
    return f" <{action(call(rng))}> "
