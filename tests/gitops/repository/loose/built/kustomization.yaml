namePrefix: inner-
resources: [used.yaml]
