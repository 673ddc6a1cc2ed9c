#!/bin/sh
# Leaves the embedded control plane and its emulated AWS as Crossplane and Upbound's provider would have left them.
# Start it with `sailplane up --emulate aws --no-controller --detach`. See docs/walkthrough-takeover.md.
set -eu

# Everything goes to that control plane and its emulator, whatever this shell points at.
unset KUBECONFIG AWS_ENDPOINT_URL
exports=$(sailplane env)
eval "$exports"
: "${AWS_ENDPOINT_URL:?the control plane must be started with --emulate aws}"
cd "$(dirname "$0")"

# The API server warns about the names of Crossplane's finalizers, so kubectl's output is shown only if it fails.
apply() { output=$(kubectl apply --server-side "$@" 2>&1) || { echo "$output" >&2; exit 1; }; }
uid() { kubectl get "$1" -o 'jsonpath={.metadata.uid}'; }
# own OWNER OBJECT makes the first the controller of the second.
own() {
  owner=$(kubectl get "$1" -o 'jsonpath="apiVersion":"{.apiVersion}","kind":"{.kind}","name":"{.metadata.name}"')
  reference="{$owner,\"uid\":\"$(uid "$1")\",\"controller\":true,\"blockOwnerDeletion\":true}"
  kubectl patch "$2" --type merge -p "{\"metadata\":{\"ownerReferences\":[$reference]}}" >/dev/null
}

echo "Installing the kinds of Crossplane, of the provider and of the platform."
sailplane core init --kubeconfig "$KUBECONFIG"
sailplane xrd convert definition.yaml | apply -f - -f provider-crds.yaml
kubectl wait --for=condition=Established crd --all >/dev/null

echo "Storing the objects."
apply -f definition.yaml -f platform.yaml
apply -f stored-by-crossplane.yaml --field-manager=crossplane
apply -f stored-by-crossplane.yaml --field-manager=crossplane --subresource=status
own xrd/xstorages.example.org crd/xstorages.example.org
own function/function-patch-and-transform functionrevision/function-patch-and-transform-a523bc954fcd
own provider/provider-aws-s3 providerrevision/provider-aws-s3-4f1c7be20a9d
own providerrevision/provider-aws-s3-4f1c7be20a9d crd/buckets.s3.aws.upbound.io
# Crossplane composes for each XR under a field manager of its own.
composer=apiextensions.crossplane.io/composed/8381310bb0d0b9567d4bf254bf4a8e1e91f4202f782d78028f4120c450de84e3
sed "s/XR_UID/$(uid xstorage/invoices)/" bucket-by-crossplane.yaml | apply -f - --field-manager=$composer
apply -f bucket-by-provider.yaml --field-manager=provider
apply -f bucket-by-provider.yaml --field-manager=provider --subresource=status

echo "Creating the bucket in emulated AWS."
bucket=invoices-69f0a507ad44
# The emulator checks no signature. It reads only the access key, the region and the service from this header.
put() {
  curl --fail --silent --show-error --noproxy '*' -o /dev/null -X PUT "$AWS_ENDPOINT_URL/$bucket$1" --data-binary "$2" \
    -H 'Content-Type: text/plain' \
    -H 'Authorization: AWS4-HMAC-SHA256 Credential=rehearsal/20260101/us-east-1/s3/aws4_request, Signature=0'
}
tag() { printf '<Tag><Key>%s</Key><Value>%s</Value></Tag>' "$1" "$2"; }
tags=$(tag team billing; tag crossplane-kind bucket.s3.aws.upbound.io; tag crossplane-name $bucket; tag crossplane-providerconfig default)
put "" ""
put "?tagging" "<Tagging><TagSet>$tags</TagSet></Tagging>"
