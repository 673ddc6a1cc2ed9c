"""A function or a test in Go, which the user's own toolchain builds.

The build runs on a copy of the source, beside freshly generated models, so that it writes nothing into the project.
"""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from sailplane.api.objects import Obj
from sailplane.builtin.functions.embedded import bundles
from sailplane.builtin.functions.embedded.go import BINARY, MODULE_NAME, explained
from sailplane.errors import SailplaneError
from sailplane.formats.excerpts import without_logins
from sailplane.formats.text import printable
from sailplane.oci.settings import RegistrySettings
from sailplane.programs import children
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.languages.printed import items_in
from sailplane.workflows.project.models import Models
from sailplane.workflows.project.sources import encoded, origin_of, source_files, texts_of

MAX_BYTES = 256 * 2**20
"""A module may hold more than other sources, because of its `vendor` folder."""
_BUILD_SECONDS, _TEST_SECONDS = 1800.0, 60.0
_MOST_LINES = 12
_MODELS = ".models"
_MODELS_MODULE = re.compile(r"dev\.(?:upbound|crossplane)\.io/models")
_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_LOCAL = re.compile(r'(?:replace\s+)?(\S+)(?:\s+\S+)?\s+=>\s+"?((?:\.\.?(?=/|\s|$)|/)[^"]*?)"?\s*')
_PLACE = re.compile(r"^([^\s:][^:\n]*\.go|go\.mod|go\.sum)(?=:\d)", re.MULTILINE)
_UNTIDY = re.compile(r"missing go\.sum entry|updates to go\.(mod|sum) needed")
_MISSING = re.compile(r"no required module provides package|cannot find module providing package")


@dataclass(frozen=True, slots=True)
class _Source:
    origin: str
    files: dict[str, bytes]
    """The module, the modules that it replaces with folders, and the models, by their paths from the project's root."""

    def module_in(self, folder: str) -> str:
        found = _MODULE.search(self.files.get(f"{folder}/go.mod", b"").decode())
        return found[1] if found else ""


async def bundled(
    project: Project,
    folder: Path,
    models: Models,
    settings: RegistrySettings,
    say: Callable[[str], None],
    architecture: str = "",
) -> str:
    """Build for this machine or, given an architecture, for Linux. What has been built before is not built again."""
    origin = origin_of(project, folder)
    if not (go := shutil.which("go")):
        raise SailplaneError(
            f"{origin}/go.mod:1: it is written in Go, and there is no `go` on the PATH. Install it from go.dev/dl."
        )
    source = await source_of(project, folder, models)
    # An empty GOOS or GOARCH means this machine's. Without cgo, building runs no C compiler, and the binary is static.
    target = {"GOOS": "linux" if architecture else "", "GOARCH": architecture}
    env = {**os.environ, **target, "CGO_ENABLED": "0", "GOWORK": "off"}
    argv = [go, "env", "GOVERSION", "GOOS", "GOARCH", "GOFLAGS", "GOEXPERIMENT", "GOAMD64"]
    toolchain = await children.run(argv, env=env, timeout=60, cwd=Path("/"))

    async def build(result: Path) -> None:
        say(f"Building {origin} with {toolchain.stdout.decode(errors='replace').partition(chr(10))[0] or go}")
        with tempfile.TemporaryDirectory(dir=settings.section("scratch")) as scratch:
            bundles.write_files(source.files, Path(scratch))
            await _build(go, env, source, Path(scratch), result / BINARY, say)
        (result / MODULE_NAME).write_text(source.module_in(origin))

    return await bundles.made(source.files | {"": toolchain.stdout}, build, "go", origin, settings)


async def binary(
    project: Project,
    folder: Path,
    models: Models,
    settings: RegistrySettings,
    say: Callable[[str], None],
    architecture: str = "",
) -> Path:
    digest = await bundled(project, folder, models, settings, say, architecture)
    return bundles.load(digest, settings).folder / BINARY


