"""A command that is pasted into any shell reaches the cluster that the page shows."""

import json
import shlex
from dataclasses import replace

import pytest

from sailplane.api.objects import GVK, Ref
from sailplane.kube.config import load_kubeconfig
from sailplane.ui.commands import Commands

NET = Ref(GVK("example.org", "v1", "Net"), "team", "b")
ANNOTATE = ["kubectl", "annotate", "--overwrite", "net.example.org/b", "-n", "team", "x=y"]
CONTEXT = "it's $(odd)"


@pytest.fixture
def kubeconfig(tmp_path):
    config = {
        "current-context": CONTEXT,
        "contexts": [{"name": CONTEXT, "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1"}}],
    }
    (path := tmp_path / "my config").write_text(json.dumps(config))
    return path


def words(cluster):
    commands = Commands.for_cluster(cluster)
    return shlex.split(commands.annotate(NET, "x", "y")), shlex.split(commands.sailplane("env"))


def test_the_file_and_its_current_context_are_named(kubeconfig):
    flags = ["--kubeconfig", str(kubeconfig), "--context", CONTEXT]
    assert words(load_kubeconfig(kubeconfig)) == ([*ANNOTATE, *flags], ["sailplane", "env", *flags])


def test_of_merged_files_only_the_context_is_named(kubeconfig):
    (other := kubeconfig.with_name("other")).write_text("{}")
    assert words(load_kubeconfig([other, kubeconfig]))[0] == [*ANNOTATE, "--context", CONTEXT]


def test_an_embedded_control_plane_is_named_by_its_folder(kubeconfig):
    assert words(replace(load_kubeconfig(kubeconfig), is_embedded=True)) == (
        [*ANNOTATE, "--kubeconfig", str(kubeconfig)],
        ["sailplane", "env", "--dir", str(kubeconfig.parent)],
    )
