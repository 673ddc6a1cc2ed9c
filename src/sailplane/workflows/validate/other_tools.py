"""Tells manifests from the other YAML and JSON files of a repository."""

import difflib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sailplane.api.objects import Obj, dig
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import load, read_documents

NO_MANIFEST = "not manifests"
TEMPLATES = "templates"
SETTINGS = "other tools' settings"
CHART = "parts of a Helm chart"
KUSTOMIZE = "kustomize's patches and inputs"
TESTS = "tests and their assertions"
GENERATED = "generated or downloaded"

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
PLACEHOLDER = re.compile(r"\$\{[^{}\s]+\}|\$\([A-Z_]+\)|\{\{[^{}\n]+\}\}")
"""What Terraform, envsubst, Flux, kustomize or a template fills in."""

_TEST_GROUPS = {"chainsaw.kyverno.io", "cli.kyverno.io", "kuttl.dev", "kudo.dev", "test.gatekeeper.sh"}
_TEST_GROUPS |= {"meta.dev.upbound.io", "test.sailplane.dev", "render.crossplane.io"}
_SETTINGS = re.compile(
    r"(.+\.config\.k8s\.io|(kubeadm|audit)\.k8s\.io|(kind|clusterctl\.cluster)\.x-k8s\.io|k3d\.io|eksctl\.io"
    r"|skaffold|(scaffolder\.)?backstage\.io|ctlptl\.dev|kpt\.dev)/.+|builtin"
)
_CHART_FILE = re.compile(r"(Chart|requirements|.*values.*)\.(ya?ml|json)")
_ASSERTION = re.compile(r"\d+-(assert|errors?)\b.*")
_PLAIN_ASSERTION = re.compile(r"\d+-(assert\b.*|errors\.ya?ml)")
_TEST_FOLDER = re.compile(r"\b(tests?|e2e|integration|kuttl|chainsaw)\b")
_STEP = re.compile(r"\d+-.*")
_EXPRESSION = re.compile(r"\(.*\)(->\w+)?|~\w*\..+", re.DOTALL)
_HEADER = ("apiversion", "kind", "metadata", "spec")
_HEADER_LINE = re.compile(
    rb"""^["']?(apiVersion|kind|metadata|spec)["']?[ \t]*:""", re.MULTILINE | re.IGNORECASE
)
_JSON_HEADER = re.compile(rb'"(apiVersion|kind)"\s*:\s*"')
_ACTION = re.compile(rb"\s*(- +)?([^\s#'\"]+: +[^'\"#]*?)?(\{\{|\{%|%\{|\$\{|<%)")
_VARIABLE = re.compile(rb"(\S ?)\$\{\w+(?::?[-=][\w./-]*)?\}")
_YTT = re.compile(rb"""([^#'"]*\s)?#@(\s|(overlay|data|schema|yaml|library)/)""")
_SIMPLE_TYPE = re.compile(
    r"(\[\]|map\[string\])*(string|integer|boolean|float|number|object)\s*(\|.*)?", re.DOTALL
)
_BLOCK = re.compile(rb".*(^|\s)[|>][-+\d]*\s*(#.*)?")


def is_manifest(value: Any) -> bool:
    """Whether a document is meant to be a manifest, even if a key of its header is missing or misspelt."""
    if not isinstance(value, dict):
        return False
    if "apiVersion" in value and "kind" in value:
        return True
    close = (difflib.get_close_matches(key.lower(), _HEADER, 1, 0.75) for key in list(value)[:20])
    return _is_header({each[0] for each in close if each})


def _is_header(keys: set[str]) -> bool:
    """Any two keys will do, so `metadata` and `spec` alone are a manifest that has lost its first lines."""
    return len(keys) > 1


