"""What to do about Azure's errors, in the terms of a manifest."""

import re

from sailplane.builtin.providers.azure.auth.access import Access

_NO_RESTART = "no restart is needed"
# The first pattern that matches gives the cure. A cure can use its named groups.
_CURES = (
    (
        r"AADSTS7000222",
        "The client secret has expired. Put a new one into the credentials of the {config}; {live}",
    ),
    (
        r"AADSTS7000215",
        "Correct clientSecret in the credentials of the {config}. It is the secret's value, and not its ID; {live}",
    ),
    (
        r"AADSTS700024",
        "Correct the controller's clock, or have the token file of the {config} renewed; {live}",
    ),
    (r"AADSTS700027", "Upload the certificate of the {config} to its application, or renew it; {live}"),
    (
        r"AADSTS(70021\d?|70025)\b",
        "Give the identity of the {config} a federated credential for the controller's ServiceAccount",
    ),
    (
        r"AADSTS(700016|90002|900023)\b",
        "Correct the client ID, the tenant ID or the environment of the {config}",
    ),
    (
        r"cannot read the token file",
        'Give the controller\'s pod the label azure.workload.identity/use: "true", or correct '
        "spec.oidcTokenFilePath of the {config}",
    ),
    (
        r"Identity not found|Multiple user assigned identities",
        "Assign the managed identity to the controller's nodes, and name it in spec.clientID of the {config}",
    ),
    (
        r"InvalidAuthenticationTokenTenant",
        "The subscription is in another tenant. Correct the IDs of the {config}",
    ),
    (r"AADSTS\d|(Expired|Invalid)AuthenticationToken", "Renew the credentials of the {config}; {live}"),
    (r"SubscriptionNotFound|InvalidSubscriptionId", "Correct the subscription ID of the {config}"),
    (r"DisabledSubscription", "Enable the subscription {subscription} again"),
    (
        r"(MissingSubscriptionRegistration|SubscriptionNotRegistered).*?namespace\W+(?P<namespace>\w+(\.\w+)+)",
        "Register it with `az provider register --namespace {namespace} --subscription {subscription}`, or with a "
        "ResourceProviderRegistration",
    ),
    (
        r"MissingSubscriptionRegistration|SubscriptionNotRegistered",
        "Register the resource provider with `az provider register`, or with a ResourceProviderRegistration",
    ),
    (
        r"AuthorizationFailed.*?perform action\W+(?P<action>[\w./*]+)",
        "Give the identity of the {config} a role that allows {action}",
    ),
    (
        r"Authorization_RequestDenied",
        "Grant the identity of the {config} the Microsoft Graph permission for this kind, with an admin's consent",
    ),
    (r"KeyBasedAuthenticationNotPermitted", "Set spec.storageUseAzureAD of the {config} to true"),
    (r"ForbiddenBy(Firewall|Connection)", "Let the controller's address through the vault's firewall"),
    (r"RequestDisallowedByPolicy", "Change spec.forProvider to meet that policy, or ask for an exemption"),
    (
        r"AuthorizationFailed|AuthorizationPermissionMismatch|ForbiddenByRbac|does not have \w+ \w+ permission",
        "Give the identity of the {config} a role or an access policy that allows this",
    ),
    (
        r"(?i)Quota(Exceeded|Reached)|Insufficient\w*Quota|(exceed|reach)\w*\b[^.]{0,80}\bquota|CountLimitReached",
        "Ask Azure for a higher quota, or free some, or choose another size or location in spec.forProvider",
    ),
    (
        r"LocationNotAvailable|was not found in the list of supported Azure Locations",
        "Set spec.forProvider.location to an Azure location that offers this kind, such as westeurope",
    ),
    (r"ScopeLocked", "Remove the management lock first"),
    (r"ResourceGroupNotFound", "Create the resource group, or correct spec.forProvider.resourceGroupName"),
    (
        r"(?i)soft.deleted|deleted but recoverable|ObjectIsDeletedButRecoverable|FlagMustBeSetForRestore",
        "Sailplane neither recovers nor purges what is soft-deleted. Purge it, or choose another name, or recover it "
        'and set the annotation sailplane.dev/adopt to "true"',
    ),
    (
        r"RoleAssignmentExists",
        "The principal has this role already. To manage that assignment, set the annotation "
        "crossplane.io/external-name to its ID",
    ),
    (
        r"PrincipalNotFound",
        "If the principal is new, set spec.forProvider.principalType. Otherwise correct spec.forProvider.principalId",
    ),
    (r"prevent_volume_destruction", "Delete the volume in Azure, or let the object orphan it"),
)


def with_hint(error: str, access: Access) -> str:
    if _NO_RESTART in error:
        return error
    for pattern, cure in _CURES:
        if found := re.search(pattern, error):
            known = {
                "config": access.config,
                "subscription": access.credentials.subscription,
                "live": _NO_RESTART,
            }
            return f"{error.rstrip('. ')}. {cure.format_map(known | found.groupdict())}"
    return error
