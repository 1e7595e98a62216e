# The fields of a kustomization, in the form of a CustomResourceDefinition.
shared:
- &text {type: string}
- &flag {type: boolean}
- &texts {type: array, items: *text}
- &pairs {type: object, additionalProperties: *text}
- &free {type: object, x-kubernetes-preserve-unknown-fields: true}
- &identity
  group: {<<: *text, description: "The API group, such as apps."}
  version: {<<: *text, description: "The API version without its group, such as v1."}
  kind: {<<: *text, description: "The kind, such as Deployment."}
  name: {<<: *text, description: "The name, before or after any prefix and suffix."}
  namespace: {<<: *text, description: "The namespace, before or after it is changed."}
- &selector
  type: object
  properties:
    <<: *identity
    labelSelector: {<<: *text, description: "Labels that the object must have, such as app=web,tier!=db."}
    annotationSelector: {<<: *text, description: "Annotations that the object must have, written like a label selector."}
- &patches
  type: array
  items:
    type: object
    properties:
      path: {<<: *text, description: "A file with a strategic merge patch or a JSON patch."}
      patch: {<<: *text, description: "The patch itself, in place of a file."}
      target: {<<: *selector, description: "The objects to patch. Each of group, version, kind, name and namespace is a regular expression."}
      options:
        <<: *free
        description: What the patch may change besides the usual.
        properties:
          allowNameChange: {<<: *flag, description: "Gives the object the name in the patch."}
          allowKindChange: {<<: *flag, description: "Gives the object the kind in the patch."}
- &options
  type: object
  properties:
    labels: {<<: *pairs, description: "Labels for the generated object."}
    annotations: {<<: *pairs, description: "Annotations for the generated object."}
    disableNameSuffixHash: {<<: *flag, description: "Leaves the hash of the content off the name, so that a change starts no rollout."}
    immutable: {<<: *flag, description: "Marks the generated object as immutable."}
- &generator
  name: {<<: *text, description: "The name, to which a hash of the content is added."}
  namespace: {<<: *text, description: "The namespace of the generated object."}
  behavior: {<<: *text, description: "create (the default), or merge or replace to change an object of a base."}
  literals: {<<: *texts, description: "Entries written as KEY=value."}
  files: {<<: *texts, description: "Files that each become one entry: a path, or KEY=path."}
  envs: {<<: *texts, description: "Files whose KEY=value lines each become an entry."}
  env: {<<: *text, description: "Deprecated: use envs."}
  options: {<<: *options, description: "Settings for this object, over generatorOptions."}
- &part
  type: object
  description: Narrows the value to one part of it.
  properties:
    delimiter: {<<: *text, description: "What the value is split at."}
    index: {type: integer, description: "Which part is meant, from 0."}
    create: {<<: *flag, description: "Adds the field where it is missing."}
    encoding: *text
- &images
  type: array
  items:
    type: object
    properties:
      name: {<<: *text, description: "The image to change, without tag or digest."}
      newName: {<<: *text, description: "The name to use in its place."}
      newTag: {<<: *text, description: "The tag to use. Quote one that looks like a number."}
      tagSuffix: {<<: *text, description: "Text to add to the tag."}
      digest: {<<: *text, description: "The digest to use in place of the tag."}
spec:
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          resources: {<<: *texts, description: "The files of objects, and the folders or URLs of other kustomizations, to build from."}
          components: {<<: *texts, description: "Folders of Components, which add to and change what this kustomization has so far."}
          namespace: {<<: *text, description: "The namespace that every object is put in."}
          namePrefix: {<<: *text, description: "Text to put before every name. References follow."}
          nameSuffix: {<<: *text, description: "Text to put after every name. References follow."}
          labels:
            type: array
            description: Labels to add to every object.
            items:
              type: object
              properties:
                pairs: {<<: *pairs, description: "The labels."}
                includeSelectors: {<<: *flag, description: "Adds them to selectors and templates too. A workload's selector cannot change once it exists."}
                includeTemplates: {<<: *flag, description: "Adds them to pod templates too."}
                fields: {type: array, items: *free, description: "Further places to add them, each a path and a kind."}
          commonAnnotations: {<<: *pairs, description: "Annotations to add to every object and pod template."}
          patches: {<<: *patches, description: "Strategic merge patches and JSON patches, applied in order."}
          images: {<<: *images, description: "Changes to the names, tags and digests of images."}
          replicas:
            type: array
            description: Changes to the number of replicas.
            items:
              type: object
              properties:
                name: {<<: *text, description: "The name of the workload."}
                count: {type: integer, description: "The number of replicas."}
          configMapGenerator:
            type: array
            description: ConfigMaps to make from files and literal values.
            items: {type: object, properties: *generator}
          secretGenerator:
            type: array
            description: Secrets to make from files and literal values.
            items:
              type: object
              properties:
                <<: *generator
                type: {<<: *text, description: "The type of the Secret. Opaque unless stated."}
          generatorOptions: {<<: *options, description: "Settings for every generated ConfigMap and Secret."}
          replacements:
            type: array
            description: Copies a field of one object into others.
            items:
              type: object
              properties:
                path: {<<: *text, description: "A file with replacements."}
                sourceValue: {<<: *text, description: "A value to write, in place of a source."}
                source:
                  type: object
                  description: The one object and field to copy from.
                  properties:
                    <<: *identity
                    fieldPath: {<<: *text, description: "The field, such as spec.ports.[name=http].port. The name unless stated."}
                    options: *part
                targets:
                  type: array
                  description: The objects and fields to copy to.
                  items:
                    type: object
                    properties:
                      select: {<<: *selector, description: "The objects to change."}
                      reject: {type: array, items: *selector, description: "Those of them to leave alone."}
                      fieldPaths: {<<: *texts, description: "The fields to set."}
                      options: *part
          helmCharts: {type: array, items: *free, description: "Charts that Kustomize renders with Helm."}
          helmGlobals: {<<: *free, description: "Settings for all of helmCharts."}
          generators: {<<: *texts, description: "The configurations of plugins that make objects."}
          transformers: {<<: *texts, description: "The configurations of plugins that change objects."}
          validators: {<<: *texts, description: "The configurations of plugins that check the result."}
          configurations: {<<: *texts, description: "Files that say where custom resources keep names, labels and images."}
          crds: {<<: *texts, description: "Files with the OpenAPI definitions of custom resources."}
          openapi: {<<: *pairs, description: "The schema that says how lists merge: a path or a version."}
          buildMetadata:
            type: array
            description: Notes about the build to add to each object.
            items: {type: string, enum: [managedByLabel, originAnnotations, transformerAnnotations]}
          sortOptions:
            type: object
            description: The order of the output.
            properties:
              order: {type: string, enum: [legacy, fifo], description: "By kind (legacy), or as listed (fifo)."}
              legacySortOptions: {<<: *free, description: "The kinds that come first and last."}
          bases: {<<: *texts, description: "Deprecated: use resources."}
          commonLabels: {<<: *pairs, description: "Deprecated: use labels with includeSelectors. Labels to add to every object, template and selector."}
          patchesStrategicMerge: {<<: *texts, description: "Deprecated: use patches."}
          patchesJson6902: {<<: *patches, description: "Deprecated: use patches."}
          imageTags: {<<: *images, description: "Deprecated: use images."}
          vars: {type: array, items: *free, description: "Deprecated: use replacements."}
          helmChartInflationGenerator: {type: array, items: *free, description: "Deprecated: use helmCharts."}
