"""Chooses a release's chart version.

In these functions, `chart` is the Release's `spec.forProvider.chart`, and `installed` the installed chart's metadata.
"""

from contextlib import suppress

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError
from sailplane.formats.versions import parse_range, parse_version


def names(chart: Obj, installed: Obj) -> bool:
    """Whether the spec names the installed chart. A URL counts only if it is `oci://`, with no tag or digest."""
    if url := chart.get("url"):
        # A URL with a tag or a digest pins the chart itself. Its last segment then never equals the chart's name.
        return bool(url.startswith("oci://") and url.rpartition("/")[2] == installed.get("name"))
    return bool(chart.get("name", "").rpartition("/")[2] == installed.get("name"))


def fits(found: str, wanted: str) -> bool:
    if wanted.removeprefix("v") in ("", found.removeprefix("v")):
        return True
    with suppress(SailplaneError):
        return parse_range(wanted).allows(parse_version(found))
    return False


def to_install(chart: Obj, installed: Obj | None) -> str:
    """The version to install: the installed one if the spec allows it, so that editing values upgrades no chart."""
    wanted = str(chart.get("version") or "")
    if not installed or chart.get("digest") or not names(chart, installed):
        return wanted
    found = str(installed.get("version"))
    # An exact version keeps the spec's spelling, since an OCI tag may differ by a leading "v".
    is_exact = wanted.removeprefix("v") == found.removeprefix("v")
    return found if fits(found, wanted) and not is_exact else wanted


def late_init(chart: Obj, installed: Obj) -> Obj:
    """Late-initialize `chart.version`, so that a later edit of the values does not also upgrade the chart."""
    version = "" if chart.get("version") or chart.get("url") else to_install(chart, installed)
    return {"chart": {"version": version}} if version else {}
