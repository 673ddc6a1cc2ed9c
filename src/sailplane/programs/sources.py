"""A `Pin` is a program, its version, and the source from which this platform downloads it.

Every source has three members. `programs` maps the name of each executable to a glob that finds it in the unpacked
download. `key` names its folder in the cache. `locate`, on remote sources, returns the URL and the expected SHA-256.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sailplane.errors import SailplaneError

CHANNEL = "conda-forge"


class NotListed(SailplaneError):
    """The channel has no such version."""


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    saved_as: str = ""

    @property
    def file_name(self) -> str:
        return self.saved_as or self.url.rpartition("/")[2]


@dataclass(frozen=True)
class CondaBuild:
    """One file on conda-forge, whose checksum is recorded here."""

    subdir: str
    file_name: str
    sha256: str
    programs: Mapping[str, str]

    @property
    def key(self) -> str:
        return f"{self.file_name.removesuffix('.conda').removesuffix('.tar.bz2')}-{self.subdir}"

    async def locate(self, scratch: Path) -> Download:
        import rattler

        channel = rattler.Channel(CHANNEL).base_url.rstrip("/")
        return Download(f"{channel}/{self.subdir}/{self.file_name}", self.sha256)


@dataclass(frozen=True)
class CondaVersion:
    """The latest build of one version on conda-forge, checked by the checksum in the channel's index."""

    subdir: str
    package: str
    version: str
    programs: Mapping[str, str]

    @property
    def key(self) -> str:
        return f"{self.package}-{self.version}-{self.subdir}"

    async def locate(self, scratch: Path) -> Download:
        import rattler

        from sailplane.programs.transfer import TransferFailed

        spec = f"{self.package} =={self.version}"
        try:
            gateway = rattler.Gateway(cache_dir=scratch / "index")
            found = await gateway.query([CHANNEL], [self.subdir], [spec], recursive=False)  # type: ignore[list-item]
        except Exception as error:  # rattler's errors have no common class.
            raise TransferFailed(f"cannot read the index of {CHANNEL}: {error}") from error
        records = [record for records in found for record in records]
        for record in sorted(records, key=lambda record: -record.build_number):
            if record.sha256:
                return Download(record.url, record.sha256.hex())
        raise NotListed(f"{CHANNEL} does not list {self.package} {self.version} for {self.subdir}")


@dataclass(frozen=True)
class Release:
    """The maker's own download (an archive or a bare executable), checked by the checksum it publishes."""

    key: str
    url: str
    checksums_url: str
    programs: Mapping[str, str]

    async def locate(self, scratch: Path) -> Download:
        from sailplane.programs.transfer import published_checksum

        return Download(self.url, await published_checksum(self.checksums_url, self.url.rpartition("/")[2]))


@dataclass(frozen=True)
class LocalArchive:
    path: Path
    sha256: str
    programs: Mapping[str, str]

    @property
    def key(self) -> str:
        return f"{self.path.stem}-{self.sha256[:16]}"


class Remote(Protocol):
    @property
    def key(self) -> str: ...

    @property
    def programs(self) -> Mapping[str, str]: ...

    async def locate(self, scratch: Path) -> Download: ...


Source = Remote | LocalArchive


@dataclass(frozen=True)
class Pin:
    name: str
    version: str
    source: Source | None
    """None on a platform that has no download."""
