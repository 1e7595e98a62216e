resources: [web.yaml]
configMapGenerator:
- name: settings
  literals: [mode=plain]
