apiVersion: dragonflydb.io/v1alpha1
kind: Dragonfly
metadata: { name: cache }
spec:
  image: dragonfly:v1.39.0
  replicas: 2
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata: { name: shop }
spec:
  applicationImage: shop:1.0
  replicas: 2
  manageTLS: false
  statefulSet: {}
---
apiVersion: nifi.konpyutaika.com/v1
kind: NifiCluster
metadata: { name: etl }
spec:
  clusterImage: apache/nifi:1.28.1
  zkAddress: zookeeper:2181
  service: { headlessEnabled: true }
  listenersConfig:
    internalListeners:
      - { name: web, type: http, containerPort: 8080 }
      - { name: peers, type: cluster, containerPort: 6007 }
  readOnlyConfig:
    nifiProperties:
      overrideConfigs: |
        nifi.flowfile.repository.directory=../data/flowfiles
        nifi.content.repository.directory.default=../data/content
  nodeConfigGroups:
    main:
      storageConfigs:
        - name: state
          mountPath: /opt/nifi/data
          pvcSpec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
  nodes:
    - { id: 0, nodeConfigGroup: main }
    - { id: 1, nodeConfigGroup: main }
---
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: { name: db }
spec:
  defaults:
    templates: { podTemplate: server, dataVolumeClaimTemplate: data }
  configuration:
    zookeeper:
      nodes: [{ host: zookeeper }]
    clusters:
      - name: main
        layout: { replicasCount: 2 }
  templates:
    podTemplates:
      - name: server
        spec:
          containers: [{ name: clickhouse, image: "clickhouse-server:25.8" }]
    volumeClaimTemplates:
      - name: data
        spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: streaming.nats.io/v1alpha1
kind: NatsStreamingCluster
metadata: { name: stan }
spec:
  image: nats-streaming:0.25.6
  natsSvc: nats
  size: 3
  volumeClaimTemplate:
    spec: { resources: { requests: { storage: 1Gi } } }
---
apiVersion: v1
kind: Service
metadata: { name: nats }
spec:
  selector: { app: nats }
  ports: [{ port: 4222 }]
---
apiVersion: v1
kind: Pod
metadata: { name: nats, labels: { app: nats } }
spec:
  containers: [{ name: nats, image: nats-core }]
