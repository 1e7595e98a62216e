//! A rule's `mutate`.

use super::substitution::{substitute, substitute_text};
use super::variables::Variables;
use super::{Run, conditions, overlay};
use crate::policy::patch::{json, strategic};
use crate::policy::value::Value;
use crate::policy::verdict::{Doubt, Stop};

/// Stands for an unknown value while the text of a JSON patch is read as YAML.
const STAND_IN: &str = "${UNKNOWN}";

pub struct Mutation {
    pub object: Value,
    /// Why a part of the patch may not be applied, if that is not sure.
    pub doubt: Option<Doubt>,
    /// Whether any step has changed the object, even if a later one has changed it back.
    pub has_changed: bool,
}

pub fn patched(run: &Run) -> Result<Mutation, Stop> {
    let mut mutation = Mutation { object: run.request.object.clone(), doubt: None, has_changed: false };
    match mutation.apply(run.rule.body.get("mutate"), &run.variables, 0) {
        Ok(()) => Ok(mutation),
        // Kyverno may never get to the step that fails.
        Err(error) => Err(mutation.doubt.map_or(error, Stop::Unknown)),
    }
}

impl Mutation {
    fn apply(&mut self, body: &Value, variables: &Variables, nesting: usize) -> Result<(), Stop> {
        let (merge, operations) = (body.get("patchStrategicMerge"), body.get("patchesJson6902").known()?);
        let patched = if body.get("foreach").is_set() {
            return self.each(body.get("foreach"), variables.clone(), nesting);
        } else if merge.is_set() {
            let keys: &[&str] =
                if nesting == 0 { &["mutate", "patchStrategicMerge"] } else { &["patchStrategicMerge"] };
            let written = substitute(merge, variables, keys)?;
            let (patch, doubt) = overlay::resolve(written.known()?, &self.object, variables.trail)?;
            self.doubt = self.doubt.or(doubt);
            strategic::merge(&self.object, &patch, variables.request.schema.filter(|it| it.custom().is_none()))?
        } else {
            let text = substitute_text(operations.text(), variables, STAND_IN)?;
            let operations = Value::parse_yaml(&text, &|it| it.contains(STAND_IN)).unwrap_or_default();
            if !operations.is_list() && text.contains(STAND_IN) {
                return Err(Doubt::Placeholder.into());
            }
            json::apply(&self.object, &operations, json::Dialect::Lenient, variables.trail)?
        };
        self.has_changed |= patched != self.object;
        self.object = variables.trail.pay_for(patched)?;
        Ok(())
    }

    fn each(&mut self, loops: &Value, mut variables: Variables, nesting: usize) -> Result<(), Stop> {
        for body in loops.known()?.items() {
            let elements = variables.elements(body.get("list"))?;
            let mut elements: Vec<_> = elements.iter().enumerate().filter(|(_, it)| it.is_set()).collect();
            // A merge moves its item to the front of the list, so going backwards keeps the order.
            if body.get("order").str().map_or(body.get("patchStrategicMerge").is_set(), |it| it == "Descending") {
                elements.reverse();
            }
            for (position, element) in elements {
                let inner = variables.with_element(element, position, nesting).with_context(body.get("context"));
                match conditions::evaluate(body.get("preconditions"), &inner) {
                    Ok(decision) if !decision.holds => continue,
                    Ok(_) => {}
                    Err(Stop::Unknown(doubt)) => self.doubt = Some(doubt),
                    Err(error) => return Err(error),
                }
                self.apply(body, &inner, nesting + 1)?;
            }
            variables.set(&["request", "object"], self.object.clone());
        }
        Ok(())
    }
}
