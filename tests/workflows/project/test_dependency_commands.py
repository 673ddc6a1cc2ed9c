"""`sailplane dependency add`, `update-cache` and `clean-cache`."""

import pytest
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import load
from sailplane.formats.yaml.editing import NotEditable, with_value
from tests.support.dependencies import dependency_server, package, project_in, stream_of, xrd
from tests.support.registry import crd, meta

KCL = "xpkg.crossplane.io/crossplane-contrib/function-kcl"
S3 = "xpkg.upbound.io/upbound/provider-aws-s3"
START = """# The sheds of the café.
apiVersion: {version}
kind: Project
metadata: {{name: sheds}}
spec:
    repository: example.org/garden/sheds   # Ours.
"""
CROSSPLANE = START.format(version="dev.crossplane.io/v1alpha1")
UPBOUND = START.format(version="meta.dev.upbound.io/v1alpha1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SAILPLANE_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "my project").mkdir()
    monkeypatch.chdir(tmp_path / "my project")
    return tmp_path / "my project"


@pytest.fixture
def server():
    with dependency_server() as found:
        yield found


def dependency(*arguments):
    result = CliRunner().invoke(app, ["dependency", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a:\n  b: 1 # One.\n# End.\n", "a:\n  b: 1 # One.\n  list:\n  - x: v1\n# End.\n"),
        ("a:\n  list: # None yet.\n  b: 1", "a:\n  list: # None yet.\n  - x: v1\n  b: 1"),
        ("a:\n  list: [] # None yet.\n", "a:\n  list: # None yet.\n  - x: v1\n"),
        ("a:\n  list: null", "a:\n  list:\n  - x: v1"),
        ("a:\n list:\n    - y: 1\n\n # B.\n b: 1\n", "a:\n list:\n    - y: 1\n    - x: v1\n\n # B.\n b: 1\n"),
        ("a:\n  list: [{y: 1}, ]\n", 'a:\n  list: [{y: 1}, {"x": "v1"}, ]\n'),
        ("a:\n  b: |\n    # Text.\n\nc: 1\n", "a:\n  b: |\n    # Text.\n  list:\n  - x: v1\n\nc: 1\n"),
        ("a:\n  b: |\n    Text.", "a:\n  list:\n  - x: v1\n  b: |\n    Text."),
        ('{"a": {"b": "é😀"}}', '{"a": {"b": "é😀", "list": [{"x": "v1"}]}}'),
        ("---\n---\na: {list: []}\n---\n", '---\n---\na: {list: [{"x": "v1"}]}\n---\n'),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_an_item_is_appended_in_any_layout(before, after, newline):
    path = "a", "list", len(load(before)["a"].get("list") or ())
    assert with_value(before.replace("\n", newline), path, {"x": "v1"}) == after.replace("\n", newline)


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [("v1", ">=v2", "'>=v2'"), ('"v1"', "v2", '"v2"'), ("'v1'", "v2", "'v2'"), ("v1", "2", '"2"')],
)
def test_a_scalar_keeps_its_quotes_and_its_comment(old, value, new):
    assert with_value(f"a:  {old}  # Why.\n", ["a"], value) == f"a:  {new}  # Why.\n"


def test_a_value_that_an_alias_repeats_is_not_changed():
    with pytest.raises(NotEditable):
        with_value("a: &same {b: v1}\nc: *same\n", ["a", "b"], "v2")


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_what_is_built_in_is_added_offline_and_the_file_keeps_its_form(folder, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    (file := folder / "crossplane-project.yaml").write_bytes(saved(CROSSPLANE + "# The end.\n"))
    file.chmod(0o640)
    assert "Fetching" not in dependency("add", KCL) + dependency("add", "k8s:v1.33.0")
    dependency("add", f"{KCL}:v0.11", "--api-only")
    dependency("add", "k8s:v1.34.0")
    for spelling in (
        KCL,
        "crossplane-contrib/function-kcl",
        "xpkg.upbound.io/crossplane-contrib/function-kcl",
    ):
        assert "has it already" in dependency("add", spelling, "--api-only")
    added = f"""\
    dependencies:
    - type: xpkg
      xpkg:
        apiVersion: pkg.crossplane.io/v1
        kind: Function
        package: {KCL}
        version: 'v0.11'
        apiOnly: true
    - type: k8s
      k8s:
        version: v1.34.0
# The end.
"""
    assert file.read_bytes() == saved(CROSSPLANE + added) and file.stat().st_mode & 0o777 == 0o640


def test_upbounds_file_gets_its_own_fields(folder, server):
    server.files["pumps.yaml"] = stream_of([crd("pumps.example.org")]).encode()
    digest = server.push("garden/ponds:v1.0.0", meta("Configuration"))
    old = f"    dependsOn:\n      - provider: {S3}\n        version: v1 # Pinned.\n"
    (file := folder / "upbound.yaml").write_text(UPBOUND + old)
    dependency("add", f"{S3}:v2")
    dependency("add", f"{server.host}/garden/ponds@{digest}")
    dependency("add", "--api", f"{server.url}/pumps.yaml")
    assert file.read_text().startswith(UPBOUND + old.replace("v1", "v2"))
    spec = load(file.read_text())["spec"]
    assert spec["dependsOn"][1] == {
        "apiVersion": "pkg.crossplane.io/v1",
        "kind": "Configuration",
        "package": f"{server.host}/garden/ponds",
        "version": digest,
    }
    assert spec["apiDependencies"] == [{"type": "crd", "http": {"url": f"{server.url}/pumps.yaml"}}]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("{host}/garden/none", "cannot add .*garden/none >=v0.0.0: .*404"),
        ("{host}/garden/ponds:v2", "no version fits v2"),
        ("{host}/garden/ponds:>>1", "not a range of versions"),
        ("{host}/copies/function-kcl", "If that is a mirror"),
        (f"{S3}x", "no service s3x"),
        ("k8s:", "name the version"),
        ("k8s:v1.33.0 --api-only", "only for a package"),
        ("http://{host}/a.git", "needs --git-ref"),
        ("http://{host}/a --git-path=crds", "needs --git-ref"),
        ("http://ada:secret@{host}/a.yaml", "has a login in it"),
        ("Not/An/Image", "not an image reference"),
    ],
)
def test_a_bad_dependency_never_reaches_the_file(folder, server, arguments, problem):
    server.push("garden/ponds:v1.0.0", meta("Configuration"))
    (file := folder / "crossplane-project.yaml").write_text(CROSSPLANE)
    with pytest.raises(SailplaneError, match=problem) as raised:
        dependency("add", *arguments.format(host=server.host).split())
    assert file.read_text() == CROSSPLANE and "secret" not in str(raised.value)


def test_update_cache_resolves_ranges_again_and_clean_cache_removes_only_its_own(folder, server, tmp_path):
    ponds, cache = f"{server.host}/garden/ponds", tmp_path / "shared"
    project_in(folder, package("Configuration", ponds, "v1"), package("Function", KCL, "v0"))
    for tag in ("v1.0.0", "v1.1.0"):
        server.push(f"garden/ponds:{tag}", meta("Configuration"), xrd("garden.example.org", "XPond"))
        output = dependency("update-cache", "--cache-dir", str(cache))
        assert f"{ponds} v1: {tag}" in output and f"{KCL} v0: built in" in output
    (mine := cache / "definitions" / "mine.yaml").write_text("")

    models = folder / "schemas"
    assert list(models.rglob("*XPond*"))
    (notes := models / "json" / "notes.json").write_text("{}")

    def entries():
        return [each for each in cache.glob("*/*") if each.parent.name != "locks"]

    dependency("clean-cache", "--keep-packages", "--cache-dir", str(cache))
    assert len(entries()) > 1 and [each for each in models.rglob("*") if each.is_file()] == [notes]
    dependency("clean-cache", "--cache-dir", str(cache))
    assert entries() == [mine]
