# A Raft group of three, each member on its own claim. It needs NATS behind a Service named "nats".
# Clients connect to that Service, with the cluster id "events".
apiVersion: streaming.nats.io/v1alpha1
kind: NatsStreamingCluster
metadata:
  name: events
spec:
  size: 3
  natsSvc: nats
  volumeClaimTemplate:
    spec:
      resources:
        requests:
          storage: 10Gi
