"""A KCL program that is ready to run: its files, the modules that it may import, and its settings."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sailplane.api.objects import Obj
from sailplane.builtin.functions.kcl.kcl_mod import MOD_FILE, Module, import_name
from sailplane.builtin.functions.kcl.settings import SETTINGS_FILE, Settings
from sailplane.errors import SailplaneError

WORKER = f"{__package__}.worker"
INLINE_FILE = "prog.k"
_FROM_MODULE = re.compile(r"\$\{(?:([\w-]+):)?KCL_MOD\}/?(.*)")


@dataclass(frozen=True, slots=True)
class Program:
    sources: dict[str, str]
    """The texts of the files that are run, by their paths."""
    settings: Settings
    modules: Mapping[str, Module] = field(default_factory=dict)
    own: Module | None = None
    """The module that holds the sources. None for an inline program."""
    imported: str | None = None
    """The joined texts of the files that the sources may import. None if they are not known."""

    @property
    def is_inline(self) -> bool:
        return self.own is None

    @property
    def is_known(self) -> bool:
        """Whether `mentions` sees all of the program, which it does not see of fetched modules."""
        if self.own is None:
            return not self.modules
        return self.imported is not None and all(each.root == self.own.root for each in self.modules.values())

    def mentions(self, word: str) -> bool:
        return word in (self.imported or "") or any(word in text for text in self.sources.values())

    def job(self, options: Mapping[str, str]) -> Obj:
        """The job for a worker. `options` are JSON texts, which the program reads with `option(NAME)`."""
        everyone = [*self.modules.values(), *([self.own] if self.own else [])]
        roots = {str(module.root): "" for module in everyone}
        return {
            "sources": self.sources,
            "arguments": dict(options) | self.settings.arguments,
            "settings": self.settings.for_engine(),
            "modules": {name: str(module.folder) for name, module in self.modules.items()},
            "labels": roots | {path: label for each in everyone for path, label in each.labels.items()},
            "declared_in": self.own.mod.label if self.own else "spec.dependencies",
        }


def module_at(whole: Module, path: str) -> tuple[Module, Path]:
    """The file or folder at `path`, and its module: the nearest folder with a kcl.mod, or else its own folder."""
    target = whole.path(path)
    start = target if target.is_dir() else target.parent
    folders = (each for each in (start, *start.parents) if each.is_relative_to(whole.root))
    return replace(
        whole, folder=next((each for each in folders if (each / MOD_FILE).is_file()), start)
    ), target


def module_settings(module: Module, has_settings_files: bool = False) -> Settings:
    """Settings files that the step's input names take the place of the module's kcl.yaml."""
    settings = Settings()
    settings.add_profile(module.mod)
    named = [each for each in settings.entries if each.endswith(".yaml")]
    settings.entries = [each for each in settings.entries if each not in named]
    for name in [*named, *([] if has_settings_files else [SETTINGS_FILE])]:
        settings.add_file(module.text(name), module.label(name))
    return settings


def module_program(
    module: Module, target: Path, settings: Settings, modules: Mapping[str, Module]
) -> Program:
    """The program that `kcl run` would find at `target`."""
    entries = settings.entries if target == module.folder and settings.entries else [str(target)]
    sources: dict[str, str] = {}
    for entry in entries:
        holder, path = module, entry
        if found := _FROM_MODULE.fullmatch(entry):
            holder, path = modules.get(import_name(found[1] or ""), module), found[2]
        try:
            files = list(_files(holder.path(path)))
        except SailplaneError as error:
            raise module.mod.error("entries", f"the entry {entry} cannot be used: {error}") from None
        if not files:
            if entry in settings.entries:
                raise module.mod.error(
                    "entries", f"the entry {entry} names no KCL file. Correct or remove it"
                )
            shown = module.label(target / "main.k")
            raise SailplaneError(f"there is no KCL program to run. Write it in {shown}")
        sources |= {str(file): holder.text(file) for file in files}
    return Program(sources, settings, modules, module)


def is_run(name: str) -> bool:
    """Whether KCL counts a file of this name as part of its folder's package."""
    return name.endswith(".k") and not name.endswith("_test.k") and not name.startswith(".")


def _files(path: Path) -> Iterator[Path]:
    if path.is_dir():
        yield from (each for each in sorted(path.iterdir()) if is_run(each.name) and each.is_file())
    elif path.is_file():
        yield path
