# docs/deploying.md has the steps. The three empty names below must be given.

image:
  # Where you pushed the image built from infra/Dockerfile.
  repository: ''
  # The chart's appVersion when empty.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# The dashboard's host name.
publicHost: ''
# What devices call the broker. It has to resolve to the devices' Service, not to the Ingress.
deviceHost: ''

# An existing Secret with the files that `sublet init` makes.
keysSecret: sublet-keys

# An existing Secret with the URL of your PostgreSQL, password included.
database:
  secret: sublet-database
  key: url

# Any other setting, for every API process: SUBLET_LOG_LEVEL, SUBLET_OIDC_ISSUER and so on.
settings: {}
# Existing Secrets whose keys are settings, such as SUBLET_SMTP_URL.
settingsSecrets: []

http:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 256Mi }
ingest:
  replicas: 1
  resources:
    requests: { cpu: 500m, memory: 512Mi }
jobs:
  replicas: 1
  resources:
    requests: { cpu: 250m, memory: 256Mi }

broker:
  resources:
    requests: { cpu: 500m, memory: 1Gi }
  storage:
    size: 10Gi
    # The cluster's default when empty.
    className: ''
  # It must pass TCP through: Mosquitto checks the devices' certificates itself.
  service:
    type: LoadBalancer
    port: 8883
    annotations: {}

ingress:
  enabled: true
  className: ''
  annotations: {}
  # The Secret with the certificate for publicHost.
  tlsSecret: sublet-tls

# How many proxies add to X-Forwarded-For on the way to the API.
trustedProxies: 1

podAnnotations: {}
nodeSelector: {}
tolerations: []
