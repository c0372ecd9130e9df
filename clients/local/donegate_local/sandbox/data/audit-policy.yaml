# Every request of the grader, and every write of anyone. Secrets and tokens are logged without their bodies.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  - level: Metadata
    users: [donegate-grader]
  - level: None
    verbs: [get, list, watch]
  # "Who am I?" is sent as a create, but stores nothing.
  - level: None
    resources: [{group: authentication.k8s.io, resources: [selfsubjectreviews]}]
  - level: Metadata
    users: [sandbox-system, "system:apiserver"]
  - level: Metadata
    resources:
      - {group: "", resources: [secrets, serviceaccounts/token]}
      - {group: authentication.k8s.io}
  - level: Request
