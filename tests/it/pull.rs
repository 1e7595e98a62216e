//! `podsight pull`, against servers of the tests' own on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Output;
use std::sync::{Arc, Mutex};

use expect_test::expect;
use serde_json::json;

use crate::client::{Client, Editor, range, uri};
use crate::project::{Project, assert_text, podsight};
use crate::workspace::wait_for;

const POOL: &str = "apiVersion: example.com/v1\nkind: Pool\nmetadata: {name: web}\nspec: {size: many}\n";
const SCHEMA: &str =
    r#"{"type": "object", "properties": {"spec": {"type": "object", "properties": {"size": {"type": "integer"}}}}}"#;
const MANIFEST: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: file}}\n";
const CACHE: (&str, &str) = ("podsight.toml", "cache = 'cache'\n");

/// Answers each request by its path and by how many came before it. Gives its address, and the paths that were asked.
fn serve(answer: fn(&str, usize) -> (&'static str, &'static str)) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, asked) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new(Vec::new())));
    let log = asked.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let (status, body) = answer(path, log.lock().unwrap().len());
            log.lock().unwrap().push(path.to_owned());
            write!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
                .unwrap();
        }
    });
    (address, asked)
}

/// Runs with the cache that the project's settings name.
fn run(project: &Project, args: &str) -> (i32, String) {
    let mut command = podsight(&project.root, args);
    let Output { status, stdout, stderr } =
        command.env_remove("PODSIGHT_CACHE").env("no_proxy", "127.0.0.1").output().unwrap();
    (status.code().unwrap(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

#[test]
fn a_pulled_schema_gives_warnings_that_name_it_and_check_asks_nobody() {
    let (address, asked) = serve(|_, before| if before == 0 { ("503 Busy", "") } else { ("200 OK", SCHEMA) });
    let project = Project::new(&[CACHE, ("pool.yaml", POOL)]);
    assert_text(
        &run(&project, "check").1,
        expect![[r#"
        100% of objects had no schema to check their fields against (1 of 1): 1 Pool.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 1 file: no findings.
    "#]],
    );
    assert_text(
        &run(&project, &format!("pull --dry-run --catalog {address}")).1,
        expect![[r#"
        http://127.0.0.1:PORT/example.com/pool_v1.json
        Would ask for 1 address. Nothing was pulled.
    "#]],
    );
    assert!(asked.lock().unwrap().is_empty());

    assert_eq!(run(&project, &format!("pull --catalog {address}")).0, 0);
    let (status, output) = run(&project, "check");
    assert_eq!(status, 1);
    assert_text(
        &output,
        expect![[r#"
        pool.yaml:4:14: warning[wrong-type]: `size` takes a whole number, but `many` is a string. (By the schema from the catalogue.)
           4 | spec: {size: many}
             |              ^^^^

        Checked 1 file: 1 warning.
        1 object checked against a schema, none skipped.
    "#]],
    );
    assert_text(
        &run(&project, &format!("pull --catalog {address}")).1,
        expect![[r#"
        There is nothing to pull.
    "#]],
    );
    assert_eq!(*asked.lock().unwrap(), ["/example.com/pool_v1.json"; 2]);
}

#[test]
fn what_cannot_be_had_is_named_and_the_rest_is_kept() {
    let (address, _) = serve(|path, _| if path.contains("pool") { ("200 OK", SCHEMA) } else { ("200 OK", "<html>") });
    let project = Project::new(&[CACHE, ("pool.yaml", POOL), ("lake.yaml", &POOL.replace("Pool", "Lake"))]);
    let (status, output) = run(&project, &format!("pull --catalog {address}"));
    assert_eq!(status, 1);
    // The downloads run in parallel, so the lines of progress come in any order.
    let lines: Vec<&str> = output.lines().filter(|line| !line.starts_with('[')).collect();
    assert_text(
        &lines.join("\n"),
        expect![[r#"
        Pulled 1 item into /project/cache/podsight-v1.
        error: could not get http://127.0.0.1:PORT/example.com/lake_v1.json: the answer is a web page, not a JSON Schema; the server may want you to sign in"#]],
    );
    let kept = std::fs::read_dir(project.root.join("cache/podsight-v1/schemas/example.com")).unwrap();
    assert_eq!(Vec::from_iter(kept.map(|it| it.unwrap().file_name())), ["pool_v1.json"]);
}

#[test]
fn a_schema_comment_is_followed_with_its_references() {
    let (address, _) = serve(|path, _| match path {
        "/pool.json" => ("200 OK", r#"{"properties": {"spec": {"$ref": "parts/all.json#/properties/spec"}}}"#),
        "/parts/all.json" => ("200 OK", SCHEMA),
        _ => ("404 Not Found", ""),
    });
    let project =
        Project::new(&[CACHE, ("pool.yaml", &format!("# yaml-language-server: $schema={address}/pool.json\n{POOL}"))]);
    assert_eq!(run(&project, &format!("pull --catalog {address}")).0, 0);
    assert_text(
        &run(&project, "check").1,
        expect![[r#"
        pool.yaml:5:14: warning[wrong-type]: `size` takes a whole number, but `many` is a string. (By the schema from 127.0.0.1.)
           5 | spec: {size: many}
             |              ^^^^

        Checked 1 file: 1 warning.
        1 object checked against a schema, none skipped.
    "#]],
    );
}

#[test]
fn a_remote_base_is_pulled_with_git_and_then_built() {
    let base = Project::new(&[
        ("web/kustomization.yaml", "resources: [web.yaml]\n"),
        ("web/web.yaml", &crate::project::pod("1Gi")),
    ]);
    base.commit();
    base.git("tag v1");
    let overlay = format!("namePrefix: our-\nresources: ['file://{}//web?ref=v1']\n", base.root.display());
    let project = Project::new(&[CACHE, ("kustomization.yaml", &overlay)]);
    assert_eq!(run(&project, "pull").0, 0);
    assert_text(
        &run(&project, "render").1,
        expect![[r#"
        apiVersion: v1
        kind: Pod
        metadata:
          name: our-web
        spec:
          containers:
          - image: nginx:1.27
            livenessProbe:
              httpGet:
                path: /livez
                port: 8080
            name: web
            resources:
              limits:
                memory: 1Gi
              requests:
                cpu: 100m
    "#]],
    );
}

/// The names of what the project builds to.
fn rendered(project: &Project) -> Vec<String> {
    let (status, output) = run(project, "render");
    assert_eq!(status, 0, "{output}");
    output.lines().filter_map(|line| line.strip_prefix("  name: ")).map(String::from).collect()
}

fn cached_files(project: &Project, folder: &str) -> Vec<std::path::PathBuf> {
    let files = std::fs::read_dir(project.root.join("cache/podsight-v1").join(folder)).unwrap();
    files.map(|it| it.unwrap().path()).collect()
}

const BAD_ANSWERS: [&str; 4] = [
    "",
    "<html>Sign in</html>",
    r#"{"type": "about:blank", "message": "no"}"#,
    r#"{"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Failure"}"#,
];

#[test]
fn a_bad_answer_replaces_nothing_and_what_is_corrupt_is_pulled_again() {
    // Each pull asks for the manifest and then for the schema. The first pull and the later ones get good answers.
    let (address, _) = serve(|path, before| match before / 2 {
        number @ 1..=4 => ("200 OK", BAD_ANSWERS[number - 1]),
        _ => ("200 OK", if path.ends_with(".json") { SCHEMA } else { MANIFEST }),
    });
    let kustomization = format!("resources: [pool.yaml, '{address}/install.yaml']\n");
    let project = Project::new(&[CACHE, ("pool.yaml", POOL), ("kustomization.yaml", &kustomization)]);
    let pull = |flag: &str| run(&project, &format!("pull --catalog {address} {flag}")).0;
    assert_eq!(pull(""), 0);
    let files = [cached_files(&project, "manifests"), cached_files(&project, "schemas/example.com")].concat();
    let contents = || Vec::from_iter(files.iter().map(|it| std::fs::read_to_string(it).unwrap()));
    for _ in BAD_ANSWERS {
        assert_eq!(pull("--refresh"), 1);
        assert_eq!(contents(), [MANIFEST, SCHEMA]);
    }
    for corrupt in BAD_ANSWERS {
        files.iter().for_each(|file| std::fs::write(file, corrupt).unwrap());
        assert_eq!(pull(""), 0);
        assert_eq!(contents(), [MANIFEST, SCHEMA]);
    }
}

#[test]
fn an_address_without_an_extension_may_be_a_file() {
    let (address, _) = serve(|_, _| ("200 OK", MANIFEST));
    let kustomization = format!("resources: ['{address}/files/install', '{address}/a/b/c.yaml?ref=v1']\n");
    let project = Project::new(&[CACHE, ("kustomization.yaml", &kustomization)]);
    assert_eq!(run(&project, "pull").0, 0);
    assert_eq!(cached_files(&project, "manifests").len(), 2);
    project.write("kustomization.yaml", format!("resources: ['{address}/files/install']\n"));
    assert_eq!(rendered(&project), ["file"]);
    assert_eq!(run(&project, "pull").1, "There is nothing to pull.\n");
}

#[test]
fn a_wait_past_the_limit_is_refused_at_once() {
    for busy in [
        |_: &str, _| ("429 Busy\r\nretry-after: 3600", ""),
        |_: &str, _| ("503 Busy\r\nretry-after: Fri, 01 Jan 2100 00:00:00 GMT", ""),
    ] {
        let (address, asked) = serve(busy);
        let (status, output) = run(&Project::new(&[CACHE, ("pool.yaml", POOL)]), &format!("pull --catalog {address}"));
        assert!(status == 1 && output.contains("and the limit is 60 s"), "{output}");
        assert_eq!(asked.lock().unwrap().len(), 1);
    }
}

#[test]
fn bases_that_are_nested_past_the_limit_are_refused() {
    let base = Project::new(&[("0/kustomization.yaml", "resources: []\n")]);
    let naming = |level: usize| format!("resources: ['file://{}//{level}?ref=v{level}']\n", base.root.display());
    for level in 1..=20 {
        base.write(&format!("{level}/kustomization.yaml"), naming(level - 1));
    }
    base.commit();
    for level in 0..=20 {
        base.git(&format!("tag v{level}"));
    }
    let (status, output) = run(&Project::new(&[CACHE, ("kustomization.yaml", &naming(20))]), "pull");
    let error = output.lines().last().unwrap().replace(base.root.to_str().unwrap(), "/base");
    assert_eq!(status, 1, "{output}");
    assert_eq!(
        error,
        "error: could not get file:///base v0: charts and bases name each other deeper than the limit of 20 levels"
    );
}

/// Kustomize 5.8 builds the same objects from this repository.
#[cfg(unix)]
#[test]
fn links_are_followed_inside_a_remote_repository_only() {
    let private = Project::new(&[("private.yaml", MANIFEST)]);
    let base = Project::new(&[
        ("bases/common/kustomization.yaml", "resources: [file.yaml]\n"),
        ("bases/common/real.yaml", MANIFEST),
        ("bases/web/kustomization.yaml", "namePrefix: web-\nresources: [../common]\n"),
        ("prod/kustomization.yaml", "resources: [base]\n"),
    ]);
    let outside = private.root.join("private.yaml");
    for (link, target) in [
        ("bases/common/file.yaml", "real.yaml"),
        ("prod/base", "../bases/web"),
        ("prod/top", ".."),
        ("prod/circle", "circle"),
        ("prod/outside.yaml", outside.to_str().unwrap()),
    ] {
        std::os::unix::fs::symlink(target, base.root.join(link)).unwrap();
    }
    base.commit();
    base.git("tag apps/web@1.0.0");
    let overlay = format!("resources: ['file://{}//prod?ref=apps%2Fweb@1.0.0']\n", base.root.display());
    let project = Project::new(&[CACHE, ("kustomization.yaml", &overlay)]);
    assert_eq!(run(&project, "pull").0, 0);
    assert_eq!(rendered(&project), ["web-file"]);
    let kept = std::fs::read_dir(cached_files(&project, "git")[0].join("prod")).unwrap();
    let kept = std::collections::BTreeSet::from_iter(kept.map(|it| it.unwrap().file_name()));
    assert_eq!(Vec::from_iter(kept), ["base", "kustomization.yaml"]);
}

#[test]
fn a_folder_of_schemas_serves_and_kinds_can_be_skipped() {
    let project = Project::new(&[("k8s/pool.yaml", POOL), ("schemas/example.com/pool_v1.json", SCHEMA)]);
    project.run("check k8s --schemas schemas").assert_output(expect![[r#"
        k8s/pool.yaml:4:14: warning[wrong-type]: `size` takes a whole number, but `many` is a string. (By the schema from the folder schemas.)
           4 | spec: {size: many}
             |              ^^^^

        Checked 1 file: 1 warning.
        1 object checked against a schema, none skipped.
        [status 1]
    "#]]);
    assert_eq!(project.run("check k8s --require-schemas").status, 1);
    assert_eq!(project.run("check k8s --require-schemas --skip-kinds Pool").status, 0);
}

#[test]
fn the_editor_offers_to_pull_and_sees_the_result_without_a_restart() {
    let (address, _) = serve(|_, _| ("200 OK", SCHEMA));
    let project = Project::new(&[("pool.yaml", POOL)]);
    let (mut client, file) = (Client::start(Editor::Neovim, &project), uri(&project, "pool.yaml"));
    assert_eq!(client.open(&file, POOL)["diagnostics"], json!([]));
    assert_eq!(client.hint_labels(&file), "no schema");
    let offers = client.actions(&file, range((1, 0), (1, 0)), json!({}));
    assert_eq!(offers[0]["command"]["command"], "podsight.pull");

    assert_eq!(project.run(&format!("pull --catalog {address}")).status, 0);
    wait_for(&mut client, &file, &["wrong-type"]);
    client.stop();
}
