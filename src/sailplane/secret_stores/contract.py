"""The interface of a secret store."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

CONNECTION_TYPE = "connection.crossplane.io/v1alpha1"
"""The type of a Secret that holds connection details."""


@dataclass(frozen=True, slots=True)
class Entry:
    data: Mapping[str, bytes] = field(repr=False)
    labels: Mapping[str, str]
    annotations: Mapping[str, str] = field(default_factory=dict)
    type: str = ""
    version: str = ""
    """The stored version that a write replaces, so that the store can refuse a concurrent write."""


class Store(Protocol):
    """`scope` is a namespace or a folder. Every failure is a `SailplaneError`, and never counts as absence."""

    async def read(self, scope: str, name: str) -> Entry | None: ...

    async def write(self, scope: str, name: str, entry: Entry) -> None: ...

    async def delete(self, scope: str, name: str) -> None: ...
