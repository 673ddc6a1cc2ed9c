"""A misspelt region, caught before a call goes to a host that does not exist."""

import re

from sailplane.errors import SailplaneError

# By form rather than by list, so that a new region needs no new release.
_REGION = re.compile(
    r"(us|eu|ap|sa|ca|me|af|il|mx|cn|us-gov|us-iso[bf]?|eu-isoe|eusc-de)-(central|(north|south)?(east|west)|north|south)-[1-9]"
)


def check_region(region: str) -> None:
    if region and not _REGION.fullmatch(region):
        zone = f" That is a zone; its region is {region[:-1]}." if _REGION.fullmatch(region[:-1]) else ""
        raise SailplaneError(
            f"spec.forProvider.region is {region!r}, which is not an AWS region such as eu-west-1.{zone} "
            "For a private one, set skip_region_validation in the ProviderConfig."
        )
