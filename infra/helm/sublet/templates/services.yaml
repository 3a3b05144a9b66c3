{{- $name := include "sublet.name" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-http
  labels: {{- include "sublet.labels" (list . "http") | nindent 4 }}
spec:
  selector: {{- include "sublet.selector" (list . "http") | nindent 4 }}
  ports:
    - { name: http, port: 8080, targetPort: http }
---
# For the API, inside the cluster.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-broker
  labels: {{- include "sublet.labels" (list . "broker") | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "sublet.selector" (list . "broker") | nindent 4 }}
  ports:
    - { name: devices, port: 8883, targetPort: devices }
    - { name: services, port: 8884, targetPort: services }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-devices
  labels: {{- include "sublet.labels" (list . "broker") | nindent 4 }}
  annotations: {{ toJson .Values.broker.service.annotations }}
spec:
  type: {{ .Values.broker.service.type }}
  selector: {{- include "sublet.selector" (list . "broker") | nindent 4 }}
  ports:
    - { name: devices, port: {{ .Values.broker.service.port }}, targetPort: devices }
