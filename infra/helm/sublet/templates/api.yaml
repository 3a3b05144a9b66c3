{{- $name := include "sublet.name" . }}
{{- range $role := list "http" "ingest" "jobs" }}
{{- $values := get $.Values $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-{{ $role }}
  labels: {{- include "sublet.labels" (list $ $role) | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels: {{- include "sublet.selector" (list $ $role) | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sublet.labels" (list $ $role) | nindent 8 }}
      annotations: {{ toJson $.Values.podAnnotations }}
    spec:
      {{- include "sublet.pod" $ | nindent 6 }}
      # The API gives up 20 s after its delay.
      terminationGracePeriodSeconds: 30
      containers:
        - name: {{ $role }}
          {{- include "sublet.container" $ | nindent 10 }}
          args: [serve, --roles, {{ $role }}]
          {{- with $.Values.settingsSecrets }}
          envFrom:
            {{- range . }}
            - secretRef: { name: {{ . | quote }} }
            {{- end }}
          {{- end }}
          env:
            {{- include "sublet.sharedSettings" $ | nindent 12 }}
            - name: MQTT_URL
              value: mqtts://sublet%2Fv1@{{ $name }}-broker:8884
            - name: SUBLET_MQTT_TRUST
              value: authority
            - name: SUBLET_DEVICE_MQTT_URL
              value: mqtts://{{ $.Values.deviceHost }}:{{ $.Values.broker.service.port }}
            - name: SUBLET_DEVICE_MQTT_INTERNAL_URL
              value: mqtts://{{ $name }}-broker:8883
            - name: SUBLET_PUBLIC_URL
              value: https://{{ $.Values.publicHost }}
            - name: SUBLET_PORT
              value: '8080'
            - name: SUBLET_TRUST_PROXY
              value: {{ $.Values.trustedProxies | quote }}
            - name: SUBLET_METRICS_TOKEN_FILE
              value: /run/keys/metrics-token
            {{- if and (eq $role "http") (not (hasKey $.Values.settings "SUBLET_SHUTDOWN_DELAY_SECONDS")) }}
            # Time for the Ingress to stop sending requests here.
            - name: SUBLET_SHUTDOWN_DELAY_SECONDS
              value: '5'
            {{- end }}
            {{- range $setting, $value := $.Values.settings }}
            - name: {{ $setting | quote }}
              {{- /* Helm would print a large number as 1.9e+06, and Kubernetes expands $(NAME). */}}
              value: {{ kindIs "string" $value | ternary $value (toJson $value) | replace "$" "$$" | quote }}
            {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
          # Up to half an hour, for migrations.
          startupProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 360
          # Not /readyz: an outage of the broker or the database would take every pod out of the
          # Service at once, and with them the dashboard that tells of it.
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson $values.resources }}
          volumeMounts: {{- include "sublet.sharedMounts" $ | nindent 12 }}
      volumes:
        {{- include "sublet.sharedVolumes" $ | nindent 8 }}
        - name: keys
          secret:
            secretName: {{ $.Values.keysSecret | quote }}
            defaultMode: 0440
{{- end }}
