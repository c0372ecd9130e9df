{{/* The parts that all pods and containers share. */}}

{{- define "donegate.pod" -}}
# A Service called donegate-web would otherwise set DONEGATE_WEB_PORT.
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "donegate.nonRoot" -}}
runAsNonRoot: true
runAsUser: 10001
runAsGroup: 10001
fsGroup: 10001
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "donegate.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "donegate.image" -}}
{{- $repository := required "image.repository: build the Dockerfile, push it, and name it here" .Values.image.repository -}}
image: {{ print $repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{ include "donegate.confined" . }}
{{- end }}

{{- define "donegate.settings" -}}
{{- $panel := list }}
{{- range include "donegate.jurors" . | fromJsonArray }}{{ $panel = append $panel (print .name "=" .model) }}{{ end -}}
- {name: DONEGATE_JURORS, value: {{ join "," $panel | quote }}}
- {name: DONEGATE_NATS_REPLICAS, value: {{ .Values.nats.replicas | quote }}}
{{- range $name, $value := .Values.settings }}
- name: {{ print "DONEGATE_" (upper $name) | quote }}
  {{- $text := kindIs "string" $value | ternary $value (toJson $value) }}
  {{- if kindIs "slice" $value }}{{ $text = join "," $value }}{{ end }}
  value: {{ replace "$" "$$" $text | quote }}
{{- end }}
{{- end }}

{{/* A container's variables as one NATS user, whose secret alone it gets: (list CONTEXT USER) */}}
{{- define "donegate.env" -}}
{{- $root := first . }}
{{- $user := last . }}
{{- $nats := $root.Values.nats }}
{{- $servers := $nats.external.servers }}
{{- if not $servers }}
  {{- range include "donegate.members" $root | fromYamlArray }}
    {{- $servers = append $servers (printf "%s://%s:4222" (empty $nats.tls.existingSecret | ternary "nats" "tls") .) }}
  {{- end }}
{{- end }}
{{- include "donegate.settings" $root }}
{{- if $nats.external.credentialsSecret }}
- {name: DONEGATE_NATS_CREDS, value: /var/run/nats/user.creds}
- {name: DONEGATE_NATS_URL, value: {{ join "," $servers | quote }}}
{{- else }}
- name: NATS_PASSWORD
  valueFrom:
    secretKeyRef: {name: {{ include "donegate.passwords" $root | quote }}, key: {{ $user }}}
- name: DONEGATE_NATS_URL
  value: {{ join "," $servers | replace "://" (print "://" $user ":$(NATS_PASSWORD)@") | quote }}
{{- end }}
{{- if $nats.tls.caSecret }}
- {name: DONEGATE_NATS_CA, value: /var/run/nats/ca.crt}
{{- end }}
{{- with $root.Values.env }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "donegate.mounts" -}}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- if or .Values.nats.tls.caSecret .Values.nats.external.credentialsSecret }}
  - {name: nats, mountPath: /var/run/nats, readOnly: true}
  {{- end }}
{{- end }}

{{/* (list CONTEXT USER) */}}
{{- define "donegate.volumes" -}}
{{- $nats := (first .).Values.nats -}}
volumes:
  # In memory, because Helm is handed values and a kubeconfig as files.
  - {name: tmp, emptyDir: {medium: Memory, sizeLimit: 512Mi}}
  {{- if or $nats.tls.caSecret $nats.external.credentialsSecret }}
  - name: nats
    projected:
      sources:
        {{- with $nats.tls.caSecret }}
        - secret: {name: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
        {{- end }}
        {{- if $nats.external.credentialsSecret }}
        - secret:
            name: {{ quote $nats.external.credentialsSecret }}
            items: [{key: {{ last . }}.creds, path: user.creds}]
        {{- end }}
  {{- end }}
{{- end }}
