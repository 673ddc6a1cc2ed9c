"""Finds the manifests and the projects under the paths that `validate` is given.

A file that is named is always read as manifests. In a folder, what belongs to other tools is passed over.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from sailplane.api.objects import CRD, Obj, annotations_of, dig, name_of
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import Document, read_documents
from sailplane.workflows.manifests import SUFFIXES, Manifest, contents_of, objects_in
from sailplane.workflows.project.file import FILE_NAMES, Project, find_project, load_project, project_file_in
from sailplane.workflows.validate import other_tools
from sailplane.workflows.validate.findings import Finding, from_message
from sailplane.workflows.validate.other_tools import Patch, Roles

_GENERATED = ("_output", "node_modules", "site-packages", "__pycache__")


@dataclass(frozen=True, slots=True)
class Found:
    """An object, with what its surroundings say about it."""

    manifest: Manifest
    path: Path
    """The real path of its file."""
    is_named: bool
    """Whether its file was named, and not only a folder around it."""
    is_partial: bool = False
    """Whether it may leave out what is required, as observed state and a test's step do."""
    patches: tuple[Patch, ...] = ()


@dataclass(frozen=True, slots=True)
class _File:
    path: Path
    reason: str
    documents: list[Document]
    error: str = ""


@dataclass(slots=True)
class Survey:
    findings: list[Finding] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    projects: dict[Path, Project] = field(default_factory=dict)
    """By the real paths of their folders."""
    _read: dict[Path, list[Found]] = field(default_factory=dict)

    def project_of(self, real: Path) -> Project | None:
        return next((self.projects[each] for each in (real, *real.parents) if each in self.projects), None)

    def read(self, given: str) -> list[Found]:
        path = Path(given)
        if given != "-" and path.exists() and not project_file_in(path):
            self._add_project(path, find=True)
        if given != "-" and path.is_dir():
            return self._read_folder(path)
        if path.exists() and (path.name in FILE_NAMES or self._is_source(path)):
            return []
        return self._objects(_load(given, is_named=True), is_named=True)

    def _add_project(self, path: Path, *, find: bool = False) -> None:
        try:
            is_file = path.name in FILE_NAMES or not find
            if project := load_project(path) if is_file else find_project(path):
                self.projects.setdefault(real_path(project.root), project)
        except SailplaneError as error:
            self.findings.append(from_message(str(error), str(path)))

    def _is_source(self, path: Path) -> bool:
        project = self.project_of(real := real_path(path))
        return bool(project and real.is_relative_to(real_path(project.folder("functions"))))

    def _read_folder(self, folder: Path) -> list[Found]:
        files = [_load(str(each), is_named=False) for each in self._files_under(folder)]
        values = {os.path.realpath(each.path): [one.value for one in each.documents] for each in files}
        roles, found = Roles(), []
        for file in files:
            roles.learn(file.path, values)
        patches: dict[str, list[Patch]] = {}
        for each in roles.patches:
            patches.setdefault(each.kind, []).append(each)
        for file in files:
            real = real_path(file.path)
            if reason := roles.reasons.get(str(real)) or file.reason:
                self.passed_over[str(file.path)] = reason
                continue
            if real not in self._read:
                self._read[real] = [
                    _in_context(each, str(real) in roles.partial, patches)
                    for each in self._objects(file, is_named=False)
                ]
            found += self._read[real]
        return found

    def _files_under(self, top: Path) -> Iterator[Path]:
        def unreadable(error: OSError) -> None:
            self.findings.append(from_message(f"cannot read it: {error.strerror}", str(error.filename)))

        for current, subfolders, names in os.walk(top, onerror=unreadable):
            if file := project_file_in(folder := Path(current)):
                self._add_project(file)
            project = self.project_of(real := real_path(folder))
            if self._is_source(folder) and project and real != real_path(project.folder("functions")):
                subfolders.clear()
                continue
            generated = {
                name for name in subfolders if name in _GENERATED or _holds_models(project, real / name)
            }
            self.passed_over |= {f"{folder / name}/": other_tools.GENERATED for name in sorted(generated)}
            # Hidden files and folders belong to other tools: .git, or an editor's lock and swap files.
            subfolders[:] = sorted(
                name for name in subfolders if not name.startswith(".") and name not in generated
            )
            for name in sorted(names):
                is_data = name.lower().endswith(SUFFIXES) or name in other_tools.KUSTOMIZATIONS
                if (
                    is_data
                    and not name.startswith(".")
                    and name not in FILE_NAMES
                    and self._may_read(folder / name, project)
                ):
                    yield folder / name

    def _may_read(self, file: Path, project: Project | None) -> bool:
        try:
            if project:
                project.inside(file)
        except SailplaneError as error:
            self.findings.append(from_message(str(error), str(file)))
            return False
        # Reading a pipe could wait for ever. A broken link is read, so that it is reported.
        return file.is_file() or not file.exists()

    def _objects(self, file: _File, *, is_named: bool) -> list[Found]:
        """A document with a mistake becomes a finding, and the others are still read."""
        found, name = [], str(file.path)
        self.findings += [from_message(file.error, name)] if file.error else []
        for document in _without_log(file.documents):
            if not is_named and other_tools.reason_by_content(document.value):
                continue
            self.findings += (from_message(each, name, is_warning=True) for each in document.warnings)
            try:
                found += [
                    Found(each, real_path(file.path), is_named, _is_for_render(each.obj))
                    for each in objects_in(document.value, document, ())
                ]
            except SailplaneError as error:
                self.findings.append(from_message(str(error), name))
        return found


