"""Reading a project's file."""

import pytest

from sailplane.errors import SailplaneError
from sailplane.workflows.project.file import find_project, load_project
from sailplane.workflows.project.objects import api_objects

OURS = """\
apiVersion: dev.crossplane.io/v1alpha1
kind: Project
metadata:
  name: demo
spec:
  repository: example.org/acme/demo
  dependencies:
  - type: xpkg
    xpkg:
      apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: example.org/acme/function
      version: ">=v1"
"""
UPBOUNDS = """\
apiVersion: meta.dev.upbound.io/v1alpha1
kind: Project
metadata:
  creationTimestamp: null
  name: demo
spec:
  repository: example.org/acme/demo
  paths:
  dependsOn:
  - function: example.org/acme/function
    version: ">=v1"
"""


def loaded(folder, text, encoding="utf-8", name="crossplane-project.yaml"):
    (folder / name).write_text(text, encoding)
    return load_project(folder / name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_both_formats_give_the_same_dependencies_however_they_are_saved(tmp_path, encoding):
    theirs = loaded(tmp_path, UPBOUNDS.replace("\n", "\r\n"), encoding, "upbound.yaml")
    assert [each.spec for each in theirs.dependencies] == [
        each.spec for each in loaded(tmp_path, OURS).dependencies
    ]
    assert theirs.is_upbound and not theirs.warnings


@pytest.mark.parametrize(
    ("old", "new", "line", "problem"),
    [
        ("kind: Project", "kind: Projekt", 2, "kind must be Project"),
        ("v1alpha1", "v9", 1, "apiVersion must be one of"),
        ("  repository: example.org/acme/demo\n", "", 5, "spec.repository is missing"),
        ("acme/demo", "acme/demo:v1", 6, "Write example.org/acme/demo"),
        ("kind: Function", "kind: Funktion", 11, "It must be one of Provider, Function, Configuration"),
        ('">=v1"', "1.2", 13, "Put it in quotes"),
        ('">=v1"', '">=one"', 8, "is not a range of versions"),
        ("type: xpkg", "type: crd", 8, "must have the field git or http"),
        ("  dependencies:", "  paths: {apis: ../other}\n  dependencies:", 7, "leads out of the project"),
        ("  dependencies:", "  paths: {functions: /etc}\n  dependencies:", 7, "leads out of the project"),
        ("  dependencies:", "  imageConfigs: [{spec: {}}]\n  dependencies:", 7, "needs matchImages"),
        *(
            (
                "  dependencies:",
                f"  functions:\n  - {{source: Directory, directory: {{name: a}}}}\n  - {each}\n  dependencies:",
                9,
                problem,
            )
            for each, problem in (
                ("{source: Tarball, directory: {name: b}}", "must have the field tarball"),
                ("{source: Directory, directory: {name: ../../b}}", "cannot be a function's name"),
                ("{source: Directory, directory: {name: a}}", "the name a is taken"),
                ("{source: Tarball, tarball: {name: b, pathPrefix: ../b}}", "leads out of the project"),
                ("{source: Tarball, tarball: {name: b, pathPrefix: ''}}", "pathPrefix is empty"),
            )
        ),
    ],
)
def test_a_mistake_is_named_with_its_line_and_cure(tmp_path, old, new, line, problem):
    with pytest.raises(SailplaneError) as raised:
        loaded(tmp_path, OURS.replace(old, new, 1))
    assert f"crossplane-project.yaml:{line}: " in str(raised.value) and problem in str(raised.value)


def test_an_unknown_field_is_a_warning_as_upstream_ignores_it(tmp_path):
    (warning,) = loaded(tmp_path, OURS.replace("dependencies", "dependancies")).warnings
    assert ":7: " in warning and "Did you mean dependencies?" in warning


@pytest.mark.parametrize("link", ["apis", "apis/linked", "apis/linked.yaml"])
def test_a_link_that_leaves_the_project_is_refused(tmp_path, link):
    (root := tmp_path / "project").joinpath(link).parent.mkdir(parents=True)
    (tmp_path / "outside.yaml").write_text("")
    (root / link).symlink_to(tmp_path / "outside.yaml" if link.endswith("yaml") else tmp_path)
    with pytest.raises(SailplaneError, match="leads out of the project"):
        api_objects(loaded(root, OURS), print)


def test_the_search_for_a_project_ends_at_the_top_of_a_repository(tmp_path):
    loaded(tmp_path, OURS)
    (tmp_path / "other/apis").mkdir(parents=True)
    assert find_project(tmp_path / "other/apis").name == "demo"
    (tmp_path / "other/.git").mkdir()
    assert find_project(tmp_path / "other/apis") is None


def test_an_api_with_a_misspelt_group_does_not_drop_out_of_the_project(tmp_path):
    (tmp_path / "apis").mkdir()
    text = "apiVersion: {}/v1\nkind: Composition\nmetadata: {{name: a}}\n"
    (tmp_path / "apis/music.yaml").write_text(text.format("music.example.org"))
    assert api_objects(loaded(tmp_path, OURS), print) == []
    (tmp_path / "apis/a.yaml").write_text(text.format("apiextension.crossplane.io"))
    with pytest.raises(SailplaneError, match=r"a\.yaml:1: .*Did you mean apiextensions\.crossplane\.io"):
        api_objects(loaded(tmp_path, OURS), print)
