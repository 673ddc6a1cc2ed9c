"""Replaces the text of a file that a user wrote."""

import codecs
import shutil
import tempfile
from pathlib import Path

from sailplane.errors import SailplaneError

_ENCODINGS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def rewrite(file: Path, text: str) -> None:
    """The file keeps its encoding and its mode. A full disk or a crash leaves the old text whole."""
    try:
        with file.open("r+b") as opened:  # A rename would replace a file that may not be written, too.
            start = opened.read(3)
        mark = next((each for each in _ENCODINGS if start.startswith(each)), b"")
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".sailplane-") as scratch:
            (draft := Path(scratch, file.name)).write_bytes(mark + text.encode(_ENCODINGS.get(mark, "utf-8")))
            shutil.copymode(file, draft)
            draft.replace(file)
    except OSError as error:
        raise SailplaneError(f"cannot write {file}: {error.strerror}") from None
