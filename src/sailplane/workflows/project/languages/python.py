"""A function or a test in Python, in either layout.

In Crossplane's, the folder has a pyproject.toml and the package `function`, which imports `models`. In Upbound's, the
folder has a main.py and is itself that package, with the models in its subpackage `model`.
"""

import ast
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sailplane.api.objects import Obj
from sailplane.builtin.functions.embedded import bundles
from sailplane.builtin.functions.embedded.python import MODULE, PACKAGE, SETTINGS, run_test
from sailplane.errors import SailplaneError
from sailplane.formats.excerpts import in_file
from sailplane.oci.settings import RegistrySettings
from sailplane.sandbox.pool import Sandbox
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.languages import requirements, wheels
from sailplane.workflows.project.languages.printed import items_in
from sailplane.workflows.project.models import Models
from sailplane.workflows.project.sources import encoded, origin_of, source_files, texts_of

_FUNCTION_ENTRY, _TEST_ENTRY = "function/fn.py", "test/__main__.py"


@dataclass(frozen=True, slots=True)
class Source:
    files: dict[str, bytes]
    """The source and its models, as they would lie in a site-packages folder."""
    layout: str
    requirements: list[requirements.Requirement]


def is_test(folder: Path) -> bool:
    return (folder / "main.py").is_file() or (folder / _TEST_ENTRY).is_file()


async def source_of(project: Project, folder: Path, models: Models, entry: str = _FUNCTION_ENTRY) -> Source:
    found, origin = source_files(project, folder), origin_of(project, folder)
    if entry not in found and "main.py" not in found:
        raise SailplaneError(
            f"{origin}/pyproject.toml:1: there is no {entry} beside it, nor a main.py. Add one."
        )
    layout = PACKAGE if entry in found else MODULE
    top, package = ("", "models") if layout == PACKAGE else ("function/", "model")
    required = requirements.read(found, origin)
    if layout == PACKAGE and entry == _FUNCTION_ENTRY:
        found = _in_packages(found)
    texts = texts_of(found, origin, (".py",))
    # The function's own unit tests are not run, and may import models that it does not need.
    run = {f"{origin}/{name}": text for name, text in texts.items() if not _is_unit_test(name)}
    _check_syntax(run)
    # Where Git makes no links, the link to the models is a file that holds its target.
    found.pop(package, None)
    has_own = any(name.startswith((f"{package}/", f"{package}.py")) for name in texts)
    generated = {} if has_own else await models.python(run)
    files = {top + name: data for name, data in found.items()} | encoded(texts, top)
    files.setdefault(f"{top or entry.partition('/')[0] + '/'}__init__.py", b"")
    if layout == MODULE:
        # Upbound's image brings its own SDK. The version in requirements.txt serves only editors, and is often old.
        required = [each for each in required if each.name not in wheels.OF_THE_SDK]
    return Source(files | encoded(generated, f"{top}{package}/"), layout, required)


async def bundled(
    project: Project,
    folder: Path,
    models: Models,
    settings: RegistrySettings,
    say: Callable[[str], None],
    entry: str = _FUNCTION_ENTRY,
) -> str:
    source = await source_of(project, folder, models, entry)
    needs = await wheels.for_workers(source.requirements, settings, say)
    how = msgspec.json.encode({"layout": source.layout, "sdk": requirements.pinned_sdk(source.requirements)})
    return bundles.store(
        source.files | {SETTINGS: how}, "python", origin_of(project, folder), settings, needs
    )


async def test_objects(
    project: Project,
    folder: Path,
    models: Models,
    sandbox: Sandbox,
    settings: RegistrySettings,
    say: Callable[[str], None],
) -> list[Obj]:
    """Run the program in a test's folder in a worker, and return the objects that it defines."""
    bundle = bundles.load(await bundled(project, folder, models, settings, say, _TEST_ENTRY), settings)
    return items_in((await run_test(bundle, sandbox)).encode(errors="replace"), bundle.origin)


def _in_packages(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Crossplane's CLI publishes only a function's wheel, so people keep logins and test data beside its packages."""
    packages = {name.partition("/")[0] for name in files if name.endswith(".py") and not _is_unit_test(name)}
    return {name: data for name, data in files.items() if name.partition("/")[0] in packages}


def _is_unit_test(name: str) -> bool:
    return name.startswith(("tests/", "test_")) or name == "conftest.py"


def _check_syntax(texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text, name)
        except SyntaxError as error:
            problem = (
                f"{type(error).__name__} in Python {sys.version_info[0]}.{sys.version_info[1]}: {error.msg}. "
                "If the syntax is newer than that, install Sailplane with a newer Python"
            )
            raise SailplaneError(in_file(text, error.lineno or 1, problem, name)) from None
        except (ValueError, RecursionError, MemoryError):
            raise SailplaneError(f"{name}:1: it holds a NUL, or is nested too deeply for Python.") from None
