# Two NiFi nodes under TLS, with no ZooKeeper. Add a node to spec.nodes, or take one out, and apply again.
apiVersion: nifi.konpyutaika.com/v1
kind: NifiCluster
metadata:
  name: ingest
spec:
  clusterImage: apache/nifi:2.5.0
  clusterManager: kubernetes
  service:
    headlessEnabled: true
  listenersConfig:
    internalListeners:
      - { name: https, type: https, containerPort: 8443 }
      - { name: cluster, type: cluster, containerPort: 11443 }
    sslSecrets:
      create: true
  managedAdminUsers:
    - name: admin
  nodeConfigGroups:
    worker:
      serviceAccountName: ingest
      resourcesRequirements:
        requests: { cpu: "1", memory: 2Gi }
        limits: { memory: 2Gi }
      storageConfigs:
        - name: data
          mountPath: /opt/nifi/data
          pvcSpec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
        - name: flowfiles
          mountPath: /opt/nifi/flowfile_repository
          pvcSpec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 5Gi } } }
        - name: content
          mountPath: /opt/nifi/content_repository
          pvcSpec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 20Gi } } }
  nodes:
    - { id: 0, nodeConfigGroup: worker }
    - { id: 1, nodeConfigGroup: worker }
---
# Puts a client certificate for that administrator in the Secret "admin".
apiVersion: nifi.konpyutaika.com/v1
kind: NifiUser
metadata:
  name: admin
spec:
  clusterRef:
    name: ingest
---
# NiFi holds its elections in Leases, and its shared state in ConfigMaps.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ingest
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ingest
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update, patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ingest
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: ingest }
subjects:
  - { kind: ServiceAccount, name: ingest }
