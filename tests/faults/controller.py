"""The controller of the fault runs: `python -m tests.faults.controller [RULE] core start ...`.

It serves only the kinds that the runs use, or each restart would spend most of its time on 250 idle CRDs. RULE names a
function in without.py, which switches a safety rule off.
"""

import sys
from functools import partial
from unittest.mock import patch

from sailplane.builtin.providers.catalog.provider import CatalogProvider
from sailplane.cli.main import main
from sailplane.kube import watch
from tests.faults import without
from tests.faults.api_proxy import FILLS_CACHE

_KINDS = ("vpcs.ec2", "subnets.ec2", "parameters.ssm", "groups.cloudwatchlogs")
_IN_ACCIDENTS = ("instances.rds", "clusters.rds", "buckets.s3")


async def _few_offers(self, package, offers=CatalogProvider.offers):
    found = await offers(self, package)
    if self.family.name != "aws":
        return found
    names = {f"{kind}.aws.upbound.io" for kind in (*_KINDS, *_IN_ACCIDENTS)} | {"buckets.s3.aws.m.upbound.io"}
    return [
        each
        for each in found
        if package == "provider-family-aws" or each.summary["metadata"]["name"] in names
    ]


if __name__ == "__main__":
    patch.object(CatalogProvider, "offers", _few_offers).start()
    patch.object(watch, "follow", partial(watch.follow, label_selector=FILLS_CACHE)).start()
    if sys.argv[1] != "core":
        getattr(without, sys.argv.pop(1))()
    main()
