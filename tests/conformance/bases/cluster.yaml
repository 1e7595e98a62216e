# Configuration, access, and the objects of the control plane itself.
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data: {url: "https://example.com"}
binaryData: {logo: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: opaque}
data: {key: c2hvcA==}
stringData: {user: shop}
---
apiVersion: v1
kind: Secret
metadata: {name: pull}
type: kubernetes.io/dockerconfigjson
data: {.dockerconfigjson: e30=}
---
apiVersion: v1
kind: Secret
metadata: {name: cert}
type: kubernetes.io/tls
stringData: {tls.crt: placeholder, tls.key: placeholder}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: shop}
imagePullSecrets: [{name: pull}]
---
apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {disk: ssd}}
spec:
  podCIDR: 192.0.2.0/24
  podCIDRs: [192.0.2.0/24]
  taints: [{key: dedicated, value: batch, effect: NoSchedule}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: defaults}
spec:
  limits:
    - type: Container
      min: {cpu: 10m, memory: 16Mi}
      defaultRequest: {cpu: 100m, memory: 128Mi}
      default: {cpu: 500m, memory: 256Mi}
      max: {cpu: "2", memory: 2Gi}
      maxLimitRequestRatio: {cpu: "10"}
    - {type: Pod, max: {cpu: "4", memory: 4Gi}}
    - {type: PersistentVolumeClaim, max: {storage: 10Gi}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: team}
spec:
  hard: {requests.cpu: "4", limits.memory: 16Gi, pods: "20"}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 100m}}
scheduling: {nodeSelector: {sandbox: ready}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], resourceNames: [shop], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {reader: "true"}}]}
rules: [{nonResourceURLs: [/healthz], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: staff}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
subjects: [{kind: ServiceAccount, name: shop, namespace: shop}]
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {holderIdentity: shop-0, leaseDurationSeconds: 15, leaseTransitions: 1, renewTime: "2025-01-31T09:30:00.000000Z"}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: shop}
spec:
  signerName: example.com/shop
  expirationSeconds: 3600
  usages: [digital signature, client auth]
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHT01FSUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWMyaHZjREFxTUFVR0F5dGxjQU1oQUJHS3R5UDVRNFdua1g3TQoxT2wvTW5RaHZicEpkRVppRDB1a0t6VEhEaWlVb0FBd0JRWURLMlZ3QTBFQVZGRjhXbkc5Sm45Z2U3bTdZK3ljCmtuNk1pOGwrcVJvVmthdGRRV3o4LzlJZ3ZyalZzNWN5V3pWenFEdzBtdkRoTVZpRjRBMjFLRCs4TVpjNURjWHMKQkE9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
---
apiVersion: v1
kind: Event
metadata: {name: core, namespace: shop}
involvedObject: {kind: Pod, name: shop, namespace: shop}
reason: Started
type: Normal
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: started, namespace: shop}
eventTime: "2025-01-31T09:30:00.000000Z"
regarding: {kind: Pod, name: shop, namespace: shop}
reportingController: example.com/shop
reportingInstance: shop-0
action: Start
reason: Started
type: Normal
note: It started.
series: {count: 2, lastObservedTime: "2025-01-31T09:31:00.000000Z"}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: shop}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: shop}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - {kind: ServiceAccount, serviceAccount: {name: shop, namespace: shop}}
        - {kind: User, user: {name: ada}}
        - {kind: Group, group: {name: staff}}
      resourceRules: [{verbs: [get], apiGroups: [apps], resources: [deployments], namespaces: [shop]}]
      nonResourceRules: [{verbs: [get], nonResourceURLs: [/healthz]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: shop}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 20
    borrowingLimitPercent: 50
    limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec:
  group: metrics.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 10
  insecureSkipTLSVerify: true
  service: {name: metrics, namespace: shop, port: 443}
---
apiVersion: authentication.k8s.io/v1
kind: TokenReview
metadata: {name: shop}
spec: {token: placeholder}
---
apiVersion: authentication.k8s.io/v1
kind: SelfSubjectReview
---
apiVersion: authorization.k8s.io/v1
kind: SubjectAccessReview
spec: {user: ada, resourceAttributes: {verb: get, resource: pods}}
---
apiVersion: authorization.k8s.io/v1
kind: SelfSubjectAccessReview
spec: {nonResourceAttributes: {verb: get, path: /healthz}}
---
apiVersion: authorization.k8s.io/v1
kind: LocalSubjectAccessReview
metadata: {namespace: shop}
spec: {groups: [staff], resourceAttributes: {verb: get, resource: pods, namespace: shop}}
---
apiVersion: authorization.k8s.io/v1
kind: SelfSubjectRulesReview
spec: {namespace: shop}
