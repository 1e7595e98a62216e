#- policies/all.yaml
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: house}
spec:
  rules:
  - name: limits
    match: {any: [{resources: {kinds: [Pod], namespaces: [sh*]}}]}
    mutate:
      patchStrategicMerge: {spec: {containers: [{(name): "?*", resources: {limits: {+(memory): "{{ multiply('1Gi', `2`) }}"}}}]}}
  - name: each
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate:
      foreach:
      - list: request.object.spec.containers[0:2]
        patchesJson6902: "[{op: add, path: '/spec/containers/{{ elementIndex }}/tty', value: true}]"
  - name: images
    match: {any: [{resources: {kinds: [Pod]}}]}
    context: [{name: allowed, configMap: {name: images, namespace: ops}}]
    preconditions: {all: [{key: "{{ length(images.containers.*.tag) }}", operator: AnyIn, value: 1-3}]}
    validate:
      message: "Use {{ truncate(allowed.data.from, `9`) }}"
      pattern: {spec: {containers: [{image: "{{ allowed.data.from }}* | db", resources: {limits: {memory: "<=1Gi"}}}]}}
---
apiVersion: policies.kyverno.io/v1
kind: MutatingPolicy
metadata: {name: label}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  mutations:
  - patchType: ApplyConfiguration
    applyConfiguration:
      expression: "Object{metadata: Object.metadata{labels: {'a': object.spec.containers.map(c, c.name)[0].substring(1)}}}"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: images, namespace: ops}
data: {from: acme/}
#- apps/web.yaml
apiVersion: batch/v1
kind: Job
metadata: {name: web, namespace: shop}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: web, image: web:1}]}
