"""What to do about GCP's errors, in the terms of a manifest and its ProviderConfig."""

import re

from sailplane.builtin.providers.gcp.auth.access import Access
from sailplane.builtin.providers.gcp.auth.gcloud import login_command

_REFUSED_LOGIN = re.compile(
    r"Error 401|invalid_(grant|client|rapt)|unauthorized_client|ACCESS_TOKEN_|code = Unauthenticated|Reauthentication"
)
_NARROW_TOKEN = re.compile(r"ACCESS_TOKEN_SCOPE_INSUFFICIENT|insufficient authentication scopes")
_NO_IDENTITY = re.compile(r"could not find default credentials|default credentials were not found")
_DISABLED = re.compile(r"SERVICE_DISABLED|accessNotConfigured|has not been used in project")
_API = re.compile(r"apis/api/([\w.-]+)/overview\?project=([\w:-]+)")
_OWN_ADVICE = re.compile(
    r" Enable it by visiting \S+ then retry\.(?: If you enabled this API recently.*?retry\.)?"
)
_BILLING = re.compile(
    r"(?i)BILLING_DISABLED|billing (must|to) be enabled|billing account .{0,80}(disabled|closed|not found|not open)"
)
_QUOTA = re.compile(
    r"(?i)quota .{0,80}exceeded|exceeded .{0,40}quota|quota_?exceeded|insufficient .{0,30}quota"
)
_RATE = re.compile(r"(?i)rate_?limit_?exceeded|per (minute|second)|rate limit")
_DENIED = re.compile(r"Error 403|code = PermissionDenied|does not have permission")
_PERMISSION = re.compile(r"\b[a-z]+\.[a-zA-Z]+\.(?!com\b)[a-z][a-zA-Z]+\b(?![./])")

# The rest need no facts from the error or the ProviderConfig. The first that matches applies.
_CURES = {
    r"(without setting|because) deletion_?[pP]rotection": (
        "To delete it, set spec.forProvider.deletionProtection to false"
    ),
    r"without setting deletion_?[pP]olicy|deletion_?[pP]olicy is set to PREVENT": (
        "To delete it, set spec.forProvider.deletionPolicy to DELETE"
    ),
    r"(?i)(deletion|delete).?protection|protected against deletion|instance is protected": (
        "GCP itself protects the resource, and an object that is being deleted sends no update. "
        "Turn the protection off with gcloud or in the console"
    ),
    r"without `?force_?[dD]estroy|containerNotEmpty": (
        "Empty it first, or set spec.forProvider.forceDestroy to true to delete its content too"
    ),
    r"Dataset \S+ is still in use": (
        "Delete its tables first, or set spec.forProvider.deleteContentsOnDestroy to true"
    ),
    r"project: required field is not set|Failed to retrieve project": (
        "Set spec.forProvider.project, or spec.projectID in the ProviderConfig"
    ),
    r"(?i)cannot determine region|region: required field is not set": "Set spec.forProvider.region",
    r"(?i)cannot determine zone|zone: required field is not set": "Set spec.forProvider.zone",
    r"Storage Bucket .*storage\.buckets\.get|requested bucket name is not available": (
        "All of GCP shares the names of buckets, so this one may be someone else's: choose another external name. "
        "If it is yours, grant the ProviderConfig's identity a role with storage.buckets.get"
    ),
    r"SECURITY_POLICY_VIOLATED|vpcServiceControlsUniqueIdentifier": (
        "A perimeter of VPC Service Controls refuses the call, whatever the roles. Change its ingress rules to "
        "admit the ProviderConfig's identity"
    ),
    r"(ORG_POLICY|USAGE_RESTRICTION)_VIOLATED|\bconstraints/[a-z]+\.": (
        "An organization policy forbids this, whatever the roles. Change the manifest, or have the policy changed"
    ),
    r"location constraint is not valid": (
        "Set spec.forProvider.location to a region, such as europe-west1, or to a multi-region, such as EU"
    ),
    r"Invalid bucket name": (
        "Choose a name of 3 to 63 lower-case letters, digits, dots, hyphens and underscores, in metadata.name or the "
        "annotation crossplane.io/external-name"
    ),
    r"instance is not running": "Start the instance: set its settings.activationPolicy to ALWAYS",
}


def with_hint(error: str, access: Access) -> str:
    hint = _login_hint(error, access) or _project_hint(error)
    hint = hint or next((cure for pattern, cure in _CURES.items() if re.search(pattern, error)), "")
    if not hint and _DENIED.search(error):
        permission = _PERMISSION.search(error.partition("Error 403")[2])
        role = f"a role with {permission[0]}" if permission else "a role that allows this"
        hint = f"Grant the identity of the {access.config} {role}, and check the project's ID"
    error = _OWN_ADVICE.sub("", error) if hint else error
    return f"{error.rstrip('. ')}. {hint}" if hint else error


def _login_hint(error: str, access: Access) -> str:
    if _NO_IDENTITY.search(error):
        return (
            "The controller has no Google identity. On GKE, give its ServiceAccount Workload Identity. "
            "Elsewhere, use a key in a Secret, or --gcp-profile"
        )
    if access.login.impersonated and "iam.serviceAccounts.getAccessToken" in error:
        return f"Grant the caller roles/iam.serviceAccountTokenCreator on {access.login.impersonated}"
    if _NARROW_TOKEN.search(error):
        return (
            "The token lacks the scope cloud-platform. On GKE, use Workload Identity, and on a VM, widen its access "
            "scopes. Granting a role does not help"
        )
    if "Token must be a short-lived token" in error:
        return "Set the clock of the controller's machine: Google refuses a login that is dated wrongly"
    if not _REFUSED_LOGIN.search(error):
        return ""
    if access.profile:
        return f"Log in again with `{login_command(access.profile)}`; no restart is needed"
    return f"Renew the credentials of the {access.config}; no restart is needed"


def _project_hint(error: str) -> str:
    if "requires a quota project" in error:  # GCP reports this as a disabled API.
        return "Set spec.userProjectOverride and spec.billingProject in the ProviderConfig"
    if _DISABLED.search(error):
        if not (named := _API.search(error)):
            return "Enable the API with `gcloud services enable`, or with a ProjectService"
        return f"Enable it with `gcloud services enable {named[1]} --project {named[2]}`, or with a ProjectService"
    if _BILLING.search(error):
        return "Link the project to an open billing account, with `gcloud billing projects link`"
    if _RATE.search(error):
        return "Sailplane slows down and tries again. If it lasts, raise the API's quota"
    if _QUOTA.search(error):
        return (
            "Free some of that quota, or ask for more under IAM & Admin, Quotas; it is tried again by itself"
        )
    return ""
