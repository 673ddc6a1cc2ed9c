"""What the catalog needs to know about one provider, beyond its checkout and its plugin's schema."""

import importlib
import importlib.util
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sailplane.errors import SailplaneError
from sailplane.programs.pins import PluginRelease
from sailplane.terraform.catalog.rows import Field, Naming
from scripts.catalog.probe import ProbeSettings

EXTERNAL_NAME = "metadata.annotations[crossplane.io/external-name]"

T = TypeVar("T")


class Corrections(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Facts about one Terraform type that upstream has only as Go code, or not at all."""

    naming: Naming | None = None
    """A whole `Naming`. An empty `import_id` means that no template can spell the ID that imports the type."""
    occupant: tuple[str, ...] = ()
    content: tuple[str, ...] = ()
    identity: tuple[str, ...] = ()
    """These three are set on the `Naming`, whether the rest of it comes from upstream or from `naming`."""
    no_late_init: frozenset[str] = frozenset()
    """Fields that stay unset unless the user sets them."""
    sources: dict[str, str] = {}
    """By the path of a reference, the field of the target that it reads."""
    prefixes: dict[str, str] = {}
    """By the name of a reference, the text that goes in front of the value that it reads."""
    rewrites: dict[str, tuple[str, str]] = {}
    """By the name of a reference, a regular expression and its replacement, for the value that it reads."""
    secret_outputs: tuple[str, ...] = ()
    """The paths of `atProvider` fields that hold credentials, although the plugin's schema does not say so."""
    single_blocks: tuple[str, ...] = ()
    """The paths of `atProvider` lists of at most one block, where the plugin's schema does not state that limit."""
    sensitive: tuple[str, ...] = ()
    """The paths of `forProvider` fields that hold credentials in the manifest itself, although it does not say so."""
    attributes: dict[str, str] = {}
    """By field, the Terraform attribute, where the field's name does not follow from it."""
    former_fields: dict[str, str] = {}
    """By the path of a field that only an older version has, the Terraform attribute."""
    renamed: dict[str, str] = {}
    """By a top-level field of the storage version, its name in a version that has renamed it."""
    generated: dict[str, str] = {}
    """By secret input, the boolean field that has its value generated."""


class Marks(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Terraform types, without the provider's prefix, by what deleting one does. An unlisted type holds data."""

    holds_data: frozenset[str] = frozenset()
    holds_no_data: frozenset[str] = frozenset()
    always_exists: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Profile:
    """The defaults suit a provider that uses only upjet's own helpers."""

    output: Path | None = None
    """The folder of the committed catalog."""
    plugin: PluginRelease | None = None
    """The plugin that Sailplane pins. Without one, the plugin that the checkout pins is used."""
    former_release: str = ""
    """The earlier release whose dropped versions the catalog has. A run then needs `--former`."""
    probe: ProbeSettings | None = None
    """Without these settings the plugin is never configured, and no field is marked immutable."""
    corrections: Mapping[str, Corrections] = field(default_factory=dict)
    marks: Marks = field(default_factory=Marks)

    strategies: Mapping[str, Callable[..., Naming | None]] = field(default_factory=dict)
    """The provider's own external-name helpers, by their Go names. Each is called with the Go arguments."""
    template_helpers: Mapping[str, Callable[..., str]] = field(default_factory=dict)
    """The provider's Go functions that return an ID template."""
    template_variables: Mapping[str, str] = field(default_factory=dict)
    """Our placeholder for each variable of upstream's templates that is not a parameter."""
    placeholders: frozenset[str] = frozenset()
    """The placeholders that Sailplane's provider fills in at run time, which are not Terraform attributes."""
    extractors: Mapping[str, str] = field(default_factory=dict)
    """By the Go call of each of the provider's own extractors, the field of the target that it reads."""

    common_fields: Mapping[str, Field] = field(default_factory=dict)
    """Fields that every kind accepts, even if upstream's CRD lacks them."""
    native_kinds: Mapping[tuple[str, str], Mapping[str, Field]] = field(default_factory=dict)
    """By service and kind, the kinds to serve that have no Terraform type, each with its status fields and defaults."""


def load_profile(name: str) -> Profile:
    """The profile in `providers/<name>`, or the default one."""
    module = f"scripts.catalog.providers.{name}"
    if not (name.isidentifier() and importlib.util.find_spec(module)):
        return Profile()
    profile: Profile = importlib.import_module(module).PROFILE
    return profile


def read_corrections(path: Path) -> dict[str, Corrections]:
    corrections = {}
    for type_, entry in _read_toml(path).items():
        corrections[type_] = _convert(entry, Corrections, f"{path}: {type_}")
        if unknown := sorted(entry.get("naming", {}).keys() - set(Naming.__struct_fields__)):
            raise SailplaneError(f"{path}: {type_}: naming has no field `{unknown[0]}`")
    return corrections


def read_marks(path: Path) -> Marks:
    return _convert(_read_toml(path), Marks, str(path))


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8"))
    except tomllib.TOMLDecodeError as error:
        raise SailplaneError(f"{path}: {error}") from error


def _convert(data: Any, type_: type[T], place: str) -> T:
    try:
        return msgspec.convert(data, type_)
    except msgspec.ValidationError as error:
        raise SailplaneError(f"{place}: {error}") from error
