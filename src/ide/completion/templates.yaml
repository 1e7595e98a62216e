# A tab stop's number is one digit. Stops with one number are edited together.
shared:
  name: &name {name: "${1:web}"}
  labels: &labels {app: "${1:web}"}
  resources: &resources
    requests: {cpu: "${5:100m}", memory: "${6:128Mi}"}
    limits: {memory: "${6:128Mi}"}
  server: &server
    name: "${1:web}"
    image: "${2:nginx:1.27}"
    ports: [{name: http, containerPort: "${3:80}"}]
    resources: *resources
    readinessProbe: {httpGet: {path: "${7:/}", port: http}}
  pods: &pods
    metadata: {labels: *labels}
    spec: {containers: [*server]}
  job: &job
    template:
      spec:
        restartPolicy: Never
        containers:
          - {name: "${1:task}", image: "${2:busybox:1.37}", command: ["${3:date}"], resources: *resources}
  rules: &rules [{apiGroups: ["${2:apps}"], resources: ["${3:deployments}"], verbs: [get, list, watch]}]

objects:
  Deployment:
    apiVersion: apps/v1
    kind: Deployment
    metadata: *name
    spec: {selector: {matchLabels: *labels}, template: *pods}
  Service:
    apiVersion: v1
    kind: Service
    metadata: *name
    spec: {selector: *labels, ports: [{name: http, port: "${2:80}", targetPort: "${3:http}"}]}
  ConfigMap:
    apiVersion: v1
    kind: ConfigMap
    metadata: *name
    data: {mode: "${2:live}"}
  Secret:
    apiVersion: v1
    kind: Secret
    metadata: *name
    stringData: {password: "${2:change-me}"}
  Ingress:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: *name
    spec:
      rules:
        - host: "${2:example.com}"
          http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: "${1:web}", port: {name: "${3:http}"}}}}]}
  Pod:
    apiVersion: v1
    kind: Pod
    metadata: *name
    spec: {containers: [*server]}
  StatefulSet:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: *name
    spec: {serviceName: "${1:web}", selector: {matchLabels: *labels}, template: *pods}
  DaemonSet:
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: *name
    spec: {selector: {matchLabels: *labels}, template: *pods}
  Job:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: "${1:task}"}
    spec: *job
  CronJob:
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: "${1:task}"}
    spec: {schedule: "${4:0 3 * * *}", jobTemplate: {spec: *job}}
  PersistentVolumeClaim:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: "${1:data}"}
    spec: {accessModes: ["${2:ReadWriteOnce}"], resources: {requests: {storage: "${3:1Gi}"}}}
  HorizontalPodAutoscaler:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: *name
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "${1:web}"}
      minReplicas: "${2:2}"
      maxReplicas: "${3:5}"
      metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: "${4:70}"}}}]
  PodDisruptionBudget:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: *name
    spec: {maxUnavailable: "${2:1}", selector: {matchLabels: *labels}}
  NetworkPolicy:
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: *name
    spec:
      podSelector: {matchLabels: *labels}
      ingress: [{from: [{podSelector: {matchLabels: {app: "${2:client}"}}}]}]
  Namespace: {apiVersion: v1, kind: Namespace, metadata: *name}
  ServiceAccount: {apiVersion: v1, kind: ServiceAccount, metadata: *name}
  Role: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: *name, rules: *rules}
  RoleBinding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: *name
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "${1:web}"}
    subjects: [{kind: ServiceAccount, name: "${1:web}"}]
  ClusterRole: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: *name, rules: *rules}
  ClusterRoleBinding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: *name
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "${1:web}"}
    subjects: [{kind: ServiceAccount, name: "${1:web}", namespace: "${2:default}"}]

parts:
  Container:
    container: {name: "${1:app}", image: "${2:nginx:1.27}", resources: *resources}
    resources (requests and limits): {resources: *resources}
    readinessProbe (HTTP):
      readinessProbe: {httpGet: {path: "${1:/ready}", port: "${2:8080}"}, periodSeconds: "${3:5}"}
    livenessProbe (HTTP):
      livenessProbe: {httpGet: {path: "${1:/healthz}", port: "${2:8080}"}, timeoutSeconds: "${3:5}"}
    startupProbe (HTTP):
      startupProbe: {httpGet: {path: "${1:/healthz}", port: "${2:8080}"}, periodSeconds: "${3:5}", failureThreshold: "${4:30}"}
