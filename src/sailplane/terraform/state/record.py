"""How a plugin's state is kept on the object, so that no state file is needed.

`status.atProvider` holds all that is not sensitive. A record, kept by the driver, holds the rest: how to
find the resource again if the status is lost, the plugin's private data, and the sensitive attributes.
"""

import base64
from collections.abc import Sequence
from typing import Self

import msgspec

from sailplane.managed.contract import SavedState
from sailplane.terraform.catalog.fields import Fields, sensitive_values
from sailplane.terraform.plugin import cty
from sailplane.terraform.plugin.schema import Block, CtyType, TypeSchema
from sailplane.terraform.plugin.values import State, Values

# The only keys that the older plugin SDK keeps in private data: its timeouts and its schema version.
_HARMLESS_PRIVATE_KEYS = {"e2bfb730-ecaa-11e6-8f88-34363bc7c4c0", "schema_version"}


class _Public(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    name: str = ""
    id: str = ""
    import_id: str = ""
    schema: int = 0
    private: str = ""
    state: Values = {}
    """The whole state, for a type that cannot be imported."""
    dynamic: dict[str, CtyType] = {}
    """The types of those attributes of a whole state that hold dynamic values. An upgrade needs them."""
    unconfirmed: list[str] = []
    """The sensitive attributes whose values were assumed."""


class _Secret(msgspec.Struct, frozen=True, omit_defaults=True):
    state: Values = {}
    private: str = ""
    """In base64."""


class StateRecord:
    def __init__(self, public: _Public, secret: _Secret) -> None:
        self._public = public
        self._secret = secret
        self.exists = bool(public.name)
        self.id = public.id
        self.import_id = public.import_id
        self.schema_version = public.schema
        self.unconfirmed = public.unconfirmed

    @classmethod
    def load(cls, memory: SavedState, external_name: str) -> Self:
        """The record of the resource with this name. Another's, or a damaged one, counts as none."""
        try:
            public, secret = msgspec.convert(memory.public, _Public), msgspec.convert(memory.secret, _Secret)
        except msgspec.ValidationError:
            return cls(_Public(), _Secret())
        return cls(public, secret) if public.name == external_name else cls(_Public(), _Secret())

    @classmethod
    def of(
        cls,
        state: State,
        external_name: str,
        import_id: str,
        fields: Fields,
        schema: TypeSchema,
        unconfirmed: Sequence[str] = (),
    ) -> Self:
        sensitive = {str(path[0]) for path, _ in sensitive_values(state.values, fields, schema.block)}
        plain = {
            name: value for name, value in state.values.items() if value is not None and name not in sensitive
        }
        harmless = _is_harmless(state.private)
        public = _Public(
            name=external_name,
            id=str(state.values.get("id") or ""),
            import_id=import_id,
            schema=schema.version,
            private=state.private.decode() if harmless else "",
            state={} if import_id else plain,
            dynamic={} if import_id else _dynamic_types(state.values, schema.block),
            unconfirmed=list(unconfirmed),
        )
        private = "" if harmless else base64.b64encode(state.private).decode()
        return cls(public, _Secret({name: state.values[name] for name in sorted(sensitive)}, private))

    @property
    def saved_state(self) -> SavedState:
        return SavedState(msgspec.to_builtins(self._public), msgspec.to_builtins(self._secret))

    @property
    def values(self) -> Values:
        return self._public.state | self._secret.state

    @property
    def raw_state(self) -> Values:
        """The whole state, in the JSON that a plugin upgrades."""
        values = self.values
        return values | {
            name: cty.to_json(values.get(name), each) for name, each in self._public.dynamic.items()
        }

    @property
    def private(self) -> bytes:
        return self._public.private.encode() or base64.b64decode(self._secret.private)


def _dynamic_types(values: Values, block: Block) -> dict[str, CtyType]:
    types = block.type[1].items()
    return {name: each for name, each in types if values.get(name) is not None and cty.has_dynamic(each)}


def _is_harmless(private: bytes) -> bool:
    try:
        content = msgspec.json.decode(private or b"null")
    except msgspec.DecodeError:
        return False
    return content is None or (isinstance(content, dict) and content.keys() <= _HARMLESS_PRIVATE_KEYS)
