apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: donegate-grader}
rules:
  # The wildcard covers custom resources, logs and the Service proxy.
  - {apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  # As in the Helm chart. Sandbox pods run nothing, so the policy below denies it anyway.
  - {apiGroups: [""], resources: [pods/portforward], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: donegate-grader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: donegate-grader}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: donegate-grader}
---
# It also covers exec over a WebSocket, which is a GET. RBAC cannot take that back; admission can.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: donegate-grader}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CONNECT]
        resources: [pods/exec, pods/attach, pods/portforward, nodes/proxy]
  validations:
    - expression: request.userInfo.username != 'donegate-grader'
      message: the grader only reads
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: donegate-grader}
spec: {policyName: donegate-grader, validationActions: [Deny]}
