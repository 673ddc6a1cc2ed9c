"""The mistakes that show without a control plane."""

from pathlib import Path

import pytest

from tests.mistakes.manifests import VPC
from tests.mistakes.table import check, sailplane, seen_by


@pytest.mark.parametrize(
    ("mistake", "command"), seen_by("validate", "render"), ids=lambda each: getattr(each, "name", each)
)
def test_a_mistake_is_named_with_its_cure(mistake, command, tmp_path):
    paths = [mistake.save(tmp_path)]
    if command == "render":
        (tmp_path / "xr.yaml").write_text(Path(paths[0]).read_text().split("---\n")[-1])
        paths.insert(0, str(tmp_path / "xr.yaml"))
    check(sailplane(command, *paths), mistake.pattern_for(command))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (
            "apply -f vpc.yaml --dir plane",
            "no control plane is running in plane; start it with `sailplane up`",
        ),
        ("why vpc/a --dir plane", "start it with `sailplane up`"),
        ("validate vcp.yaml", "cannot read vcp.yaml...Did you mean vpc.yaml?"),
        ("validate apis/", "cannot read apis...Check the path, which starts at "),
        ("apply vpc.yaml", "-f vpc.yaml"),
        ("plan vpc.yaml", "-f vpc.yaml"),
        ("aply", "Did you mean 'apply'?"),
        ("why vpc", "name one object, as KIND/NAME"),
        ("explain vcp", "Did you mean VPC?"),
    ],
)
def test_a_mistake_on_the_command_line(arguments, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "vpc.yaml").write_text(VPC.replace("NAME", "a"))
    check(sailplane(*arguments.split()), said)


def test_a_manifest_without_its_first_lines_is_not_passed_over_in_a_folder(tmp_path):
    (tmp_path / "a.yaml").write_text(VPC.split("\n", 2)[2])
    check(sailplane("validate", str(tmp_path)), "a.yaml:1: error: apiVersion is missing")


@pytest.mark.parametrize(
    ("kind", "metadata", "said"),
    [
        ("v1 ConfigMap", f"name: {'a' * 254}", "metadata.name has 254 characters"),
        ("v1 ConfigMap", "name: a, namespace: a.b", "metadata.namespace is not valid"),
        ("v1 ConfigMap", "name: a, labels: {b: c d}", "metadata.labels[b] is not valid"),
        ("v1 Namespace", "name: a.b", "metadata.name is not valid"),
        ("v1 ConfigMap", "name: '${NAME}'", "Errors: 0"),
        ("rbac.authorization.k8s.io/v1 ClusterRole", "name: 'a:B'", "Errors: 0"),
    ],
)
def test_names_are_checked_as_the_api_server_does(kind, metadata, said, tmp_path):
    (tmp_path / "a.yaml").write_text(
        "apiVersion: {}\nkind: {}\n".format(*kind.split()) + f"metadata: {{{metadata}}}"
    )
    check(sailplane("validate", str(tmp_path / "a.yaml")), said)


def test_the_first_of_two_paths_is_not_left_unchecked_in_silence(tmp_path):
    paths = [tmp_path / "a.yaml", tmp_path / "b.yaml"]
    for path in paths:
        path.write_text(VPC.replace("NAME", path.stem))
    check(sailplane("validate", *map(str, paths)), "only gives definitions: ...a.yaml. To check both")


_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n"
_ROLE = "apiVersion: iam.aws.upbound.io/v1beta1\nkind: Role\nmetadata: {name: a}\nspec:\n  forProvider:"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            _MAP + "<<<<<<< HEAD\n  name: a\n=======\n  name: b\n>>>>>>> main\n",
            "line 4 starts a merge conflict",
        ),
        (f"{_MAP}  name: a\n{_MAP}  name: b\n", ":5: ...put `---` before it"),
        (_MAP + "  name:a\n", "Put a space after each key's colon"),
        (_MAP + "  name: a\n  labels:\n    - b: c\n", "metadata.labels must be a map...with no dash"),
        (_MAP + "  name: a\ndata:\n  - b: c\n", "data is a list...Remove the dash"),
        (_MAP.replace("ConfigMap", "Secret") + "  name: a\ndata: {b: hunter2!}", "move it to stringData"),
        (_ROLE + "\n    assumeRolePolicy: {Version: a}", "assumeRolePolicy is a map...write it as text"),
    ],
)
def test_a_slip_in_a_file_gets_its_own_cure(text, said, tmp_path):
    (path := tmp_path / "a.yaml").write_text(text)
    check(sailplane("validate", str(path)), said)
