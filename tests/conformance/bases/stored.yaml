# Stored on the server. A case is judged beside those in its namespace, and beside the definition of its kind.
apiVersion: v1
kind: LimitRange
metadata: {name: stored, namespace: ranged}
spec:
  limits:
    - type: Container
      min: {cpu: 10m, memory: 16Mi}
      defaultRequest: {cpu: 100m, memory: 64Mi}
      default: {cpu: 150m, memory: 256Mi}
      max: {cpu: "2", memory: 2Gi}
      maxLimitRequestRatio: {cpu: "4"}
    - {type: Pod, max: {memory: 1Gi}}
    - {type: PersistentVolumeClaim, min: {storage: 1Mi}, max: {storage: 10Gi}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: stored, namespace: rationed}
spec: {hard: {requests.cpu: 1E}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [mode]
              properties:
                replicas: {type: integer}
                mode: {type: string, enum: [Fast, Safe]}
                host: {type: string, pattern: "^[a-z.]+$", minLength: 2, maxLength: 40}
                range: {type: string, format: cidr}
                share: {x-kubernetes-int-or-string: true}
                ratio: {type: number, minimum: 0, maximum: 2}
                zones: {type: array, minItems: 1, x-kubernetes-list-type: set, items: {type: string}}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port]
                  items: {type: object, required: [port], properties: {port: {type: integer, format: int32, multipleOf: 5}}}
                tags: {type: object, maxProperties: 1, additionalProperties: {type: string}}
                window:
                  type: object
                  properties: {from: {type: integer}, to: {type: integer}}
                  x-kubernetes-validations:
                    - {rule: self.from <= self.to, message: It ends before it starts.}
                    - {rule: 100 / self.to > 0}
                source:
                  type: object
                  properties: {path: {type: string}, url: {type: string}}
                  oneOf: [{required: [path]}, {required: [url]}]
