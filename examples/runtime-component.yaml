# Three pods with a volume each, behind a Service with a certificate that Keelson keeps renewed.
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: catalog
spec:
  applicationImage: registry.example.com/catalog:2.4
  replicas: 3
  service:
    port: 8443
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  statefulSet:
    storage:
      size: 1Gi
      mountPath: /var/lib/catalog
