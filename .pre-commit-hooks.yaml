# One process is enough: podsight uses every core, and would load the workspace again for each batch of files.
- id: podsight
  name: podsight
  description: Check Kubernetes manifests. Builds podsight from source on first use.
  entry: podsight check
  language: rust
  types_or: [yaml, json]
  require_serial: true
- id: podsight-system
  name: podsight
  description: Check Kubernetes manifests with the podsight that is on PATH.
  entry: podsight check
  language: system
  types_or: [yaml, json]
  require_serial: true
