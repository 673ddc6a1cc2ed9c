import asyncio

from sailplane.builtin.providers.aws.programs import AWS_PLUGIN
from sailplane.programs.downloads import fetch
from tests.support.registry import CRANE

if __name__ == "__main__":
    for pin in (AWS_PLUGIN.pin(), CRANE):
        asyncio.run(fetch(pin))
