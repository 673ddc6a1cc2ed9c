"""Where classes lie among the Python models. Reading a source's imports needs only this, and not pydantic."""

import re
from functools import cache

from sailplane.workflows.project.models import native

NUMBERED = re.compile(r"(\w+)Model\d*")
"""The name of a class whose field's name an earlier class of the module has taken."""
CORE_META = ("io", "k8s", "apimachinery", "pkg", "apis", "core", "meta", "v1")
"""Upstream has a second copy of ObjectMeta here, for Kubernetes' own kinds. Here both are the same classes."""


def module_path(package: str) -> tuple[str, ...]:
    return tuple(package.replace("-", "_").split("."))


@cache
def _modules() -> dict[tuple[str, ...], list[str]]:
    modules = {module_path(package): names for package, names in native.packages().items()}
    return modules | {CORE_META: native.packages()[native.META]}


def definitions_at(path: tuple[str, ...]) -> list[str] | None:
    """The full names of the types of the module that an import names, or takes a name from."""
    return _modules().get(path) or _modules().get(path[:-1])
