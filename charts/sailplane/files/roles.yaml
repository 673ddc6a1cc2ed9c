# Made by scripts/chart_roles.py.
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane
    labels:
      app: crossplane
  aggregationRule:
    clusterRoleSelectors:
    - matchLabels:
        rbac.crossplane.io/aggregate-to-crossplane: "true"
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane:allowed-provider-permissions
    labels:
      app: crossplane
  aggregationRule:
    clusterRoleSelectors:
    - matchLabels:
        rbac.crossplane.io/aggregate-to-allowed-provider-permissions: "true"
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane:system:aggregate-to-crossplane
    labels:
      app: crossplane
      crossplane.io/scope: system
      rbac.crossplane.io/aggregate-to-crossplane: "true"
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - create
    - update
    - patch
  - apiGroups:
    - ""
    resources:
    - secrets
    - configmaps
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - patch
    - delete
  - apiGroups:
    - apiextensions.k8s.io
    resources:
    - customresourcedefinitions
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - patch
    - delete
  - apiGroups:
    - admissionregistration.k8s.io
    resources:
    - validatingwebhookconfigurations
    - mutatingwebhookconfigurations
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - patch
    - delete
  - apiGroups:
    - ""
    resources:
    - serviceaccounts
    - services
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - patch
    - delete
  - apiGroups:
    - apps
    resources:
    - deployments
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - patch
    - delete
  - apiGroups:
    - apiextensions.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - ops.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - pkg.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - protection.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - secrets.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane:builtin-providers
  aggregationRule:
    clusterRoleSelectors:
    - matchLabels:
        rbac.crossplane.io/aggregate-to-builtin: "true"
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane:system:aggregate-to-builtin
    labels:
      rbac.crossplane.io/aggregate-to-builtin: "true"
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - create
    - update
    - patch
  - apiGroups:
    - apiextensions.k8s.io
    resources:
    - customresourcedefinitions
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - secrets
    - configmaps
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - patch
    - delete
  - apiGroups:
    - coordination.k8s.io
    resources:
    - leases
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - patch
    - delete
  - apiGroups:
    - pkg.crossplane.io
    resources:
    - providerrevisions
    - imageconfigs
    - deploymentruntimeconfigs
    - controllerconfigs
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - secrets.crossplane.io
    resources:
    - '*'
    verbs:
    - get
    - list
    - watch
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane-rbac-manager
    labels:
      app: crossplane
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - create
    - update
    - patch
  - apiGroups:
    - apiextensions.k8s.io
    resources:
    - customresourcedefinitions
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - apiextensions.crossplane.io
    resources:
    - compositeresourcedefinitions
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - namespaces
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - apps
    resources:
    - deployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - pkg.crossplane.io
    resources:
    - providerrevisions
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - pkg.crossplane.io
    resources:
    - providerrevisions/status
    verbs:
    - update
  - apiGroups:
    - rbac.authorization.k8s.io
    resources:
    - clusterroles
    - roles
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - patch
    - delete
    - escalate
  - apiGroups:
    - rbac.authorization.k8s.io
    resources:
    - clusterroles
    verbs:
    - bind
  - apiGroups:
    - rbac.authorization.k8s.io
    resources:
    - clusterrolebindings
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - patch
    - delete
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata:
    name: crossplane
    labels:
      app: crossplane
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: ClusterRole
    name: crossplane
  subjects:
  - kind: ServiceAccount
    name: crossplane
    namespace: NAMESPACE
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata:
    name: crossplane-rbac-manager
    labels:
      app: crossplane
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: ClusterRole
    name: crossplane-rbac-manager
  subjects:
  - kind: ServiceAccount
    name: rbac-manager
    namespace: NAMESPACE
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata:
    name: crossplane-admin
    labels:
      app: crossplane
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: ClusterRole
    name: crossplane-admin
  subjects:
  - kind: Group
    name: crossplane:masters
    apiGroup: rbac.authorization.k8s.io
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane-admin
    labels:
      app: crossplane
  aggregationRule:
    clusterRoleSelectors:
    - matchLabels:
        rbac.crossplane.io/aggregate-to-admin: "true"
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane:aggregate-to-admin
    labels:
      app: crossplane
      rbac.crossplane.io/aggregate-to-admin: "true"
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - apiextensions.k8s.io
    resources:
    - customresourcedefinitions
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - configmaps
    verbs:
    - get
    resourceNames:
    - sailplane-followers
  - apiGroups:
    - ""
    resources:
    - secrets
    - namespaces
    verbs:
    - '*'
  - apiGroups:
    - rbac.authorization.k8s.io
    resources:
    - clusterroles
    - roles
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - rbac.authorization.k8s.io
    resources:
    - clusterrolebindings
    - rolebindings
    verbs:
    - '*'
  - apiGroups:
    - apiextensions.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - ops.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - pkg.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - protection.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - secrets.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane-edit
    labels:
      app: crossplane
  aggregationRule:
    clusterRoleSelectors:
    - matchLabels:
        rbac.crossplane.io/aggregate-to-edit: "true"
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane:aggregate-to-edit
    labels:
      app: crossplane
      rbac.crossplane.io/aggregate-to-edit: "true"
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - namespaces
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - configmaps
    verbs:
    - get
    resourceNames:
    - sailplane-followers
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - '*'
  - apiGroups:
    - apiextensions.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - ops.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - pkg.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - protection.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
  - apiGroups:
    - secrets.crossplane.io
    resources:
    - '*'
    verbs:
    - '*'
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane-view
    labels:
      app: crossplane
  aggregationRule:
    clusterRoleSelectors:
    - matchLabels:
        rbac.crossplane.io/aggregate-to-view: "true"
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane:aggregate-to-view
    labels:
      app: crossplane
      rbac.crossplane.io/aggregate-to-view: "true"
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - namespaces
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - configmaps
    verbs:
    - get
    resourceNames:
    - sailplane-followers
  - apiGroups:
    - apiextensions.crossplane.io
    resources:
    - '*'
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ops.crossplane.io
    resources:
    - '*'
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - pkg.crossplane.io
    resources:
    - '*'
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - protection.crossplane.io
    resources:
    - '*'
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - secrets.crossplane.io
    resources:
    - '*'
    verbs:
    - get
    - list
    - watch
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane-browse
    labels:
      app: crossplane
  aggregationRule:
    clusterRoleSelectors:
    - matchLabels:
        rbac.crossplane.io/aggregate-to-browse: "true"
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane:aggregate-to-browse
    labels:
      app: crossplane
      rbac.crossplane.io/aggregate-to-browse: "true"
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - apiextensions.crossplane.io
    resources:
    - '*'
    verbs:
    - get
    - list
    - watch
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane:aggregate-to-ns-admin
    labels:
      rbac.crossplane.io/aggregate-to-ns-admin: "true"
      rbac.crossplane.io/base-of-ns-admin: "true"
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - '*'
  - apiGroups:
    - rbac.authorization.k8s.io
    resources:
    - roles
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - rbac.authorization.k8s.io
    resources:
    - rolebindings
    verbs:
    - '*'
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane:aggregate-to-ns-edit
    labels:
      rbac.crossplane.io/aggregate-to-ns-edit: "true"
      rbac.crossplane.io/base-of-ns-edit: "true"
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - '*'
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: crossplane:aggregate-to-ns-view
    labels:
      rbac.crossplane.io/aggregate-to-ns-view: "true"
      rbac.crossplane.io/base-of-ns-view: "true"
  rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - get
    - list
    - watch
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    name: crossplane
    namespace: NAMESPACE
    labels:
      app: crossplane
  rules:
  - apiGroups:
    - ""
    resources:
    - pods
    - pods/log
    verbs:
    - get
    - list
  - apiGroups:
    - apps
    resources:
    - deployments/status
    verbs:
    - update
  - apiGroups:
    - ""
    resources:
    - serviceaccounts/token
    verbs:
    - create
  - apiGroups:
    - coordination.k8s.io
    resources:
    - leases
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - patch
    - delete
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    name: crossplane
    namespace: NAMESPACE
    labels:
      app: crossplane
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: Role
    name: crossplane
  subjects:
  - kind: ServiceAccount
    name: crossplane
    namespace: NAMESPACE
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    name: rbac-manager
    namespace: NAMESPACE
    labels:
      app: crossplane
  rules:
  - apiGroups:
    - coordination.k8s.io
    resources:
    - leases
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - patch
    - delete
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    name: rbac-manager
    namespace: NAMESPACE
    labels:
      app: crossplane
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: Role
    name: rbac-manager
  subjects:
  - kind: ServiceAccount
    name: rbac-manager
    namespace: NAMESPACE
