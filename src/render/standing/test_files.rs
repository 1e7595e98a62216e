//! The files of tests that are written in YAML: those of Chainsaw, kuttl, Kyverno and Gatekeeper.

use std::path::Path;

use super::folders::is_below_descriptor;
use crate::model::File;
use crate::render::Reader;
use crate::render::kustomize::joined;
use crate::yaml::Node;

const TEST_GROUPS: [&str; 4] = ["chainsaw.kyverno.io", "cli.kyverno.io", "kuttl.dev", "test.gatekeeper.sh"];
pub const KYVERNO_TEST: &str = "kyverno-test.yaml";
pub const TEST_FILES: [&str; 4] = ["chainsaw-test.yaml", "chainsaw-test.yml", KYVERNO_TEST, "suite.yaml"];
/// All that lies in these is there for a test, also what it applies.
const TEST_FOLDERS: [&str; 2] = [".chainsaw-test", ".kyverno-test"];
/// The fields in which a test names what it expects or feeds in. What it applies may be a real manifest.
const FIXTURE_FIELDS: [&str; 9] = [
    "assert",
    "error",
    "resources",
    "patchedResource",
    "patchedResources",
    "generatedResource",
    "object",
    "inventory",
    "patch",
];
/// How far above its files a test is sought.
const LEVELS: usize = 4;

pub fn is_part_of_test(reader: Reader, file: &File) -> bool {
    let is_in_test_folder = file.path().iter().any(|part| TEST_FOLDERS.iter().any(|it| part == *it));
    if is_in_test_folder || !tests_in(file).is_empty() || is_kuttl_step(reader, file.path()) {
        return true;
    }
    if !is_below_descriptor(reader, file.path()) {
        return false;
    }
    for (level, folder) in file.path().ancestors().skip(1).take(LEVELS).enumerate() {
        let read = |name: &&str| match *name {
            KYVERNO_TEST => reader.yaml_file(&folder.join(name)),
            _ => reader.file(&folder.join(name)).cloned(),
        };
        let files = Vec::from_iter(TEST_FILES.iter().filter_map(read));
        for test in files.iter().flat_map(|it| tests_in(it)) {
            let is_in_own_folder = level == 0 && reader.folders_above(file.path()).next().is_some();
            // A policy often lies beside its test.
            if (is_in_own_folder && !holds_policy(file) && file.recipe().is_none()) || names(test, folder, file.path())
            {
                return true;
            }
        }
    }
    false
}

fn tests_in(file: &File) -> Vec<Node<'_>> {
    // Older tests of Kyverno have no kind, or one of another group.
    if file.path().ends_with(KYVERNO_TEST) {
        let roots = file.stream.documents().iter().map(|it| it.tree.root());
        return roots.filter(|it| it.get("policies").is_seq() || it.get("kind").text() == "Test").collect();
    }
    file.objects().filter(|it| TEST_GROUPS.contains(&it.group())).map(|it| it.root()).collect()
}

fn holds_policy(file: &File) -> bool {
    file.objects().any(|it| it.kind().contains("Policy") || it.kind() == "ConstraintTemplate")
}

fn names(test: Node, folder: &Path, path: &Path) -> bool {
    let mut fields = test.descendants().filter(|it| !it.is_key() && FIXTURE_FIELDS.contains(&it.name()));
    fields.any(|field| field.descendants().filter_map(|it| it.str()).any(|it| joined(folder, it) == path))
}

/// kuttl numbers a test's steps, as in `00-install.yaml`, and each test has an assertion such as `00-assert.yaml`.
fn is_kuttl_step(reader: Reader, path: &Path) -> bool {
    let step_of = |path: &Path| {
        let (number, rest) = path.file_stem()?.to_str()?.split_once('-')?;
        number.bytes().all(|it| it.is_ascii_digit()).then(|| rest.to_owned())
    };
    let (Some(_), Some(folder)) = (step_of(path), path.parent()) else { return false };
    let beside = reader.files_under(folder).iter().filter(|it| it.parent() == Some(folder));
    beside.filter_map(|it| step_of(it)).any(|step| step == "assert" || step == "errors" || step.starts_with("assert-"))
}
