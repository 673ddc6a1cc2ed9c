import asyncio

from sailplane.programs import pins
from sailplane.programs.downloads import fetch
from tests.support.registry import CRANE

if __name__ == "__main__":
    for pin in (pins.AWS_PLUGIN, CRANE):
        asyncio.run(fetch(pin))
