"""A fixture for tests that look up many built-in kinds by name."""

import pytest

from sailplane.workflows import kind_search

_KINDS = {}


@pytest.fixture(autouse=True)
def cached_kinds(monkeypatch):
    """Lists each family's kinds once for all tests, since listing AWS's takes a fifth of a second."""
    list_kinds = kind_search.kinds_of

    async def kinds_of(families):
        for family in families:
            _KINDS[family] = _KINDS.get(family) or await list_kinds([family])
        return [kind for family in families for kind in _KINDS[family]]

    monkeypatch.setattr(kind_search, "kinds_of", kinds_of)
