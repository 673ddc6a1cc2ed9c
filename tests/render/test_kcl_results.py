"""A program's objects come out as from function-kcl v0.12.2, and what works there works here."""

import pytest

from sailplane.builtin.functions.kcl.results import as_function_kcl_reads
from sailplane.errors import SailplaneError
from tests.render.kcl_programs import LAST_VALUES, STRINGS, program
from tests.render.steps import by_name, kcl

PART = 'items = [{apiVersion = "lab.example.org/v1", kind = "Part", metadata.name = "p", spec = %s}]'


def specs(documents):
    return [each["spec"] for each in by_name(documents).values()]


@pytest.mark.integration
def test_strings_keep_their_white_space_and_lose_only_a_last_line_break(render):
    step = "kcl", {"spec": {"source": program('"one\\ntwo\\n"', *STRINGS)}}
    expected = {"others": list(STRINGS.values()), "last": "one\ntwo"}
    assert repr(specs(render(step, spec={"z": 1, "a": 1}))) == repr([dict(sorted(expected.items()))] * 2)


@pytest.mark.parametrize(("written", "expected"), LAST_VALUES.items())
def test_which_last_line_breaks_go(written, expected):
    from sailplane.builtin.functions.kcl.worker import work

    answer = work({"sources": {"prog.k": program(written)}, "arguments": {}, "settings": {}})
    objects = as_function_kcl_reads(answer["documents"], is_inline=True)
    assert tuple(each["spec"]["last"] for each in objects) == expected


@pytest.mark.parametrize(
    ("output", "is_inline", "texts"),
    [
        ({"items": [{"a": "a\n"}, {"a": "a\n"}]}, False, ["a", "a\n"]),
        ({"items": [{"a": "a\n"}, {"a": "a\n"}], "later": 1}, True, ["a", "a\n"]),
        ({"items": [{"a": "a\n"}, None]}, False, ["a"]),
        ({"items": [{"a": "a\n", "metadata": {"annotations": {}}}, {"a": ""}]}, False, ["a", ""]),
    ],
)
def test_the_last_object_keeps_its_line_break_unless_it_ends_an_inline_program(output, is_inline, texts):
    assert as_function_kcl_reads([output], is_inline) == [{"a": each} for each in texts]


@pytest.mark.integration
def test_mistakes_that_the_real_function_lets_pass_are_warnings(render):
    events = '{apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = "Events", events = [None]}'
    config = {"arguments": ["alone"], "settings": ["absent.yaml"]}
    _, part, *results = render(
        kcl(f"{PART % 1} + [{events}]", target="Resorces", config=config), flags=["-r"]
    )
    assert part["spec"] == 1 and {each["severity"] for each in results} == {"Warning"}
    said = "\n".join(each["message"] for each in results)
    assert all(each in said for each in ("absent.yaml", "name=value", "did you mean Resources?", "is None"))
    with pytest.raises(SailplaneError, match="did you mean target"):
        render(kcl(PART % 1, targte="XR"))


@pytest.mark.integration
def test_a_local_folder_runs_as_a_module(render, tmp_path):
    files = {
        "app/kcl.mod": '[profile]\nentries = ["start.k"]',
        "app/start.k": "import words\n" + PART % '[words.word, option("size")]',
        "app/other.k": "not KCL",
        "app/words/all.k": 'word = """ a"""',
        "app/logo.png": "\udcff",
        "sizes.yaml": "kcl_options: [{key: size, value: 3}]",
    }
    for name, text in files.items():
        (path := tmp_path / "programs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, errors="surrogateescape")
    step = kcl("./app", config={"settings": ["sizes.yaml"]})
    assert specs(render(step, flags=[f"--source-dir={tmp_path}/programs"])) == [[" a", 3]]
