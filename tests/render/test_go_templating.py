import pytest

from sailplane.errors import SailplaneError
from tests.render.steps import PART, by_name, template
from tests.support import objects as k

SPECIAL = "---\napiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\n"


def test_structured_values_print_as_in_go(render):
    text = "{{- $s := .observed.composite.resource.spec }}\n" + PART
    fields = 'spec:\n  good: {{ toJson $s.ports }}\n  ttl: "{{ $s.ttl }}"\n  gone: "{{ $s.nope }}"\n'
    spec = {"ports": [{"num": 80, "name": "web"}], "ttl": 1209600}
    _, part = render(template(text + fields + '  raw: "{{ $s.ports }}"'), spec=spec)
    assert part["spec"] == {
        "good": spec["ports"],
        "raw": "[map[name:web num:80]]",
        "ttl": "1209600",
        "gone": "<no value>",
    }
    with pytest.raises(SailplaneError, match=r"line 9: what it writes cannot be read.*\n  9 \| raw: \{\{"):
        render(template(text + fields + "  raw: {{ $s.ports }}"), spec=spec)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("{{ nope 1 }}", "nope"),
        ('{{ fail "no size" }}', "no size"),
        ("{{ if true }}", "end"),
        ('{{ env "HOME" }}', "env"),
        ('{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', "100 deep"),
        ('{{ repeat 999999999 "a" }}', "limit"),
        ("{{ .observed.composite.resource.kind.__class__ }}", "__class__"),
    ],
)
def test_an_error_names_the_composition_the_step_and_the_line(render, line, said):
    with pytest.raises(SailplaneError) as failure:
        render(template(f"# one\n{line}"))
    where, _, excerpt = str(failure.value).partition("\n")
    assert 'Composition widgets: pipeline step "step-0" failed: template, line 2: ' in where
    assert said in where
    assert excerpt == f"  2 | {line}"


def test_an_object_without_a_name_is_placed(render):
    with pytest.raises(SailplaneError, match=r"templates\[1\], line 1: Part b lacks the annotation"):
        render(
            (
                "go-templating",
                {"source": "Inline", "inline": {"templates": [PART, "kind: Part\nmetadata: {name: b}"]}},
            )
        )


def test_the_special_kinds(render):
    text = f"""{SPECIAL}kind: ExtraResources
requirements: {{maps: {{apiVersion: v1, kind: ConfigMap, matchLabels: {{a: b}}}}}}
{SPECIAL}kind: Context
data: {{seen: {{names: "{{{{ range getExtraResources . `maps` }}}}{{{{ .resource.metadata.name }}}}{{{{ end }}}}"}}}}
{SPECIAL}kind: ClaimConditions
conditions: [{{type: Paid, status: "False", reason: Broke}}]
---
apiVersion: lab.example.org/v1
kind: Widget
metadata: {{annotations: {{gotemplating.fn.crossplane.io/ready: "False"}}}}
status: {{size: 2}}
"""
    maps = [k.make("v1", "ConfigMap", name, "lab", labels={"a": name}) for name in "ab"]
    xr, context = render(template(text), required=maps, flags=["-c", '--context-values=seen={"before": 1}'])
    assert context["fields"]["seen"] == {"before": 1, "names": "b"}
    assert {each["type"]: each["status"] for each in xr["status"]["conditions"]} == {
        "Synced": "True",
        "Ready": "False",
        "Paid": "False",
    }
    assert xr["status"]["size"] == 2


def test_a_template_cannot_change_what_later_steps_observe(render):
    changing = template('{{ $_ := set .observed.composite.resource.spec "a" 2 }}')
    reading = template(PART + "spec: {{ toJson .observed.composite.resource.spec.a }}")
    assert by_name(render(changing, reading, spec={"a": 1}))["p"]["spec"] == 1


def test_files_come_only_from_the_folder_set_aside(render, tmp_path):
    (folder := tmp_path / "sources/templates").mkdir(parents=True)
    (folder / "a.yaml").write_text(PART)
    (folder / ".hidden").write_text("{{ broken")

    def run(path, *flags):
        return render(
            ("go-templating", {"source": "FileSystem", "fileSystem": {"dirPath": path}}), flags=flags
        )

    allowed = f"--source-dir={folder.parent}"
    assert list(by_name(run("/templates", allowed))) == ["p"]
    with pytest.raises(SailplaneError, match="Pass --source-dir"):
        run(str(folder))
    (folder / "link").symlink_to(tmp_path / "xr.yaml")
    for path in ("..", "templates"):
        with pytest.raises(SailplaneError, match="leads out of"):
            run(path, allowed)


def test_only_variables_that_are_set_aside_can_be_read(render, monkeypatch):
    step = ("go-templating", {"source": "Environment", "environment": {"key": "PARTS"}})
    monkeypatch.setenv("PARTS", PART)
    with pytest.raises(SailplaneError, match="SAILPLANE_TEMPLATE_PARTS is not set"):
        render(step)
    monkeypatch.setenv("SAILPLANE_TEMPLATE_PARTS", PART)
    assert list(by_name(render(step))) == ["p"]


@pytest.mark.integration
def test_a_slow_template_moves_to_a_worker_and_an_endless_one_is_stopped(render):
    summing = "{{ $n := 0 }}{{ range until 40000 }}{{ $n = add $n 1 }}{{ end }}"
    assert by_name(render(template(summing + PART + "spec: {{ $n }}")))["p"]["spec"] == 40000
    with pytest.raises(SailplaneError, match="Look for an endless loop"):
        render(template("{{ range 9999999999 }}{{ end }}"), flags=["--function-time-limit=2s"])
