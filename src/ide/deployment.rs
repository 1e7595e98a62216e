//! What one file deploys, by one of its units: the text of `podsight render`, with a way back from each line.

use std::sync::Arc;

use super::Analysis;
use crate::model::{File, Unit, UnitId, short_names};
use crate::phrase::shorten;
use crate::report::render;
use crate::yaml::{Place, UNKNOWN};

pub struct Deployment {
    pub text: String,
    /// For each line of the text.
    pub sources: Vec<Option<Place>>,
    /// The lines at which Helm stops, in what a template printed in place of a manifest.
    pub faults: Vec<usize>,
    /// Each unit that the file has a part in, and its name.
    pub units: Vec<(UnitId, String)>,
    /// The position among them of the one that is shown.
    pub shown: usize,
}

/// The units that the view offers for a file, in the chosen environment if the file is deployed there.
fn units_to_offer<'a>(Analysis { workspace, file, .. }: Analysis<'a>) -> Vec<&'a Unit> {
    let reader = workspace.reader();
    let mut units = reader.offered_units(file);
    // What a generator deploys is in the units of the deployers that it makes.
    if units.iter().any(|unit| !unit.is_generator) {
        units.retain(|unit| !unit.is_generator);
    }
    let shown = workspace.shown_unit(file);
    let is_wanted = units.is_empty() || file.recipe().is_some() || reader.chart_with(file).is_some();
    if is_wanted && units.iter().all(|unit| unit.id != shown.id) {
        units.insert(0, shown);
    }
    units
}

/// Shows the first unit that `is_chosen` accepts, or else the chart's shown release, or else the first of all.
pub fn of(analysis: Analysis, file: &Arc<File>, is_chosen: impl Fn(&UnitId) -> bool) -> Deployment {
    let (workspace, secrets) = (analysis.workspace, &analysis.secrets());
    let units = units_to_offer(analysis);
    let usual = workspace.shown_unit(file);
    let usual = units.iter().position(|unit| analysis.is_in_chart() && unit.id == usual.id);
    let shown = units.iter().position(|unit| is_chosen(&unit.id)).or(usual).unwrap_or_default();
    let mut names = short_names(&units);
    for (name, unit) in names.iter_mut().zip(&units).filter(|(_, unit)| unit.deployer.is_some()) {
        *name = analysis.choice_name(&unit.id);
    }
    let unit = units[shown];
    let recipe = workspace.file(&unit.id.file).unwrap_or(file);
    let mut output = match unit.is_chart() || unit.deployer.is_some() {
        true => workspace.reader().output_of_unit(&unit.id),
        false => workspace.output(recipe),
    };
    // A recipe or a deployer has a part in all that it makes, and so has a file that leaves no value in any object.
    let has_part = |tree: &crate::yaml::Tree| tree.sources().any(|source| source.file() == file.path());
    let is_part = workspace.is_chart_template(file.path())
        || (file.recipe().is_none() && output.objects.iter().any(|it| has_part(&it.to_tree().0)));
    if is_part && !unit.is_deployed_by(file.path()) {
        output.retain(has_part);
    }
    let rendering = render::with_sources(workspace, recipe, &output, secrets);

    let heading = if unit.is_chart() {
        format!("As Helm renders it with {}.", analysis.choice_name(&unit.id))
    } else if unit.deployer.is_some() || recipe.recipe().is_some() {
        format!("As {} deploys it.", names[shown])
    } else {
        "As kubectl reads it.".to_owned()
    };
    let units = units.iter().map(|unit| unit.id.clone()).zip(names).collect();
    let mut deployment = Deployment { text: String::new(), sources: Vec::new(), faults: Vec::new(), units, shown };
    deployment.comment(&heading, None);
    for finding in rendering.findings.iter().flat_map(|(_, findings)| findings).map(|it| &it.diagnostic) {
        deployment.comment(
            &format!("{}: {}", finding.severity.name(), finding.show(secrets).message),
            Some(finding.place.clone()),
        );
    }
    for place in rendering.skipped {
        deployment.comment(
            &format!("{UNKNOWN}: an entry is not followed, so objects may be missing or differ."),
            Some(place),
        );
    }
    for document in rendering.invalid {
        deployment.text += &format!("---\n{}", document.text());
        deployment.sources.push(None);
        deployment.faults.push(deployment.sources.len() + document.fault);
        deployment.sources.extend(document.lines.into_iter().map(|(_, source)| source));
    }
    for (at, (document, sources)) in rendering.documents.iter().zip(rendering.sources).enumerate() {
        if at > 0 {
            deployment.text.push_str("---\n");
            deployment.sources.push(None);
        }
        deployment.text.push_str(document);
        deployment.sources.extend(sources.into_iter().map(Some));
    }
    deployment
}

impl Deployment {
    fn comment(&mut self, text: &str, source: Option<Place>) {
        self.text += &format!("# {}\n", shorten(text, 1000));
        self.sources.push(source);
    }
}
