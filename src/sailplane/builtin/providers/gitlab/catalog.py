"""provider-gitlab's kinds, as rows for the plugin's types."""

import re
from typing import Any

from sailplane.builtin.providers.gitlab.newer_values import NEWER_LEVELS
from sailplane.managed.crd_parts import plural_of
from sailplane.managed.provider_configs.configs import Groups
from sailplane.terraform.catalog.behaviour import Behaviour
from sailplane.terraform.catalog.rows import Field, Kind, Naming, ReferenceSpec, Row, Version

GROUPS = Groups("gitlab.crossplane.io", "gitlab.m.crossplane.io", "v1beta1")
VERSION = "v1alpha1"

_LEVELS = {
    "no one": 0,
    "minimal": 5,
    "guest": 10,
    "reporter": 20,
    "developer": 30,
    "maintainer": 40,
    "owner": 50,
    **NEWER_LEVELS,
}
_ID, _NAME = "status.atProvider.id", "metadata.annotations[crossplane.io/external-name]"


def _fields(type_: Any, names: str, **options: Any) -> dict[str, Field]:
    """Parse field names: `fooBar` maps to the attribute `foo_bar`, `foo=baz` to `baz`, and `foo=` to no attribute."""
    fields = {}
    for word in names.split():
        name, is_given, attribute = word.partition("=")
        fields[name] = Field(
            attribute if is_given else re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower(), type_, **options
        )
    return fields


def _status_only(type_: Any, names: str) -> dict[str, Field]:
    return _fields(type_, names, settable=False)


def _never_set(names: str) -> dict[str, Field]:
    """Fields of upstream's `atProvider` for which the plugin has no attribute."""
    return dict.fromkeys(names.split(), Field("", "any", settable=False))