async def test_objects(
    project: Project, folder: Path, models: Models, settings: RegistrySettings, say: Callable[[str], None]
) -> list[Obj]:
    """Build and run the program in a test's folder, unconfined, and return the objects that it prints."""
    bundle = bundles.load(await bundled(project, folder, models, settings, say), settings)
    try:
        done = await children.run([bundle.folder / BINARY], env={}, timeout=_TEST_SECONDS, cwd=folder)
    except children.TimedOut:
        raise SailplaneError(f"{bundle.origin} did not end within {_TEST_SECONDS:g} s.") from None
    if done.returncode:
        problem = f"it {children.describe_exit(done.returncode)}"
        raise SailplaneError(explained(problem, done.stderr.decode(errors="replace"), bundle))
    return items_in(done.stdout, bundle.origin)


async def source_of(project: Project, folder: Path, models: Models) -> _Source:
    origin = origin_of(project, folder)
    files = _module_files(project, origin)
    for number, line in enumerate(files.get(f"{origin}/go.mod", b"").decode().split("\n"), start=1):
        replaced = _LOCAL.fullmatch(line.partition("//")[0].strip())
        if not replaced or _MODELS_MODULE.fullmatch(replaced[1]):
            continue
        path = posixpath.normpath(posixpath.join(origin, replaced[2]))
        if (
            path.startswith("/")
            or path.split("/")[0] == ".."
            or not (project.root / path / "go.mod").exists()
        ):
            raise SailplaneError(
                f"{origin}/go.mod:{number}: {replaced[2]} is not the relative path of a module within the project. "
                "Move the module into the project, or require a published version."
            )
        files |= _module_files(project, path)
    if f"{origin}/vendor/modules.txt" in files:
        return _Source(origin, files)
    texts = {name: data.decode() for name, data in files.items() if name.endswith(".go")}
    return _Source(origin, files | encoded(await models.go(texts), f"{_MODELS}/"))


def _module_files(project: Project, path: str) -> dict[str, bytes]:
    found = source_files(project, project.root / path, MAX_BYTES)
    built = {
        name: data
        for name, data in found.items()
        if not (name.endswith("_test.go") or (name.endswith(".go") and "testdata" in name.split("/")))
    }
    built |= encoded(texts_of(built, path, (".go", "go.mod", "go.sum")))
    return {posixpath.normpath(f"{path}/{name}"): data for name, data in built.items()}


async def _build(
    go: str, env: Mapping[str, str], source: _Source, root: Path, output: Path, say: Callable[[str], None]
) -> None:
    async def run(*arguments: str) -> str:
        """Return what went wrong, which is empty on success."""
        done = await children.run([go, *arguments], env=env, timeout=_BUILD_SECONDS, cwd=root / source.origin)
        if not done.returncode:
            return ""
        log = done.stderr.decode(errors="replace").replace(f"{root}/", "../" * (source.origin.count("/") + 1))
        return log or f"go {children.describe_exit(done.returncode)}"

    log = ""
    if models := source.module_in(_MODELS):
        place = posixpath.relpath(_MODELS, source.origin)
        log = await run("mod", "edit", f"-require={models}@v0.0.0", f"-replace={models}={place}")
    flags = ("-trimpath", "-buildvcs=false", "-ldflags=-s -w", f"-o={output}", ".")
    log = log or await run("build", *flags)
    if _UNTIDY.search(log) and not _MISSING.search(log):
        say(
            f"{source.origin}/go.mod or its go.sum is incomplete. To pin what is built, run `go mod tidy` there."
        )
        log = await run("build", "-mod=mod", *flags)
    if log:
        raise SailplaneError(_compile_error(log, source.origin))
    with output.open("rb") as file:
        if file.read(7) == b"!<arch>":
            raise SailplaneError(f"{source.origin} is a library. Give it `package main`, with `func main`.")


def _compile_error(log: str, origin: str) -> str:
    """The compiler's messages, with paths from the project's root."""
    log = _PLACE.sub(lambda found: posixpath.normpath(posixpath.join(origin, found[1])), without_logins(log))
    lines = [
        printable(line.replace("\t", "  "))[:500]
        for line in log.splitlines()
        if not line.startswith(("# ", "go: downloading ", "go: finding "))
    ]
    shown = "\n".join(lines[:_MOST_LINES])
    if _MISSING.search(log):
        return f"{shown}\nRun that in {origin}, or correct the import."
    return shown if re.match(r"\S.*:\d+", shown) else f"{origin} cannot be built:\n{shown}"
