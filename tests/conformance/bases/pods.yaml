# Pods, each with a few features, so that a version which lacks one can still judge the others.
apiVersion: v1
kind: Pod
metadata: {name: plain}
spec:
  containers: [{name: app, image: "app:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: labelled, namespace: shop, labels: {app: shop}, annotations: {example.com/note: any text}, finalizers: [example.com/hold]}
spec:
  containers: [{name: app, image: "app:1"}]
---
apiVersion: v1
kind: Pod
metadata:
  generateName: owned-
  name: owned
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: shop, uid: 0a1b, controller: true}]
spec:
  containers: [{name: app, image: "app:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: annotated, annotations: {controller.kubernetes.io/pod-deletion-cost: "5", container.apparmor.security.beta.kubernetes.io/app: runtime/default, seccomp.security.alpha.kubernetes.io/pod: runtime/default}}
spec:
  containers: [{name: app, image: "app:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: named}
spec:
  containers: [{name: app, image: "app:1"}]
  hostname: shop
  subdomain: shops
  serviceAccountName: shop
  priorityClassName: high
  runtimeClassName: sandbox
  schedulerName: other
  nodeName: worker-1
  activeDeadlineSeconds: 600
  terminationGracePeriodSeconds: 45
  restartPolicy: OnFailure
  imagePullSecrets: [{name: pull}]
  readinessGates: [{conditionType: example.com/ready}]
---
apiVersion: v1
kind: Pod
metadata: {name: gated}
spec:
  containers: [{name: app, image: "app:1"}]
  schedulingGates: [{name: example.com/quota}]
  overhead: {cpu: 100m}
---
apiVersion: v1
kind: Pod
metadata: {name: resolving}
spec:
  containers: [{name: app, image: "app:1"}]
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.53], searches: [shop.example.com], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 192.0.2.7, hostnames: [db.example.com]}]
---
apiVersion: v1
kind: Pod
metadata: {name: ports}
spec:
  containers:
    - name: app
      image: app:1
      ports:
        - {name: http, containerPort: 8080, protocol: TCP}
        - {name: dns, containerPort: 53, hostPort: 5353, hostIP: 192.0.2.1, protocol: UDP}
      imagePullPolicy: Always
      terminationMessagePolicy: File
---
apiVersion: v1
kind: Pod
metadata: {name: on-host}
spec:
  containers:
    - name: app
      image: app:1
      ports: [{containerPort: 9100, hostPort: 9100}]
  hostNetwork: true
  hostPID: true
  hostIPC: true
---
apiVersion: v1
kind: Pod
metadata: {name: variables}
spec:
  containers:
    - name: app
      image: app:1
      env:
        - {name: MODE, value: live}
        - {name: NODE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {containerName: app, resource: limits.cpu, divisor: 1m}}}
        - {name: URL, valueFrom: {configMapKeyRef: {name: shop, key: url}}}
        - {name: KEY, valueFrom: {secretKeyRef: {name: shop, key: key}}}
      envFrom: [{prefix: A_, configMapRef: {name: shop}}, {secretRef: {name: shop}}]
---
apiVersion: v1
kind: Pod
metadata: {name: env-file}
spec:
  containers:
    - name: app
      image: app:1
      env: [{name: TOKEN, valueFrom: {fileKeyRef: {volumeName: work, path: app.env, key: TOKEN}}}]
  volumes: [{name: work, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: sized}
spec:
  containers:
    - name: app
      image: app:1
      resources:
        requests: {cpu: 250m, memory: 256Mi, example.com/gpu: 1}
        limits: {memory: 512Mi, example.com/gpu: 1, hugepages-2Mi: 4Mi}
---
apiVersion: v1
kind: Pod
metadata: {name: resized}
spec:
  containers:
    - name: app
      image: app:1
      resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]
---
apiVersion: v1
kind: Pod
metadata: {name: shared-budget}
spec:
  containers:
    - name: app
      image: app:1
      resources: {requests: {cpu: 250m}, limits: {memory: 512Mi}}
  resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 1Gi}}
---
apiVersion: v1
kind: Pod
metadata: {name: claiming}
spec:
  containers:
    - name: app
      image: app:1
      resources: {claims: [{name: gpu, request: one}]}
  resourceClaims: [{name: gpu, resourceClaimName: gpu}, {name: nic, resourceClaimTemplateName: nic}]
---
apiVersion: v1
kind: Pod
metadata: {name: probed}
spec:
  containers:
    - name: app
      image: app:1
      startupProbe: {tcpSocket: {port: 9000}, failureThreshold: 20, initialDelaySeconds: 5}
      readinessProbe: {grpc: {port: 8081}, successThreshold: 2, periodSeconds: 5, timeoutSeconds: 2}
      livenessProbe:
        httpGet: {path: /live, port: 8080, scheme: HTTP, httpHeaders: [{name: X-Probe, value: live}]}
        terminationGracePeriodSeconds: 5
