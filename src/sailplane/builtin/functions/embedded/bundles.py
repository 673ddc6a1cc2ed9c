"""A bundle is an unchanging copy of a function's source and of the models that it imports, named by its digest.

What is slow to make, such as a Go binary or a folder of installed wheels, is a bundle too. It is named by the digest of
what it is made from, so that it is made only once.

Bundles lie within the one folder that workers may read, in a subfolder to which no fetched module can be written. The
modification time of a bundle's folder is that of its last use.
"""

import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec

from sailplane.errors import SailplaneError
from sailplane.oci.settings import RegistrySettings
from sailplane.programs.folders import explaining_disk_errors, write_private

_HEADER, _FILES = "bundle.json", "src"
_DIGEST = re.compile("[0-9a-f]{64}")
_SOURCE_SUFFIXES = (".gotmpl", ".tmpl", ".k", ".py")
_GENERATED = {"model", "models", ".k8s"}
_HOUR = 3600
KEPT_SECONDS = 30 * 24 * _HOUR
MOST_BYTES = 2**30
SAFE_SECONDS = 2 * _HOUR
"""A bundle that was used this recently stays even if there are too many. A controller uses its own once an hour."""


@dataclass(frozen=True, slots=True)
class Bundle:
    folder: Path
    """The folder of its files."""
    language: str
    origin: str
    """The function's folder within its project, for messages."""
    needs: tuple[Path, ...] = ()
    """The folders of the other bundles that it cannot run without."""

    @property
    def is_confined(self) -> bool:
        return is_confined(self.language)


class _Header(msgspec.Struct, omit_defaults=True):
    language: str
    origin: str
    needs: tuple[str, ...] = ()


class _Pin(msgspec.Struct):
    owner: str
    digests: list[str]


def is_confined(language: str) -> bool:
    """Whether a function in this language can reach nothing of this machine but its request."""
    if language in ("kcl", "python"):
        from sailplane.sandbox.confinement import missing_protections

        return not missing_protections()
    return language == "templates"


def store(
    files: Mapping[str, bytes],
    language: str,
    origin: str,
    settings: RegistrySettings,
    needs: Iterable[str] = (),
) -> str:
    header = _Header(language, origin, tuple(needs))
    digest = _digest(header, files)
    if not _use(digest, settings):
        with _draft(digest, header, settings) as folder:
            write_files(files, folder)
    return digest


async def made(
    inputs: Mapping[str, bytes],
    make: Callable[[Path], Awaitable[None]],
    language: str,
    origin: str,
    settings: RegistrySettings,
) -> str:
    """Return the digest of the bundle whose folder `make` fills. It is called only if `inputs` are new."""
    header = _Header(language, origin)
    digest = _digest(header, inputs)
    if not _use(digest, settings):
        with _draft(digest, header, settings) as folder:
            await make(folder)
    return digest


def load(digest: str, settings: RegistrySettings) -> Bundle:
    if header := _DIGEST.fullmatch(digest) and _use(digest, settings):
        root = _root(settings)
        if all(_use(each, settings) for each in header.needs):
            needs = tuple(root / each / _FILES for each in header.needs)
            return Bundle(root / digest / _FILES, header.language, header.origin, needs)
    raise SailplaneError(
        f"its source is not in this machine's cache, {settings.cache_root}. "
        "Run `sailplane project run` again, with no other --cache-dir."
    )


@lru_cache(maxsize=64)
def source_text(bundle: Bundle) -> str:
    """All the source that the user wrote, for a look at what it mentions. Empty for a compiled function."""
    texts = []
    for parent, folders, names in os.walk(bundle.folder):
        folders[:] = sorted(set(folders) - _GENERATED)
        files = (Path(parent, name) for name in sorted(names) if name.endswith(_SOURCE_SUFFIXES))
        texts += [file.read_text("utf-8", "replace") for file in files]
    return "\n".join(texts)


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def pin(owner: Path, project: str, digests: Iterable[str], settings: RegistrySettings) -> None:
    """Keep these bundles while the control plane's folder `owner` exists, instead of the project's earlier ones."""
    owner = owner.absolute()
    name = hashlib.sha256(bytes(owner) + b"\0" + project.encode()).hexdigest()
    with explaining_disk_errors(settings.cache_root, "SAILPLANE_CACHE_DIR"):
        write_private(settings.section("pins") / name, msgspec.json.encode(_Pin(str(owner), list(digests))))


def remove_unused(settings: RegistrySettings, now: float) -> None:
    """Remove the bundles that are long unused, and then the least recently used ones that exceed `MOST_BYTES`."""
    pinned, room = _pinned(settings), MOST_BYTES
    used = {each: each.stat().st_mtime for each in _root(settings).iterdir() if _DIGEST.fullmatch(each.name)}
    for folder in sorted(used, key=used.__getitem__, reverse=True):
        room -= sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        # The time is read again, since another command may have begun to use the bundle meanwhile.
        idle = now - folder.stat().st_mtime
        if folder.name not in pinned and idle > (KEPT_SECONDS if room >= 0 else SAFE_SECONDS):
            # The folder is first moved away, so that nobody finds half a bundle.
            with tempfile.TemporaryDirectory(dir=settings.section("scratch")) as scratch:
                folder.rename(Path(scratch, "removed"))


def _pinned(settings: RegistrySettings) -> set[str]:
    digests = set()
    for file in settings.section("pins").glob("[!.]*"):
        found = msgspec.json.decode(file.read_bytes(), type=_Pin)
        if Path(found.owner).exists():
            digests.update(found.digests)
        else:
            file.unlink(missing_ok=True)
    headers = filter(None, (_header(each, settings) for each in digests))
    return digests.union(*(header.needs for header in headers))


def _digest(header: _Header, files: Mapping[str, bytes]) -> str:
    sums = sorted((os.fsencode(name), hashlib.sha256(data).digest()) for name, data in files.items())
    return hashlib.sha256(msgspec.json.encode((header, sums))).hexdigest()


def _header(digest: str, settings: RegistrySettings) -> _Header | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((_root(settings) / digest / _HEADER).read_bytes(), type=_Header)
    return None


def _use(digest: str, settings: RegistrySettings) -> _Header | None:
    """Note that the bundle is in use, and return its header. None if there is no such bundle."""
    with suppress(OSError):
        os.utime(_root(settings) / digest)
    return _header(digest, settings)


@contextmanager
def _draft(digest: str, header: _Header, settings: RegistrySettings) -> Iterator[Path]:
    """Yield an empty folder, which becomes the bundle's folder if the block succeeds."""
    with (
        explaining_disk_errors(settings.cache_root, "SAILPLANE_CACHE_DIR"),
        tempfile.TemporaryDirectory(dir=settings.section("scratch")) as scratch,
    ):
        (folder := Path(scratch, "bundle", _FILES)).mkdir(parents=True)
        yield folder
        (folder.parent / _HEADER).write_bytes(msgspec.json.encode(header))
        (root := _root(settings)).mkdir(exist_ok=True)
        # Another command may have stored the same bundle meanwhile.
        if not _header(digest, settings):
            shutil.rmtree(root / digest, ignore_errors=True)
            with suppress(OSError):
                folder.parent.rename(root / digest)
    # Cleaning up is retried an hour later, so its failure need not fail the command.
    with suppress(OSError, msgspec.DecodeError):
        stamp = root / "cleaned"
        if not stamp.exists() or time.time() - stamp.stat().st_mtime > _HOUR:
            stamp.touch()
            remove_unused(settings, time.time())


def _root(settings: RegistrySettings) -> Path:
    return settings.section("modules") / "bundles"
