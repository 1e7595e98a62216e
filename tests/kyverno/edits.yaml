# The files of a test that passes, and edits of them. Kyverno's test fails after most edits, and passes after some.
files:
  kyverno-test.yaml: |
    apiVersion: cli.kyverno.io/v1alpha1
    kind: Test
    metadata: {name: sound}
    policies: [rules.yaml, validating.yaml, mutating.yaml]
    exceptions: [exceptions.yaml]
    resources: [web.yaml]
    variables: values.yaml
    userinfo: user.yaml
    context: context.yaml
    results:
    - {policy: rules, rule: named, kind: Pod, resources: [web], result: pass}
    - {policy: rules, rule: in-cel, kind: Pod, resources: [web], result: pass}
    - {policy: validating, isValidatingPolicy: true, kind: Pod, resources: [web], result: pass}
    - {policy: mutating, isMutatingPolicy: true, kind: Pod, resources: [web], result: pass, patchedResources: patched.yaml}
  rules.yaml: |
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: rules, annotations: {since: '1.6'}}
    spec:
      validationFailureAction: Enforce
      background: true
      rules:
      - name: named
        match: {any: [{resources: {kinds: [Pod], operations: [CREATE]}}]}
        validate: {message: Name it, pattern: {metadata: {name: '?*'}}}
      - name: in-cel
        match: {all: [{resources: {kinds: [Pod]}}]}
        validate:
          cel:
            variables: [{name: own, expression: object.metadata.name}]
            expressions: [{expression: "variables.own.matches('w.b')"}]
  validating.yaml: |
    apiVersion: policies.kyverno.io/v1
    kind: ValidatingPolicy
    metadata: {name: validating}
    spec:
      validationActions: [Deny]
      evaluation: {background: {enabled: true}}
      matchConstraints:
        resourceRules:
        - {apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      variables: [{name: unused, expression: '1'}]
      validations: [{expression: 'has(object.spec) ? true : false', message: No spec}]
  mutating.yaml: |
    apiVersion: policies.kyverno.io/v1
    kind: MutatingPolicy
    metadata: {name: mutating}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
      variables: [{name: unused, expression: '1'}]
      mutations:
      - patchType: ApplyConfiguration
        applyConfiguration: {expression: "Object{spec: Object.spec{hostname: 'a'}}"}
  exceptions.yaml: |
    apiVersion: kyverno.io/v2
    kind: PolicyException
    metadata: {name: old, namespace: shop}
    spec:
      exceptions: [{policyName: other, ruleNames: [named]}]
      match: {any: [{resources: {kinds: [Pod], names: [db]}}]}
    ---
    apiVersion: policies.kyverno.io/v1
    kind: PolicyException
    metadata: {name: new, namespace: shop}
    spec: {policyRefs: [{name: other, kind: ValidatingPolicy}]}
  web.yaml: |
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec: {containers: [{name: web, image: web}]}
    # End
  patched.yaml: |
    apiVersion: v1
    kind: Pod
    metadata: {name: web, namespace: shop}
    spec: {containers: [{name: web, image: web}], hostname: a}
  values.yaml: |
    apiVersion: cli.kyverno.io/v1alpha1
    kind: Values
    policies: [{name: rules, resources: [{name: web, values: {a: b}}]}]
    namespaceSelector: [{name: shop, labels: {tier: front}}]
  user.yaml: |
    apiVersion: cli.kyverno.io/v1alpha1
    kind: UserInfo
    userInfo: {username: ci}
  context.yaml: |
    apiVersion: cli.kyverno.io/v1alpha1
    kind: Context
    spec: {images: [{image: web}]}

# For each file: a text in it, and what takes its place.
edits:
  kyverno-test.yaml:
  - [sound, unchanged]
  - [sound, '1']
  - ['{name: sound}', '{names: sound}']
  - ['isValidatingPolicy: true', 'isValidatingPolicy: truly']
  - ['isValidatingPolicy: true', 'isvalidatingpolicy: true']
  - ['resources: [web.yaml]', 'resources: web.yaml']
  - [', result: pass}', '}']
  - ['result: pass}', 'result: passes}']
  - ['result: pass, patchedResources: patched.yaml', 'result: fail, patchedResources: web.yaml']
  rules.yaml:
  - [validationFailureAction, validationFailureActions]
  - ['background: true', 'background: truly']
  - ['background: true', 'background:']
  - ['background: true', 'colour: red']
  - ['background: true', "background: true\n  background: true"]
  - ['background: true', '<<: {background: false}']
  - ['message: Name it', 'messages: Name it']
  - ['message: Name it', 'message: 1']
  - ['message: Name it', 'failureAction: enforce']
  - ['message: Name it', 'context: []']
  - ['operations: [CREATE]', 'operations: CREATE']
  - ['operations: [CREATE]', 'operations: [CREATE], names: [null]']
  - ['{all: [{resources: {kinds: [Pod]}}]}', '[{resources: {kinds: [Pod]}}]']
  - ["'1.6'", '1.6']
  - [annotations, annotation]
  - ['name: own, ', '']
  - [object.metadata.name, object.metadata.name +]
  - [object.metadata.name, objects.metadata.name]
  - ["'w.b')", "'w.b'"]
  - ["'w.b'", "'w\\\\.?eb'"]
  validating.yaml:
  - [validationActions, validationAction]
  - ['{background: {enabled: true}}', '{enabled: true}']
  - ['- {apiGroups', '  {apiGroups']
  - [", expression: '1'", '']
  - [' : false', '']
  - ['validationActions: [Deny]', 'failurePolicy: Never']
  - ['validationActions: [Deny]', "auditAnnotations: [{key: a, valueExpression: '1 +'}]"]
  mutating.yaml:
  - ['applyConfiguration:', 'applyConfigurations:']
  - ['Object.spec{', 'Object.specs{']
  - ["'a'}", "'a', ? object.kind : 'c'}"]
  - ["'1'", "'1 +'"]
  exceptions.yaml:
  - [ruleNames, ruleName]
  - ['names: [db]', 'names: db']
  - [', kind: ValidatingPolicy', '']
  web.yaml:
  - ['# End', "---\napiVersion: v1\nmetadata: {name: db}"]
  - ['# End', "---\nkind: Pod\nmetadata: {name: db}"]
  - ['# End', "---\n- name: db"]
  - ['# End', "---\n# Nothing\n---"]
  values.yaml:
  - ['values:', 'value:']
  - ['tier: front', 'tier: 1']
  - ['labels: {tier: front}', 'labels: [front]']
  - ['name: shop', 'name: shop, name: shop']
  user.yaml:
  - [username, user]
  context.yaml:
  - ['{images: [{image: web}]}', '[{image: web}]']
