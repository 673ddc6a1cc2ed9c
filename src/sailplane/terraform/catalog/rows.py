"""The catalog's data for a kind: how its fields and its external name map to a Terraform type."""

from typing import Literal

import msgspec

from sailplane.terraform.catalog.behaviour import Behaviour


class Field(msgspec.Struct, frozen=True, omit_defaults=True):
    """One field of `forProvider` or `atProvider`, in the storage version. Its key is its manifest name."""

    terraform: str
    """The name of the attribute or block. It is empty if the plugin has none for the field."""
    type: Literal["string", "number", "integer", "boolean", "object", "any"]
    collection: Literal["", "list", "map", "list-of-maps", "list-of-lists", "map-of-lists", "map-of-maps"] = (
        ""
    )
    """The container around the values. An object with no collection may be a single-item list in Terraform."""
    fields: "dict[str, Field]" = {}
    settable: bool = True
    """False for a field that only `atProvider` has."""
    secret: bool = False
    """True for a field that names Secrets, such as `passwordSecretRef`. `atProvider` does not have it.

    If the field is not `settable`, it is an output that the plugin fails to mark as sensitive.
    """

    generated_if: str = ""
    """For a `secret` field: the name of a sibling boolean field that, if true, has a missing secret generated."""

    sensitive: bool = False
    """A field that holds a secret in the manifest itself. Its value stays out of `atProvider`, plans and logs."""

    codes: dict[str, int] = {}
    """If the manifest uses numbers where Terraform uses words: the number for each word, as in `{"guest": 10}`."""

    default: str = ""
    """For a text field of `forProvider`: the default in the CRD, where Crossplane's has one."""

    required: bool = False
    immutable: bool = False
    """`required` and `immutable` are the catalog's hints. The plugin still validates each manifest and change."""


class Naming(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a kind's external name relates to Terraform's ID.

    In a template, `{name}` is the external name, and `{zone}`, `{.name}` or `{oidc.0.issuer}` is a Terraform
    attribute. Any other placeholder, such as `{account}`, comes from `Cloud.template_value`. `{a|b}` takes the
    first value that is set. Of several forms joined by ` or `, the first that can be filled in counts.

    `{id:last}` takes what follows the last separator. `{id:[4]}` and `{id:[-2:]}` take parts between slashes, as
    Python indexes a list. `{id:path}` can be filled in only if it has a slash, and `{id:escaped}` is escaped for a URL.
    """

    argument: str = ""
    """The attribute or `block.attribute` that the external name sets. Empty where the cloud chooses it."""
    prefix: str = ""
    """The text that the `argument` attribute has in front of the external name."""

    import_id: str = "{name}"
    """The template of the ID that imports the resource."""
    external_name: str = "{id}"
    """Where `argument` is empty: the template of the external name of a resource that exists."""

    respelled: tuple[str, ...] = ()
    """Parts of the import ID that the importer stores otherwise than a create does, such as a name for a path.

    The plugin would take that for a change, so the spec's spelling counts.
    """

    provided_id: str = ""
    """The template of the import ID of a built-in resource of the cloud, which an object may only observe."""
    read_by: str = ""
    """The attribute that the plugin reads the resource by, where that is not the ID."""

    occupant: tuple[str, ...] = ()
    """Templates of the external name of the existing resource that a create would overwrite or return.

    The first that can be filled in is used. If `import_id` has no `{name}`, it finds that resource by itself.
    """
    is_sole: bool = False
    """Whether the resource is a singleton, so that a create under a new name replaces the existing one."""
    content: tuple[str, ...] = ()
    """Some plugins read an absent resource as an empty one. It then exists only if one of these attributes is set."""
    blank: str = ""
    """A regular expression for a text in `content` that counts as unset, as it holds only the cloud's defaults."""
    identity: tuple[str, ...] = ()
    """The attributes that tell the resource from others, where its global ID or its ID can change or is not unique."""


class Row(msgspec.Struct, frozen=True, omit_defaults=True):
    """The mapping from a kind to its Terraform type."""

    terraform_type: str
    fields: dict[str, Field]
    naming: Naming = Naming()
    no_late_init: frozenset[str] = frozenset()
    """The dotted paths of the manifest fields that must stay unset unless the user sets them."""

    holds_data: bool = True
    """Whether deleting a resource destroys data that its manifest cannot bring back. That is assumed unless known."""
    always_exists: bool = False
    """True for a setting that the cloud has whether or not anyone has made it, such as a bucket's versioning."""

    behaviour: Behaviour = Behaviour()


class ReferenceSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    """A cross-resource reference: a field that is resolved from the `ref` or `selector` field beside it."""

    path: str
    """The field's dotted path below `forProvider`, without list indexes."""
    ref: str
    selector: str
    api_version: str
    kind: str
    source: str
    """The field path of the value in the other resource."""

    prefix: str = ""
    rewrite: tuple[str, str] | None = None
    """A regular expression and its replacement, which turn the other resource's value into the field's."""


class Version(msgspec.Struct, frozen=True, omit_defaults=True):
    """A served version. It has every field of the storage version, so only the differences are listed."""

    name: str
    deprecated: bool = False
    required: tuple[str, ...] = ()
    """Fields of `forProvider` that every object needs."""
    required_to_write: tuple[str, ...] = ()
    """Fields that an object needs unless it only observes."""
    reshaped: tuple[str, ...] = ()
    """Blocks that are a list of one here and an object in the storage version, or the other way round."""
    own_fields: dict[str, Field] = {}
    """The parameters that the storage version lacks or gives another type, keyed by their dotted paths."""
    own_links: tuple[ReferenceSpec, ...] = ()
    renamed: dict[str, str] = {}
    """For each top-level field of `own_fields` that the storage version has under another name, that name."""


class Kind(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of a catalog: a kind's API and its row."""

    kind: str
    group: str
    plural: str
    storage: str
    versions: tuple[Version, ...]
    row: Row
    links: tuple[ReferenceSpec, ...] = ()
    namespaced: bool = False
    naming_is_known: bool = True
    columns: tuple[tuple[str, str], ...] = ()
    """More columns for `kubectl get`: the heading and the JSONPath of each."""

    def version(self, name: str) -> Version | None:
        return next((version for version in self.versions if version.name == name), None)
