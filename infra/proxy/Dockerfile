# Caddy, with folders that a user other than root can write.
FROM caddy:2.11.2-alpine
RUN chown -R 1000:1000 /data /config
COPY Caddyfile /etc/caddy/Caddyfile
USER 1000:1000
