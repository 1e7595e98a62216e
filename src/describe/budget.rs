//! How many pods a disruption budget lets go.

use super::Insight;
use crate::kube::Budget;
use crate::model::Scope;
use crate::phrase::{self, code};

pub fn insight<'a>(scope: &Scope<'a>) -> Option<Insight<'a>> {
    let (budget, (pods, _)) = (Budget::of(scope.object)?, scope.covered_pods()?);
    let count = pods.min;
    let (stay, go) = (budget.must_stay(count)?, budget.may_go(count)?);
    let mut title = format!("{go} of {} may go", phrase::count(count, "pod"));
    if pods.min < pods.max {
        title += &format!(" at the HPA's minimum, {} of {} at its maximum", budget.may_go(pods.max)?, pods.max);
    }
    if go == 0 && count > 0 {
        title += " · blocks every drain";
    }
    let detail = format!(
        "**{title}**\n\n{} of {count} means that {stay} must stay healthy; percentages round up. Pods that are not \
         ready use up the allowance. It holds back drains, but not rollouts or a node that is short of memory.",
        code(&format!("{}: {}", budget.limit.name(), budget.limit.text())),
    );
    Some(Insight { node: budget.limit, title, detail })
}
