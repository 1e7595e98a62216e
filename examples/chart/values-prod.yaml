resources:
  requests:
    memory: 512m
