"""A Release's values and patches, from its spec and from the Secrets and ConfigMaps that it names."""

import re
from dataclasses import dataclass, field
from typing import Any

from sailplane.api.certificates import value_in
from sailplane.api.objects import GVK, SECRET, Key, Obj, clone, dig
from sailplane.api.reads import Reader
from sailplane.builtin.providers.helm.numbers import SecretInteger, SetInteger
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.decoding import decode_text
from sailplane.formats.patches import merged
from sailplane.formats.yaml import load
from sailplane.managed.parameters import strings_in

_CONFIG_MAP = GVK("", "v1", "ConfigMap")
_STEP = re.compile(r"\[(\d{1,4})\]|((?:\\.|[^.\[\\])+)")
_WORDS = {"true": True, "false": False, "null": None}
_SHORTEST_SECRET = 4
VALUE_SOURCES = [
    ((*parent, name), gvk)
    for parent in (("valuesFrom", "*"), ("patchesFrom", "*"), ("set", "*", "valueFrom"))
    for name, gvk in (("secretKeyRef", SECRET), ("configMapKeyRef", _CONFIG_MAP))
]


@dataclass(slots=True)
class Inputs:
    reader: Reader
    namespace: str
    """The namespace of a namespaced Release, and otherwise empty."""
    secrets: list[str] = field(default_factory=list, repr=False)

    async def values(self, parameters: Obj) -> Obj:
        values: Obj = {}
        for at, source in enumerate(parameters.get("valuesFrom") or ()):
            values = merged(values, await self._document(source, "values.yaml", f"valuesFrom[{at}]"))
        values = clone(merged(values, parameters.get("values") or {}))
        for at, each in enumerate(parameters.get("set") or ()):
            text = each.get("value")
            if source := each.get("valueFrom"):
                text = await self._text(source, "value", f"set[{at}].valueFrom")
            if text is not None:
                integer = SecretInteger if "secretKeyRef" in (source or {}) else SetInteger
                fieldpath.put(values, set_path(each["name"]), set_value(text, integer))
        return values

    async def patches(self, parameters: Obj) -> list[Any]:
        return [
            patch
            for at, source in enumerate(parameters.get("patchesFrom") or ())
            for patch in (await self._document(source, "patch.yaml", f"patchesFrom[{at}]")).get("patches")
            or ()
        ]

    async def _document(self, source: Obj, usual_key: str, path: str) -> Obj:
        text = await self._text(source, usual_key, path)
        try:
            found = load(text or "") or {}
        except SailplaneError:  # The parser's message is dropped, because it would quote a Secret's content.
            found = None
        if not isinstance(found, dict):
            raise SailplaneError(f"what spec.forProvider.{path} names is not a YAML object")
        if "secretKeyRef" in source:
            self.secrets += [each for each in strings_in(found) if len(each) >= _SHORTEST_SECRET]
        return found

    async def _text(self, source: Obj, usual_key: str, path: str) -> str | None:
        gvk, ref = (
            (SECRET, source["secretKeyRef"])
            if "secretKeyRef" in source
            else (_CONFIG_MAP, source.get("configMapKeyRef"))
        )
        if not ref:
            raise SailplaneError(f"spec.forProvider.{path} needs a secretKeyRef or a configMapKeyRef")
        where, key = (
            Key(self.namespace or ref.get("namespace") or "", ref["name"]),
            ref.get("key") or usual_key,
        )
        found = await self.reader.get(gvk, where.name, where.namespace)
        if (text := dig(found, "data", key)) is None:
            if ref.get("optional"):
                return None
            raise SailplaneError(
                f"spec.forProvider.{path} names the key {key} of the {gvk.kind} {where}, which does not exist"
            )
        if gvk == SECRET:
            text = decode_text(value_in(found, key), f"the key {key} of the Secret {where}")
            self.secrets.append(text)
        return str(text)


def set_path(name: str) -> list[str | int]:
    """Parse a path as Helm's --set does: `a.b[0]`, with a backslash before a dot that belongs to a key."""
    return [int(index) if index else re.sub(r"\\(.)", r"\1", key) for index, key in _STEP.findall(name)]


def set_value(text: str, integer: type[int] = SetInteger) -> Any:
    """Parse a value as Helm's --set does, except that a comma outside braces separates nothing."""
    if text.startswith("{") and text.endswith("}"):
        return [set_value(each, integer) for each in re.split(r"(?<!\\),", text[1:-1]) if each]
    if re.fullmatch(r"0|-?[1-9]\d{0,17}", text, re.ASCII):
        return integer(text)
    return _WORDS.get(text.lower(), text.replace("\\,", ","))
