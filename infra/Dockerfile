# Build from the repository's root: docker build -f infra/Dockerfile .
FROM node:22-trixie-slim AS build
WORKDIR /app
COPY . .
RUN npm ci --include=dev && npm run build

FROM node:22-trixie-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends mosquitto mosquitto-clients \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 0700 /data
WORKDIR /app
COPY . .
RUN npm ci --omit=dev --workspace api --workspace infra --include-workspace-root \
  && npm cache clean --force
COPY --from=build /app/web/dist web/dist

ENV NODE_ENV=production \
  SUBLET_PROGRAMS=path \
  SUBLET_DATA_DIR=/data \
  SUBLET_PORT=8080 \
  SUBLET_DEVICE_PORT=8883 \
  SUBLET_PUBLIC_HOST=localhost
USER node
VOLUME /data
EXPOSE 8080 8883
HEALTHCHECK --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.SUBLET_PORT}/readyz`).then((r) => process.exit(r.ok ? 0 : 1))"]

# Not through infra/bin, which would install the development dependencies.
ENTRYPOINT ["node", "--import", "tsx", "infra/src/cli.ts"]
CMD ["start", "--no-build", "--empty"]
