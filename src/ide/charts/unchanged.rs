//! The proof of a refactoring in a chart: every release renders to what it did before.

use std::path::Path;
use std::sync::Arc;

use crate::compare::proof::{Proof, Rebuilt};
use crate::ide::Analysis;
use crate::phrase::code;
use crate::render::helm::CHART_FILE;
use crate::render::is_deployer;

impl Analysis<'_> {
    /// What an edit of `charts` would change, as a clause. `None` if nothing.
    pub(super) fn rendered_change(&self, proof: &Proof, charts: &[Arc<Path>]) -> Option<String> {
        let recipes: Vec<_> = charts.iter().map(|it| it.join(CHART_FILE)).collect();
        let units = proof.rebuilt(proof.paths().chain(recipes.iter().map(|it| &**it)));
        units.iter().find_map(|unit| {
            let change = self.change_in(unit, proof, charts)?;
            Some(format!("with {}, {change}", self.choice_name(&unit.old.id)))
        })
    }

    fn change_in(&self, unit: &Rebuilt, proof: &Proof, charts: &[Arc<Path>]) -> Option<String> {
        let (Some(new), None) = (unit.new, unit.unpaired) else {
            return Some("the objects would not be the same".to_owned());
        };
        for (pair, difference) in unit.objects.iter().flat_map(|it| it.differences.first().map(|first| (it, first))) {
            let chart = unit.old.position(pair.old).and_then(|at| unit.old.member(at).history().chart.as_ref());
            // These hold a release's values, and that release is compared by itself.
            let holds_values = match chart {
                Some(provenance) => is_deployer(pair.old) && !charts.contains(&provenance.chart),
                None => is_deployer(pair.old) || pair.old.is_values() || pair.old.kind() == "ConfigMap",
            };
            if !holds_values {
                return Some(format!("{} of {} would differ", code(&pair.field(*difference)), code(&pair.old.label())));
            }
        }
        let is_of_charts = proof.before.reader().releases_in(&unit.old.id).all(|it| charts.contains(&it.chart));
        if !is_of_charts && !unit.old.gaps.is_empty() && unit.old.request != new.request {
            return Some("a chart that is not available would get other values".to_owned());
        }
        let is_more = |rule: &str| {
            new.problems().filter(|it| it.rule.id == rule).count()
                > unit.old.problems().filter(|it| it.rule.id == rule).count()
        };
        let is_known = |message| unit.old.problems().any(|it| it.message == message);
        let problem = new.problems().filter(|it| is_more(it.rule.id)).min_by_key(|it| is_known(it.message.clone()))?;
        Some(format!("podsight would report \"{}\"", problem.message.show(&self.checker.secrets(&proof.after))))
    }
}
