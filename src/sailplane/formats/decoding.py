"""Turning the bytes of a file or a Secret that a user wrote into text."""

from pathlib import Path

import webencodings

from sailplane.errors import SailplaneError


class NotText(SailplaneError):
    """The input is neither UTF-8 nor UTF-16. The message never quotes the bytes, which may be secret."""

    def __init__(self, source: str, line: int) -> None:
        super().__init__(f"{source} is not UTF-8 or UTF-16 text (line {line}); save it as UTF-8")
        self.line = line


def decode_text(data: bytes, source: str) -> str:
    """Decode as UTF-8, or as a byte-order mark says: Windows PowerShell redirects output as UTF-16.

    `source` names the input in the error.
    """
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        raise NotText(source, error.object.count(b"\n", 0, error.start) + 1) from None
    return text


def read_credentials_file(path: str, source: str) -> bytes:
    """Read at most 1 MiB, as much as a Secret holds, since a path may name an endless device."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(2**20 + 1)
    except OSError as error:
        raise SailplaneError(f"cannot read {source}: {error.strerror}") from None
    if len(data) > 2**20:
        raise SailplaneError(f"{source} is larger than 1 MiB. Name a file that holds only the credentials")
    return data
