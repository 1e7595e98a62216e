# Admission webhooks and policies, definitions, and objects of the kind that stored.yaml defines.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: shop}
webhooks:
  - name: check.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig: {service: {name: shop, namespace: shop, path: /check, port: 443}}
    rules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments], scope: Namespaced}]
    matchConditions: [{name: not-system, expression: request.namespace != "kube-system"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: shop}
webhooks:
  - name: fill.example.com
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    clientConfig: {url: "https://shop.example.com/fill"}
    namespaceSelector: {matchLabels: {team: shop}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments], resourceNames: [shop]}]
  matchConditions: [{name: named, expression: has(object.metadata.name)}]
  variables: [{name: replicas, expression: object.spec.replicas}]
  validations:
    - {expression: variables.replicas <= 5, message: Too many., messageExpression: '"Has " + string(variables.replicas)', reason: Invalid}
  auditAnnotations: [{key: replicas, valueExpression: string(variables.replicas)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas}
spec:
  policyName: replicas
  validationActions: [Deny]
  paramRef: {name: limits, namespace: shop, parameterNotFoundAction: Deny}
  matchResources: {matchPolicy: Exact, namespaceSelector: {matchLabels: {team: shop}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Cart, listKind: CartList, plural: carts, singular: cart, shortNames: [ct], categories: [shop]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.selector}}
      additionalPrinterColumns: [{name: Size, type: integer, format: int32, jsonPath: .spec.size}]
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tills.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Till, plural: tills}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: shop, namespace: shop, path: /convert, port: 443}}}
  versions:
    - {name: v1beta1, served: true, storage: false, deprecated: true, deprecationWarning: Use v1., schema: {openAPIV3Schema: {type: object}}}
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bins.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Bin, plural: bins}
  versions:
    - name: v1
      served: true
      storage: true
      selectableFields: [{jsonPath: .colour}]
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-validations: [{rule: self.size > 0, message: Too small., reason: FieldValueInvalid, fieldPath: .size}]
          properties:
            size: {type: integer, default: 1, maximum: 10}
            colour: {type: string, pattern: "^[a-z]+$"}
            notes: {type: object, additionalProperties: {type: string}}
            items:
              type: array
              x-kubernetes-list-type: map
              x-kubernetes-list-map-keys: [name]
              items: {type: object, required: [name], properties: {name: {type: string}}}
---
apiVersion: example.com/v1
kind: Pool
metadata: {name: shop}
spec:
  replicas: 3
  mode: Fast
  host: shop.example.com
  range: 192.0.2.0/24
  share: 25%
  ratio: 0.5
  zones: [east]
  ports: [{port: 80}]
  tags: {team: shop}
  window: {from: 1, to: 5}
  source: {path: /data}
