"""The controller of the fault runs: `python -m tests.faults.controller [RULE] core start ...`.

Of EC2 and SSM it offers only the kinds that the runs use, or each restart would go mostly to 250 idle CRDs.
RULE names a function of `without`.
"""

import sys
from unittest.mock import patch

from sailplane.builtin.providers.aws.provider import FAMILY_PACKAGE, AwsProvider
from sailplane.cli.main import main
from tests.faults import without

_KINDS = ("VPC", "Subnet", "Parameter")


async def _few_offers(self, package, offers=AwsProvider.offers):
    found = await offers(self, package)
    return [
        each for each in found if package == FAMILY_PACKAGE or each.summary["spec"]["names"]["kind"] in _KINDS
    ]


if __name__ == "__main__":
    patch.object(AwsProvider, "offers", _few_offers).start()
    if sys.argv[1] != "core":
        getattr(without, sys.argv.pop(1))()
    main()
