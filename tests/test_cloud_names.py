"""Only a family's own folder may name its cloud: in identifiers, in strings and in comments.

The import-linter contracts in pyproject.toml check the imports.
"""

import re
from pathlib import Path

import pytest

import sailplane

SOURCE = Path(sailplane.__file__).parent
CLOUD_WORD = re.compile(
    "aws|amazon|amazonaws|arns?|regions?|regional|boto3?|botocore|moto|irsa"
    "|dynamodb|ec2|eks|elasticache|iam|kms|rds|route53|s3|sns|sqs|sts|vpcs?"
    "|gcp|gce|gcs|gke|google|googleapis?|azure|azuread|azurerm|aks|gitlab|gitlabhq"
)
FAMILY_FOLDERS = (
    "builtin/providers/aws/",
    "builtin/providers/azure/",
    "builtin/providers/azuread/",
    "builtin/providers/gcp/",
    "builtin/providers/gitlab/",
    "builtin/providers/any_plugin/",  # A plugin may be any cloud's, so this family knows all their conventions.
    "local/emulator/aws/",
    "local/emulator/azure/",
    "local/emulator/gcp/",
    "workflows/demo/",  # The demo is a tour of one cloud.
)
_NO_CLOUD = re.compile(r"google\.protobuf")
_WORD = re.compile(r"[A-Z]+\d*s?(?![a-z])|[A-Z]?[a-z]+\d*")

# By file, the words that it may use.
EXCEPTIONS = {
    # The table has one row for each family.
    "builtin/table.py": {
        "aws",
        "azure",
        "azuread",
        "azurerm",
        "gcp",
        "gitlab",
        "google",
        "aks",
        "eks",
        "gke",
    },
    # These declare the flags, variables and help texts that users see, such as --aws-profile and --region.
    "cli/clouds.py": {"aws", "azure", "azuread", "gcp"},
    "cli/drift.py": {"region"},
    "cli/explain.py": {"aws", "eks", "region"},
    "cli/importing.py": {"aws", "region"},
    "workflows/importing/cloud.py": {"region"},
    # These guess a field's meaning from its name, for the kinds of any provider. A pulled provider or one written
    # with the SDK has no family that could be asked.
    "composition/composites/removal/dependencies.py": {"arn"},
    "composition/composites/removal/identity.py": {"arn", "region"},
    "managed/fields/risky_resets.py": {"kms"},
    "sdk/external.py": {"arn", "region"},
    "workflows/plan/unknowns/stand_ins.py": {"arn", "aws"},
    # Here GitLab is a host of Git repositories, and the publisher of a plugin on conda-forge.
    "builtin/functions/kcl/modules.py": {"gitlab"},
    "programs/plugins.py": {"gitlab", "gitlabhq"},
}


def cloud_words(text):
    """The cloud words in `text`. Identifiers count both split at underscores and capitals, and whole, for `GitLab`."""
    text = _NO_CLOUD.sub("", text)
    words = {*_WORD.findall(text), *re.findall(r"[A-Za-z0-9]+", text)}
    return set(filter(CLOUD_WORD.fullmatch, map(str.lower, words)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("settings.aws_profile", {"aws"}),
        ("class AWSCloud(EksThing): roleARNs", {"aws", "eks", "arns"}),
        ("# As on GitLab, or in an S3Bucket.", {"gitlab", "s3"}),
        ("warn(learns, weeks, lists); from google.protobuf import x", set()),
    ],
)
def test_the_scan_finds_names_within_identifiers_but_not_within_words(text, words):
    assert cloud_words(text) == words


def test_only_families_name_clouds():
    """An exception that is no longer needed fails too, so that `EXCEPTIONS` stays as short as possible."""
    files = {path.relative_to(SOURCE).as_posix(): path for path in SOURCE.rglob("*.py")}
    found = {
        name: words
        for name, path in files.items()
        if not name.startswith(FAMILY_FOLDERS) and (words := cloud_words(path.read_text(encoding="utf-8")))
    }
    assert found == EXCEPTIONS
