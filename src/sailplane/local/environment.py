"""Environment variables for what runs on, or talks to, an embedded control plane."""

import os
from collections.abc import Mapping

from sailplane.local.ports import HOST


def emulator_variables(url: str) -> dict[str, str]:
    """What points an AWS client at the emulator."""
    return {
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "emulated",
        "AWS_SECRET_ACCESS_KEY": "emulated",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def without_cloud_access(inherited: Mapping[str, str]) -> dict[str, str]:
    """Drop credentials and proxies, and hide the files in which AWS's libraries would find more."""
    kept = {
        name: value
        for name, value in inherited.items()
        if not name.upper().startswith(("AWS_", "TF_AWS_")) and not name.upper().endswith("_PROXY")
    }
    files = ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG")
    return kept | dict.fromkeys(files, os.devnull)


def controller_environment(inherited: Mapping[str, str], emulator_url: str | None) -> dict[str, str]:
    if emulator_url:
        return without_cloud_access(inherited) | emulator_variables(emulator_url)
    exempt = ",".join(filter(None, [inherited.get("no_proxy") or inherited.get("NO_PROXY"), HOST]))
    return {**inherited, "no_proxy": exempt, "NO_PROXY": exempt}
