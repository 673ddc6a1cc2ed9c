"""The form of GCP's IDs, and the wording of its libraries' errors."""

import re

from sailplane.terraform.error_patterns import ErrorPatterns
from sailplane.terraform.ids import IdScheme
from sailplane.terraform.plugin.values import Values

_BEFORE_NAME = re.compile(
    r"^(https:)?//[\w.-]+\.googleapis\.com/([\w-]+/){0,2}?(?=(projects|organizations|folders|b)/)"
)
_PROJECT = re.compile(r"^projects/([^/]+)")


def relative_name(link: str) -> str:
    """A self link or a full resource name without its host and API version, as in `projects/p/global/networks/a`."""
    return _BEFORE_NAME.sub("", link)


class _GcpIds(IdScheme):
    def canonical(self, global_id: str) -> str:
        # GKE's self links say `zones` where its IDs say `locations`.
        return re.sub(r"^(projects/[^/]+)/(zones|regions)/", r"\1/locations/", relative_name(global_id))

    def is_same(self, one: str, other: str) -> bool:
        """Several APIs answer with a project's number when they are asked with its ID, so those two can match."""
        names = [self.canonical(each).lower() for each in (one, other)]
        projects = [found[1] for name in names if (found := _PROJECT.match(name))]
        if len(projects) == 2 and (projects[0].isdigit() != projects[1].isdigit() or "-" in projects):
            names = [_PROJECT.sub("", name) for name in names]
        return names[0] == names[1]

    def location(self, values: Values) -> str:
        """Only the project, since an import ID has the region or zone, and a state may not."""
        return str(values.get("project") or "").removeprefix("projects/")


IDS = _GcpIds(
    global_attribute="self_link",
    global_prefixes=("projects/", "organizations/", "folders/", "https://", "serviceAccount:"),
    location_attributes=("project", "region", "zone"),
    serial_attributes=(
        "uid",
        "time_created",
        "instance_id",
        "disk_id",
        "network_id",
        "subnetwork_id",
        "generated_id",
    ),
    item_keys=("device_name", "range_name", "priority", "family", "cluster_id"),
    other_id_attributes=("member",),
    has_many_spellings=True,
)


def is_respelled(attribute: str, wanted: object, state: Values) -> bool:
    """Whether the state names the same thing as `wanted`: by its path for its name, or by number for a project's ID."""
    found = state.get(attribute)
    if not (isinstance(wanted, str) and isinstance(found, str)) or wanted == found:
        return False
    if attribute == "project" and wanted.isdigit() != found.isdigit():
        return True
    short, long = sorted(map(relative_name, (wanted, found)), key=lambda each: each.count("/"))
    if IDS.is_global(short):
        return IDS.is_same(short, long)
    # A short name lies in the resource's own project.
    is_elsewhere = (
        (named := _PROJECT.match(long))
        and state.get("project")
        and not IDS.is_same(named[0], f"projects/{IDS.location(state)}")
    )
    return long.endswith(f"/{short}") and not is_elsewhere


_CAUSES = r"SERVICE_DISABLED|BILLING_DISABLED|\w*(?:_DENIED|_EXCEEDED|TOKEN_|CREDENTIALS_)\w*"
ERRORS = ErrorPatterns(
    before_status=("googleapi: Error ", "got HTTP response code "),
    throttled=(
        r"(?i)rate_?limit_?exceeded|exceeded rate limits|rate limit exceeded",
        r"Quota exceeded for quota (metric|group)|code = ResourceExhausted",
    ),
    denied=(
        "cannot fetch token",
        "oauth2: ",
        "impersonate: ",
        r"code = (PermissionDenied|Unauthenticated)",
        "metadata: GCE",
    ),
    # A login can also fail while the plugin waits for an operation that it has started.
    not_sent=(r'(?s)\A(?!.*waiting).*(cannot fetch token|oauth2: "|impersonate: )',),
    no_answer=(
        "Error waiting",
        "retrieving operation",
        "cannot reach GCP",
        "and not in JSON",
        r"code = (Unavailable|DeadlineExceeded|Internal|Unknown)",
    ),
    rewrites=(
        # The details of these errors repeat the message at length, with IDs that differ on each retry.
        (rf' Details: \[.*?"reason": "({_CAUSES})".*', r" (\1)"),
        (r' ?Help Token: [\w-]+|"(requestId|servingData)": "[^"]*",? ?|;?errorId=[\w%=-]+', ""),
        (r"\boperation-\d{10,}[\w-]*", "operation"),
        (r"Error when reading or editing ", "cannot read or change "),
        # The library appends the error's reason, which only repeats the message.
        (r"\.?, (invalid|notFound|required|badRequest)$", ""),
        (r" and running `terraform apply`", ""),
    ),
)
