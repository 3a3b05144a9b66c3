# Sublet in production on one host: a container for each role, behind HTTPS. See docs/deploying.md.
name: sublet-production

x-confined: &confined
  user: '1000:1000'
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  logging: &logging
    driver: local

x-sublet: &sublet
  <<: *confined
  build:
    context: ..
    dockerfile: infra/Dockerfile
  init: true
  depends_on:
    database:
      condition: service_healthy

x-shared-settings: &shared-settings
  DATABASE_URL: postgres://sublet@database:5432/sublet
  SUBLET_DATABASE_PASSWORD_FILE: /run/secrets/database-password
  SUBLET_BROKER_PASSWORD_FILE: /run/secrets/broker-password
  SUBLET_PKI_DIR: /run/secrets
  SUBLET_LISTEN_HOST: 0.0.0.0

x-api: &api
  <<: *sublet
  # Any setting in this file reaches the API, unless `environment` has it.
  env_file:
    - path: .env
      required: false
  environment:
    <<: *shared-settings
    MQTT_URL: mqtts://sublet%2Fv1@broker:8884
    SUBLET_MQTT_TRUST: authority
    SUBLET_DEVICE_MQTT_URL: mqtts://${SUBLET_DEVICE_HOST:-${SUBLET_PUBLIC_HOST}}:${SUBLET_DEVICE_PORT:-8883}
    SUBLET_DEVICE_MQTT_INTERNAL_URL: mqtts://broker:8883
    SUBLET_PUBLIC_URL: https://${SUBLET_PUBLIC_HOST:?name the host as users will type it}
    SUBLET_PORT: '8080'
    SUBLET_TRUST_PROXY: ${SUBLET_TRUST_PROXY:-1}
    SUBLET_METRICS_TOKEN_FILE: /run/secrets/metrics-token
  volumes:
    # The whole folder, so that a file added to it can be named in any NAME_FILE setting.
    - type: bind
      source: ${SUBLET_SECRETS_DIR:?name the folder for the keys, outside the checkout}
      target: /run/secrets
      read_only: true
  healthcheck:
    test:
      - CMD
      - node
      - -e
      - "fetch('http://127.0.0.1:' + process.env.SUBLET_PORT + '/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"
    interval: 10s
    timeout: 5s
    start_period: 5m
  ulimits:
    nofile: 65536
  # The API gives up after 20 s by itself.
  stop_grace_period: 30s

services:
  # Once, before the first start: docker compose -f infra/compose.production.yaml run --rm init
  init:
    <<: *sublet
    profiles: [setup]
    command: [init, /run/secrets]
    depends_on: {}
    network_mode: none
    restart: 'no'
    volumes:
      - type: bind
        source: ${SUBLET_SECRETS_DIR}
        target: /run/secrets

  proxy:
    <<: *confined
    build: proxy
    cap_add: [NET_BIND_SERVICE]
    environment:
      SUBLET_PUBLIC_HOST: ${SUBLET_PUBLIC_HOST}
    ports:
      - ${SUBLET_BIND:-127.0.0.1}:80:80
      - ${SUBLET_BIND:-127.0.0.1}:443:443
    networks: [front]
    volumes:
      - proxy:/data
      - proxy-config:/config
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:2019/config/']
      interval: 10s
    ulimits:
      nofile: 65536

  http:
    <<: *api
    command: [serve, --roles, http]
    networks: [front, default]
    deploy:
      replicas: ${SUBLET_HTTP_REPLICAS:-2}

  ingest:
    <<: *api
    command: [serve, --roles, ingest]
    deploy:
      replicas: ${SUBLET_INGEST_REPLICAS:-1}

  jobs:
    <<: *api
    command: [serve, --roles, jobs]
    deploy:
      replicas: ${SUBLET_JOBS_REPLICAS:-1}

  broker:
    <<: *sublet
    command: [broker]
    environment:
      <<: *shared-settings
      SUBLET_DATA_DIR: /data
      SUBLET_BROKER_NAMES: ${SUBLET_DEVICE_HOST:-${SUBLET_PUBLIC_HOST}},broker
      SUBLET_DEVICE_PORT: '8883'
      SUBLET_SERVICE_PORT: '8884'
    secrets: [ca.crt, ca.key, database-password, broker-password]
    ports:
      - ${SUBLET_BIND:-127.0.0.1}:${SUBLET_DEVICE_PORT:-8883}:8883
    volumes:
      - broker:/data
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - net.connect(process.env.SUBLET_SERVICE_PORT, '127.0.0.1', () => process.exit(0))
      interval: 10s
      timeout: 5s
      start_period: 5m
    ulimits:
      # One for each connected device.
      nofile: 262144
    # Time to save its queues.
    stop_grace_period: 60s

  database:
    # Its entry point starts as root to read the password, then runs PostgreSQL as `postgres`.
    image: timescale/timescaledb:2.19.3-pg17
    command:
      - postgres
      - --jit=off
      - --max_wal_size=2GB
      - --max_locks_per_transaction=256
      - --max_connections=${SUBLET_DATABASE_CONNECTIONS:-200}
    environment:
      POSTGRES_USER: sublet
      POSTGRES_PASSWORD_FILE: /run/secrets/database-password
      TIMESCALEDB_TELEMETRY: 'off'
    secrets: [database-password]
    volumes:
      - database:/var/lib/postgresql/data
    shm_size: 1g
    healthcheck:
      # Over TCP, which the temporary server of a first start does not answer.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sublet]
      interval: 5s
      start_period: 5m
    security_opt: [no-new-privileges:true]
    logging: *logging
    stop_grace_period: 120s
    restart: unless-stopped

secrets:
  ca.crt:
    file: ${SUBLET_SECRETS_DIR}/ca.crt
  ca.key:
    file: ${SUBLET_SECRETS_DIR}/ca.key
  database-password:
    file: ${SUBLET_SECRETS_DIR}/database-password
  broker-password:
    file: ${SUBLET_SECRETS_DIR}/broker-password

networks:
  # The proxy reaches the http containers and nothing else.
  front:

volumes:
  database:
  broker:
  proxy:
  proxy-config:
