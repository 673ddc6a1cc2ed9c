"""The form of AWS's IDs, and the wording of its SDK's errors."""

from sailplane.terraform.error_patterns import ErrorPatterns
from sailplane.terraform.ids import IdScheme

IDS = IdScheme(
    global_attribute="arn",
    global_prefixes=("arn:",),
    location_attributes=("region",),
    item_keys=("region_name", "device_name", "region"),
    serial_attributes=("cluster_resource_id", "dbi_resource_id", "global_cluster_resource_id"),
    # The ID of a policy's attachment joins a name and an ARN with a hyphen, but its importer takes only a slash.
    import_spellings=(("-arn:", "/arn:"),),
)
ERRORS = ErrorPatterns(
    throttled=("RequestLimitExceeded", "SlowDown"),
    denied=("AccessDenied", "AuthFailure"),
    not_sent=(r"validation error\(s\) found", "get identity: get credentials"),
    no_answer=("request send failed", "deserialization failed"),
    rewrites=(
        (r"(?i),? ?\bhost ?id: [^,\s]*", ""),
        (r"operation error ([\w -]+): (\w+), https response error ", r"\1 \2: "),
        # The error's code says more than the status.
        (r"StatusCode: 4\d\d, (?:api error )?(?=[A-Z][\w.]+:)", ""),
        (r"api error (?=[A-Z][\w.]+:)", ""),
    ),
)
