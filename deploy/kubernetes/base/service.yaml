# Headless, so that Prometheus finds every agent by DNS. Each one knows only its own share of the sensors.
apiVersion: v1
kind: Service
metadata:
  name: bearingwatch
spec:
  clusterIP: None
  publishNotReadyAddresses: true # an agent that has lost Kafka must still be scraped, to say so
  selector:
    app.kubernetes.io/name: sensor-gateway
  ports:
    - name: http
      port: 9847
      targetPort: 9847 # older Kubernetes cannot find a sidecar's port by its name
