import asyncio

from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.testing.bench import RunSettings
from sailplane.testing.finding import find_tests
from sailplane.testing.running import run_tests


def failures(*paths, say=print, **options):
    """The failures of the tests under `paths`, of which at least one must run."""
    settings = RunSettings(say, **options)

    async def results():
        return [each async for each in run_tests(find_tests(list(map(str, paths)), settings), settings)]

    ran = [each for each in asyncio.run(results()) if not each.skipped]
    assert ran
    return [failure for each in ran for failure in each.failures]


def command(*arguments):
    return CliRunner().invoke(app, ["test", *arguments], catch_exceptions=False)
