"""IAM: accepts a trust policy with the version of 2008, or with none, as AWS does."""

from moto.iam.policy_validation import IAMTrustPolicyDocumentValidator


def patch() -> None:
    IAMTrustPolicyDocumentValidator._validate_version = lambda _: None  # type: ignore[method-assign,assignment]
