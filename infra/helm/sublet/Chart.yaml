apiVersion: v2
name: sublet
description: Fleet monitoring and billing for ESP32 devices leased to several tenants at once
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.25.0-0'