def reason_if_unreadable(data: bytes) -> str:
    """What a file that is not valid YAML is instead, or "" if it looks like a manifest with a mistake."""
    text = _as_ascii(data)
    if re.match(rb'\s*\{\s*"', text):
        return "" if len(set(_JSON_HEADER.findall(text))) == 2 else NO_MANIFEST
    # A variable within a value is valid YAML, except between brackets. So it seldom is the cause.
    if (filled := _VARIABLE.sub(rb"\1a", text)) != text:
        with suppress(SailplaneError):
            read_documents(filled, "")
            return TEMPLATES
        text = filled
    # In a Composition, an action outside the text of its template is the mistake itself.
    if b"gotemplating.fn.crossplane.io/v" not in text and _has_line(text, _ACTION):
        return TEMPLATES
    return "" if _is_header({each.decode().lower() for each in _HEADER_LINE.findall(text)}) else NO_MANIFEST


def _has_line(text: bytes, start: re.Pattern[bytes]) -> bool:
    """Whether a line outside the blocks of text starts with the pattern."""
    block = None
    for line in filter(bytes.strip, text.splitlines()):
        indent = len(line) - len(line.lstrip())
        if block is None or indent <= block:
            if start.match(line[:500]):
                return True
            block = indent if _BLOCK.fullmatch(line[-500:]) else None
    return False


def reason_by_place(file: Path, data: bytes) -> str:
    """What a file is by its name, the files around it and its template's marks, or ""."""
    if file.name in KUSTOMIZATIONS:
        return SETTINGS
    if _is_assertion(file):
        return TESTS
    if _CHART_FILE.fullmatch(file.name) and (file.parent / "Chart.yaml").exists():
        return CHART
    text = _as_ascii(data)
    folders = (each for each in file.absolute().parents if each.name == "templates")
    if b"{{" in text and any((each.parent / "Chart.yaml").exists() for each in folders):
        return CHART
    # ytt's code is in comments, so its templates are valid YAML that lacks the computed values.
    return TEMPLATES if b"#@" in text and _has_line(text, _YTT) else ""


def _is_assertion(file: Path) -> bool:
    """A name such as 404-error-page.yaml is kuttl's only among tests."""
    if not _ASSERTION.fullmatch(file.name):
        return False
    folders = "/".join(file.absolute().parts[-4:-1])
    return bool(_PLAIN_ASSERTION.fullmatch(file.name) or _TEST_FOLDER.search(folders))


def _as_ascii(data: bytes) -> bytes:
    """Without its zero bytes and its byte-order mark, UTF-16 reads well enough to be recognized."""
    return data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")


def reason_by_content(value: Any) -> str:
    """What a document with apiVersion and kind is if no cluster ever gets it, or ""."""
    api_version, kind = (str(dig(value, each)) for each in ("apiVersion", "kind"))
    if api_version.partition("/")[0] in _TEST_GROUPS or _has_expressions(value):
        return TESTS
    if _SETTINGS.fullmatch(api_version) or (api_version, kind) == ("v1", "Config"):
        return SETTINGS
    return TEMPLATES if PLACEHOLDER.search(api_version + kind) or _is_simple_schema(value) else ""


def _is_simple_schema(value: Any) -> bool:
    """Whether a document is an input of `xrd generate`: it looks like an XR, with types in place of values."""
    types = [_SIMPLE_TYPE.fullmatch(str(each)) for each in _leaves(dig(value, "spec"))]
    if sum(map(bool, types)) * 2 <= len(types):
        return False
    # The other values may name types of the author's own. An XR, too, can have the value `string`.
    return "metadata" not in value or any(each and each[3] for each in types)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for each in value.values():
            yield from _leaves(each)
    else:
        yield value


def is_rendered_composite(value: Any) -> bool:
    """Whether a document is an XR as `render` prints it: with conditions, and without the spec that it was given."""
    spec = dig(value, "spec") or {}
    has_conditions = bool(dig(value, "status", "conditions"))
    return has_conditions and isinstance(spec, dict) and spec.keys() <= {"crossplane", "resourceRefs"}


def _has_expressions(value: Any, depth: int = 4) -> bool:
    """Whether a name or a key near the top is one of Chainsaw's expressions, such as `(length(items))`."""
    if not (isinstance(value, dict) and depth):
        return False
    words = [*value, str(dig(value, "metadata", "name"))]
    return any(map(_EXPRESSION.fullmatch, words)) or any(
        _has_expressions(each, depth - 1) for each in value.values()
    )


