apiVersion: test.sailplane.dev/v1alpha1
kind: CompositionTest
metadata:
  name: subnets-follow-the-range
spec:
  composite: ../network/network.yaml
  setup: [../network/platform]
  observed:
    - apiVersion: ec2.aws.upbound.io/v1beta1
      kind: VPC
      metadata:
        annotations: {crossplane.io/composition-resource-name: vpc}
      status:
        atProvider: {id: vpc-123}
  expect:
    count: 8
    composite:
      status: {vpcId: vpc-123}
    resources:
      subnet-b:
        spec:
          forProvider: {cidrBlock: 10.42.2.0/24, availabilityZone: eu-west-1b}
---
apiVersion: test.sailplane.dev/v1alpha1
kind: CompositionTest
metadata:
  name: it-becomes-ready
spec:
  live: true
  composite: ../network/network.yaml
  setup: [../network/platform]
  expect:
    composite:
      status: {vpcId: <any>}
