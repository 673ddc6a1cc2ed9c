"""A secret store's connections last as long as they are needed, and no longer."""

import pytest

from sailplane.errors import SailplaneError
from sailplane.secret_stores import configs
from tests.support.objects import make
from tests.support.reader import Snapshot


class FakeClient:
    def __init__(self, kubeconfig):
        self.is_open = False

    async def __aenter__(self):
        self.is_open = True
        return self

    async def __aexit__(self, *_):
        self.is_open = False


@pytest.fixture
def connections(monkeypatch):
    monkeypatch.setattr(configs, "Client", FakeClient)
    monkeypatch.setattr(configs, "parse_kubeconfig", bytes)
    return configs.Connections(None)


def config(path=None):
    auth = {"source": "Filesystem", "fs": {"path": str(path)}} if path else None
    spec = {"type": "Kubernetes", "kubernetes": {"auth": auth}}
    return make("secrets.crossplane.io/v1alpha1", "StoreConfig", "other", spec=spec)


async def test_a_replaced_client_is_closed_once_nothing_uses_it(connections, tmp_path):
    (path := tmp_path / "kubeconfig").write_text("first")
    async with connections.to(config(path), Snapshot()) as first:
        path.write_text("second")
        async with connections.to(config(path), Snapshot()) as second:
            pass
        assert first.client.is_open
    assert (first.client.is_open, second.client.is_open) == (False, True)
    async with connections.to(config(path), Snapshot()) as again:
        assert again is second
    await connections.close()
    assert not second.client.is_open


async def test_a_client_is_closed_when_its_store_moves_to_this_cluster(connections, tmp_path):
    (path := tmp_path / "kubeconfig").write_text("first")
    async with connections.to(config(path), Snapshot()) as first:
        pass
    async with connections.to(config(), Snapshot()):
        pass
    assert not first.client.is_open


async def test_a_file_of_more_than_a_mebibyte_is_refused(connections, tmp_path):
    (path := tmp_path / "kubeconfig").write_text("x" * (2**20 + 1))
    with pytest.raises(SailplaneError, match="kubeconfig is larger than 1 MiB"):
        async with connections.to(config(path), Snapshot()):
            pass