_LEVEL = {"accessLevel": Field("access_level", "integer", codes=_LEVELS)}
_ON_DELETION = _fields("boolean", "permanentlyRemove= removeFinalizerOnPendingDeletion=")
_EXPIRY = {
    **_fields("string", "cadence olderThan nameRegexDelete nameRegexKeep name_regex"),
    **_fields("boolean", "enabled"),
    **_fields("integer", "keepN"),
}
_PUSH_RULES = {
    **_fields(
        "string",
        "authorEmailRegex branchNameRegex commitMessageNegativeRegex commitMessageRegex fileNameRegex",
    ),
    **_fields(
        "boolean", "commitCommitterCheck denyDeleteTag memberCheck preventSecrets rejectUnsignedCommits"
    ),
    **_fields("boolean", "commitCommitterNameCheck= rejectNonDcoCommits="),
    **_fields("integer", "maxFileSize"),
}
_PROJECT = {
    **_fields(
        "string",
        """name path description defaultBranch visibility=visibility_level mergeMethod ciConfigPath importUrl
        autoCancelPendingPipelines autoDevopsDeployStrategy buildCoverageRegex buildGitStrategy templateName
        externalAuthorizationClassificationLabel issuesTemplate mergeRequestsTemplate suggestionCommitMessage
        buildsAccessLevel containerRegistryAccessLevel forkingAccessLevel issuesAccessLevel pagesAccessLevel
        mergeRequestsAccessLevel repositoryAccessLevel snippetsAccessLevel wikiAccessLevel operationsAccessLevel=""",
    ),
    **_fields(
        "boolean",
        """allowMergeOnSkippedPipeline autoDevopsEnabled autocloseReferencedIssues ciForwardDeploymentEnabled
        containerRegistryEnabled emailsDisabled initializeWithReadme lfsEnabled mergePipelinesEnabled
        mergeTrainsEnabled mergeTrainsSkipTrainAllowed= mirror mirrorOverwritesDivergedBranches mirrorTriggerBuilds
        onlyAllowMergeIfAllDiscussionsAreResolved onlyAllowMergeIfPipelineSucceeds onlyMirrorProtectedBranches
        packagesEnabled printingMergeRequestLinkEnabled publicJobs=public_builds publicBuilds
        removeSourceBranchAfterMerge requestAccessEnabled resolveOutdatedDiffDiscussions serviceDeskEnabled=
        sharedRunnersEnabled useCustomTemplate""",
    ),
    **_fields(
        "integer",
        """namespaceId approvalsBeforeMerge buildTimeout ciDefaultGitDepth groupWithProjectTemplatesId
        templateProjectId mirrorUserId=""",
    ),
    **_fields("string", "topics tagList=tags", collection="list"),
    **_ON_DELETION,
    "importUrlSecretRef": Field("import_url", "string", secret=True),
    "containerExpirationPolicyAttributes": Field("container_expiration_policy", "object", fields=_EXPIRY),
    "pushRules": Field("push_rules", "object", fields=_PUSH_RULES),
    **_status_only("integer", "id"),
    **_status_only("string", "pathWithNamespace httpUrlToRepo sshUrlToRepo webUrl avatarUrl"),
    **_status_only("boolean", "archived issuesEnabled mergeRequestsEnabled snippetsEnabled wikiEnabled"),
    **_never_set(
        """complianceFrameworks containerExpirationPolicy createdAt creatorId customAttributes emptyRepo
        forkedFromProject forksCount importError importStatus jobsEnabled lastActivityAt license licenseUrl links
        markedForDeletionAt markedForDeletionOn nameWithNamespace namespace openIssuesCount owner permissions public
        readmeUrl serviceDeskAddress sharedWithGroups starCount statistics"""
    ),
}
_OF_PROJECT = Behaviour(lacking_defaults={"serviceDeskEnabled": True})
_GROUP = {
    **_fields(
        "string",
        "name path description visibility=visibility_level projectCreationLevel subgroupCreationLevel",
    ),
    **_fields("string", "fullPathToRemove="),
    **_fields(
        "boolean",
        """autoDevopsEnabled emailsDisabled emailsEnabled= lfsEnabled membershipLock mentionsDisabled
        requestAccessEnabled requireTwoFactorAuthentication shareWithGroupLock""",
    ),
    **_fields(
        "integer", "parentId extraSharedRunnersMinutesLimit sharedRunnersMinutesLimit twoFactorGracePeriod"
    ),
    **_fields("any", "sharedWithGroups="),
    **_ON_DELETION,
    **_status_only("integer", "id"),
    **_status_only("string", "fullName fullPath webUrl avatarUrl"),
    **_never_set(
        "createdAt customAttributes ldapAccess ldapCn ldapGroupLinks markedForDeletionOn statistics"
    ),
}
_MEMBER = {**_LEVEL, **_fields("string", "expiresAt userName="), **_fields("integer", "userID=user_id")}
_MEMBER |= _never_set("avatarURL createdAt email groupSamlIdentity name state username webURL")
_VARIABLE = {
    **_never_set("hidden"),
    **_fields("string", "key environmentScope variableType description="),
    **_fields("boolean", "masked protected raw"),
    "value": Field("value", "string", sensitive=True),
    "valueSecretRef": Field("value", "string", secret=True),
}
_HOOK = {
    **_fields("string", "url"),
    **_fields(
        "boolean",
        """confidentialIssuesEvents confidentialNoteEvents enableSslVerification issuesEvents jobEvents
        mergeRequestsEvents noteEvents pipelineEvents pushEvents tagPushEvents wikiPageEvents""",
    ),
    "token": Field("", "object", fields={"secretRef": Field("", "string", secret=True)}),
    **_status_only("integer", "id=hook_id"),
    **_never_set("createdAt tokenHash"),
}
_PROJECT_HOOK = _HOOK | _fields("string", "pushEventsBranch_filter")
_GROUP_HOOK = {
    **_HOOK,
    **_fields("string", "pushEventsBranchFilter"),
    **_fields("boolean", "deploymentEvents releasesEvents subgroupEvents emojiEvents= memberEvents="),
}
_SCOPES = _fields("string", "scopes", collection="list")
_ACCESS_TOKEN = {
    **_fields("string", "name expiresAt description="),
    **_fields("integer", "renewBeforeDays= renewalPeriodDays="),
    **_LEVEL,
    **_SCOPES,
    **_status_only("boolean", "active revoked"),
    **_status_only("string", "createdAt"),
    **_status_only("integer", "userId"),
    **_never_set("id"),
}
_DEPLOY_TOKEN = _fields("string", "username expiresAt") | _SCOPES