- apiVersion: admissionregistration.k8s.io/v1
  metadata:
    name: sailplane-protect
  kind: ValidatingAdmissionPolicy
  spec:
    matchConstraints:
      resourceRules:
      - apiGroups:
        - '*'
        apiVersions:
        - '*'
        resources:
        - '*'
        operations:
        - DELETE
    validations:
    - expression: oldObject == null || oldObject.metadata.?annotations[?'sailplane.dev/protect'].orValue('false') == 'false'
      message: It is protected by the annotation sailplane.dev/protect. Remove that to delete it.
      reason: Forbidden
    - expression: oldObject == null || oldObject.metadata.?annotations[?'sailplane.dev/protected-by'].orValue('') == '' || (request.resource.group == 'apps' && request.resource.resource == 'replicasets')
      messageExpression: '''It is protected by the annotation sailplane.dev/protect of '' + oldObject.metadata.annotations[''sailplane.dev/protected-by''] + ''. Remove that to delete it.'''
      reason: Forbidden
- apiVersion: admissionregistration.k8s.io/v1
  metadata:
    name: sailplane-protect
  kind: ValidatingAdmissionPolicyBinding
  spec:
    policyName: sailplane-protect
    validationActions:
    - Deny
- apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: FlowSchema
  metadata:
    name: sailplane-leases
    labels:
      app: crossplane
  spec:
    priorityLevelConfiguration:
      name: leader-election
    matchingPrecedence: 250
    distinguisherMethod:
      type: ByUser
    rules:
    - subjects:
      - kind: ServiceAccount
        serviceAccount:
          namespace: NAMESPACE
          name: '*'
      resourceRules:
      - verbs:
        - get
        - list
        - create
        - update
        - patch
        - delete
        apiGroups:
        - coordination.k8s.io
        resources:
        - leases
        namespaces:
        - NAMESPACE
