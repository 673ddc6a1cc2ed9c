"""What to do about AWS's errors, in the terms of a manifest. `Access.with_hint` has the cures for a refused login."""

import re
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Network

from sailplane.api.objects import Ref

# The first pattern that matches gives the cure. A cure can use its named groups.
_CURES = (
    (r"InvalidSubnet\.Range", "Set spec.forProvider.cidrBlock to a range from /16 to /28 within its VPC's"),
    (
        r"InvalidSubnet\.Conflict",
        "Set spec.forProvider.cidrBlock to a range that no other subnet of the VPC has",
    ),
    (r"InvalidVpc\.Range", "Set spec.forProvider.cidrBlock to a range from /16 to /28"),
    (
        r"BucketAlreadyExists",
        "Choose another name, in metadata.name or the annotation crossplane.io/external-name: all of AWS shares the "
        "names of buckets, and another account has this one",
    ),
    (
        r"InvalidBucketName|validating S3 Bucket .* name: ",
        "Choose a name of 3 to 63 lower-case letters, digits, dots and hyphens, in metadata.name or the annotation "
        "crossplane.io/external-name",
    ),
    (
        r"invalid queue name",
        "Set spec.forProvider.name to at most 80 letters, digits, hyphens and underscores. The name of a FIFO queue, "
        "and of no other, ends in .fifo",
    ),
    (
        r"BucketNotEmpty",
        "Empty the bucket, or set spec.forProvider.forceDestroy to true to delete its content too",
    ),
    (
        r"RepositoryNotEmpty",
        "Delete its images, or set spec.forProvider.forceDelete to true to delete them too",
    ),
    (
        r"DependencyViolation|DeleteConflict",
        "Delete what still uses it in AWS, which may have been made outside this control plane. To keep the resource "
        "instead, take Delete out of spec.managementPolicies",
    ),
    (
        r"not authorized to perform:? (?P<action>[\w-]+:\w+)",
        "Grant {action} to the identity of the {config}",
    ),
)


def with_hint(error: str, config: Ref) -> str:
    for pattern, cure in _CURES:
        if found := re.search(pattern, error):
            return f"{error.rstrip('. ')}. {cure.format(config=config, **found.groupdict())}"
    return error


def subnet_cure(block: str, vpc: str, ranges: Sequence[str]) -> str:
    """The cure for a subnet that lies outside its VPC, or "" if it does not: AWS has one code for a wrong size too."""
    with suppress(ValueError):
        if ranges and not any(
            IPv4Network(block, strict=False).subnet_of(IPv4Network(each)) for each in ranges
        ):
            return f"Set spec.forProvider.cidrBlock to a range within {' or '.join(ranges)}, which its VPC {vpc} has"
    return ""
