# A Pod for each source of a volume.
apiVersion: v1
kind: Pod
metadata: {name: configmap}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      configMap: {name: shop, defaultMode: 420, items: [{key: url, path: url, mode: 256}]}
---
apiVersion: v1
kind: Pod
metadata: {name: secret}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      secret: {secretName: shop, defaultMode: 256, items: [{key: key, path: keys/key}]}
---
apiVersion: v1
kind: Pod
metadata: {name: downwardapi}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      downwardAPI: {defaultMode: 420, items: [{path: labels, mode: 256, fieldRef: {fieldPath: metadata.labels}}, {path: memory, resourceFieldRef: {containerName: app, resource: limits.memory, divisor: 1Mi}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: hostpath}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      hostPath: {path: /var/log, type: Directory}
---
apiVersion: v1
kind: Pod
metadata: {name: nfs}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      nfs: {server: files.example.com, path: /shop}
---
apiVersion: v1
kind: Pod
metadata: {name: csi}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      csi: {driver: secrets.example.com, nodePublishSecretRef: {name: shop}, volumeAttributes: {class: shop}}
---
apiVersion: v1
kind: Pod
metadata: {name: ephemeral}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      ephemeral: {volumeClaimTemplate: {metadata: {labels: {app: shop}, annotations: {note: any}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: image}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      image: {reference: "data:1", pullPolicy: IfNotPresent}
---
apiVersion: v1
kind: Pod
metadata: {name: gitrepo}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      gitRepo: {repository: "https://example.com/shop.git", directory: src}
---
apiVersion: v1
kind: Pod
metadata: {name: awselasticblockstore}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      awsElasticBlockStore: {volumeID: vol-1, partition: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: gcepersistentdisk}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      gcePersistentDisk: {pdName: shop, partition: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: azuredisk}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      azureDisk: {diskName: shop, diskURI: "https://example.com/shop.vhd", kind: Shared, cachingMode: ReadOnly}
---
apiVersion: v1
kind: Pod
metadata: {name: azurefile}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      azureFile: {secretName: shop, shareName: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: cephfs}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      cephfs: {monitors: ["192.0.2.1:6789"]}
---
apiVersion: v1
kind: Pod
metadata: {name: cinder}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      cinder: {volumeID: shop, secretRef: {name: shop}}
---
apiVersion: v1
kind: Pod
metadata: {name: fc}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      fc: {targetWWNs: ["500a0982"], lun: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: flexvolume}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      flexVolume: {driver: example.com/disk, options: {size: small}}
---
apiVersion: v1
kind: Pod
metadata: {name: flocker}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      flocker: {datasetName: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: glusterfs}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      glusterfs: {endpoints: gluster, path: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: iscsi}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2024-01.com.example:shop", lun: 0, initiatorName: "iqn.2024-01.com.example:app", chapAuthSession: true, secretRef: {name: shop}}
---
apiVersion: v1
kind: Pod
metadata: {name: photonpersistentdisk}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      photonPersistentDisk: {pdID: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: portworxvolume}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      portworxVolume: {volumeID: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: quobyte}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      quobyte: {registry: "192.0.2.1:7861", volume: shop, tenant: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: rbd}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      rbd: {monitors: ["192.0.2.1:6789"], image: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: scaleio}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      scaleIO: {gateway: "https://example.com", system: shop, volumeName: shop, secretRef: {name: shop}}
---
apiVersion: v1
kind: Pod
metadata: {name: storageos}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      storageos: {volumeName: shop, volumeNamespace: shop, secretRef: {name: shop}}
---
apiVersion: v1
kind: Pod
metadata: {name: vspherevolume}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      vsphereVolume: {volumePath: shop.vmdk}
---
apiVersion: v1
kind: Pod
metadata: {name: projected}
spec:
  serviceAccountName: shop
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      projected:
        defaultMode: 420
        sources:
          - configMap: {name: shop, items: [{key: url, path: url}]}
          - secret: {name: shop, items: [{key: key, path: key}]}
          - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
          - serviceAccountToken: {path: token, expirationSeconds: 3600, audience: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: trusting}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      projected:
        defaultMode: 420
        sources:
          - clusterTrustBundle: {name: roots, path: roots.pem}
          - clusterTrustBundle: {signerName: example.com/shop, labelSelector: {matchLabels: {live: "yes"}}, path: shop.pem}
---
apiVersion: v1
kind: Pod
metadata: {name: certified}
spec:
  containers: [{name: app, image: "app:1"}]
  volumes:
    - name: data
      projected:
        defaultMode: 420
        sources:
          - podCertificate: {signerName: example.com/shop, keyType: ED25519, maxExpirationSeconds: 7200, keyPath: key.pem, certificateChainPath: chain.pem}