---
apiVersion: v1
kind: Pod
metadata: {name: hooked}
spec:
  containers:
    - name: app
      image: app:1
      lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {sleep: {seconds: 5}}}
---
apiVersion: v1
kind: Pod
metadata: {name: signalled}
spec:
  containers:
    - name: app
      image: app:1
      lifecycle: {stopSignal: SIGINT}
  os: {name: linux}
---
apiVersion: v1
kind: Pod
metadata: {name: sidecar}
spec:
  containers: [{name: app, image: "app:1"}]
  initContainers:
    - {name: migrate, image: "app:1"}
    - {name: proxy, image: "proxy:1", restartPolicy: Always, startupProbe: {exec: {command: [ready]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: restarting}
spec:
  containers:
    - name: app
      image: app:1
      restartPolicy: Never
      restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]
---
apiVersion: v1
kind: Pod
metadata: {name: renamed}
spec:
  containers: [{name: app, image: "app:1"}]
  hostnameOverride: shop.example.com
---
apiVersion: v1
kind: Pod
metadata: {name: confined}
spec:
  containers:
    - name: app
      image: app:1
      securityContext:
        runAsUser: 1000
        runAsGroup: 1000
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}
        seccompProfile: {type: Localhost, localhostProfile: app.json}
        appArmorProfile: {type: Localhost, localhostProfile: app}
  os: {name: linux}
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 2000
    fsGroupChangePolicy: OnRootMismatch
    supplementalGroups: [3000]
    sysctls: [{name: net.core.somaxconn, value: "1024"}]
    seccompProfile: {type: RuntimeDefault}
    appArmorProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Pod
metadata: {name: strict-groups}
spec:
  containers: [{name: app, image: "app:1"}]
  securityContext: {supplementalGroupsPolicy: Strict}
---
apiVersion: v1
kind: Pod
metadata: {name: relabelled}
spec:
  containers: [{name: app, image: "app:1"}]
  securityContext: {seLinuxChangePolicy: Recursive}
---
apiVersion: v1
kind: Pod
metadata: {name: own-users}
spec:
  containers:
    - name: app
      image: app:1
      securityContext: {procMount: Unmasked}
  hostUsers: false
---
apiVersion: v1
kind: Pod
metadata: {name: windows}
spec:
  containers:
    - name: app
      image: app:1
      securityContext: {windowsOptions: {runAsUserName: shop, gmsaCredentialSpecName: shop, gmsaCredentialSpec: spec}}
  os: {name: windows}
---
apiVersion: v1
kind: Pod
metadata: {name: host-process}
spec:
  containers:
    - name: app
      image: app:1
      securityContext: {windowsOptions: {hostProcess: true}}
  hostNetwork: true
  securityContext: {windowsOptions: {hostProcess: true}}
---
apiVersion: v1
kind: Pod
metadata: {name: tolerant}
spec:
  containers: [{name: app, image: "app:1"}]
  nodeSelector: {disk: ssd}
  tolerations:
    - {key: dedicated, operator: Equal, value: batch, effect: NoSchedule}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
---
apiVersion: v1
kind: Pod
metadata: {name: spread, labels: {app: shop, release: one}}
spec:
  containers: [{name: app, image: "app:1"}]
  topologySpreadConstraints:
    - maxSkew: 1
      minDomains: 2
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
      nodeTaintsPolicy: Honor
      labelSelector: {matchLabels: {app: shop}}
      matchLabelKeys: [release]
---
apiVersion: v1
kind: Pod
metadata: {name: near-nodes}
spec:
  containers: [{name: app, image: "app:1"}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [worker-1]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 10, preference: {matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: near-pods, labels: {app: shop, release: one}}
spec:
  containers: [{name: app, image: "app:1"}]
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          namespaces: [shop]
          labelSelector: {matchExpressions: [{key: app, operator: In, values: [cache]}]}
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 50
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector: {matchLabels: {app: shop}}
            matchLabelKeys: [release]
            mismatchLabelKeys: [tenant]
---
apiVersion: v1
kind: Pod
metadata: {name: mounting}
spec:
  containers:
    - name: app
      image: app:1
      securityContext: {privileged: true}
      volumeMounts:
        - {name: work, mountPath: /work, subPath: app, mountPropagation: Bidirectional}
        - {name: work, mountPath: /seen, subPathExpr: logs, readOnly: true, recursiveReadOnly: Enabled}
      volumeDevices: [{name: disk, devicePath: /dev/disk}]
  volumes: [{name: work, emptyDir: {medium: Memory, sizeLimit: 1Gi}}, {name: disk, persistentVolumeClaim: {claimName: disk}}]
---
apiVersion: v1
kind: Pod
metadata: {name: bounded, namespace: ranged}
spec:
  containers:
    - name: app
      image: app:1
      resources: {requests: {cpu: 200m, memory: 128Mi}, limits: {cpu: 400m, memory: 256Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: counted, namespace: rationed}
spec:
  containers:
    - name: app
      image: app:1
      resources: {requests: {cpu: 200m}}