def _without_log(documents: list[Document]) -> list[Document]:
    """The saved output of a render may start with what the command said of its progress."""
    values = [each.value for each in documents[:2]]
    has_log = len(values) == 2 and isinstance(values[0], str) and dig(values[1], "status", "conditions")
    return documents[1:] if has_log else documents


def _is_for_render(obj: Obj) -> bool:
    """Whether the object is one that `render` prints or reads, and that is complete for that purpose."""
    is_run_by_user = dig(obj, "metadata", "annotations", "render.crossplane.io/runtime") == "Development"
    return is_run_by_user or other_tools.is_rendered_composite(obj)


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _holds_models(project: Project | None, real: Path) -> bool:
    return bool(project and real == real_path(project.folder("schemas")))


def _load(given: str, *, is_named: bool) -> _File:
    path, data = Path(given), b""
    try:
        ((source, data),) = contents_of(given)
        reason = "" if is_named else other_tools.reason_by_place(path, data)
        if not is_named and (reason == other_tools.CHART or _is_other_json(data)):
            return _File(path, reason or other_tools.NO_MANIFEST, [])
        documents = read_documents(data, source)
    except SailplaneError as error:
        is_plain = is_named or not data
        reason = (
            ""
            if is_plain
            else other_tools.reason_by_place(path, data) or other_tools.reason_if_unreadable(data)
        )
        return _File(path, reason, [], str(error))
    if not (is_named or reason):
        reasons = [
            other_tools.reason_by_content(each.value)
            for each in documents
            if other_tools.is_manifest(each.value)
        ]
        reason = min(reasons, default=other_tools.NO_MANIFEST)
    return _File(path, reason, documents)


def _is_other_json(data: bytes) -> bool:
    """Lock files and API descriptions can be megabytes of JSON, which are not worth reading with line numbers."""
    with suppress(ValueError, RecursionError, msgspec.DecodeError):
        return len(data) > 2**14 and not other_tools.is_manifest(msgspec.json.decode(data))
    return False


def _in_context(found: Found, is_partial: bool, patches: dict[str, list[Patch]]) -> Found:
    obj = found.manifest.obj
    # Authors keep the state that `render` is to observe in files, with only the fields that their functions read.
    is_observed = "status" in obj and (
        "spec" not in obj
        or "observed" in found.manifest.document.source
        or any(key.endswith("crossplane.io/composition-resource-name") for key in annotations_of(obj))
    )
    own = tuple(each for each in patches.get(obj["kind"], ()) if each.name in ("", name_of(obj)))
    if found.manifest.gvk == CRD and (found.path.parent.parent / "crossplane.yaml").exists():
        # The package manager completes the CRDs of a provider's package, with the address of its webhook.
        own += (Patch(CRD.kind, "", None),)
    return Found(
        found.manifest, found.path, found.is_named, found.is_partial or is_partial or is_observed, own
    )