def kinds(namespaced: bool) -> list[Kind]:
    def link(field: str, target: str, source: str = _ID) -> ReferenceSpec:
        api_version = f"{GROUPS.of(namespaced, f'{target.lower()}s')}/{VERSION}"
        return ReferenceSpec(field, f"{field}Ref", f"{field}Selector", api_version, target, source)

    def kind(owner: str, name: str, row: Row, via: ReferenceSpec, *columns: tuple[str, str]) -> Kind:
        # A token counts as data, because GitLab shows its value only once. A Variable does not, because its manifest
        # can recreate it.
        holds_data = name in ("Project", "Group", "AccessToken", "DeployToken")
        # No field is late-initialised, since the manifest would then pin every setting that GitLab had chosen.
        row = Row(
            f"gitlab_{row.terraform_type}",
            row.fields,
            row.naming,
            frozenset(row.fields),
            holds_data,
            behaviour=row.behaviour,
        )
        group, versions = GROUPS.of(namespaced, f"{owner}s"), (Version(VERSION),)
        return Kind(name, group, plural_of(name), VERSION, versions, row, (via,), namespaced, columns=columns)

    path = ("PATH WITH NAMESPACE", ".status.atProvider.pathWithNamespace")
    found = [
        kind(
            "project",
            "Project",
            Row("project", _PROJECT, behaviour=_OF_PROJECT),
            link("namespaceId", "Group"),
            path,
        ),
        kind("group", "Group", Row("group", _GROUP), link("parentId", "Group")),
    ]
    for owner, hook in (("project", _PROJECT_HOOK), ("group", _GROUP_HOOK)):
        field, of_members = f"{owner}Id", "project" if owner == "project" else "group_id"
        numeric, textual = link(field, owner.title()), link(field, owner.title(), _NAME)
        within = {field: Field(owner, "integer")}
        # Upstream's `projectId` is a string in the token kinds, and an integer in all others.
        of_tokens, to_owner = (
            ({field: Field(owner, "string")}, textual) if owner == "project" else (within, numeric)
        )
        numbered = Naming(import_id=f"{{{owner}}}:{{name}}", external_name="{id:last}")
        member = Naming(
            import_id=f"{{{of_members}}}:{{user_id}}", external_name=f"{{{of_members}}}:{{user_id}}"
        )
        variable = Naming(
            import_id=f"{{{owner}}}:{{key}}:{{environment_scope|any_scope}}", external_name="{key}"
        )
        deployed = Naming(import_id=f"{owner}:{{{owner}}}:{{name}}", external_name="{id:last}")
        members = _MEMBER | {field: Field(of_members, "integer")}
        found += [
            kind(owner, "Member", Row(f"{owner}_membership", members, member), numeric),
            kind(owner, "Variable", Row(f"{owner}_variable", _VARIABLE | within, variable), numeric),
            kind(owner, "Hook", Row(f"{owner}_hook", hook | within, numbered), numeric),
            kind(
                owner,
                "AccessToken",
                Row(f"{owner}_access_token", _ACCESS_TOKEN | of_tokens, numbered),
                to_owner,
            ),
            kind(owner, "DeployToken", Row("deploy_token", _DEPLOY_TOKEN | of_tokens, deployed), to_owner),
        ]
    return found
