"""Calling a provider's `External` as the managed reconciler would, with no controller."""

from sailplane.managed.contract import Desired, SavedState
from tests.support.providers import managed


def desired(
    api_version, kind, name, namespace="", /, *, uid="uid-1", leaving=False, memory=None, **parameters
):
    obj = managed(api_version, kind, name, namespace, **parameters)
    obj["metadata"] |= {"uid": uid} | ({"deletionTimestamp": "2026-01-01T00:00:00Z"} if leaving else {})
    return Desired(obj, parameters, name, memory or SavedState(), compare=not leaving)
