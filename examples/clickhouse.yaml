# Two shards of two replicas. It needs a ZooKeeper or Keeper behind the Service "zookeeper".
apiVersion: v1
kind: Secret
metadata:
  name: events-login
stringData:
  password: change-me
---
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata:
  name: events
spec:
  defaults:
    templates:
      podTemplate: server
      dataVolumeClaimTemplate: data
  configuration:
    zookeeper:
      nodes:
        - host: zookeeper
    users:
      app/networks/ip: "::/0"
      app/password:
        valueFrom:
          secretKeyRef: { name: events-login, key: password }
    clusters:
      - name: main
        secret: { auto: "yes" }
        layout: { shardsCount: 2, replicasCount: 2 }
  templates:
    podTemplates:
      - name: server
        podDistribution:
          - type: ShardAntiAffinity
        spec:
          containers:
            - name: clickhouse
              image: clickhouse/clickhouse-server:25.8
    volumeClaimTemplates:
      - name: data
        spec:
          accessModes: [ReadWriteOnce]
          resources:
            requests:
              storage: 10Gi
