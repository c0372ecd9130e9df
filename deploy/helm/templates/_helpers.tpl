{{/* Each template takes the chart's context, or (list CONTEXT COMPONENT). */}}

{{- define "donegate.selector" -}}
app.kubernetes.io/name: donegate
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "donegate.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "donegate.selector" . | nindent 2 }}
{{- end }}

{{/* The panel, as JSON: `jurors`, or else the one model in `settings`. */}}
{{- define "donegate.jurors" -}}
{{- $settings := .Values.settings }}
{{- $model := coalesce $settings.model $settings.worker_model $settings.planner_model $settings.rubric_model }}
{{- if and $model (not .Values.jurors) }}
{{- list (dict "name" "default" "model" $model "secret" .Values.modelSecret) | toJson }}
{{- else }}
{{- toJson .Values.jurors }}
{{- end }}
{{- end }}

{{/* Every service that runs, by the name of its NATS user, with its values. */}}
{{- define "donegate.services" -}}
{{- $all := dict "planner" .Values.planner "worker" .Values.worker "grader" .Values.grader }}
{{- range $name, $own := dict "rubric-gen" .Values.rubricGen "web" .Values.web "slack" .Values.slack }}
{{- if $own.enabled }}{{ $_ := set $all $name $own }}{{ end }}
{{- end }}
{{- range include "donegate.jurors" . | fromJsonArray }}{{ $_ := set $all (print "juror-" .name) . }}{{ end }}
{{- range $name, $own := $all }}
{{ $name }}: {{ mergeOverwrite (deepCopy $.Values.defaults) $own | toJson }}
{{- end }}
{{- end }}

{{- define "donegate.passwords" -}}
{{ .Values.nats.existingSecret | default (print .Release.Name "-nats") }}
{{- end }}

{{/* The bundled servers' host names. */}}
{{- define "donegate.members" -}}
{{- range until (int .Values.nats.replicas) }}
- {{ $.Release.Name }}-nats-{{ . }}.{{ $.Release.Name }}-nats.{{ $.Release.Namespace }}.svc
{{- end }}
{{- end }}

{{/* A Secret whose random values stay the same across upgrades: (list CONTEXT COMPONENT KEYS) */}}
{{- define "donegate.generatedSecret" -}}
{{- $root := first . }}
{{- $earlier := (lookup "v1" "Secret" $root.Release.Namespace (print $root.Release.Name "-" (index . 1))).data }}
apiVersion: v1
kind: Secret
metadata: {{- include "donegate.metadata" (initial .) | nindent 2 }}
data:
  {{- range last . }}
  {{ . }}: {{ get ($earlier | default dict) . | default (randAlphaNum 40 | b64enc) }}
  {{- end }}
{{- end }}
