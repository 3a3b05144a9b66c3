# Sublet for systems where `npm start` cannot run the stack. See docs/running.md.
# For production there is compose.production.yaml.
name: sublet

services:
  database:
    image: timescale/timescaledb:2.19.3-pg17
    command: [postgres, -c, jit=off, -c, max_wal_size=2GB, -c, max_locks_per_transaction=256]
    environment:
      POSTGRES_USER: sublet
      POSTGRES_PASSWORD: ${SUBLET_DATABASE_PASSWORD:?choose a password of letters and digits}
      TIMESCALEDB_TELEMETRY: 'off'
    volumes:
      - database:/var/lib/postgresql/data
    shm_size: 512m
    healthcheck:
      # Over TCP, which the temporary server of a first start does not answer.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sublet]
      interval: 2s
      retries: 60
    restart: unless-stopped

  # The API and Mosquitto, supervised by `sublet start` as they are outside a container.
  sublet:
    build:
      context: ..
      dockerfile: infra/Dockerfile
    command: start --no-build ${SUBLET_START_FLAGS---empty}
    init: true
    # Any other setting in this file reaches Sublet too.
    env_file:
      - path: .env
        required: false
    environment:
      DATABASE_URL: postgres://sublet:${SUBLET_DATABASE_PASSWORD:-}@database/sublet
      SUBLET_PORT: ${SUBLET_PORT:-8080}
      SUBLET_DEVICE_PORT: ${SUBLET_DEVICE_PORT:-8883}
      SUBLET_PUBLIC_HOST: ${SUBLET_PUBLIC_HOST:-localhost}
      SUBLET_PUBLIC_URL: ${SUBLET_PUBLIC_URL:-}
      SUBLET_TRUST_PROXY: ${SUBLET_TRUST_PROXY:-}
      SUBLET_LOG_LEVEL: ${SUBLET_LOG_LEVEL:-}
      SUBLET_SMTP_URL: ${SUBLET_SMTP_URL:-}
      SUBLET_MAIL_FROM: ${SUBLET_MAIL_FROM:-}
      SUBLET_SLOT_BYTES: ${SUBLET_SLOT_BYTES:-}
      SUBLET_TENANT_WEBHOOKS_ALLOW_PRIVATE: ${SUBLET_TENANT_WEBHOOKS_ALLOW_PRIVATE:-}
      SUBLET_WEBHOOKS_ALLOW_PRIVATE: ${SUBLET_WEBHOOKS_ALLOW_PRIVATE:-}
    ports:
      - ${SUBLET_BIND:-127.0.0.1}:${SUBLET_PORT:-8080}:${SUBLET_PORT:-8080}
      - ${SUBLET_BIND:-127.0.0.1}:${SUBLET_DEVICE_PORT:-8883}:${SUBLET_DEVICE_PORT:-8883}
    volumes:
      - data:/data
    ulimits:
      # One for each connected device.
      nofile: 65536
    depends_on:
      database:
        condition: service_healthy
    # Time for ingest to commit and for the broker to save its queue.
    stop_grace_period: 90s
    restart: unless-stopped

volumes:
  database:
  data:
