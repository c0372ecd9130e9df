{{- $nats := .Values.nats }}
{{- $who := list . "nats" }}
{{- if $nats.external.servers }}
  {{- if not (or $nats.existingSecret $nats.external.credentialsSecret) }}
    {{- fail "an external NATS needs nats.existingSecret or nats.external.credentialsSecret" }}
  {{- end }}
  {{- range $nats.external.servers }}
    {{- if not (regexMatch "^(nats|tls)://[^@,/]+$" .) }}
      {{- fail "nats.external.servers: write each as nats://HOST:PORT or tls://HOST:PORT, with no password" }}
    {{- end }}
  {{- end }}
{{- else }}
{{- if $nats.external.credentialsSecret }}{{ fail "nats.external.credentialsSecret needs nats.external.servers" }}{{ end }}
{{- $clustered := gt (int $nats.replicas) 1 }}
{{- if not $nats.existingSecret }}
{{- $users := list "admin" "route" "planner" "worker" "grader" "rubric-gen" "web" "slack" "subscriber" "submitter" "approver" }}
{{- range include "donegate.jurors" . | fromJsonArray }}{{ $users = append $users (print "juror-" .name) }}{{ end }}
{{- include "donegate.generatedSecret" (list . "nats" $users) }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "donegate.metadata" $who | nindent 2 }}
spec:
  clusterIP: None
  # The servers must find each other before any is ready.
  publishNotReadyAddresses: true
  selector: {{- include "donegate.selector" $who | nindent 4 }}
  ports: [{name: nats, port: 4222, targetPort: nats, appProtocol: tcp}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "donegate.metadata" $who | nindent 2 }}
spec:
  replicas: {{ $nats.replicas }}
  serviceName: {{ .Release.Name }}-nats
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "donegate.selector" $who | nindent 6 }}
  template:
    metadata:
      labels: {{- include "donegate.selector" $who | nindent 8 }}
    spec:
      {{- include "donegate.pod" . | nindent 6 }}
      automountServiceAccountToken: false
      securityContext: {{ mergeOverwrite (include "donegate.nonRoot" . | fromYaml) $nats.podSecurityContext | toJson }}
      {{- range $field, $value := pick $nats "nodeSelector" "tolerations" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "donegate.selector" $who | nindent 14 }}
      initContainers:
        # The accounts come from the same release as the services that use them.
        - name: config
          {{- include "donegate.image" . | nindent 10 }}
          args:
            - bus
            - config
            - /config
            - --passwords=/passwords
            - --listen=0.0.0.0:4222
            - --monitor=0.0.0.0:8222
            - --store=/data
            - --disk={{ $nats.storage.size }}
            - --name=$(POD_NAME)
            {{- if $clustered }}
            {{- range include "donegate.members" . | fromYamlArray }}
            - --route={{ . }}:6222
            {{- end }}
            {{- end }}
            {{- if $nats.tls.existingSecret }}
            - --tls
            - /tls/tls.crt
            - /tls/tls.key
            {{- end }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            # Only these, so that other settings can change without restarting the bus.
            {{- $values := dict "jurors" (include "donegate.jurors" . | fromJsonArray) "nats" $nats "settings" (pick .Values.settings "min_free_bytes") }}
            {{- include "donegate.settings" (dict "Values" $values) | nindent 12 }}
          resources: {{ toJson $nats.resources }}
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: passwords, mountPath: /passwords, readOnly: true}
      containers:
        - name: nats
          image: {{ quote $nats.image }}
          args: [--config, /config/server/nats.conf]
          {{- include "donegate.confined" . | nindent 10 }}
          ports:
            - {name: nats, containerPort: 4222}
            - {name: cluster, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          resources: {{ toJson $nats.resources }}
          # A rolling update goes on only once this server's streams have caught up.
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 450
          readinessProbe:
            httpGet: {path: "/healthz?js-server-only=true", port: monitor}
            timeoutSeconds: 5
          livenessProbe:
            # After a failed write, as on a full disk, a server stores nothing until it is restarted. Only the
            # full check shows that, but it also fails for a cluster member that is catching up.
            httpGet: {path: "/healthz{{ if $clustered }}?js-enabled-only=true{{ end }}", port: monitor}
            periodSeconds: 30
            timeoutSeconds: 5
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: data, mountPath: /data}
            {{- if $nats.tls.existingSecret }}
            - {name: tls, mountPath: /tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, emptyDir: {medium: Memory}}
        - {name: passwords, secret: {secretName: {{ include "donegate.passwords" . | quote }}}}
        {{- with $nats.tls.existingSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- if $nats.storage.ephemeral }}
        - {name: data, emptyDir: {}}
        {{- end }}
  {{- if not $nats.storage.ephemeral }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ quote $nats.storage.size }}}}
        {{- with $nats.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
  {{- end }}
{{- if $clustered }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "donegate.metadata" $who | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "donegate.selector" $who | nindent 6 }}
{{- end }}
{{- end }}
