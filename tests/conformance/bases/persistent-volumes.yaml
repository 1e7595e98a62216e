# A PersistentVolume for each source.
apiVersion: v1
kind: PersistentVolume
metadata: {name: hostpath}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  hostPath: {path: /var/log, type: Directory}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: nfs}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  nfs: {server: files.example.com, path: /shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: csi}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi:
    driver: disk.example.com
    volumeHandle: shop
    controllerPublishSecretRef: {name: shop, namespace: shop}
    controllerExpandSecretRef: {name: shop, namespace: shop}
    nodeStageSecretRef: {name: shop, namespace: shop}
    nodePublishSecretRef: {name: shop, namespace: shop}
    nodeExpandSecretRef: {name: shop, namespace: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: awselasticblockstore}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  awsElasticBlockStore: {volumeID: vol-1, partition: 1}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: gcepersistentdisk}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  gcePersistentDisk: {pdName: shop, partition: 1}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: azuredisk}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  azureDisk: {diskName: shop, diskURI: "https://example.com/shop.vhd", kind: Shared, cachingMode: ReadOnly}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: azurefile}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  azureFile: {secretName: shop, shareName: shop, secretNamespace: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: cephfs}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  cephfs: {monitors: ["192.0.2.1:6789"]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: cinder}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  cinder: {volumeID: shop, secretRef: {name: shop, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: fc}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  fc: {targetWWNs: ["500a0982"], lun: 1}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: flexvolume}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  flexVolume: {driver: example.com/disk, options: {size: small}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: flocker}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  flocker: {datasetName: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: glusterfs}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  glusterfs: {endpoints: gluster, endpointsNamespace: shop, path: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: iscsi}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2024-01.com.example:shop", lun: 0, initiatorName: "iqn.2024-01.com.example:app", chapAuthSession: true, secretRef: {name: shop, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: photonpersistentdisk}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  photonPersistentDisk: {pdID: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: portworxvolume}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  portworxVolume: {volumeID: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: quobyte}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  quobyte: {registry: "192.0.2.1:7861", volume: shop, tenant: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: rbd}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  rbd: {monitors: ["192.0.2.1:6789"], image: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: scaleio}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  scaleIO: {gateway: "https://example.com", system: shop, volumeName: shop, secretRef: {name: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: storageos}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  storageos: {volumeName: shop, volumeNamespace: shop, secretRef: {name: shop, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: vspherevolume}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  vsphereVolume: {volumePath: shop.vmdk}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  local: {path: /mnt/disk}
  storageClassName: local
  volumeMode: Filesystem
  persistentVolumeReclaimPolicy: Retain
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: In, values: [ssd]}]}]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: tuned}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: disk.example.com, volumeHandle: shop}
  volumeAttributesClassName: fast