@dataclass(frozen=True, slots=True)
class Patch:
    """A change that a kustomization makes to objects."""

    kind: str
    name: str
    """Empty if it applies to every object of the kind."""
    body: Obj | None
    """None for a list of operations."""


@dataclass(slots=True)
class Roles:
    """What the other tools' files say about the files that they name. Paths are real paths."""

    reasons: dict[str, str] = field(default_factory=dict)
    partial: set[str] = field(default_factory=set)
    """Files whose objects may leave out required fields."""
    patches: list[Patch] = field(default_factory=list)

    def learn(self, file: Path, documents: dict[str, list[Any]]) -> None:
        """`documents` has the values of each file that could be read."""
        for value in documents.get(os.path.realpath(file), ()):
            group = str(dig(value, "apiVersion")).partition("/")[0]
            if file.name in KUSTOMIZATIONS or group == "kustomize.config.k8s.io":
                self._learn_kustomization(file.parent, value, documents)
            elif group in _TEST_GROUPS:
                self._learn_test(file.parent, value)
        if _is_assertion(file) and os.path.realpath(file) not in self.partial:
            # kuttl merges a step's objects into those of the steps before.
            steps = (each for each in file.parent.iterdir() if _STEP.fullmatch(each.name))
            self.partial |= set(map(os.path.realpath, steps))

    def _learn_kustomization(self, folder: Path, value: Any, documents: dict[str, list[Any]]) -> None:
        for key in ("patches", "patchesStrategicMerge", "patchesJson6902"):
            for entry in _items(dig(value, key)):
                given = entry if isinstance(entry, str) else dig(entry, "path") or dig(entry, "patch")
                bodies = [body for file in _named(folder, given) for body in documents.get(file, ())]
                self.reasons |= dict.fromkeys(_named(folder, given), KUSTOMIZE)
                with suppress(SailplaneError):
                    bodies = bodies or [load(str(given))]
                self.patches += (_patch(body, dig(entry, "target")) for body in bodies)
        generators = [*_items(dig(value, "configMapGenerator")), *_items(dig(value, "secretGenerator"))]
        inputs = [
            str(each).rpartition("=")[2] for entry in generators for each in _items(dig(entry, "files"))
        ]
        inputs += [dig(each, "valuesFile") for each in _items(dig(value, "helmCharts"))]
        inputs += [each for key in ("transformers", "generators") for each in _items(dig(value, key))]
        self.reasons |= {file: KUSTOMIZE for each in inputs for file in _named(folder, each)}

    def _learn_test(self, folder: Path, value: Any, key: str = "") -> None:
        if isinstance(value, str):
            if key in (
                "assert",
                "error",
                "errors",
                "patch",
                "update",
                "delete",
                "object",
                "inventory",
                "snapshot",
            ):
                self.reasons |= dict.fromkeys(_named(folder, value), TESTS)
            elif key in ("apply", "observed"):
                self.partial |= set(_named(folder, value))
        for name, item in value.items() if isinstance(value, dict) else ():
            self._learn_test(folder, item, key if name == "file" else name)
        for item in _items(value):
            self._learn_test(folder, item, key)


def _patch(body: Any, target: Any) -> Patch:
    kind = dig(target or body, "kind") or ""
    name = str(dig(target or dig(body, "metadata"), "name") or "")
    is_pattern = not re.fullmatch(r"[\w.:-]+", name)
    return Patch(str(kind), "" if is_pattern else name, body if isinstance(body, dict) else None)


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _named(folder: Path, written: Any) -> Iterator[str]:
    """The files that a path, or a pattern in its last part, names."""
    if isinstance(written, str) and written and "\n" not in written:
        with suppress(OSError, ValueError):
            path = folder / written
            found = path.parent.glob(path.name) if "*" in path.name else [path]
            yield from (os.path.realpath(each) for each in found if each.is_file())
