"""Sprig's functions for base64 and base32. For input that cannot be decoded, Go's error is the result."""

import base64
import string
from collections.abc import Callable

from sailplane.formats.gotemplate.running import Run
from sailplane.formats.gotemplate.values import Callee, Tolerated

_DIGITS_64 = f"{string.ascii_letters}{string.digits}+/".encode()
_DIGITS_32 = f"{string.ascii_uppercase}234567".encode()


def _bad_byte_64(data: bytes) -> int:
    """The offset that Go blames in text that is not base64. It skips line breaks, but counts them."""
    end = len(data) - len(data.lstrip(_DIGITS_64 + b"\r\n"))
    digits = (end - data.count(b"\r", 0, end) - data.count(b"\n", 0, end)) % 4
    if end == len(data):
        return end - digits
    if data[end : end + 1] != b"=" or digits < 2:
        return end
    end = _after_breaks(data, end + 1)
    if digits == 3 or end == len(data):
        return end
    return _after_breaks(data, end + 1) if data[end : end + 1] == b"=" else end - 1


def _after_breaks(data: bytes, start: int) -> int:
    return len(data) - len(data[start:].lstrip(b"\r\n"))


def _bad_byte_32(data: bytes) -> int:
    """The offset that Go blames in text that is not base32, once the line breaks are taken out."""
    data = data.translate(None, b"\r\n")
    rest = data.lstrip(_DIGITS_32)
    end = len(data) - len(rest)
    if not rest:
        return end - end % 8
    if rest[:1] != b"=" or end % 8 < 2 or len(rest) > 8:
        return end
    if len(rest) + end % 8 < 8:
        return len(data)
    padding = len(rest) - len(rest.lstrip(b"="))
    return end + padding - 1 if padding + end % 8 < 8 else end


def _decoder(name: str, decode: Callable[[bytes], bytes], bad_byte: Callable[[bytes], int]) -> Callee:
    def decoded(run: Run, text: str) -> str:
        data = text.encode(errors="replace")
        try:
            result = decode(data.translate(None, b"\r\n"))
        except ValueError:
            raise Tolerated.as_text(
                f"the text is not {name}", f"illegal {name} data at input byte", bad_byte(data)
            ) from None
        if "\ufffd" in (shown := result.decode(errors="replace")):
            run.binaries[id(shown)] = shown, result
        return shown

    return Callee("s", decoded, needs_run=True)


def _encoder(encode: Callable[[bytes], bytes]) -> Callee:
    def encoded(run: Run, text: str) -> str:
        return encode(run.binaries[id(text)][1] if id(text) in run.binaries else text.encode()).decode()

    return Callee("s", encoded, needs_run=True)


def _strictly_64(data: bytes) -> bytes:
    # Some versions of Python let padding pass after a whole group, which Go does not.
    if len(data) % 4 or data.endswith(b"==="):
        raise ValueError
    return base64.b64decode(data, validate=True)


def _leniently_32(data: bytes) -> bytes:
    """Go ignores a few bytes after complete padding."""
    end = len(data) - len(data.lstrip(_DIGITS_32))
    return base64.b32decode(data[: end + -end % 8] if end % 8 and len(data) - end <= 8 else data)


FUNCTIONS = {
    "b64enc": _encoder(base64.b64encode),
    "b32enc": _encoder(base64.b32encode),
    "b64dec": _decoder("base64", _strictly_64, _bad_byte_64),
    "b32dec": _decoder("base32", _leniently_32, _bad_byte_32),
}
