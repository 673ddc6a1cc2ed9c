import pytest

from sailplane import certs


@pytest.fixture(autouse=True)
def fast_authority(monkeypatch):
    """Loading the root CA's RSA key would take most of these tests' time, so it gets an elliptic-curve key."""
    monkeypatch.setattr(certs, "new_rsa_authority", certs.new_authority)
