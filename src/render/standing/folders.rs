//! What a folder shows about all the files in it. Its name alone is enough only where the name has one meaning.

use std::path::Path;
use std::sync::Arc;

use dashmap::DashMap;

use super::NotDeployed;
use super::templates::BACKSTAGE_FILE;
use super::test_files::{KYVERNO_TEST, TEST_FILES};
use crate::render::deploy::SOURCE_IGNORE;
use crate::render::environments;
use crate::render::left_out::LeftOut;
use crate::render::{Reader, helm};
use crate::vfs::{self, Entry};

const TEST_DATA: [&str; 9] = [
    "testdata",
    "test-data",
    "test_data",
    "fixtures",
    "test-fixtures",
    "__fixtures__",
    "__snapshot__",
    "__snapshots__",
    "__tests__",
];
const VENDORED: [&str; 6] = ["vendor", "_vendor", "third_party", "third-party", "node_modules", ".terraform"];
const ARCHIVED: [&str; 4] = [".archive", "_archive", ".archived", "_archived"];
const ARCHIVED_ENDINGS: [&str; 4] = [".bak", ".old", ".orig", ".disabled"];
/// These also name environments and applications, so the folder's files must bear the name out.
const TESTS: [&str; 7] = ["test", "tests", "e2e", "e2e-tests", "e2e_tests", "unittests", "integration-tests"];
const DOCUMENTATION: [&str; 4] = ["docs", "doc", "documentation", "website"];
const CODE_EXTENSIONS: [&str; 11] = ["go", "py", "sh", "bash", "bats", "js", "ts", "rs", "java", "rb", "feature"];
/// A folder with one of these is filled in by a tool that makes new projects.
const SCAFFOLD_FILES: [&str; 3] = ["cookiecutter.json", "copier.yml", "copier.yaml"];

/// What has been learnt of folders. It holds until a file appears or goes.
#[derive(Default)]
pub struct FolderEvidence {
    by_folder: DashMap<Arc<Path>, Option<NotDeployed>>,
    /// Whether a folder, or one above it, has a file with the name of a test or of a Backstage template.
    has_descriptor: DashMap<Arc<Path>, bool>,
    /// What `.sourceignore` leaves out of each folder.
    ignored: DashMap<Arc<Path>, Arc<LeftOut>>,
}

pub fn evidence(reader: Reader, path: &Path) -> Option<NotDeployed> {
    of_folders_above(reader, path).or_else(|| is_source_ignored(reader, path).then_some(NotDeployed::SourceIgnored))
}

/// The outermost folder with evidence counts.
fn of_folders_above(reader: Reader, path: &Path) -> Option<NotDeployed> {
    let (folder, known) = (reader.folders_above(path).next()?, &reader.pipeline.layout.folders().by_folder);
    if let Some(found) = known.get(folder) {
        return *found;
    }
    let found = of_folders_above(reader, folder).or_else(|| of_folder(reader, folder));
    known.insert(folder.into(), found);
    found
}

/// Whether a file may be named by a test or a template above it. Most are not, and that takes one lookup to tell.
pub fn is_below_descriptor(reader: Reader, path: &Path) -> bool {
    let Some(folder) = path.parent() else { return false };
    let known = &reader.pipeline.layout.folders().has_descriptor;
    if let Some(answer) = known.get(folder) {
        return *answer;
    }
    let mut names = TEST_FILES.iter().chain(&[BACKSTAGE_FILE]);
    // A test of Kyverno that has no kind is no manifest, and so is not loaded.
    let answer = names.any(|name| reader.is_loaded(&folder.join(name)))
        || reader.entry(&folder.join(KYVERNO_TEST)).is_file()
        || is_below_descriptor(reader, folder);
    known.insert(folder.into(), answer);
    answer
}

