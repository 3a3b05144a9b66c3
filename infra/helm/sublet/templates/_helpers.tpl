{{/* Short enough for the longest suffix, and for a StatefulSet's revision label. */}}
{{- define "sublet.name" -}}
{{- $name := contains "sublet" .Release.Name | ternary .Release.Name (print .Release.Name "-sublet") -}}
{{- $name | trunc 44 | trimSuffix "-" -}}
{{- end }}

{{/* These two take a list of the root context and the component's name. */}}
{{- define "sublet.selector" -}}
app.kubernetes.io/name: sublet
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "sublet.labels" -}}
{{ include "sublet.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "sublet.pod" -}}
automountServiceAccountToken: false
# Or a Service named sublet would set SUBLET_PORT and SUBLET_SERVICE_PORT.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end }}

{{- define "sublet.container" -}}
image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{- define "sublet.sharedSettings" -}}
- name: DATABASE_URL_FILE
  value: /run/database/url
- name: SUBLET_BROKER_PASSWORD_FILE
  value: /run/keys/broker-password
- name: SUBLET_PKI_DIR
  value: /run/keys
- name: SUBLET_LISTEN_HOST
  value: 0.0.0.0
{{- end }}

{{- define "sublet.sharedMounts" -}}
- { name: keys, mountPath: /run/keys, readOnly: true }
- { name: database, mountPath: /run/database, readOnly: true }
- { name: scratch, mountPath: /tmp }
{{- end }}

{{- define "sublet.sharedVolumes" -}}
- name: database
  secret:
    secretName: {{ .Values.database.secret | quote }}
    defaultMode: 0440
    items:
      - { key: {{ .Values.database.key | quote }}, path: url }
- name: scratch
  emptyDir: {}
{{- end }}
