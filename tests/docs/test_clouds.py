"""The counts and versions on the clouds' pages are those of the code."""

import re

import pytest

from sailplane.builtin.providers.aws.programs import AWS_PLUGIN
from sailplane.builtin.providers.azure.programs import AZURE_PLUGIN
from sailplane.builtin.providers.azuread.programs import AZUREAD_PLUGIN
from sailplane.builtin.providers.gcp.behaviour import normalization
from sailplane.builtin.providers.gcp.programs import GCP_PLUGIN
from scripts.live.cases import cases
from tests.builtin.gcp.test_absence import UNTRIED
from tests.docs.pages import ROOT
from tests.support.clouds import AWS, AZURE, AZUREAD, GCP
from tests.sweeps.aws_examples import SERVICES


def text_of(name):
    return " ".join((ROOT / "docs" / name).read_text().split())


def rows_of(cloud):
    """One row for each kind, whose two scopes count once."""
    kinds = (kind for service in cloud.catalog.services() for kind in cloud.catalog.kinds(service))
    return [kind.row for kind in kinds if not kind.namespaced]


def test_the_counts_of_aws():
    text, rows = text_of("aws.md"), rows_of(AWS)
    assert f"serves {len(rows):,} kinds in {len(AWS.catalog.services())} services" in text
    assert f" {sum(row.holds_data for row in rows)} kinds count as [holding data]" in text
    assert f" {sum(row.always_exists for row in rows)} kinds are settings that always exist" in text


def test_the_counts_of_gcp():
    text, kinds = text_of("gcp.md"), len(rows_of(GCP))
    assert f"serves {kinds} kinds in {len(GCP.catalog.services())} services" in text
    assert (
        f" {sum(row.no_owner_labels for row in normalization.rows().values())} kinds take labels but" in text
    )
    assert f"checks {kinds - len(UNTRIED)} kinds against" in text


def test_the_counts_of_azure():
    assert f"serves {len(rows_of(AZURE))} kinds of Azure, and {len(rows_of(AZUREAD))} kinds" in text_of(
        "azure.md"
    )


@pytest.mark.parametrize(
    ("page", "plugin"),
    [
        ("aws.md", AWS_PLUGIN),
        ("gcp.md", GCP_PLUGIN),
        ("azure.md", AZURE_PLUGIN),
        ("azure.md", AZUREAD_PLUGIN),
    ],
)
def test_the_plugins_version(page, plugin):
    assert f"version {plugin.version} of" in text_of(page)


def test_the_table_of_aws_examples_has_each_swept_service_and_adds_up():
    text = text_of("aws-emulator.md")
    *services, total = re.findall(r"\| (\w+) \| (\d+) \| (\d+) \| (\d+) \| (\d+) \|", text)
    assert [row[0] for row in services] == sorted(SERVICES)
    assert f"It covers {len(SERVICES)} services" in text
    assert total == ("All", *(str(sum(int(row[column]) for row in services)) for column in range(1, 5)))


def test_the_kinds_of_a_live_run():
    assert f"takes {len(cases('any'))} cheap kinds" in text_of("live.md")
