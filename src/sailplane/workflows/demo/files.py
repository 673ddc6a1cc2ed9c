"""The demo's manifests, and the commands that use them."""

import shlex
import shutil
from pathlib import Path

from sailplane.errors import SailplaneError

PLATFORM, NETWORK = "platform", "network.yaml"


def copy_to(folder: Path) -> None:
    try:
        shutil.copytree(Path(__file__).with_name("network"), folder, copy_function=shutil.copyfile)
    except FileExistsError:
        raise SailplaneError(f"{folder} exists already; give --copy-to the name of a new folder") from None
    except OSError as error:
        raise SailplaneError(
            f"cannot write {folder}: {error.strerror or error}; choose another folder"
        ) from None
    # The copies of folders have the modes of the originals, which a system's package manager may have made read-only.
    for each in (folder, folder / PLATFORM):
        each.chmod(each.stat().st_mode | 0o700)


def commands_for(folder: Path) -> list[str]:
    platform, network = (shlex.quote(str(folder / name)) for name in (PLATFORM, NETWORK))
    return [
        f"sailplane up --emulate aws --detach -f {platform}",
        f"sailplane plan -f {network}",
        f"sailplane apply -f {network} --wait",
        'eval "$(sailplane env)"',
        "kubectl get managed",
        f"sailplane delete -f {network} --wait",
        "sailplane down",
    ]
