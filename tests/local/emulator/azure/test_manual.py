"""The manual's figures fit its lists and the catalog. `tests/sweeps/test_azure_emulator.py` proves the lists."""

import re

from sailplane.builtin.providers.azure.catalog import catalog
from sailplane.local.emulator.azure.arm.facts import table
from tests.local.emulator.azure.manual import COUNTED, OTHERS, PAGE, kinds_in, rows


def test_each_kind_is_either_listed_or_untested():
    text, tested = " ".join(PAGE.read_text().split()), rows()
    for service, (count, counted, others, untested) in tested.items():
        kinds = {kind.kind for kind in catalog.kinds(service)}
        assert {*counted, *others} <= kinds
        assert (count, untested) == (len(counted), len(kinds) - len(counted) - len(others)), service
    rest = re.search(r"No kind of the other services is tested: (.*?)\.", text)[1]
    assert re.findall(r"\w+", rest) == sorted(set(catalog.services()) - tested.keys())
    assert f"{len(kinds_in(COUNTED))} kinds are tested in depth" in text
    assert f"{len(kinds_in(OTHERS))} more" in text


def test_the_numbers_of_roles_and_parameters_are_right():
    parameters = sum(map(len, table("parameters").values()))
    assert f"{len(table('roles'))} built-in roles, and {parameters} parameters" in PAGE.read_text()
