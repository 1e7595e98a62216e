mod edits;
mod incremental;
mod reading;
mod repair;
mod templates;

use std::path::Path;
use std::sync::Arc;

use super::{Stream, Tree};
use crate::text::Span;

const MANIFEST: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {app: web, tier: "front"}
  annotations:
    note: 'it is "fine"' # why
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: web
          image: "nginx:1.27"
          args: ["--port", '80', [x]]
          command:
          - sh
          - |
            echo "a: b"
            exit 0
          ports:
            - containerPort: 80
              name: http
          resources:
            limits:
              cpu: 500m
              memory: 1Gi
        - name: side
          image: busybox:1.36
      restartPolicy: Always
"#;

fn stream(text: &str) -> Stream {
    Stream::parse(Path::new("test.yaml").into(), text)
}

fn tree(text: &str) -> Arc<Tree> {
    stream(text).documents()[0].tree.clone()
}

fn written(tree: &Tree, span: Span) -> &str {
    &tree.source()[span.range()]
}

/// From 0.
fn error_lines(tree: &Tree) -> Vec<usize> {
    tree.errors().iter().map(|error| tree.source()[..error.span.start as usize].matches('\n').count()).collect()
}
