"""Small CRDs, and a stand-in for a project's kinds, for the tests of generated models."""

from pathlib import Path
from types import SimpleNamespace

from sailplane.api.schemas.crds import build_crd, build_version, names_for
from sailplane.workflows.project.models import Models

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def obj(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def array(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def mapping(values):
    return {"type": "object", "additionalProperties": values}


def crd(kind, spec, group="example.org", versions=("v1",), **others):
    schema = obj(spec=spec, **others)
    return build_crd(
        group,
        names_for(kind, f"{kind.lower()}s"),
        [build_version(each, schema, ()) for each in versions],
        namespaced=True,
    )


class FakeKinds:
    """`unfetched` are the CRDs of a dependency that is not in the cache yet."""

    def __init__(self, crds, unfetched, is_upbound):
        self.project = SimpleNamespace(
            file=Path("upbound.yaml" if is_upbound else "p.yaml"), is_upbound=is_upbound
        )
        self.crds, self.unfetched, self.reads = list(crds), list(unfetched), 0

    async def fingerprint(self):
        return ascii(self.crds)

    async def groups(self, wanted=None):
        self.reads += 1
        return {each["spec"]["group"] for each in self.crds}

    async def kinds(self, group):
        return [each["spec"]["names"]["kind"] for each in self.crds if each["spec"]["group"] == group]

    async def crd(self, group, kind):
        return {(each["spec"]["group"], each["spec"]["names"]["kind"]): each for each in self.crds}[
            group, kind
        ]

    async def fetch_missing(self):
        fetched, self.unfetched = self.unfetched, []
        self.crds += fetched
        return bool(fetched)

    def raise_failures(self):
        pass

    def hint(self, group):
        return f"Add {group}."


def models_of(*crds, unfetched=(), is_upbound=False):
    return Models(FakeKinds(crds, unfetched, is_upbound))


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


ODD_TEXTS = [
    '"',
    "'''",
    '"""',
    "\\",
    "a\nb",
    "${1/0}",
    "`",
    "*/",
    "é😀",
    "\x00",
    "a|b",
    "{x}",
    "",
    " ",
    "-",
    "1st",
]
"""Texts that would end a string or a comment, or run as code, if a generator wrote them as they are."""
