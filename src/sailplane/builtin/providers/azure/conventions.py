"""The form of Azure's IDs, and the wording of its SDKs' errors."""

from sailplane.terraform.error_patterns import ErrorPatterns
from sailplane.terraform.ids import IdScheme

IDS = IdScheme(
    global_attribute="id",
    global_prefixes=("/subscriptions/", "/providers/"),
    ignores_case=True,
    location_attributes=("resource_group_name",),
    serial_attributes=(
        "guid",
        "resource_guid",
        "principal_id",
        "app_id",
        "workspace_id",
        "unique_identifier",
    ),
)
ERRORS = ErrorPatterns(
    throttled=("RateLimiting", "RetryableErrorDueToTooManyCalls"),
    # Like a missing role, these say nothing about the resource that was asked for.
    denied=(
        r"AuthorizationFailed|Authorization_RequestDenied|AADSTS\d|cannot log in as",
        r"SubscriptionNotFound|InvalidSubscriptionId|MissingSubscriptionRegistration|SubscriptionNotRegistered",
    ),
    # Before a create the plugins read, and stop if the name is taken.
    not_sent=(r"(?i)already exists\W+to be managed via Terraform", "An existing soft-deleted"),
    # Polling begins only once Azure has accepted a request. Even a failed operation often leaves its resource.
    no_answer=(r"\b[Pp]olling\b", r"Future#WaitForCompletion", "HTTP response was nil"),
    rewrites=(
        (
            r'(?i)A resource with the ID "(.*?)" already exists\W+to be managed via Terraform.*?information\.?',
            r"\1 exists already, and this object did not create it. To manage it, set the annotation "
            r'crossplane.io/external-name to its name or ID, and sailplane.dev/adopt to "true"',
        ),
        (
            r'An existing soft-deleted (.+?) exists with the Name (".*?") in the location (".*?"), however '
            r"automatically recovering.*",
            r"A soft-deleted \1 has the name \2 in \3",
        ),
        (
            r"Terraform is configured to check for Resources.*within the Resource Group: (.*) This feature.*",
            r"\1",
        ),
        # The plugin lists every segment of an ID that it cannot parse, twice.
        (
            r'parsing (".{0,500}?"): parsing the (\w+) ID: .{0,200}?Expected a \w+ ID that matched.{0,40}?> (\S+) .*',
            r"invalid \2 ID: \1 is not of the form \3",
        ),
        (r"the Azure API returned the following error: ", ""),
        (r' ?Activity Id: ".*?"', ""),
        (r" ?--- API Response: ----\[start\]----.*?-----\[end\]-----", ""),
        (r"unexpected status (\d+) \(.*?\) with (?:error|response): ", r"status \1: "),
        (r'.*"error_description": ?"(AADSTS.*?)(?:(?:\\r\\n| )Trace ID|").*', r"cannot log in: \1"),
        (
            r"(?:ManagedIdentityAuthorizer: )?failed to request token from metadata endpoint: .*?with body: ",
            "",
        ),
        # These differ on each attempt, and would turn one lasting failure into an endless series of status writes.
        (
            r"(?i)(?:\\[rn]|[ ,])*\b(?:request|trace|tracking|correlation|activity)[ -]?id\W{1,4}[0-9a-f-]{32,36}'?",
            "",
        ),
        (r"(?i)(?:\\[rn]|[ ,])*\btime(?:stamp)?\W{1,3}\d{4}-\d\d-\d\d[T ][\d:.]+Z?", ""),
    ),
)
