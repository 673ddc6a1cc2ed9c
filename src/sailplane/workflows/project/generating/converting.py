"""`xrd convert`, `xr generate` and `xr patch`, which need no project."""

import json
import secrets
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sailplane.api.kinds import XRD
from sailplane.api.models.xrd import SpecV2
from sailplane.api.objects import GVK, Obj, annotations_of, labels_of, name_of, namespace_of, served_versions
from sailplane.api.schemas.model_crds import decode
from sailplane.api.xrd.crds import claim_crd, composite_crd
from sailplane.composition.composites.naming import CLAIM_LABELS
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import dump
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.project.generating.files import read_one, write_text
from sailplane.workflows.schemas.checking import as_stored, json_schema


def crds_of(xrd: Manifest) -> list[Obj]:
    """The CRD of the XRs, and then that of the claims if there are any."""
    xrd.require_name()
    spec = xrd.obj.get("spec")
    decode(spec, SpecV2, f"{xrd.where('spec')}: {xrd.title}", "spec")
    stored = xrd.obj | {"metadata": {"uid": ""} | xrd.obj["metadata"]}
    try:
        sides = (composite_crd, claim_crd) if xrd.obj["spec"].get("claimNames") else (composite_crd,)
        crds = [side(stored).obj for side in sides]
    except SailplaneError as error:
        raise xrd.error(str(error), "spec") from None
    for crd in crds:
        # An owner without a UID would make the API server refuse the CRD.
        del crd["metadata"]["ownerReferences"]
    return crds


def convert_xrd(file: str, say: Callable[[str], None], *, to_json_schema: bool = False) -> dict[str, str]:
    """The texts of the CRDs, or of their versions' JSON Schemas, by the name of the file for each."""
    crds = crds_of(xrd := read_one(file, say, XRD))
    if to_json_schema:
        texts = dict(_json_schema(crd, version) for crd in crds for version in crd["spec"]["versions"])
    else:
        texts = {f"{name_of(crd)}.yaml": as_document(crd) for crd in crds}
    if any("/" in name or "\0" in name for name in texts):
        raise xrd.error("its group, names and versions may not hold a '/' or a control character.", "spec")
    return texts


def _json_schema(crd: Obj, version: Obj) -> tuple[str, str]:
    gvk = GVK(crd["spec"]["group"], version["name"], crd["spec"]["names"]["kind"])
    parts = gvk.group, gvk.version, gvk.kind.lower()
    schema = json_schema(version["schema"]["openAPIV3Schema"], closed=True)
    # A CRD lists few fields of the metadata, but an object may have them all.
    schema["properties"]["metadata"].pop("additionalProperties", None)
    header = {"$id": f"{'/'.join(parts)}.json", "x-kubernetes-group-version-kind": [gvk._asdict()]}
    return f"{'_'.join(parts)}.json", json.dumps(header | schema, indent=2) + "\n"


def write_each(texts: dict[str, str], folder: Path) -> list[Path]:
    for name, text in texts.items():
        write_text(folder / name, text)
    return [folder / name for name in texts]


def xr_from_claim(
    claim: Manifest, *, name: str = "", kind: str = "", is_direct: bool = False, has_uid: bool = False
) -> Obj:
    if not name:
        claim.require_name()
    if not isinstance(spec := claim.obj.get("spec"), dict):
        raise claim.error("spec must be a map. Write `spec: {}` if it has no fields.", "spec")
    obj, stem = claim.obj, name_of(claim.obj)
    labels = {key: value for key, value in labels_of(obj).items() if key != "crossplane.io/composite"}
    if not is_direct:
        labels |= zip(CLAIM_LABELS, (stem, namespace_of(obj)), strict=True)
        reference = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": stem}
        spec = spec | {"claimRef": reference | {"namespace": namespace_of(obj)}}
        stem = f"{stem[:57]}-{secrets.token_hex(3)[:5]}"
    metadata = {
        "name": name or stem,
        "uid": str(uuid.uuid4()) if has_uid else "",
        "labels": labels,
        "annotations": dict(annotations_of(obj)),
    }
    return {
        "apiVersion": obj["apiVersion"],
        "kind": kind or f"X{obj['kind']}",
        "metadata": {key: value for key, value in metadata.items() if value},
        "spec": spec,
    }


def with_defaults(xr: Manifest, xrd: Manifest) -> Obj:
    """The XR, or a claim, with the defaults of its XRD. Fields that the XRD does not know stay."""
    crds = crds_of(xrd)
    for crd in crds:
        for version in crd["spec"]["versions"]:
            if xr.gvk == GVK(crd["spec"]["group"], version["name"], crd["spec"]["names"]["kind"]):
                return dict(_filled(xr.obj, as_stored(xr.obj, version["schema"]["openAPIV3Schema"])))
    spec = crds[0]["spec"]
    defined = f"{spec['names']['kind']} in {spec['group']}, at {', '.join(served_versions(crds[0]))}"
    raise xr.error(f"{xrd.where()} does not define {xr.gvk.with_version}, but {defined}.", "apiVersion")


def _filled(given: Any, defaulted: Any) -> Any:
    """`defaulted`, with the fields of `given` put back that pruning took."""
    if isinstance(given, list) and isinstance(defaulted, list):
        return [_filled(*pair) for pair in zip(given, defaulted, strict=True)]
    if isinstance(given, dict) and isinstance(defaulted, dict):
        return given | {key: _filled(given.get(key), value) for key, value in defaulted.items()}
    return defaulted


def as_document(obj: Obj) -> str:
    return f"---\n{dump(obj)}"
