"""What one dependency defines, as a folder of the cache.

The folder has an index and a file for each CRD, so that a command reads only the kinds that it uses.
"""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from sailplane.api.kinds import CONFIGURATION, MRD, XRD
from sailplane.api.models.xrd import SpecV1
from sailplane.api.objects import CRD, GVK, Obj, dig, name_of
from sailplane.api.packages import Dependency
from sailplane.api.schemas.model_crds import decode
from sailplane.errors import SailplaneError

_INDEX, _APIS = "index.json", "apis.json"
_T = TypeVar("_T")


class Index(msgspec.Struct, frozen=True):
    kind: str
    """Provider, Function or Configuration. Empty for CRDs that come in no package."""
    version: str
    """The tag or digest that a package's range was resolved to."""
    dependencies: Sequence[Dependency]
    kinds: dict[str, dict[str, str]]
    """By group and kind, the name of the CRD's file, which is the digest of its content."""


class Definitions:
    def __init__(self, folder: Path) -> None:
        index = msgspec.json.decode((folder / _INDEX).read_bytes(), type=Index)
        self.folder = folder
        self.kind = index.kind
        self.version = index.version
        self.dependencies = index.dependencies
        self.kinds = index.kinds

    def crd(self, group: str, kind: str) -> Obj:
        return self._read(self.kinds[group][kind], Obj)

    def crds(self) -> list[Obj]:
        return [self.crd(group, kind) for group, kinds in self.kinds.items() for kind in kinds]

    def apis(self) -> list[Obj]:
        """What a Configuration installs: its XRDs, Compositions and the like. Any other dependency has none."""
        return self._read(_APIS, list[Obj]) if self.kind == CONFIGURATION.kind else []

    def _read(self, name: str, shape: type[_T]) -> _T:
        try:
            return msgspec.json.decode((self.folder / name).read_bytes(), type=shape)
        except (OSError, msgspec.DecodeError):
            raise SailplaneError(
                f"the cache is damaged at {self.folder}. Run `sailplane dependency clean-cache`"
            ) from None


def write_definitions(
    folder: Path, objects: Iterable[Obj], kind: str = "", version: str = "", needs: Sequence[Dependency] = ()
) -> str:
    """Fill an empty folder with the CRDs that the objects define, and return the digest of all that it holds."""
    kinds: dict[str, dict[str, str]] = {}
    apis = b""
    if kind == CONFIGURATION.kind:
        (folder / _APIS).write_bytes(apis := msgspec.json.encode(objects := list(objects)))
    for crd in (crd for each in objects for crd in checked_crds(each)):
        data = msgspec.json.encode(crd)
        (folder / (name := digest_of(data))).write_bytes(data)
        kinds.setdefault(crd["spec"]["group"], {})[crd["spec"]["names"]["kind"]] = name
    if not (kinds or kind):
        raise SailplaneError("it holds no CustomResourceDefinition of apiextensions.k8s.io/v1, and no XRD")
    (folder / _INDEX).write_bytes(data := msgspec.json.encode(Index(kind, version, needs, kinds)))
    return digest_of(data + apis)


def is_definition(obj: Obj) -> bool:
    return str(GVK.of(obj)) in (str(XRD), str(MRD)) or GVK.of(obj) == CRD


def checked_crds(obj: Obj) -> list[Obj]:
    """The CRDs of a definition that no API server has validated, and [] for any other object."""
    from sailplane.oci.xpkg import check_shape
    from sailplane.workflows.schemas.catalog import crds_from

    if not is_definition(obj):
        return []
    if obj["kind"] == XRD.kind:
        decode(dig(obj, "spec") or {}, SpecV1, f"the XRD {name_of(obj)}", "spec")
    check_shape(obj)
    return crds_from(obj)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:40]
