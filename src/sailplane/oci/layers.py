"""Reads and unpacks image layers, which are untrusted input."""

import os
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from sailplane.errors import SailplaneError

_MAX_MEMBERS = 500_000
_MAX_LINKS = 40
_ZSTD = b"\x28\xb5\x2f\xfd"
_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"


def read_member(layer: Path, name: str, limit: int, layer_limit: int) -> bytes | None:
    content = None
    with _opened(layer) as tar:
        for member, parts in _members(tar, layer_limit):
            if parts == (name,) and member.isfile() and (file := tar.extractfile(member)):
                if member.size > limit:
                    raise SailplaneError(f"its {name} is larger than {limit >> 20} MiB")
                content = file.read()
    return content


def unpack(layer: Path, root: Path, limit: int, *, keeps_links: bool) -> None:
    """Unpack a layer on top of the files in `root`. Owners, devices and set-ID bits are left out."""
    with _opened(layer) as tar:
        written: set[Path] = set()
        for member, parts in _members(tar, limit):
            if not parts:
                continue
            folder = inside(root, "/".join(parts[:-1]))
            folder.mkdir(parents=True, exist_ok=True)
            if parts[-1] == _OPAQUE:
                for entry in set(folder.iterdir()) - written:
                    _remove(entry)
            elif parts[-1].startswith(_WHITEOUT):
                if (hidden := parts[-1].removeprefix(_WHITEOUT)) in ("", ".", ".."):
                    raise _escape_error(member.name)
                _remove(folder / hidden)
            elif keeps_links or member.isfile() or member.isdir():
                written.add(folder / parts[-1])
                _write(tar, member, folder / parts[-1], root)


def inside(root: Path, path: str) -> Path:
    """Resolve `path` as a process chrooted to `root` would, so that no symlink can escape `root`."""
    pending, done, links = list(reversed(path.split("/"))), list[str](), 0
    while pending:
        part = pending.pop()
        if part == "..":
            del done[-1:]
        elif part in ("", "."):
            continue
        elif (here := root.joinpath(*done, part)).is_symlink():
            if (links := links + 1) > _MAX_LINKS:
                raise SailplaneError(f"the links at {path[:200]!r} form a loop")
            target = str(here.readlink())
            done = [] if target.startswith("/") else done
            pending += reversed(target.split("/"))
        else:
            done.append(part)
    return root.joinpath(*done)


@contextmanager
def _opened(layer: Path) -> Iterator[tarfile.TarFile]:
    with layer.open("rb") as file:
        if file.read(4) == _ZSTD:
            raise SailplaneError("a layer is compressed with zstd. Build the image with gzip")
    try:
        with tarfile.open(layer, "r:*") as tar:
            yield tar
    except (tarfile.TarError, zlib.error, EOFError, ValueError) as error:
        raise SailplaneError(f"a layer is not a whole tar archive: {str(error).splitlines()[0]}") from None


def _members(tar: tarfile.TarFile, limit: int) -> Iterator[tuple[tarfile.TarInfo, tuple[str, ...]]]:
    size = 0
    for count, member in enumerate(tar):
        if (size := size + member.size) > limit or count > _MAX_MEMBERS:
            raise SailplaneError(f"a layer unpacks to more than {limit >> 20} MiB or {_MAX_MEMBERS} files")
        parts = PurePosixPath(member.name.lstrip("/")).parts
        if ".." in parts:
            raise _escape_error(member.name)
        yield member, parts


def _escape_error(name: str) -> SailplaneError:
    return SailplaneError(f"a layer holds the path {name[:200]!r}, which leaves its folder")


def _write(tar: tarfile.TarFile, member: tarfile.TarInfo, path: Path, root: Path) -> None:
    if member.isdir() and path.is_dir() and not path.is_symlink():
        return
    _remove(path)
    if member.isdir():
        path.mkdir()
    elif member.issym():
        path.symlink_to(member.linkname)
    elif member.islnk():
        os.link(inside(root, member.linkname), path)
    elif member.isfile() and (content := tar.extractfile(member)):
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
        path.chmod(0o755 if member.mode & 0o111 else 0o644)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
