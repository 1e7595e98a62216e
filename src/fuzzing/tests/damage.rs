//! Every request at every position of a damaged manifest.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::diagnostics::Checker;
use crate::fuzzing::{add, answers, empty_workspace};
use crate::ide::Analysis;

const MANIFEST: &str = r#"apiVersion: v1
kind: Pod
metadata: {name: web, labels: &é {app: web}}
spec:
  containers:
  - name: web # 😀
    args: ["$(A)", 'b']
    ports: [{name: http, containerPort: 80}]
    resources:
      limits: {cpu: 1, memory: 128m}
    livenessProbe:
      tcpSocket: {port: http}
---
apiVersion: v1
kind: Service
spec:
  selector: *é
"#;

const PIECES: &[&str] =
    &["", "\n", "\r\n", "\n---\n", "- ", ":", " ", "\t", "\"", "'", "[", "}", "#", "|", "é", "*", "{{", "{{ a }}"];

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_request_is_answered_everywhere(
        damage in prop::collection::vec((0..MANIFEST.len(), 0..6usize, prop::sample::select(PIECES)), 1..4),
    ) {
        let mut text = MANIFEST.to_owned();
        for (at, length, piece) in damage {
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + length), piece);
        }
        let mut workspace = empty_workspace();
        let file = add(&mut workspace, "web.yaml", &text);
        let analysis = Analysis { workspace: &workspace, file: &file, checker: &Checker::default() };
        answers::about_file(analysis);
        (0..=text.len()).filter(|&at| text.is_char_boundary(at)).for_each(|at| answers::at(analysis, at as u32));
    }
}
