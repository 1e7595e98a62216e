# Dynamic resource allocation.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec:
  selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {sharing: none}}}]
  extendedResourceName: example.com/gpu
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpu}
spec:
  devices:
    requests:
      - {name: one, exactly: {deviceClassName: gpu.example.com, allocationMode: ExactCount, count: 2}}
      - name: any
        firstAvailable: [{name: large, deviceClassName: gpu.example.com, allocationMode: ExactCount, count: 1}]
    constraints: [{requests: [one, any/large], matchAttribute: example.com/numa}]
    config: [{requests: [one], opaque: {driver: gpu.example.com, parameters: {sharing: none}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: tolerant}
spec:
  devices:
    requests:
      - name: one
        exactly:
          deviceClassName: gpu.example.com
          allocationMode: All
          tolerations: [{key: example.com/hot, operator: Equal, value: slightly, effect: NoSchedule}]
          capacity: {requests: {memory: 1Gi}}
    constraints: [{distinctAttribute: example.com/card}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu}
spec:
  metadata: {labels: {app: shop}, annotations: {note: any}}
  spec:
    devices:
      requests:
        - name: one
          exactly:
            deviceClassName: gpu.example.com
            selectors: [{cel: {expression: 'device.attributes["example.com"].model == "large"'}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: worker-1}
spec:
  driver: gpu.example.com
  nodeName: worker-1
  pool: {name: worker-1, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      attributes: {model: {string: large}, example.com/firmware: {version: 1.2.3}, numa: {int: 0}}
      capacity: {memory: {value: 16Gi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: rack}
spec:
  driver: gpu.example.com
  nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: [one]}]}]}
  pool: {name: rack/one, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      taints: [{key: example.com/hot, value: slightly, effect: NoSchedule}]
      bindingConditions: [Attached]
      bindingFailureConditions: [Failed]
      allowMultipleAllocations: true
      capacity:
        memory: {value: 16Gi, requestPolicy: {default: 2Gi, validRange: {min: 1Gi, max: 8Gi, step: 1Gi}}}
        cores: {value: "8", requestPolicy: {default: "2", validValues: ["2", "4"]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: parted}
spec:
  driver: gpu.example.com
  perDeviceNodeSelection: true
  pool: {name: parted, generation: 1, resourceSliceCount: 1}
  sharedCounters: [{name: card, counters: {memory: {value: 16Gi}}}]
  devices: [{name: half, nodeName: worker-1, consumesCounters: [{counterSet: card, counters: {memory: {value: 8Gi}}}]}]
