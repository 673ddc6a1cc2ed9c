"""How a KCL program is compiled, as kcl.mod's profile, settings files such as kcl.yaml, and the step's input say."""

from dataclasses import dataclass, field

import msgspec

from sailplane.api.objects import Obj
from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.kcl.kcl_mod import ModFile
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import load

SETTINGS_FILE = "kcl.yaml"
_INPUT_SWITCHES = {
    "sortKeys": "sort_keys",
    "showHidden": "show_hidden",
    "disableNone": "disable_none",
    "strictRangeCheck": "strict_range_check",
    "debug": "debug",
}
CONFIG_FIELDS = ("arguments", "settings", "overrides", "pathSelectors", "vendor", *_INPUT_SWITCHES)


@dataclass(slots=True)
class Settings:
    """Each source of settings adds to those before it, but its entries replace theirs."""

    entries: list[str] = field(default_factory=list)
    arguments: dict[str, str] = field(default_factory=dict)
    overrides: list[str] = field(default_factory=list)
    selectors: list[str] = field(default_factory=list)
    switches: set[str] = field(default_factory=set)

    def add_profile(self, mod: ModFile) -> None:
        try:
            profile = Section(mod.fields, role="field").child("profile")
            self.entries = profile.texts("entries")
            self._add(profile, "selectors", {"disable_none": "disable_none", "sort_keys": "sort_keys"})
            self._add_arguments(profile)
        except SailplaneError as error:
            raise mod.error("profile", str(error)) from None

    def add_file(self, text: str, label: str) -> None:
        if not isinstance(fields := load(text, label) or {}, dict):
            raise SailplaneError(f"{label} must be an object with kcl_cli_configs or kcl_options")
        file = Section(fields, label, role="settings")
        config = file.child("kcl_cli_configs")
        self.entries = [*config.texts("file"), *config.texts("files")] or self.entries
        switches = (*_INPUT_SWITCHES.values(), "include_schema_type_path")
        self._add(config, "path_selector", {name: name for name in switches})
        for option in file.sections("kcl_options"):
            self.arguments[option.text("key")] = msgspec.json.encode(option.fields.get("value")).decode()

    def add_input(self, config: Section) -> None:
        self._add(config, "pathSelectors", _INPUT_SWITCHES)
        self._add_arguments(config)
        # `vendor` only says where KCL's own tool stores modules, so it is validated and ignored.
        config.get("vendor", bool, False)

    def for_engine(self) -> Obj:
        lists = {"overrides": self.overrides, "path_selector": self.selectors}
        return lists | {name: 1 if name == "debug" else True for name in self.switches}

    def _add(self, section: Section, selectors: str, switches: dict[str, str]) -> None:
        self.overrides += section.texts("overrides")
        self.selectors += section.texts(selectors)
        self.switches |= {ours for theirs, ours in switches.items() if section.get(theirs, bool, False)}

    def _add_arguments(self, section: Section) -> None:
        for argument in section.texts("arguments"):
            name, equals, value = argument.partition("=")
            if name and equals:
                self.arguments[name] = value
            else:
                section.warn("arguments", "has an entry that is not of the form name=value. It is ignored.")
