"""A provider: kinds under one API group."""

import re
from collections.abc import Sequence

from sailplane.errors import SailplaneError
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.provider_configs.configs import Groups
from sailplane.sdk.implementation import Implementation
from sailplane.sdk.resources import Resource

_GROUP = re.compile(r"[a-z][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)+")


class Provider:
    """A set of kinds. Each is cluster-scoped in `notes.example.org`, say, and namespaced in `notes.m.example.org`."""

    def __init__(self, group: str, kinds: Sequence[type[Resource]], *, version: str = "v1alpha1") -> None:
        if not _GROUP.fullmatch(group):
            raise SailplaneError(f"{group!r} is not an API group such as notes.example.org")
        self.group = group
        self.kinds = tuple(kinds)
        self.version = version

    def main(self, arguments: Sequence[str] | None = None) -> None:
        """Run the provider's controllers as a program of its own. With the argument `crds`, print its CRDs instead."""
        from sailplane.sdk.provider_process import run

        run(self.group, lambda settings: implement(self, settings), arguments)


def implement(provider: Provider, settings: ProviderSettings) -> Implementation:
    groups = Groups(provider.group, provider.group.replace(".", ".m.", 1), provider.version)
    return Implementation(settings, groups, provider.version, provider.kinds)
