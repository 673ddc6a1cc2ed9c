import pytest

from sailplane.errors import SailplaneError


def note(name, text):
    return f'kind: Note\nmetadata:\n  annotations:\n    {{{{ setResourceNameAnnotation "{name}" }}}}\ntext: {text}'


def texts(response):
    return {name: item.resource["text"] for name, item in response.desired.resources.items()}


async def test_files_run_as_one_in_the_order_of_a_walk(garden):
    garden.write(
        {
            "10.gotmpl": '{{ $all := "10" }}',
            "9/z.tmpl": '{{ $all = cat $all "9/z" }}',
            "9.gotmpl": note("a", "{{ $all }}"),
            "b.gotmpl": note("b", "|\n  last"),
            "README.md": "{{ nope }}",
        }
    )
    assert texts(await garden.run()) == {"a": "10 9/z", "b": "last\n"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_file_saved_on_windows_is_the_same_function(garden, encoding):
    garden.write({"a.gotmpl": note("a", "é")})
    clean = await garden.digest()
    garden.write({"a.gotmpl": note("a", "é").replace("\n", "\r\n").encode(encoding)})
    assert await garden.digest() == clean


async def test_an_input_sets_options_or_another_source(garden):
    garden.write({"a.gotmpl": note("a", "{{ .nope }}"), "more/b.gotmpl": note("b", "[[ 1 ]]")})
    assert texts(await garden.run({"source": "FileSystem", "fileSystem": {"dirPath": "/src/more/"}})) == {
        "b": [[1]]
    }
    assert texts(await garden.run({"source": "Inline", "inline": {"template": note("c", "c")}})) == {"c": "c"}
    assert (await garden.run({"ttl": "5m"})).ttl == 300
    with pytest.raises(SailplaneError, match=r"^functions/shed/a\.gotmpl:5: there is no key 'nope'"):
        await garden.run({"options": ["missingkey=error"]})
    with pytest.raises(SailplaneError, match="dirPath names no template"):
        await garden.run({"source": "FileSystem", "fileSystem": {"dirPath": "/src/../etc"}})


@pytest.mark.parametrize(
    "line", ["{{ nope }}", '{{ fail "no" }}', "a: b: c", "{{ if true }}", "kind: Nameless"]
)
async def test_an_error_names_the_projects_file_and_line(garden, line):
    garden.write({"a.gotmpl": note("a", "a"), "b.gotmpl": f"\n\n{line}\n", "c.gotmpl": note("c", "c")})
    with pytest.raises(SailplaneError, match=r"^functions/shed/b\.gotmpl:3: "):
        await garden.run()


async def test_yaml_among_templates_is_not_dropped_unsaid(garden):
    garden.write({"a.gotmpl": "", "b.yaml": note("b", "b")})
    with pytest.raises(SailplaneError, match=r"functions/shed/b\.yaml:1: .*Rename it to b\.yaml\.gotmpl"):
        await garden.digest()
