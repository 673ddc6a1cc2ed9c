"""A function or a test that is a KCL module.

A function's bundle is a whole module, as function-kcl's image expects it in /src: the models and the other path
dependencies lie within it, where its kcl.mod says.
"""

import os
import posixpath
import re
from dataclasses import replace
from pathlib import Path

import msgspec

from sailplane.api.objects import Obj
from sailplane.builtin.functions.embedded.kcl import LAYOUT_FILE, Layout, stored_in
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.kcl.kcl_mod import LOCK_FILE, MOD_FILE, ModFile, import_name
from sailplane.builtin.functions.kcl.modules import MOST_MODULES
from sailplane.builtin.functions.kcl.program import WORKER
from sailplane.builtin.functions.kcl.results import objects_of
from sailplane.builtin.functions.kcl.source import program_of
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.pipeline.contract import Request, State
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.languages.kcl_k8s import beside_k8s, k8s_module
from sailplane.workflows.project.models import Models
from sailplane.workflows.project.sources import MAX_BYTES, source_files

_MODELS = "models"
_ELSEWHERE = ".project"
"""The folder of a bundle for the modules that lie elsewhere in the project. No source has a hidden name."""
_K8S = ".k8s"
_K8S_SOURCES = {"k8s", "oci://ghcr.io/kcl-lang/k8s"}
_PATH_FIELD = re.compile(r"""(\bpath\s*=\s*)(["'])(.*?)\2""")
_READ_FILE = re.compile(r"""\bfile\.\w+\(\s*(["'])([^"'\n$]+)\1""")


async def files(project: Project, folder: Path, models: Models) -> dict[str, bytes]:
    return await _Bundle(project, folder, ".").completed(models)


async def evaluate(project: Project, folder: Path, models: Models, host: Host) -> list[Obj]:
    """Run the module in a confined worker, as `kcl run` would in its folder, and return its items."""
    # The module keeps its place in the project, so that it finds the files that it reads by relative paths.
    place = _origin(project, folder)
    bundle = _Bundle(project, folder, place)
    bundle.add_files_that_are_read(folder)
    stored = replace(stored_in(host.modules.keep(await bundle.completed(models))), path=place)
    program = await program_of(Section({}), Request(State(), State()), host, stored)
    answer = await host.sandbox.run(WORKER, program.job({}) | {"folder": str(stored.whole.path(place))})
    if "failure" in answer:
        raise SailplaneError(answer["failure"])
    try:
        return objects_of(answer["documents"])
    except SailplaneError as error:
        raise SailplaneError(f"{place}: {error}") from None


