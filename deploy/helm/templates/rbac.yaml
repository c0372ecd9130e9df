{{- $rbac := .Values.rbac }}
{{- if not $rbac.namespaces }}{{ fail "rbac.namespaces: list the namespaces in which goals may work" }}{{ end }}
{{- $readable := concat $rbac.namespaces $rbac.readNamespaces | uniq }}
{{- if has .Release.Namespace $readable }}
  {{- fail "install donegate in a namespace of its own: with rights there, the worker could read the grader's password" }}
{{- end }}
{{- $prefix := print .Release.Name "-" .Release.Namespace }}
{{- $all := list "planner" "worker" "grader" }}
{{- $core := "configmaps, endpoints, limitranges, persistentvolumeclaims, pods, replicationcontrollers, resourcequotas, secrets, serviceaccounts, services" }}

{{- define "donegate.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ empty .namespace | ternary "ClusterRoleBinding" "RoleBinding" }}
metadata:
  name: {{ .role }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .role }}}
subjects:
  {{- range .services }}
  - {kind: ServiceAccount, name: {{ $.release.Name }}-{{ . }}, namespace: {{ quote $.release.Namespace }}}
  {{- end }}
{{- end }}
---
# Bound in each listed namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $prefix }}-read
rules:
  # Never a wildcard in this group: `get` on pods/exec opens a shell.
  - apiGroups: [""]
    resources: [{{ $core }}, events]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log, pods/proxy, services/proxy]
    verbs: [get]
  - apiGroups: {{ concat $rbac.apiGroups (list "discovery.k8s.io" "events.k8s.io" "rbac.authorization.k8s.io") | uniq | toJson }}
    resources: ["*"]
    verbs: [get, list, watch]
---
# Bound in each namespace of rbac.namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $prefix }}-write
rules:
  - apiGroups: [""]
    resources: [{{ $core }}]
    verbs: [create, update, patch, delete]
  - apiGroups: {{ toJson $rbac.apiGroups }}
    resources: ["*"]
    verbs: [create, update, patch, delete]
  # Without `escalate` and `bind`, it can grant only what it has.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $prefix }}-read-cluster
rules:
  # The uid of the Namespace kube-system is the cluster's identity.
  - {apiGroups: [""], resources: [namespaces, nodes, persistentvolumes], verbs: [get, list, watch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
  - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: [get, list, watch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get, list, watch]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles, clusterrolebindings], verbs: [get, list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch]}
  - {apiGroups: [monitoring.coreos.com], resources: [prometheuses], verbs: [get, list, watch]}
  # For `can` checks. The server answers a review, and stores nothing.
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  {{- range $rbac.readerClusterRules }}
  {{- if without .verbs "get" "list" "watch" }}{{ fail "rbac.readerClusterRules: the verbs are get, list and watch" }}{{ end }}
  - {{ toJson . }}
  {{- end }}
{{- include "donegate.binding" (dict "role" (print $prefix "-read-cluster") "services" $all "release" .Release) }}
{{- range $readable }}
{{- include "donegate.binding" (dict "role" (print $prefix "-read") "namespace" . "services" $all "release" $.Release) }}
{{- end }}
{{- range $rbac.namespaces }}
{{- include "donegate.binding" (dict "role" (print $prefix "-write") "namespace" . "services" (list "worker") "release" $.Release) }}
{{- end }}
{{- if $rbac.portForward }}
---
# For `requests` checks. The request is a GET, but Kubernetes 1.35 and later also require `create` for it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $prefix }}-port-forward
rules:
  - {apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}
{{- range $rbac.namespaces }}
{{- include "donegate.binding" (dict "role" (print $prefix "-port-forward") "namespace" . "services" (list "grader") "release" $.Release) }}
{{- end }}
{{- end }}
{{- with $rbac.workerClusterRules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $prefix }}-write-cluster
rules: {{ toJson . }}
{{- include "donegate.binding" (dict "role" (print $prefix "-write-cluster") "services" (list "worker") "release" $.Release) }}
{{- end }}
