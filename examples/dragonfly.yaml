# A master and two replicas behind the Service "cache". The master saves a snapshot every quarter of an hour.
apiVersion: dragonflydb.io/v1alpha1
kind: Dragonfly
metadata:
  name: cache
spec:
  replicas: 3
  resources:
    requests: { cpu: 500m, memory: 2Gi }
    limits: { cpu: 2, memory: 2Gi }
  snapshot:
    cron: "*/15 * * * *"
    enableOnMasterOnly: true
    persistentVolumeClaimSpec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: { storage: 4Gi }
