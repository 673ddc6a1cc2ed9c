"""What the API server lets a user do."""


async def may(kube, user, verb, resource, namespace=""):
    plural, _, group = resource.partition(".")
    attributes = {"verb": verb, "resource": plural, "group": group, "namespace": namespace}
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {"user": user, "resourceAttributes": attributes},
    }
    return (await kube.create(review))["status"]["allowed"]
