"""Downloads pinned programs into a cache that all of a user's control planes share.

A program's folder is renamed into place after the download is verified and unpacked, so the cache never holds a partial
program. A file lock keeps other processes from downloading the same program meanwhile.
"""

import asyncio
import os
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.programs.folders import cache_folder, explaining_disk_errors
from sailplane.programs.sources import CondaBuild, CondaVersion, LocalArchive, Pin, Source

OWN_FOLDER = "SAILPLANE_PROGRAMS_DIR"
_LARGEST_UNPACKED = 4 << 30


async def fetch(pin: Pin) -> Path:
    """The path of the pin's executable, downloaded if need be."""
    by_hand = f"put {pin.name} {pin.version} in a folder and name that in {OWN_FOLDER}"
    return users_copy(pin) or await fetch_exactly(pin, by_hand)


def is_cached(pin: Pin) -> bool:
    return pin.source is not None and (cache_folder() / "programs" / pin.source.key / pin.name).is_file()


async def fetch_exactly(
    pin: Pin, by_hand: str = "put it in a folder and name that in --terraform-mirror"
) -> Path:
    """Like `fetch`, but ignores a copy in SAILPLANE_PROGRAMS_DIR, whose version is unknown."""
    source = pin.source
    if source is None:
        raise SailplaneError(f"there is no download of {pin.name} for this kind of computer; {by_hand}")
    folder = cache_folder() / "programs" / source.key
    executable = folder / pin.name
    with explaining_disk_errors(cache_folder(), "SAILPLANE_CACHE_DIR"):
        if not executable.is_file():
            await _install(pin, source, folder, by_hand)
    return executable


def users_copy(pin: Pin) -> Path | None:
    named = os.environ.get(OWN_FOLDER)
    if not named:
        return None
    folder = Path(named).expanduser().absolute()
    if not folder.is_dir():
        raise SailplaneError(f"{OWN_FOLDER} names {folder}, which is not a folder; correct it or unset it")
    executable = folder / pin.name
    if not executable.is_file():
        return None
    if not os.access(executable, os.X_OK):
        raise SailplaneError(f"{executable} is not executable; allow that with chmod +x")
    return executable


async def _install(pin: Pin, source: Source, folder: Path, by_hand: str) -> None:
    from filelock import AsyncFileLock

    from sailplane.programs import progress, transfer

    partial = folder.with_name(f".{folder.name}.partial")
    folder.parent.mkdir(parents=True, exist_ok=True)
    async with AsyncFileLock(folder.with_name(f".{folder.name}.lock")):
        if (folder / pin.name).is_file():
            return
        partial.mkdir(exist_ok=True)
        origin = ""
        try:
            if isinstance(source, LocalArchive):
                archive = source.path
            else:
                download = await source.locate(partial)
                archive, origin = partial / download.file_name, f" from {download.url}"
                with progress.showing(f"{pin.name} {pin.version}") as report:
                    await transfer.download(download.url, download.sha256, archive, report)
        except transfer.TransferFailed as error:
            raise SailplaneError(
                f"cannot download {pin.name}{origin}: {error}; check the network and "
                f"HTTPS_PROXY and try again (it resumes), or {by_hand}"
            ) from error
        await asyncio.to_thread(_keep_programs, source, archive, partial / "scratch", folder)
        shutil.rmtree(partial)


def _keep_programs(source: Source, archive: Path, scratch: Path, folder: Path) -> None:
    unpacked, kept = scratch / "unpacked", scratch / "kept"
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        unpacked.mkdir(parents=True)
        kept.mkdir()
        _unpack(source, archive, unpacked)
        for name, pattern in source.programs.items():
            found = next((path for path in unpacked.glob(pattern) if path.is_file()), None)
            if found is None:
                raise SailplaneError(f"{archive.name} does not hold {name}; name a copy with {OWN_FOLDER}")
            found.chmod(0o755)
            with found.rename(kept / name).open("rb") as file:
                os.fsync(file.fileno())
        shutil.rmtree(folder, ignore_errors=True)
        kept.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _unpack(source: Source, archive: Path, into: Path) -> None:
    if isinstance(source, CondaBuild | CondaVersion):
        from rattler.package_streaming import extract

        try:
            extract(archive, into)
        except Exception as error:  # rattler's errors have no common class, and no errno.
            free = shutil.disk_usage(into).free / 1e6
            raise SailplaneError(
                f"cannot unpack {archive} ({error}) with {free:.0f} MB left on its disk; "
                "free some space, or choose another folder with SAILPLANE_CACHE_DIR"
            ) from error
    elif archive.name.endswith(".zip"):
        _unpack_zip(archive, into)
    elif archive.name.endswith(".tar.gz"):
        _unpack_tar(archive, into)
    else:
        shutil.copyfile(archive, into / archive.name)


def _unpack_zip(archive: Path, into: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as zipped:
            if sum(each.file_size for each in zipped.infolist()) > _LARGEST_UNPACKED:
                raise SailplaneError(f"{archive.name} holds more than {_LARGEST_UNPACKED >> 30} GiB")
            zipped.extractall(into)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise SailplaneError(f"cannot unpack {archive.name}: {error}") from None


def _unpack_tar(archive: Path, into: Path) -> None:
    """Extract only regular files, all directly into `into`, so that no member's path or link can escape it."""
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.isfile() and (content := tar.extractfile(member)):
                with (into / Path(member.name).name).open("wb") as file:
                    shutil.copyfileobj(content, file)
