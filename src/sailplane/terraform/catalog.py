"""A kind as a row of facts: how its fields and its external name map to a Terraform type."""

from typing import Literal

import msgspec


class Field(msgspec.Struct, frozen=True, omit_defaults=True):
    """One field of `forProvider` or `atProvider`, in the storage version. Its key is its manifest name."""

    terraform: str
    """The attribute or block behind it; empty for a field that only a hook understands."""
    type: Literal["string", "number", "boolean", "object", "any"]
    collection: Literal["", "list", "map", "list-of-maps", "list-of-lists", "map-of-lists", "map-of-maps"] = (
        ""
    )
    """What holds values of `type`. An object with no collection may be a list of one in Terraform."""
    fields: "dict[str, Field]" = {}
    settable: bool = True
    """False for a field that only `atProvider` has."""
    secret: bool = False
    """A field of `forProvider` alone that names Secrets, such as `passwordSecretRef`."""


class Naming(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a kind's external name relates to Terraform's ID.

    Templates hold `{name}` for the external name, `{account}`, `{partition}`, and `{attribute}` for any
    top-level Terraform attribute, such as `{region}` or `{cluster_name}`.
    """

    argument: str = ""
    """The attribute that the external name sets. Empty where the cloud chooses the name."""
    import_id: str = "{name}"
    """The template of the ID that imports the resource."""
    external_name: str = "{id}"
    """Where `argument` is empty: the template of the external name of a resource that exists."""


class Row(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the bridge needs in order to manage a kind."""

    terraform_type: str
    fields: dict[str, Field]
    naming: Naming = Naming()
    no_late_init: frozenset[str] = frozenset()
    """Top-level manifest fields that must stay unset unless the user sets them."""
