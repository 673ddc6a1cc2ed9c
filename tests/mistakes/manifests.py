"""Right manifests, in which `table.py` makes its mistakes. `NAME` stands for the mistake's name."""

from textwrap import indent

VPC = """\
apiVersion: ec2.aws.upbound.io/v1beta1
kind: VPC
metadata:
  name: NAME
spec:
  forProvider:
    region: eu-west-1
    cidrBlock: 10.0.0.0/16
"""
NAMESPACED_VPC = VPC.replace("aws.", "aws.m.")
SUBNET = VPC.replace("VPC", "Subnet").replace("/16", "/24")
BUCKET = VPC.replace("ec2", "s3").replace("VPC", "Bucket").replace("    cidrBlock: 10.0.0.0/16\n", "")
CONFIG = """\
apiVersion: aws.upbound.io/v1beta1
kind: ProviderConfig
metadata:
  name: NAME
spec:
  credentials:
    source: Secret
    secretRef: {namespace: crossplane-system, name: aws-secret, key: creds}
"""
CONFIGURED_VPC = VPC + "  providerConfigRef: {name: NAME}\n"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: NAME, namespace: crossplane-system}\n"
XRD = """\
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: apps.NAME.org
spec:
  scope: Cluster
  group: NAME.org
  names: {kind: App, plural: apps}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer}
"""
XR = "apiVersion: NAME.org/v1\nkind: App\nmetadata:\n  name: NAME\nspec:\n  size: 1\n"
TEMPLATE = BUCKET.replace(
    "name: NAME", "annotations:\n    gotemplating.fn.crossplane.io/composition-resource-name: bucket"
)
_COMPOSITION = """\
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: NAME
spec:
  compositeTypeRef: {apiVersion: NAME.org/v1, kind: App}
  mode: Pipeline
  pipeline:
    - step: make
"""
_TEMPLATE_STEP = """\
functionRef: {name: function-go-templating}
input:
  apiVersion: gotemplating.fn.crossplane.io/v1beta1
  kind: GoTemplate
  source: Inline
  inline:
    template: |
"""
_PATCH_STEP = """\
functionRef: {name: function-patch-and-transform}
input:
  apiVersion: pt.fn.crossplane.io/v1beta1
  kind: Resources
  resources:
    - name: bucket
      base: {apiVersion: s3.aws.upbound.io/v1beta1, kind: Bucket, spec: {forProvider: {region: eu-west-1}}}
      patches:
"""


def together(*documents):
    return "---\n".join(documents)


def package(kind, image):
    header = f"apiVersion: pkg.crossplane.io/v1\nkind: {kind}\n"
    return (
        header + f"metadata: {{name: {image.split('/')[-1].split(':')[0]}}}\nspec: {{package: '{image}'}}\n"
    )


def templated(template=TEMPLATE):
    """An XRD, a Composition with this template, and an XR."""
    return together(XRD, _COMPOSITION + indent(_TEMPLATE_STEP + indent(template, " " * 6), " " * 6), XR)


def patched(source, more=""):
    """The same with one patch, from `source` to a bucket's region."""
    patch = f"        - {{fromFieldPath: {source}, toFieldPath: spec.forProvider.region{more}}}\n"
    return together(XRD, _COMPOSITION + indent(_PATCH_STEP + patch, " " * 6), XR)
