//! `podsight render`.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::args::RenderArgs;
use super::load::{self, Loaded, Target};
use super::names::{STDIN, line_of};
use super::terminal::{self, Output};
use super::{Fatal, Status, text};
use crate::model::{File, UnitId, guard};
use crate::phrase;
use crate::render::helm::CHART_FILE;
use crate::render::{Choice, Output as Built, is_deployer, is_tool_file};
use crate::report::render::{self, Masking, Rendering};
use crate::text::visible;
use crate::vfs::{Disk, Failure};
use crate::workspace::Workspace;
use crate::yaml::{Place, UNKNOWN};

pub fn run(args: &RenderArgs) -> Result<Status, Fatal> {
    let mut loaded = load::load_to_print(&args.inputs)?;
    let secrets = loaded.secrets();
    let masking = if args.show_secrets { Masking::ShowSecrets } else { Masking::Hide(&secrets) };
    let (mut chosen, mut failures) = (Vec::<&Target>::new(), Vec::new());
    let mut seen = FxHashSet::default();
    for path in &args.inputs.paths {
        let is_stdin = path == Path::new(STDIN);
        let path = if is_stdin { path.clone() } else { Disk::absolute(&loaded.names.working_directory, path) };
        chosen.extend(choose(&loaded, &path).into_iter().filter(|it| seen.insert(it.file.path())));
    }
    if !args.inputs.environments.is_empty() {
        // Whole units come first, so that a plain file in one of them is not printed again by itself.
        chosen.sort_by_key(|it| it.file.recipe().is_none() && !it.file.objects().any(|it| is_deployer(it)));
    }

    let (mut documents, mut notes, mut has_failed) = (Vec::new(), String::new(), false);
    let (mut choices, mut printed, mut invalid) = (Vec::new(), FxHashSet::default(), Vec::new());
    for target in chosen {
        let (workspace, file) = (&loaded.workspaces[target.workspace], &target.file);
        let work = || match args.inputs.environments.is_empty() {
            true => {
                choices.extend(workspace.reader().silent_choice(file).map(|note| (file.path(), note)));
                render::file(workspace, file, masking)
            }
            false => render::output(workspace, file, &in_environments(workspace, file, &mut printed), masking),
        };
        let Some(rendering) = guard::guarded(file.path(), work) else {
            failures.push(Failure::new(file.path(), "skipped because of a bug in podsight"));
            continue;
        };
        has_failed |= rendering.has_failed();
        for (file, findings) in &rendering.findings {
            let text = text::findings(workspace, file, findings, &loaded.names, Output::Stderr.palette(), &secrets);
            // Overlays share the mistakes of their base.
            if !notes.contains(&text) {
                notes += &text;
            }
        }
        for text in rendering.invalid.iter().map(|it| it.text()) {
            if !invalid.contains(&text) {
                invalid.push(text);
            }
        }
        let gaps = gaps(&loaded, target, &rendering);
        gaps.iter().for_each(|gap| terminal::warn(gap));
        let comments: String = gaps.iter().map(|gap| format!("# {UNKNOWN}: {gap}\n")).collect();
        let mut own = rendering.documents;
        match own.first_mut() {
            Some(first) => first.insert_str(0, &comments),
            None if !comments.is_empty() => own.push(comments),
            None => {}
        }
        documents.extend(own);
    }

    for (path, Choice { shown, others }) in choices {
        let (name, others) = (loaded.names.of(path), phrase::list(others, "or"));
        let shown = shown.map_or("with its defaults".to_owned(), |it| format!("as in {it}"));
        terminal::warn(&visible(&format!("{name} is printed {shown}. Use --env for {others}")));
    }
    drop(secrets);
    loaded.failures.extend(failures);
    // A part of the output must not be taken for all of it by whatever reads the pipe.
    if !has_failed && loaded.failures.is_empty() {
        if documents.is_empty() {
            terminal::warn("there are no objects to print");
        }
        Output::Stdout.write(&documents.join("---\n"))?;
    }
    if args.debug {
        Output::Stdout.write(&invalid.join("---\n"))?;
    } else if !invalid.is_empty() {
        notes += "Add --debug to see what was rendered.\n";
    }
    Output::Stderr.write(&notes)?;
    Ok(loaded.finish(if has_failed { Status::Findings } else { Status::Clean }))
}

/// What `file` stands for in the selected environments. A unit that is `printed` already is left out.
fn in_environments<'a>(workspace: &'a Workspace, file: &'a File, printed: &mut FxHashSet<&'a UnitId>) -> Built {
    let mut units = workspace.judged_units(file);
    units.retain(|it| workspace.reader().is_selected(it));
    let deploys = units.iter().any(|it| it.is_deployed_by(file.path())) && !workspace.is_chart_template(file.path());
    // A helmfile also stands for the releases of those that it names.
    if deploys && !is_tool_file(file) {
        units.retain(|it| it.is_deployed_by(file.path()));
    }
    let is_part = !deploys && file.is_manifest() && file.recipe().is_none();
    let mut all = Built::default();
    for unit in units {
        if printed.contains(&unit.id) {
            continue;
        }
        let mut output = workspace.reader().output_of_unit(&unit.id);
        if is_part {
            output.retain(|tree| tree.sources().chain([tree]).any(|it| it.file() == file.path()));
        } else {
            printed.insert(&unit.id);
        }
        all.append(output);
    }
    all
}

/// The recipes and plain files that a PATH stands for.
fn choose<'a>(loaded: &'a Loaded, path: &Path) -> Vec<&'a Target> {
    let inside: Vec<&Target> = loaded.targets.iter().filter(|it| it.file.path().starts_with(path)).collect();
    if let Some(own) = inside.iter().rfind(|it| it.file.recipe().is_some() && it.file.path().parent() == Some(path)) {
        return vec![own];
    }
    let mut chosen = Vec::new();
    for target in inside {
        let (workspace, file) = (&loaded.workspaces[target.workspace], &target.file);
        let is_named = **file.path() == *path;
        // A chart stands for all that lies in its folder.
        let own = usize::from(file.path().ends_with(CHART_FILE));
        if !is_named && file.path().ancestors().skip(1 + own).any(|it| workspace.is_chart(it) && it.starts_with(path)) {
            continue;
        }
        let folder = file.path().parent().unwrap_or(path);
        let is_applied = || match file.recipe() {
            Some(recipe) => recipe.stands_alone() && !workspace.is_wanted(folder),
            None => {
                workspace.recipe_in(folder).is_none()
                    && !workspace.is_wanted(file.path())
                    && !workspace.is_patch(file.path())
            }
        };
        if is_named || is_applied() {
            chosen.push(target);
        }
    }
    chosen
}

/// A line for each entry that was not followed. It gives the place alone, since a URL may hold a password.
fn gaps(loaded: &Loaded, target: &Target, rendering: &Rendering) -> Vec<String> {
    if rendering.has_failed() {
        return Vec::new();
    }
    let gap = |place: &Place| {
        let line = line_of(&loaded.workspaces[target.workspace], place);
        let name = loaded.names.of(&place.file);
        format!("{}:{} is not followed, so objects may be missing or differ", visible(&name), line.unwrap_or(1))
    };
    rendering.skipped.iter().map(gap).collect()
}
