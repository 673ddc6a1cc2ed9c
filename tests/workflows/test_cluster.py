"""A command that writes never guesses between an embedded control plane and another cluster."""

import fcntl
import json
from contextlib import ExitStack

import pytest

from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.local.state import Folder, State
from sailplane.workflows.cluster import choose_cluster, cluster_to_change

OWN, USUAL, NAMED, SECOND = (f"https://127.0.0.1:{port}" for port in (1, 2, 3, 4))


def kubeconfig(path, server):
    path.parent.mkdir(parents=True, exist_ok=True)
    contexts = [{"name": "a", "context": {"cluster": "a"}}]
    clusters = [{"name": "a", "cluster": {"server": server}}]
    path.write_text(json.dumps({"current-context": "a", "contexts": contexts, "clusters": clusters}))
    return path


def embedded(folder, server):
    kubeconfig(folder.kubeconfig, server)
    folder.write_state(State(None, {}))
    return folder.kubeconfig


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Sets up a home folder with a ~/.kube/config, a control plane in some state, and the two variables."""

    def set_up(plane, variable="", has_dir=False):
        for name in ("KUBECONFIG", "SAILPLANE_DIR", "XDG_DATA_HOME"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HOME", str(tmp_path))
        kubeconfig(tmp_path / ".kube/config", USUAL)
        if has_dir:
            monkeypatch.setenv("SAILPLANE_DIR", str(tmp_path / "state"))
        own = Folder.choose(None)
        if plane != "none":
            embedded(own, OWN)
        if plane == "running":
            fcntl.flock(stack.enter_context((own.path / "lock").open("w")), fcntl.LOCK_EX)
        if variable == SECOND:
            monkeypatch.setenv("KUBECONFIG", str(embedded(Folder(tmp_path / "second"), SECOND)))
        elif variable:
            monkeypatch.setenv("KUBECONFIG", str(kubeconfig(tmp_path / "named", variable)))

    with ExitStack() as stack:
        yield set_up


@pytest.mark.parametrize(
    ("plane", "variable", "without_dir", "with_dir"),
    [
        ("none", "", USUAL, None),
        ("none", NAMED, NAMED, None),
        ("running", "", OWN, OWN),
        ("running", OWN, OWN, OWN),
        ("running", NAMED, None, None),
        ("running", SECOND, None, None),
        ("stopped", "", None, None),
        ("stopped", OWN, OWN, OWN),
        ("stopped", NAMED, None, None),
        ("stopped", SECOND, SECOND, None),
    ],
)
@pytest.mark.parametrize("has_dir", [False, True])
def test_where_a_write_goes(machine, tmp_path, plane, variable, without_dir, with_dir, has_dir):
    machine(plane, variable, has_dir)
    if expected := with_dir if has_dir else without_dir:
        assert cluster_to_change().server == expected
    else:
        with pytest.raises(SailplaneError, match="pass --kubeconfig or --context"):
            cluster_to_change()
        assert choose_cluster().server == (variable or USUAL)
    assert cluster_to_change(tmp_path / ".kube/config").server == USUAL
    assert cluster_to_change(context="a").server == (variable or USUAL)


@pytest.mark.parametrize(
    "command",
    [
        "apply -f a.yaml",
        "delete -f a.yaml",
        "uninstall --yes",
        "takeover release",
        "core init",
        "xpkg install provider example.org/a/b:v1",
        "xpkg update provider example.org/a/b:v1",
    ],
)
def test_each_command_that_writes_refuses_after_down(machine, tmp_path, monkeypatch, command):
    machine("stopped")
    (tmp_path / "a.yaml").write_text("{apiVersion: v1, kind: Namespace, metadata: {name: a}}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sailplane.kube.client.Client.__init__", lambda *_, **__: pytest.fail("it connects"))
    with pytest.raises(SailplaneError, match="nothing says to change another cluster"):
        app(command.split(), standalone_mode=False)
