//! In a chart with many sets of values, a keystroke is answered for the shown one first.

use serde_json::Value;

use crate::client::{Client, Editor, range, uri};
use crate::project::Project;

const TEMPLATE: &str = "\
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  clusterIP: None
  ports:
  - port: 80
    targetPort: {{ if .Values.big }}{{ 70000 }}{{ else }}80{{ end }}
";

/// The lines of the errors.
fn errors(published: &Value) -> Vec<u64> {
    let errors = published["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == 1);
    let mut lines: Vec<u64> = errors.map(|it| it["range"]["start"]["line"].as_u64().unwrap()).collect();
    lines.sort_unstable();
    lines
}

#[test]
fn what_the_other_sets_found_stays_in_place_until_they_have_run() {
    let project = Project::new(&[
        ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}\n"),
        ("values.yaml", "big: false\n"),
        ("templates/service.yaml", TEMPLATE),
    ]);
    (0..20).for_each(|number| project.write(&format!("ci/{number}-values.yaml"), "big: true\n"));
    let (mut client, uri) = (Client::start(Editor::Neovim, &project), uri(&project, "templates/service.yaml"));
    let mut published = client.open_when_indexed(&uri, TEMPLATE);
    while errors(&published) != [7] {
        published = client.published_for(&uri);
    }
    let mut answers = |version: u32, range: Value, text: &str| {
        client.change(&uri, version, range, text);
        [(); 2].map(|()| {
            errors(&client.wait(|it| it["params"]["uri"] == uri && it["params"]["version"] == version)["params"])
        })
    };
    assert_eq!(answers(2, range((4, 13), (4, 17)), "Nx\n"), [vec![4, 8], vec![4, 8]]);
    assert_eq!(answers(3, range((4, 14), (4, 15)), "one"), [vec![8], vec![8]]);
    // Only the other sets can tell that this branch is now wrong in another way.
    assert_eq!(answers(4, range((8, 39), (8, 40)), "8"), [vec![], vec![8]]);
    client.stop();
}
