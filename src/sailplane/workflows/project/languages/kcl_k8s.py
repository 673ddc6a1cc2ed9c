"""Stands in for KCL's module `k8s`, so that a function that depends on it needs no network."""

import re
from collections.abc import Mapping

from sailplane.workflows.project.models import Models
from sailplane.workflows.project.models.errors import MissingModelError

_IMPORT = re.compile(r"^([ \t]*import[ \t]+)k8s\.", re.MULTILINE)
_PACKAGE, _FOLDER = "k8s_module", "io/k8s/"
_DEFAULT = re.compile(r'^(    (?!(?:apiVersion|kind): str = "\w)\S+: .*?) = .*', re.MULTILINE)


async def k8s_module(texts: Mapping[str, str], models: Models) -> dict[str, str] | None:
    """The files that the texts import from it. None if the models lack one, so that the module must be fetched."""
    renamed = {name: _IMPORT.sub(rf"\1{_PACKAGE}.io.k8s.", text) for name, text in texts.items()}
    try:
        files = await models.kcl(renamed, _PACKAGE)
    except MissingModelError:
        return None
    # The module has its packages at its top, and gives no field a default except apiVersion and kind.
    return {"kcl.mod": '[package]\nname = "k8s"\n'} | {
        name.removeprefix(_FOLDER): _DEFAULT.sub(r"\1", text.replace("\nimport io.k8s.", "\nimport "))
        for name, text in files.items()
        if name.startswith(_FOLDER)
    }


def beside_k8s(model: str, package: str) -> str:
    """The models have a folder `k8s` of their own. KCL refuses its bare name while there is also such a module."""
    return _IMPORT.sub(rf"\1{package}.k8s.", model)