fn of_folder(reader: Reader, folder: &Path) -> Option<NotDeployed> {
    let name = folder.file_name()?.to_str()?;
    let has_file = |is_it: fn(&Path) -> bool| reader.everything_under(&folder.into()).files.iter().any(|it| is_it(it));
    // A chart's own tests are installed with it, and its templates may be sorted into folders of any name.
    if helm::template_owners(&folder.join("*")).any(|it| reader.is_chart(it)) {
        return None;
    }
    if TEST_DATA.contains(&name) {
        Some(NotDeployed::Test)
    } else if VENDORED.contains(&name) {
        Some(NotDeployed::Vendored)
    } else if ARCHIVED.contains(&name)
        || ARCHIVED_ENDINGS.iter().any(|it| name.ends_with(it))
        || is_top_archive(reader, folder, name)
    {
        Some(NotDeployed::Archived)
    } else if name.contains("{{") || SCAFFOLD_FILES.iter().any(|it| reader.entry(&folder.join(it)).is_file()) {
        Some(NotDeployed::Scaffold)
    } else if TESTS.contains(&name) && !is_stage(reader, folder) && has_file(runs_tests) {
        Some(NotDeployed::Test)
    } else if DOCUMENTATION.contains(&name) && !is_application(reader, folder) && has_file(is_page) {
        Some(NotDeployed::Documentation)
    } else {
        None
    }
}

/// Whether a folder called `test` lies among environments.
fn is_stage(reader: Reader, folder: &Path) -> bool {
    let is_there = |name: &str| reader.entry(&folder.with_file_name(name)) == Entry::Folder;
    folder.parent().is_some_and(environments::holds_environments)
        || ["base", "prod", "production", "staging"].into_iter().any(is_there)
}

/// Further down, or with manifests of its own, `archive` may well be the name of an application.
fn is_top_archive(reader: Reader, folder: &Path, name: &str) -> bool {
    let is_own = |path: &Arc<Path>| path.parent() == Some(folder) || path.starts_with(folder.join("base"));
    ["archive", "archived"].contains(&name)
        && reader.entry(&folder.with_file_name(".git")) != Entry::Missing
        && !reader.files_under(folder).iter().any(is_own)
}

fn is_application(reader: Reader, folder: &Path) -> bool {
    reader.recipe_in(folder).is_some() || reader.is_chart(folder)
}

fn runs_tests(file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    file.extension().is_some_and(|it| CODE_EXTENSIONS.iter().any(|code| it == *code))
        || ["_test", "chainsaw-test", "kuttl-test", "kyverno-test", "-assert"].iter().any(|end| stem.ends_with(end))
}

/// Any folder may have a README, so that is no sign.
fn is_page(file: &Path) -> bool {
    file.extension().is_some_and(|it| ["md", "mdx", "rst", "adoc"].iter().any(|page| it == *page))
        && !file.file_stem().is_some_and(|it| it.eq_ignore_ascii_case("readme"))
}

fn is_source_ignored(reader: Reader, path: &Path) -> bool {
    let length = |it: &&Arc<Path>| it.as_os_str().len();
    let outermost = reader.roots_around(path).min_by_key(length);
    let Some((outermost, innermost)) = outermost.zip(reader.roots_around(path).max_by_key(length)) else {
        return false;
    };
    let Some(folder) = path.parent() else { return false };
    let is_asked_for = || source_ignore_of(reader, outermost, innermost).covers(&innermost.join("*"));
    source_ignore_of(reader, outermost, folder).covers(path) && !(innermost != outermost && is_asked_for())
}

/// The patterns of every `.sourceignore` from `root` down to `folder`, as Flux takes them.
fn source_ignore_of(reader: Reader, root: &Path, folder: &Path) -> Arc<LeftOut> {
    let known = &reader.pipeline.layout.folders().ignored;
    if let Some(ignored) = known.get(folder) {
        return ignored.clone();
    }
    let mut ignored = match folder.parent() {
        Some(parent) if parent.starts_with(root) => source_ignore_of(reader, root, parent),
        _ => Arc::default(),
    };
    if let Some(bytes) = reader.read(&folder.join(SOURCE_IGNORE)) {
        Arc::make_mut(&mut ignored).add(&folder.into(), vfs::text(&bytes).unwrap_or_default().lines());
    }
    known.entry(folder.into()).or_insert(ignored).clone()
}
