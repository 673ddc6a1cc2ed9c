"""Half of a surrogate pair, which JSON can escape and no encoding can hold, in each file that a command reads."""

import pytest
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import dump
from tests.support import objects as k

FILES = {
    "half.json": '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"sur"},"data":{"x":"\\ud83d"}}',
    "half-key.json": '{"version":4,"resources":[{"mode":"managed","type":"a_b","name":"\\udc00"}],"\\udc00":1}',
    "half.yaml": 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "\\ud83d"}\n',
}
RENDER = "render xr.yaml composition.yaml"


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "command",
    [
        "apply -f {}",
        "apply --plan {}",
        "delete -f {}",
        "up -f {}",
        "plan -f {}",
        "validate {}",
        "test {}",
        "import --state {}",
        "trace Thing a --kubeconfig {}",
        "operation render {}",
        "xr generate {}",
        "xr patch {} --xrd {}",
        "xrd convert {}",
        "project build -f {}",
        "render {} composition.yaml",
        "render xr.yaml {}",
        f"{RENDER} {{}}",
        f"{RENDER} --observed-resources {{}}",
        f"{RENDER} --required-resources {{}}",
        f"{RENDER} --function-credentials {{}}",
        f"{RENDER} --xrd {{}}",
        f"{RENDER} --context-files key={{}}",
    ],
)
def test_the_file_is_named_and_there_is_no_traceback(tmp_path, monkeypatch, command, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAILPLANE_DIR", str(tmp_path / "plane"))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "none"))
    step = {"step": "ready", "functionRef": {"name": "function-auto-ready"}}
    spec = {"compositeTypeRef": {"apiVersion": "example.org/v1", "kind": "Shop"}, "pipeline": [step]}
    (tmp_path / "xr.yaml").write_text(dump(k.make("example.org/v1", "Shop", "a")))
    (tmp_path / "composition.yaml").write_text(
        dump(k.make("apiextensions.crossplane.io/v1", "Composition", "a", spec=spec))
    )
    (tmp_path / name).write_text(FILES[name])
    result = CliRunner().invoke(app, command.replace("{}", name).split())
    assert result.exit_code and isinstance(result.exception, SailplaneError | SystemExit), result.exception
    assert name in f"{result.exception}{result.output}"