class _Bundle:
    """Gathers a module and its path dependencies. A place is the path of a folder within the bundle."""

    def __init__(self, project: Project, folder: Path, place: str) -> None:
        self._project = project
        self._files: dict[str, bytes] = {}
        self._texts: dict[str, str] = {}
        """The KCL files, by their paths in the project."""
        self._origins = {".": "."}
        self._places: dict[Path, str] = {}
        self._generated: dict[str, str] = {}
        self._fetched: set[str] = set()
        self._add_module(folder, place)

    async def completed(self, models: Models) -> dict[str, bytes]:
        generated = dict(self._generated)
        for place in set(generated.values()):
            self._add_generated(place, {MOD_FILE: f'[package]\nname = "{_MODELS}"\nversion = "0.0.1"\n'})
        for name, place in generated.items():
            texts = await models.kcl(self._texts, name)
            self._add_generated(place, {path: beside_k8s(text, name) for path, text in texts.items()})
        # A fetched module may import other parts of k8s than the project does, so it gets the real one.
        needs_only_k8s = self._fetched and self._fetched <= _K8S_SOURCES
        if needs_only_k8s and (k8s := await k8s_module(self._texts, models)) is not None:
            self._add_generated(_K8S, k8s)
            generated["k8s"] = _K8S
        return self._files | {LAYOUT_FILE: msgspec.json.encode(Layout(self._origins, generated))}

    def add_files_that_are_read(self, folder: Path) -> None:
        """Add the project's files that the module names in calls such as `file.read("../../examples/a.yaml")`."""
        room = MAX_BYTES
        for written in {found[2] for text in self._texts.values() for found in _READ_FILE.finditer(text)}:
            if Path(written).is_absolute():
                continue
            self._project.inside(path := folder / written)
            for file in self._project.root.glob(_origin(self._project, path)) if "*" in written else [path]:
                if (real := self._project.inside(file)).is_file():
                    if (room := room - real.stat().st_size) < 0:
                        raise SailplaneError(f"{folder} reads more than {MAX_BYTES >> 20} MiB of files.")
                    self._files.setdefault(_origin(self._project, file), real.read_bytes())

    def _add_module(self, folder: Path, place: str) -> None:
        origin = self._origins[place] = _origin(self._project, folder)
        self._places[self._project.inside(folder)] = place
        found = source_files(self._project, folder)
        mod = ModFile(decode_text(found.get(MOD_FILE, b""), f"{origin}/{MOD_FILE}"), f"{origin}/{MOD_FILE}")
        moved = {
            fields["path"]: posixpath.relpath(
                f"/{self._add_dependency(mod, name, folder, place)}", f"/{place}"
            )
            for name, fields in mod.dependencies.items()
            if "path" in fields
        }
        self._fetched |= {
            fields.get("oci") or fields.get("git") or name
            for name, fields in mod.dependencies.items()
            if "path" not in fields
        }
        if MOD_FILE in found:
            found[MOD_FILE] = _with_paths(mod.text, moved).encode()
        stale = tuple(f"{each}/" for each in self._generated.values())
        for name, data in found.items():
            if f"{(path := _joined(place, name))}/".startswith(stale):
                continue
            # The engine reads imported files itself, and knows only UTF-8 without a byte-order mark.
            if name.endswith((".k", MOD_FILE, LOCK_FILE)):
                data = (text := decode_text(data, f"{origin}/{name}")).encode()
                if name.endswith(".k") and not name.endswith("_test.k"):
                    self._texts[f"{origin}/{name}"] = text
            self._files.setdefault(path, data)

    def _add_dependency(self, mod: ModFile, name: str, folder: Path, place: str) -> str:
        """Return the place of the path dependency `name`."""
        written = posixpath.normpath(mod.dependencies[name]["path"].replace("\\", "/"))
        try:
            real = self._project.inside(folder / written)
        except SailplaneError as error:
            raise mod.error(name, str(error)) from None
        is_within = not written.startswith(("../", "/")) and written != ".."
        within_project = real.relative_to(self._project.inside(self._project.root)).as_posix()
        own_place = _joined(place, written) if is_within else _joined(_ELSEWHERE, within_project)
        if self._names_models(name, real):
            # There is one copy of the models, which can always be imported by their own name too.
            return self._generated.setdefault(
                import_name(name), self._generated.setdefault(_MODELS, own_place)
            )
        if not real.is_dir():
            raise mod.error(name, f"there is no folder {written} for the dependency {name}. Correct its path")
        if real not in self._places:
            if len(self._places) >= MOST_MODULES:
                raise mod.error(name, f"the dependencies come to more than {MOST_MODULES} modules")
            self._add_module(self._project.root / within_project, own_place)
        return self._places[real]

    def _names_models(self, name: str, real: Path) -> bool:
        """The link to the models may also be missing, or a plain file, as Git checks links out on Windows."""
        project = self._project
        homes = (project.inside(project.folder("schemas")), project.inside(project.root) / ".up")
        return any(map(real.is_relative_to, homes)) or (name in (_MODELS, "model") and not real.is_dir())

    def _add_generated(self, place: str, texts: dict[str, str]) -> None:
        self._files |= {_joined(place, name): text.encode() for name, text in texts.items()}


def _with_paths(text: str, paths: dict[str, str]) -> str:
    """Change the paths in a kcl.mod. Its lines stay as they are, since errors name them."""

    def changed(field: re.Match[str]) -> str:
        new = paths.get(field[3].replace("\\\\", "\\"))
        is_same = new is None or new == posixpath.normpath(field[3])
        return field[0] if is_same else field[1] + msgspec.json.encode(new).decode()

    return _PATH_FIELD.sub(changed, text)


def _origin(project: Project, path: Path) -> str:
    return Path(os.path.relpath(path, project.root)).as_posix()


def _joined(place: str, path: str) -> str:
    return posixpath.normpath(f"{place}/{path}")
