{{- $name := include "sublet.name" . }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}-broker
  labels: {{- include "sublet.labels" (list . "broker") | nindent 4 }}
spec:
  # Mosquitto does not cluster.
  replicas: 1
  serviceName: {{ $name }}-broker
  selector:
    matchLabels: {{- include "sublet.selector" (list . "broker") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sublet.labels" (list . "broker") | nindent 8 }}
    spec:
      {{- include "sublet.pod" . | nindent 6 }}
      # Time to save its queues.
      terminationGracePeriodSeconds: 60
      containers:
        - name: broker
          {{- include "sublet.container" . | nindent 10 }}
          args: [broker]
          env:
            {{- include "sublet.sharedSettings" . | nindent 12 }}
            - name: SUBLET_DATA_DIR
              value: /data
            - name: SUBLET_BROKER_NAMES
              value: {{ .Values.deviceHost }},{{ $name }}-broker
          ports:
            - { name: devices, containerPort: 8883 }
            - { name: services, containerPort: 8884 }
          # The first start waits for a jobs process to store a revocation list.
          startupProbe:
            tcpSocket: { port: services }
            periodSeconds: 5
            failureThreshold: 360
          readinessProbe:
            tcpSocket: { port: services }
            timeoutSeconds: 5
          # Patient, because a restart makes the whole fleet connect again.
          livenessProbe:
            tcpSocket: { port: services }
            timeoutSeconds: 5
            failureThreshold: 18
          resources: {{ toJson .Values.broker.resources }}
          volumeMounts:
            {{- include "sublet.sharedMounts" . | nindent 12 }}
            - { name: data, mountPath: /data }
      volumes:
        {{- include "sublet.sharedVolumes" . | nindent 8 }}
        - name: keys
          secret:
            secretName: {{ .Values.keysSecret | quote }}
            defaultMode: 0440
            items:
              - { key: ca.crt, path: ca.crt }
              - { key: ca.key, path: ca.key }
              - { key: broker-password, path: broker-password }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.broker.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.broker.storage.size }}
