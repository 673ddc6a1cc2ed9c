"""How a plugin's state is stored on the object, so that no state file is needed.

`status.atProvider` holds every value that is not sensitive. A `StateRecord` holds the rest: how to find the resource
again if the status is lost, the plugin's private data, the sensitive attributes and the credentials in the others. The
managed reconciler stores the record as a `SavedState`, whose secret half goes into a Secret.
"""

import base64
from collections.abc import Sequence
from typing import Self

import msgspec

from sailplane.managed.contract import SavedState
from sailplane.terraform.catalog.fields import Fields, sensitive_values, to_manifest
from sailplane.terraform.plugin import cty
from sailplane.terraform.plugin.schema import CtyType, TypeSchema
from sailplane.terraform.plugin.values import State, Values
from sailplane.terraform.state.withheld import Withheld, restore, withhold

# The only keys that the older plugin SDK keeps in private data: its timeouts and its schema version.
_HARMLESS_PRIVATE_KEYS = {"e2bfb730-ecaa-11e6-8f88-34363bc7c4c0", "schema_version"}
# The fields that belong in `SavedState.secret`, and their keys there.
_SECRET_KEYS = {
    "secretState": "state",
    "secretPrivate": "private",
    "withheldFromStatus": "withheldFromStatus",
    "withheldFromState": "withheldFromState",
}


class StateRecord(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    name: str = ""
    id: str = ""
    import_id: str = ""
    schema_version: int = msgspec.field(default=0, name="schema")
    plain_private: str = msgspec.field(default="", name="private")
    """The plugin's private data, if it is known to hold no secret."""
    state: Values = {}
    """The values that are not sensitive. They are stored only for a type that cannot be imported."""
    dynamic: dict[str, CtyType] = {}
    """The types of the attributes in `state` that hold dynamic values. A schema upgrade needs them."""
    unconfirmed: list[str] = []
    """The sensitive attributes whose values were copied from the manifest. See `unconfirmed.py`."""
    secret_state: Values = {}
    secret_private: str = ""
    """The plugin's private data, in base64, if it may hold a secret and so cannot go in `plain_private`."""
    withheld_from_status: Withheld = {}
    withheld_from_state: Withheld = {}
    """The credentials that are masked in `status.atProvider` and in `state`. See `withheld.py`."""

    def __repr__(self) -> str:
        return f"StateRecord({self.name!r})"  # The default would show the secrets.

    @classmethod
    def load(cls, saved: SavedState, external_name: str) -> Self:
        """The record of the resource with this name. It is empty if `saved` is damaged, or is another resource's."""
        secret = {field: saved.secret[key] for field, key in _SECRET_KEYS.items() if key in saved.secret}
        public = {key: value for key, value in saved.public.items() if key not in _SECRET_KEYS}
        try:
            record = msgspec.convert(public | secret, cls)
        except msgspec.ValidationError:
            return cls()
        return record if record.name == external_name else cls()

    @classmethod
    def of(
        cls,
        state: State,
        name: str,
        import_id: str,
        fields: Fields,
        schema: TypeSchema,
        unconfirmed: Sequence[str] = (),
    ) -> Self:
        sensitive = {str(path[0]) for path, _ in sensitive_values(state.values, fields, schema.block)}
        stored = {} if import_id else {key: value for key, value in state.values.items() if value is not None}
        plain, withheld = withhold({key: value for key, value in stored.items() if key not in sensitive})
        is_harmless = _is_harmless(state.private)
        return cls(
            name=name,
            id=str(state.values.get("id") or ""),
            import_id=import_id,
            schema_version=schema.version,
            plain_private=state.private.decode() if is_harmless else "",
            state=plain,
            dynamic={
                key: each
                for key, each in schema.block.type[1].items()
                if key in stored and cty.has_dynamic(each)
            },
            unconfirmed=list(unconfirmed),
            secret_state={key: state.values[key] for key in sorted(sensitive)},
            secret_private="" if is_harmless else base64.b64encode(state.private).decode(),
            withheld_from_status=withhold(to_manifest(state.values, fields, schema.block))[1],
            withheld_from_state=withheld,
        )

    @property
    def saved_state(self) -> SavedState:
        public = msgspec.to_builtins(self)
        secret = {key: public.pop(field) for field, key in _SECRET_KEYS.items() if field in public}
        return SavedState(public, secret)

    @property
    def values(self) -> Values:
        return restore(self.state, self.withheld_from_state) | self.secret_state

    @property
    def raw_state(self) -> Values:
        """The whole state, in the JSON form that a plugin upgrades."""
        values = self.values
        return values | {name: cty.to_json(values.get(name), each) for name, each in self.dynamic.items()}

    @property
    def private(self) -> bytes:
        return self.plain_private.encode() or base64.b64decode(self.secret_private)


def _is_harmless(private: bytes) -> bool:
    try:
        content = msgspec.json.decode(private or b"null")
    except msgspec.DecodeError:
        return False
    return content is None or (isinstance(content, dict) and content.keys() <= _HARMLESS_PRIVATE_KEYS)
