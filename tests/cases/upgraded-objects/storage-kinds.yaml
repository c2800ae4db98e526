kind: StorageClass
apiVersion: storage.k8s.io/v1
metadata:
  name: fast
provisioner: disk.example.com
parameters:
  type: ssd  # provisioned IOPS
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: disk.example.com
spec:
  podInfoOnMount: true
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata:
  name: node-1
spec:
  drivers:
  - {name: disk.example.com, nodeID: i-0001}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata:
  name: data-on-node-1
spec:
  attacher: disk.example.com
  nodeName: node-1
  source:
    persistentVolumeName: data
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata:
  name: fast-zone-a
storageClassName: fast
capacity: 2Ti
