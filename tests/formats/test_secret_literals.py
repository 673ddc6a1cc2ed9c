"""The error of a template or a program never quotes a value that it writes out for a Secret."""

import pytest

from sailplane.builtin.functions.go_templating.execute import Program, expand_quickly
from sailplane.builtin.functions.kcl import worker as kcl
from sailplane.builtin.functions.python import worker as python
from sailplane.errors import SailplaneError
from sailplane.formats.excerpts import at_line
from sailplane.pipeline.contract import State, fatal
from sailplane.pipeline.run import Step, run_pipeline

SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"


def failure_of(*parts):
    with pytest.raises(SailplaneError) as caught:
        expand_quickly(Program(tuple(("template", each) for each in parts)), {})
    return str(caught.value)


@pytest.mark.parametrize(
    "template",
    [
        SECRET + "stringData:\n  word: hunter2{{ nope }}",
        SECRET + "stringData:\n  word: hunter2{{ .a.b | required }}\n  other: 1",
        SECRET + 'data:\n  word: {{ "hunter2" | b64enc | nope }}',
        SECRET + 'data:\n  word: {{ fail "hunter2" }}',
        SECRET + 'data:\n  word: {{ "hunter2 | b64enc }}',
        SECRET + 'data: {word: {{ mustFromJson "hunter2" | nope }} }',
        SECRET + "stringData:\n  word: *hunter2",
        SECRET + "stringData:\n  word: a: hunter2",
        SECRET + "stringData:\n  word: ab{{hunter2",
        SECRET + "stringData:\n\tword: hunter2",
        SECRET + "stringData:\n  file: |\n    first\n    hunter2 {{ nope }}",
        SECRET.replace("\n", "\r\n") + "stringData:\r\n  word: hunter2{{ nope }}\r\n",
        '{{ $a := "hunter2" | nope }}\n{{ $b := $a }}\n' + SECRET + "data:\n  word: {{ $b | b64enc }}",
        '{{ $a := "hunter2" }}\n{{ fail $a }}\n' + SECRET + "data:\n  word: {{ $a | b64enc }}",
        'kind: CompositeConnectionDetails\ndata:\n  word: {{ "hunter2" | nope }}',
        "kind: Object\nspec:\n  manifest:\n    kind: Secret\n    data:\n      word: hunter2{{ nope }}",
    ],
)
def test_a_template(template):
    failure = failure_of("a: 1", template)
    assert "hunter2" not in failure and failure.startswith("template, line ")


def test_other_lines_are_still_shown():
    failure = failure_of(SECRET + "stringData:\n  word: hunter2\n---\nkind: Bucket\nregion: {{ nope }}")
    assert failure.endswith("\n  8 | region: {{ nope }}") and "nope" in failure.partition("\n")[0]
    assert failure_of(SECRET + "data:\n  word: {{ nope }}").endswith("5 | word: {{ nope }}")


@pytest.mark.parametrize(
    "body",
    [
        'a = {"kind": "Secret", "stringData": {"word": "hunter2", "b": nope}}',
        'a = {"kind": "Secret", "stringData": {"word": int("hunter2")}}',
        'a = {"kind": "Secret", "stringData": {"word": "hunter2}}',
        'a = {\n  "kind": "Secret",\n  "data": {\n    "word": "hunter2" + 1,\n  },\n}',
        'word = "hunter2"\nint(word)\na = {"kind": "Secret", "stringData": {"url": f"a:{word}"}}',
        'both = {\n  "a": "hunter2" + 1,\n}\na = dict(kind="Secret", stringData=both)',
    ],
)
def test_a_python_script(body):
    with pytest.raises((NameError, ValueError, SyntaxError, TypeError)) as caught:
        python._run(body, None, None)
    failure = python._explained(caught.value, body)
    assert "hunter2" not in failure and failure.startswith("Python, line ")


@pytest.mark.parametrize(
    "body",
    [
        'items = [{kind = "Secret", stringData = {word = "hunter2" + nope}}]',
        'items = [{kind = "Secret", stringData.word = "hunter2" + 1}]',
        'items = [{\n  kind: "Secret"\n  data: {\n    word: int("hunter2")\n  }\n}]',
        '_word: int = "hunter2"\nitems = [{kind = "Secret", stringData = {word = _word}}]',
        'items = [{kind = "Secret", stringData = {word = "hunter2}}]',
    ],
)
def test_a_kcl_program(body):
    failure = kcl.work({"sources": {"prog.k": body}, "arguments": {}, "settings": {}, "labels": {}})[
        "failure"
    ]
    assert "hunter2" not in failure and failure.startswith("KCL")


def test_a_long_value_is_not_cut_before_it_is_hidden():
    value = "x1" * 600
    assert "x1x1" not in at_line(f'a = 1\nstringData = {{"a": "{value}"}}', 1, f"bad {value}", "Python")


async def test_any_function_that_quotes_its_input():
    async def quoting(request):
        return fatal(f"cannot parse {request.input['inline']['template']!r}")

    step = Step("a", quoting, {"inline": {"template": SECRET + "stringData:\n  word: hunter2"}})
    assert "hunter2" not in (await run_pipeline([step], State(), None)).failure


@pytest.mark.parametrize("filler", ["\n" * 10**6, '"\\' * 10**5], ids=["lines", "escapes"])
def test_a_huge_program_is_read_in_one_pass(filler):
    for program in (filler, f"{SECRET}stringData:\n  word: {filler}"):
        assert at_line(program, 1, "bad", "template").startswith("template, line 1: bad")
