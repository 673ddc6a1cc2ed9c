"""Starting, running and stopping the embedded control plane."""

import json
import os
import signal
import socket
from types import SimpleNamespace

import pytest

from sailplane.errors import SailplaneError
from sailplane.local import prepare
from sailplane.local.launch import Options
from sailplane.local.ports import choose_ports
from sailplane.local.state import Folder
from tests.support import objects as k
from tests.support.waiting import eventually


async def test_objects_survive_a_dead_component_and_a_restart(own_plane):
    own_plane.up(bare=True)
    own_plane.kubectl("create", "configmap", "kept")
    second = own_plane.sailplane("up", "--detach", "--no-controller", check=False)
    assert second.returncode == 1 and "already running" in second.stderr

    etcd = own_plane.pid("etcd")
    os.kill(etcd, signal.SIGKILL)
    await eventually(lambda: own_plane.pid("etcd") not in (None, etcd) and own_plane.status()["healthy"])

    own_plane.down()
    assert not own_plane.status()["running"]
    own_plane.up(bare=True)
    own_plane.kubectl("get", "configmap", "kept")
    assert own_plane.dir.stat().st_mode & 0o777 == 0o700
    assert f"KUBECONFIG={own_plane.kubeconfig}" in own_plane.sailplane("env").stdout


def test_the_controllers_are_no_administrators(plane):
    account = "--as=system:serviceaccount:crossplane-system:crossplane"
    assert (
        plane.kubectl("auth", "can-i", "create", "clusterrolebindings", account, check=False).stdout == "no\n"
    )


async def test_volumes_and_their_claims_can_be_deleted(kube, unique):
    size, modes = {"storage": "1Gi"}, {"accessModes": ["ReadWriteOnce"]}
    claim = k.make(
        "v1", "PersistentVolumeClaim", unique, "default", spec=modes | {"resources": {"requests": size}}
    )
    volume = k.make(
        "v1", "PersistentVolume", unique, spec=modes | {"capacity": size, "hostPath": {"path": "/none"}}
    )
    await k.apply(kube, claim, volume)
    await k.delete(kube, claim, volume)
    await k.gone(kube, claim, volume)


def test_a_port_in_use_is_refused_if_asked_for_and_otherwise_left():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert choose_ports(["webhook"], {"webhook": port}, {})["webhook"] != port
        with pytest.raises(SailplaneError, match=f"--webhook-port: port {port} is in use"):
            choose_ports(["webhook"], {}, {"webhook": port})


async def test_a_full_disk_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(prepare.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    with pytest.raises(SailplaneError, match="is full: 1 MB are left"):
        await prepare.prepare(Folder(tmp_path), Options(), {}, print)


def test_a_folder_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "state.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(SailplaneError, match="upgrade Sailplane"):
        Folder(tmp_path).read_state()
