"""Finds the program that a step's input names: inline, in a local folder, or at an address."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace

from sailplane.builtin.functions.host import MAX_SOURCE_BYTES, Host
from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.kcl import modules
from sailplane.builtin.functions.kcl.kcl_mod import LOCK_FILE, MOD_FILE, Module
from sailplane.builtin.functions.kcl.program import (
    INLINE_FILE,
    Program,
    module_at,
    module_program,
    module_settings,
)
from sailplane.builtin.functions.kcl.settings import CONFIG_FIELDS, SETTINGS_FILE, Settings
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.pipeline.contract import Request, Transient

_LOCAL = re.compile(r"(\.{1,2}/|/)[^\n]*|\.|[\w./-]+\.k")


@dataclass(frozen=True, slots=True)
class Stored:
    """Files that workers may read, and the path of a program within them."""

    whole: Module
    path: str = ""
    served: Mapping[str, Module] = field(default_factory=dict)
    """The dependencies that need no fetching, by the names to import."""
    texts: str | None = None
    """The joined texts of the files that people wrote, if they are known."""


async def program_of(spec: Section, request: Request, host: Host, stored: Stored | None = None) -> Program:
    """`stored` takes the place of the input's `source`."""
    config = spec.section("config", *CONFIG_FIELDS, required=False)
    credentials, is_given = _credentials(spec, request), stored is not None
    source = "" if is_given else spec.text("source")
    if len(source) > MAX_SOURCE_BYTES:
        raise spec.error("source", f"is longer than {MAX_SOURCE_BYTES >> 20} MiB")
    with _errors_of_field(spec, "source", not is_given):
        if modules.is_remote(source):
            credentials = replace(credentials, url=credentials.url or modules.locate(source.strip())[0].url)
            stored = Stored(*await modules.fetch_program(source.strip(), credentials, host.modules))
        elif _LOCAL.fullmatch(source.strip()):
            stored = _from_source_dir(source.strip(), host)
        module, target = module_at(stored.whole, stored.path) if stored else (None, None)
        settings = module_settings(module, bool(config.texts("settings"))) if module else Settings()
    for name in filter(None, config.texts("settings")):
        # function-kcl runs an inline program even if its settings cannot be read.
        tolerance = nullcontext() if module else config.tolerating("The program runs without it.")
        with tolerance, _errors_of_field(config, "settings"):
            settings.add_file(*_settings_file(name, module if is_given else None, host))
    settings.add_input(config)
    declared, served = spec.get("dependencies", str, ""), stored.served if stored else {}
    with _errors_of_field(spec, "dependencies", bool(declared)):
        imported = await modules.fetch_dependencies(declared, module, credentials, host.modules, served)
    if not (stored and module and target):
        return Program({INLINE_FILE: source}, settings, imported)
    with _errors_of_field(spec, "source", not is_given):
        return replace(module_program(module, target, settings, imported), imported=stored.texts)


@contextmanager
def _errors_of_field(spec: Section, name: str, is_at_fault: bool = True) -> Iterator[None]:
    try:
        yield
    except SailplaneError as error:
        if isinstance(error, Transient) or not is_at_fault:
            raise
        raise spec.error(name, f"cannot be used: {error}") from None


def _credentials(spec: Section, request: Request) -> modules.Credentials:
    """The step's credentials named kcl-registry, or else those in the input."""
    names = ("url", "username", "password")
    given = spec.section("credentials", *names, required=False)
    secret = request.credentials.get("kcl-registry", {})
    stored = {name: decode_text(secret.get(name, b""), f"the {name} of kcl-registry") for name in names}
    return modules.Credentials(*(stored[name] or given.get(name, str, "") for name in names))


def _from_source_dir(path: str, host: Host) -> Stored:
    """Copy the KCL files at `path` to where a worker may read them."""
    files = dict(host.read_sources(path, ".k"))
    for name in (MOD_FILE, LOCK_FILE, SETTINGS_FILE):
        with suppress(SailplaneError):  # A folder need not have them.
            files |= host.read_sources(path, name)
    root = host.modules.keep({name: text.encode() for name, text in files.items()}).resolve()
    return Stored(Module(root, root), path.lstrip("/"), texts="\n".join(files.values()))


def _settings_file(name: str, module: Module | None, host: Host) -> tuple[str, str]:
    """The text and the label of a file. An embedded function's image has its files in /src."""
    if module is None:
        label, text = host.read_sources(name)[0]
        return text, label
    if not module.path(written := name.lstrip("/").removeprefix("src/")).is_file():
        raise SailplaneError(f"there is no file {module.label(written)}")
    return module.text(written), module.label(written)
