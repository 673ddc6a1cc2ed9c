"""The file of a saved plan: JSON, with a format version and a checksum."""

import hashlib
from pathlib import Path
from typing import Annotated, Any

import msgspec

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import NotText, decode_text
from sailplane.programs.folders import write_private
from sailplane.workflows.plan.results import Plan

FORMAT = "sailplane-plan"
VERSION = 1
MAX_BYTES = 256 * 2**20
MOST_DIGESTS = 8
PLAN_AGAIN = "Make a new one with `sailplane plan --out`."


class Input(msgspec.Struct, omit_defaults=True):
    """An object of the files."""

    source: str
    line: int
    object: Obj
    withheld: list[list[str | int]] = []
    """The paths at which `object` lacks a secret value."""


class Digest(msgspec.Struct):
    """A slow hash of the secret values of some objects."""

    subjects: list[str]
    scrypt: str


Digests = Annotated[list[Digest], msgspec.Meta(max_length=MOST_DIGESTS)]


class Settings(msgspec.Struct, rename="camel"):
    namespace: str
    crossplane_namespace: str
    refresh: bool
    delete: bool
    trusted_files: bool
    """Says only that `apply` needs the flag too, as does `had_source_dir`. A file must grant itself nothing."""
    had_source_dir: bool


class Cluster(msgspec.Struct):
    identity: str
    name: str
    """For messages only: two machines may reach one cluster under different names."""


class SavedPlan(msgspec.Struct, rename="camel"):
    cluster: Cluster
    settings: Settings
    plan: Plan
    inputs: list[Input] = []
    salt: str = ""
    withheld_values: Digests = []
    """Of the values that `inputs` lack."""
    hidden_values: Digests = []
    """Of the values that `plan` does not show."""
    unstable: list[tuple[str, str]] = []
    """The subject and path of each value that is new in every plan, such as a template's random text."""


def check_writable(path: Path) -> None:
    """Fail before the work of a plan. Writing replaces the file, which must not happen to a device or a pipe."""
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise SailplaneError(f"cannot save the plan as {path}: --out needs the name of a regular file")
    if not path.parent.is_dir():
        raise SailplaneError(f"cannot save the plan as {path}: there is no folder {path.parent}")


def write(path: Path, saved: SavedPlan) -> None:
    content = as_plain(saved)
    whole = {"format": FORMAT, "version": VERSION, "checksum": _checksum(content), "content": content}
    data = msgspec.json.format(msgspec.json.encode(whole), indent=1) + b"\n"
    if len(data) > MAX_BYTES:
        raise SailplaneError(
            f"the saved plan would have over {MAX_BYTES >> 20} MiB. Plan fewer files at a time."
        )
    try:
        write_private(path.resolve(), data)
    except OSError as error:
        raise SailplaneError(f"cannot save the plan as {path}: {error.strerror}") from None


def read(path: Path) -> SavedPlan:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SailplaneError(f"cannot read the saved plan {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise SailplaneError(f"{path} is not a saved plan: it has over {MAX_BYTES >> 20} MiB")
    try:
        whole = msgspec.json.decode(decode_text(data, str(path)))
    except (NotText, msgspec.DecodeError, RecursionError):
        if FORMAT.encode() in data[:100]:
            raise damaged(path, "it is cut short, or is no longer JSON") from None
        whole = None
    if not (isinstance(whole, dict) and whole.get("format") == FORMAT):
        raise SailplaneError(
            f"{path} is not a saved plan, or is damaged. --plan takes the file that `sailplane plan --out` writes, "
            "and not what that command prints. Manifests go with -f."
        )
    return _content_of(whole, path)


def _content_of(whole: Obj, path: Path) -> SavedPlan:
    version = whole.get("version")
    if type(version) is not int or version < 1:
        raise damaged(path, "it has no valid version")
    if version > VERSION:
        raise SailplaneError(
            f"the saved plan {path} has a newer format, version {version}, and this Sailplane reads version {VERSION}. "
            "Apply it with the Sailplane that made it, or plan again with this one."
        )
    try:
        if whole.get("checksum") != _checksum(whole.get("content")):
            raise damaged(path, "its checksum does not match its content")
        return msgspec.convert(whole.get("content"), SavedPlan)
    except (msgspec.ValidationError, RecursionError) as error:
        raise damaged(path, str(error)) from None


def damaged(path: Path, why: str) -> SailplaneError:
    return SailplaneError(f"the saved plan {path} is damaged: {why}. {PLAN_AGAIN}")


def as_plain(value: Any) -> Any:
    """The value as it reads after a trip through the file."""
    return msgspec.json.decode(canonical(value))


def canonical(value: Any) -> bytes:
    return msgspec.json.encode(value, enc_hook=str, order="deterministic")


def _checksum(content: Any) -> str:
    """It covers the values and not the bytes, so that a file survives other line endings or indentation."""
    return f"sha256:{hashlib.sha256(canonical(content)).hexdigest()}"
