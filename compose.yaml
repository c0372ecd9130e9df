# docker compose up. Every variable is optional: docs/deploy.md lists them.
name: donegate

# The panel is the models that you name. A juror whose model you do not name is sent nothing.
x-panel: &panel >-
  ${DONEGATE_CLAUDE_MODEL:+claude=${DONEGATE_CLAUDE_MODEL:-},}
  ${DONEGATE_GPT_MODEL:+gpt=${DONEGATE_GPT_MODEL:-},}
  ${DONEGATE_GEMINI_MODEL:+gemini=${DONEGATE_GEMINI_MODEL:-},}
  ${DONEGATE_MODEL:+default=${DONEGATE_MODEL:-}}

# Each has a NATS user and a consumer, on the panel or not.
x-jurors: &jurors claude,gpt,gemini,default

x-settings: &settings
  DONEGATE_HEALTH_PORT: 8080
  DONEGATE_JURORS: *panel
  # A variable with no value is passed on from your shell or .env, if it is set there.
  DONEGATE_MODEL:
  DONEGATE_PLANNER_MODEL:
  DONEGATE_WORKER_MODEL:
  DONEGATE_RUBRIC_MODEL:
  DONEGATE_FALLBACK_MODEL:
  DONEGATE_MODEL_API_BASE:
  DONEGATE_REVIEW:
  DONEGATE_CONTEXT:
  DONEGATE_PROMETHEUS_URL:
  DONEGATE_RETENTION:
  DONEGATE_LEASE:
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:
  OTEL_EXPORTER_OTLP_HEADERS:

x-keys: &keys
  ANTHROPIC_API_KEY:
  OPENAI_API_KEY:
  GEMINI_API_KEY:

x-cluster: &cluster
  KUBECONFIG: /cluster/config

x-hardened: &hardened
  user: "10001:10001"
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-image: &image
  image: ${DONEGATE_IMAGE:-donegate:0.1.0}
  # `setup` builds it. A registry's image of this name would be a stranger's.
  pull_policy: never

x-service: &service
  <<: [*image, *hardened]
  restart: unless-stopped
  environment: *settings
  depends_on:
    provision: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, python, -S, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/healthz')"]
    interval: 10s
    timeout: 10s
    start_period: 2m

# Root with no network: it reads your kubeconfig, and hands each volume to the services' user.
x-helper: &helper
  <<: [*image, *hardened]
  user: "0:0"
  cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]
  network_mode: none

