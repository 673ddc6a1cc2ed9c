# What a Network is made of: a VPC with two subnets, routed to the internet.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: networks.example.org
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Network
  mode: Pipeline
  pipeline:
    - step: resources
      functionRef:
        name: function-patch-and-transform
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        patchSets:
          - name: region
            patches:
              - {fromFieldPath: spec.region, toFieldPath: spec.forProvider.region}
          - name: common
            patches:
              - {fromFieldPath: spec.region, toFieldPath: spec.forProvider.region}
              - {fromFieldPath: metadata.name, toFieldPath: spec.forProvider.tags.network}
        resources:
          - name: vpc
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: VPC
            patches:
              - {type: PatchSet, patchSetName: common}
              - fromFieldPath: spec.range
                toFieldPath: spec.forProvider.cidrBlock
                transforms: [{type: string, string: {type: Format, fmt: "10.%v.0.0/16"}}]
              - type: ToCompositeFieldPath
                fromFieldPath: status.atProvider.id
                toFieldPath: status.vpcId

          - name: subnet-a
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: Subnet
              metadata:
                labels: {zone: a}
              spec:
                forProvider:
                  vpcIdSelector: {matchControllerRef: true}
            patches:
              - {type: PatchSet, patchSetName: common}
              - fromFieldPath: spec.range
                toFieldPath: spec.forProvider.cidrBlock
                transforms: [{type: string, string: {type: Format, fmt: "10.%v.1.0/24"}}]
              - fromFieldPath: spec.region
                toFieldPath: spec.forProvider.availabilityZone
                transforms: [{type: string, string: {type: Format, fmt: "%sa"}}]

          - name: subnet-b
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: Subnet
              metadata:
                labels: {zone: b}
              spec:
                forProvider:
                  vpcIdSelector: {matchControllerRef: true}
            patches:
              - {type: PatchSet, patchSetName: common}
              - fromFieldPath: spec.range
                toFieldPath: spec.forProvider.cidrBlock
                transforms: [{type: string, string: {type: Format, fmt: "10.%v.2.0/24"}}]
              - fromFieldPath: spec.region
                toFieldPath: spec.forProvider.availabilityZone
                transforms: [{type: string, string: {type: Format, fmt: "%sb"}}]

          - name: gateway
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: InternetGateway
              spec:
                forProvider:
                  vpcIdSelector: {matchControllerRef: true}
            patches:
              - {type: PatchSet, patchSetName: common}

          - name: route-table
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: RouteTable
              spec:
                forProvider:
                  vpcIdSelector: {matchControllerRef: true}
            patches:
              - {type: PatchSet, patchSetName: common}

          - name: internet-route
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: Route
              spec:
                forProvider:
                  destinationCidrBlock: 0.0.0.0/0
                  gatewayIdSelector: {matchControllerRef: true}
                  routeTableIdSelector: {matchControllerRef: true}
            patches:
              - {type: PatchSet, patchSetName: region}

          - name: routing-a
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: RouteTableAssociation
              spec:
                forProvider:
                  routeTableIdSelector: {matchControllerRef: true}
                  subnetIdSelector: {matchControllerRef: true, matchLabels: {zone: a}}
            patches:
              - {type: PatchSet, patchSetName: region}

          - name: routing-b
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: RouteTableAssociation
              spec:
                forProvider:
                  routeTableIdSelector: {matchControllerRef: true}
                  subnetIdSelector: {matchControllerRef: true, matchLabels: {zone: b}}
            patches:
              - {type: PatchSet, patchSetName: region}
