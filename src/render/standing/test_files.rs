//! The files of tests that are written in YAML: those of Chainsaw, kuttl, Kyverno and Gatekeeper.

use std::path::Path;

use super::folders::is_below_descriptor;
use crate::kube::Object;
use crate::model::File;
use crate::render::Reader;
use crate::render::kustomize::joined;

const TEST_GROUPS: [&str; 4] = ["chainsaw.kyverno.io", "cli.kyverno.io", "kuttl.dev", "test.gatekeeper.sh"];
pub const TEST_FILES: [&str; 4] = ["chainsaw-test.yaml", "chainsaw-test.yml", "kyverno-test.yaml", "suite.yaml"];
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
    if is_in_test_folder || file.objects().any(|it| is_test(it)) || is_kuttl_step(reader, file.path()) {
        return true;
    }
    if !is_below_descriptor(reader, file.path()) {
        return false;
    }
    for (level, folder) in file.path().ancestors().skip(1).take(LEVELS).enumerate() {
        let files = TEST_FILES.iter().filter_map(|name| reader.file(&folder.join(name)));
        for test in files.flat_map(|it| it.objects()).filter(|it| is_test(it)) {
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

fn is_test(object: &Object) -> bool {
    TEST_GROUPS.contains(&object.group())
}

fn holds_policy(file: &File) -> bool {
    file.objects().any(|it| it.kind().contains("Policy") || it.kind() == "ConstraintTemplate")
}

fn names(test: &Object, folder: &Path, path: &Path) -> bool {
    let mut fields = test.root().descendants().filter(|it| !it.is_key() && FIXTURE_FIELDS.contains(&it.name()));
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