services:
  # Generates the passwords on the first start. Each service mounts only the volume with its own.
  setup:
    <<: *helper
    build: .
    entrypoint: [sh, /setup.sh]
    environment:
      DONEGATE_JURORS: *jurors
      DISK: ${DONEGATE_DISK:-10Gi}
    volumes:
      - ./deploy/compose/setup.sh:/setup.sh:ro
      - {type: bind, source: "${DONEGATE_KUBECONFIG:-/dev/null}", target: /given/writer, read_only: true}
      - {type: bind, source: "${DONEGATE_GRADER_KUBECONFIG:-/dev/null}", target: /given/reader, read_only: true}
      - cluster-writer:/cluster/writer
      - cluster-reader:/cluster/reader
      - data:/data
      - passwords:/bus
      - server:/bus/server
      - admin:/bus/users/admin
      - planner:/bus/users/planner
      - worker:/bus/users/worker
      - grader:/bus/users/grader
      - rubric-gen:/bus/users/rubric-gen
      - web:/bus/users/web
      - slack:/bus/users/slack
      - juror-claude:/bus/users/juror-claude
      - juror-gpt:/bus/users/juror-gpt
      - juror-gemini:/bus/users/juror-gemini
      - juror-default:/bus/users/juror-default

  nats:
    <<: *hardened
    image: nats:2.12-alpine
    restart: unless-stopped
    command: [--config, /etc/donegate/nats.conf]
    volumes: [server:/etc/donegate:ro, data:/data]
    ports: ["127.0.0.1:${DONEGATE_NATS_PORT:-4222}:4222"]
    depends_on:
      setup: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 3s
      start_period: 2m

  provision: &admin
    <<: [*image, *hardened]
    command: [bus, provision, --wait, 1m]
    environment: {<<: *settings, DONEGATE_JURORS: *jurors}
    volumes: [admin:/etc/donegate:ro]
    depends_on:
      nats: {condition: service_healthy}

  planner:
    <<: *service
    command: [serve, planner]
    environment: {<<: [*settings, *keys, *cluster]}
    volumes: [planner:/etc/donegate:ro, cluster-reader:/cluster:ro]

  worker:
    <<: *service
    command: [serve, worker]
    environment: {<<: [*settings, *keys, *cluster]}
    volumes: [worker:/etc/donegate:ro, cluster-writer:/cluster:ro]

  grader:
    <<: *service
    command: [serve, grader]
    environment: {<<: [*settings, *cluster]}
    volumes: [grader:/etc/donegate:ro, cluster-reader:/cluster:ro]

  juror-claude:
    <<: *service
    command: [serve, grader, --juror, claude, --model, "${DONEGATE_CLAUDE_MODEL:-none}"]
    environment: {<<: *settings, ANTHROPIC_API_KEY: null}
    volumes: [juror-claude:/etc/donegate:ro]

  juror-gpt:
    <<: *service
    command: [serve, grader, --juror, gpt, --model, "${DONEGATE_GPT_MODEL:-none}"]
    environment: {<<: *settings, OPENAI_API_KEY: null}
    volumes: [juror-gpt:/etc/donegate:ro]

  juror-gemini:
    <<: *service
    command: [serve, grader, --juror, gemini, --model, "${DONEGATE_GEMINI_MODEL:-none}"]
    environment: {<<: *settings, GEMINI_API_KEY: null}
    volumes: [juror-gemini:/etc/donegate:ro]

  juror-default:
    <<: *service
    # With an empty panel, the model of one role is the only juror.
    command: [serve, grader, --juror, default, --model,
              "${DONEGATE_MODEL:-${DONEGATE_WORKER_MODEL:-${DONEGATE_PLANNER_MODEL:-${DONEGATE_RUBRIC_MODEL:-none}}}}"]
    environment: {<<: [*settings, *keys]}
    volumes: [juror-default:/etc/donegate:ro]

  rubric-gen:
    <<: *service
    command: [serve, rubric-gen]
    environment: {<<: [*settings, *keys]}
    volumes: [rubric-gen:/etc/donegate:ro]

  # Its log has the link to open.
  web:
    <<: *service
    command: [serve, web]
    environment:
      <<: *settings
      DONEGATE_WEB_HOST: 0.0.0.0
      DONEGATE_WEB_PORT: ${DONEGATE_WEB_PORT:-8470}
      DONEGATE_WEB_APPROVER_TOKEN:
      DONEGATE_WEB_VIEWER_TOKEN:
      DONEGATE_WEB_ALLOWED_HOSTS:
    volumes: [web:/etc/donegate:ro, web-tokens:/var/lib/donegate]
    ports: ["127.0.0.1:${DONEGATE_WEB_PORT:-8470}:${DONEGATE_WEB_PORT:-8470}"]

  # docker compose run --rm admin bus dead list
  admin:
    <<: *admin
    profiles: [tools]
    command: [--help]
    # Or each command would run `setup` again, perhaps without your variables.
    depends_on: []
    # What it prints may be a backup.
    logging: {driver: none}

  # docker compose run --rm url approver
  url:
    <<: [*image, *hardened]
    profiles: [tools]
    network_mode: none
    entrypoint: [sh, -c, 'key=$$(cat "/bus/passwords/$$0") && echo "nats://$$0:$$key@127.0.0.1:${DONEGATE_NATS_PORT:-4222}"']
    command: [submitter]
    volumes: [passwords:/bus:ro]
    logging: {driver: none}

  slack:
    <<: *service
    profiles: [slack]
    command: [serve, slack]
    environment:
      <<: *settings
      DONEGATE_SLACK_BOT_TOKEN:
      DONEGATE_SLACK_APP_TOKEN:
      DONEGATE_SLACK_APPROVERS:
      DONEGATE_SLACK_SELF_APPROVAL:
    volumes: [slack:/etc/donegate:ro]

  k3s:
    profiles: [k3s]
    image: rancher/k3s:v1.34.1-k3s1
    hostname: k3s
    command: [server, --tls-san=k3s, --write-kubeconfig=/output/config]
    privileged: true
    restart: unless-stopped
    tmpfs: [/run, /var/run]
    volumes: [k3s:/var/lib/rancher/k3s, k3s-node:/etc/rancher/node, k3s-output:/output]
    healthcheck:
      test: [CMD, kubectl, --kubeconfig=/output/config, get, --raw=/readyz]
      interval: 5s
      start_period: 3m

  k3s-access:
    <<: *helper
    profiles: [k3s]
    entrypoint: [sh, /k3s-access.sh]
    volumes:
      - ./deploy/compose/k3s-access.sh:/k3s-access.sh:ro
      - k3s-output:/k3s:ro
      - cluster-writer:/cluster/writer
      - cluster-reader:/cluster/reader
    depends_on:
      setup: {condition: service_completed_successfully}
      k3s: {condition: service_healthy}

  # With OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://traces:4318/v1/traces
  traces:
    profiles: [traces]
    image: jaegertracing/jaeger:2.11.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]

volumes:
  data:
  passwords:
  server:
  admin:
  planner:
  worker:
  grader:
  rubric-gen:
  web:
  slack:
  juror-claude:
  juror-gpt:
  juror-gemini:
  juror-default:
  web-tokens:
  cluster-writer:
  cluster-reader:
  k3s:
  k3s-node:
  k3s-output:
