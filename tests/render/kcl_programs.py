"""KCL expressions with the values that function-kcl v0.12.2 gives them. `make peers` checks these against it."""

STRINGS = {
    '"a" + """ --b"""': "a --b",
    '"""  top: 1\n    low: 2"""': "  top: 1\n    low: 2",
    "'''\n    a\n      b\n    '''": "\n    a\n      b\n    ",
    '"""\\\n  a\n  b"""': "  a\n  b",
    '"""\ta\n\tb"""': "\ta\n\tb",
    '"""  a\r\n  b"""': "  a\n  b",
    'r"""  a\\n\n  ${b}"""': "  a\\n\n  ${b}",
    '"""  ${1 + 1}\n    ${"x"}"""': "  2\n    x",
    '"""  {}\n  b""".format(1)': "  1\n  b",
    '"  a\\n  b"': "  a\n  b",
    'yaml.encode({b = """  x\n  y""", a = [1]})': "b: |2-\n    x\n    y\na:\n- 1\n",
    'json.encode({b = """ x""", a = 1.0})': '{"b": " x", "a": 1.0}',
    '["yes", "on", "1e3", "012", "1_0", "2001-01-01", "~"]': [
        "yes",
        "on",
        "1e3",
        "012",
        "1_0",
        "2001-01-01",
        "~",
    ],
    "[4 / 2, 5 / 2, 1Ki, 1e21]": [2, 2.5, 1024, 1e21],
    '[k for k in option("params").oxr.spec if len(k) == 1]': ["a", "z"],
}
"""None of these is the last value of its object."""

LAST_VALUES = {
    '"a\\nb\\n"': ("a\nb", "a\nb"),
    '"a\\n\\n"': ("a\n", "a\n"),
    '[{b = " a\\n"}]': ([{"b": " a"}], [{"b": " a"}]),
    '{a = "a\\n", b = "b\\n"}': ({"a": "a\n", "b": "b"}, {"a": "a\n", "b": "b"}),
    '{a = "a\\n", b = []}': ({"a": "a\n", "b": []}, {"a": "a\n", "b": []}),
    '"a \\nb\\n"': ("a \nb\n", "a \nb\n"),
    '"a\\tb\\n"': ("a\tb\n", "a\tb\n"),
    '"a\\r\\n"': ("a\r\n", "a\r\n"),
    '"\U0001f600\\n"': ("\U0001f600\n", "\U0001f600"),
}
"""The last value of an object: what it becomes in the first of two objects, and in the last."""


def program(last, *others):
    """The objects `first` and `second`, each with the `others` in a list and then the last value."""
    fields = f"spec.others = [{', '.join(others)}], spec.last = {last}"
    part = f'{{apiVersion = "lab.example.org/v1", kind = "Part", metadata.name = n, {fields}}}'
    return f'import json\nimport yaml\nitems = [{part} for n in ["first", "second"]]\n'
