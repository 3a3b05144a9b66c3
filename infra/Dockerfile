# Build from the repository's root: docker build -f infra/Dockerfile .
FROM node:22.20.0-trixie-slim AS build
WORKDIR /source
COPY . .
# The package holds the compiled programs and the dashboard; the lock file decides the libraries.
RUN npm ci --include=dev --ignore-scripts \
  && npm pack \
  && mkdir /app \
  && tar --extract --file sublet-*.tgz --directory /app --strip-components=1 \
  && npm ci --omit=dev --ignore-scripts --workspace api --workspace infra --include-workspace-root \
  && rm -r node_modules/@sublet \
  && mv node_modules /app

FROM node:22.20.0-trixie-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends mosquitto mosquitto-clients \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 0700 /data \
  && ln -s /app/infra/bin/sublet.mjs /usr/local/bin/sublet
COPY --from=build /app /app
WORKDIR /app

ENV NODE_ENV=production \
  SUBLET_PROGRAMS=path \
  SUBLET_DATA_DIR=/data \
  SUBLET_PORT=8080 \
  SUBLET_DEVICE_PORT=8883 \
  SUBLET_PUBLIC_HOST=localhost
# `node`, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 8080 8883
HEALTHCHECK --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.SUBLET_PORT}/readyz`).then((r) => process.exit(r.ok ? 0 : 1))"]

ENTRYPOINT ["sublet"]
CMD ["start", "--no-build", "--empty"]
