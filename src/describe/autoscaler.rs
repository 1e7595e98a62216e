//! When an HPA acts, and how fast.

use super::{Insight, markdown};
use crate::kube::{CPU, Climb, Direction, Features, Goal, Hpa, MEMORY, Metric, Pod, Quantity, Value};
use crate::phrase::{self, code, shorten};
use crate::workspace::Scope;

pub fn of_hpa<'a>(scope: &Scope<'a>) -> Vec<Insight<'a>> {
    let hpa = Hpa(scope.object);
    let Some((min, max)) = hpa.range() else { return Vec::new() };
    let pod = scope.scale_target().known().and_then(|target| target.pod());
    let measures: Vec<_> = hpa
        .metrics()
        .into_iter()
        .filter_map(|it| Measure::new(hpa, it, pod.as_ref(), scope.settings.features()))
        .collect();
    let mut title = vec![range(min, max)];
    let mut pace = Vec::new();
    if min < max {
        title.extend(measures.first().map(Measure::threshold));
        for (direction, end) in [(Direction::Up, max), (Direction::Down, min)] {
            let way = if direction == Direction::Up { "up" } else { "down" };
            match hpa.climb(direction) {
                Value::Known(climb) => {
                    title.push(match climb.seconds {
                        0 => format!("{way} to {end} in one step"),
                        seconds => format!("at least {} {way} to {end}", phrase::duration(seconds)),
                    });
                    pace.push(format!("At its fastest {way}: {}", steps(&climb)));
                }
                Value::Absent => title.push(format!("never scales {way}")),
                Value::Unknown => {}
            }
        }
    }
    pace.extend((measures.len() > 1).then(|| "The metric that asks for most pods wins.".to_owned()));
    pace.push("It looks every 15 s. Pod start-up and the lag of metrics add to these times.".to_owned());
    let mut detail = vec![format!("**{}**", range(min, max))];
    detail.extend(measures.iter().map(|measure| measure.working(min, max)));
    detail.push(markdown::bullets(pace));
    let detail = detail.join("\n\n");
    let others = measures.iter().skip(1).filter_map(|measure| {
        let source =
            measure.metric.node.ancestors().take_while(|it| !it.parent().is_some_and(|up| up.is_seq())).last()?;
        Some(Insight { node: source, title: measure.threshold(), detail: measure.working(min, max) })
    });
    std::iter::once(Insight { node: scope.object.spec(), title: title.join(" · "), detail }).chain(others).collect()
}

pub fn of_workload<'a>(scope: &Scope<'a>) -> Option<Insight<'a>> {
    scope.object.pod_template()?;
    let autoscaler = scope.autoscalers().into_iter().find(|it| Hpa::of(it.object).is_some())?;
    let ((min, max), name) = (Hpa(autoscaler.object).range()?, autoscaler.object.name());
    let detail = format!("Scaled by HPA {}: {}", code(name), of_hpa(&autoscaler).first()?.detail);
    Some(Insight {
        node: scope.object.spec(),
        title: format!("scaled by HPA {}: {}", shorten(name, 63), range(min, max)),
        detail,
    })
}

fn range(min: i64, max: i64) -> String {
    if min == max { format!("always {}", phrase::count(min, "pod")) } else { format!("{min}–{max} pods") }
}

fn steps(climb: &Climb) -> String {
    let mut counts: Vec<String> = climb.steps.iter().map(i64::to_string).collect();
    if counts.len() > 7 {
        counts.splice(4..counts.len() - 2, ["…".to_owned()]);
    }
    format!("{} ({} s, the stabilization window included)", counts.join(" → "), climb.seconds)
}

/// A metric with the figures that turn its goal into real units.
struct Measure<'a> {
    metric: Metric<'a>,
    goal: Goal,
    /// The request that a percentage is of; absent when a container lacks it.
    base: Value<Quantity>,
    /// The ratios to the goal, in thousandths, between which nothing changes.
    calm: (i128, i128),
    /// For utilization, the same as the whole percentages that the controller works with.
    calm_percentages: Option<(i64, i64)>,
}

impl<'a> Measure<'a> {
    fn new(hpa: Hpa, metric: Metric<'a>, pod: Option<&Pod>, features: Features) -> Option<Self> {
        let base = match pod {
            Some(pod)
                if !pod.is_foreign() && (!metric.without_request(pod).is_empty() || metric.has_zero_base(pod)) =>
            {
                Value::Absent
            }
            _ => pod.and_then(|pod| metric.base(pod)).map_or(Value::Unknown, Value::Known),
        };
        let tolerance = |direction| hpa.tolerance(direction, features);
        let calm = ((1000 - tolerance(Direction::Down)).max(0), 1000 + tolerance(Direction::Up));
        let calm_percentages = match metric.goal? {
            Goal::Utilization(goal) if goal > 0 => Some(hpa.calm_percentages(goal, features)),
            _ => None,
        };
        Some(Self { metric, goal: metric.goal?, base, calm, calm_percentages })
    }

    /// The least use that counts as this utilization.
    fn percentage(&self, percent: i64) -> String {
        let Value::Known(base) = self.base else { return format!("{percent}%") };
        let amount = Quantity::from_milli(base.milli().saturating_mul(percent.into()).saturating_add(99) / 100);
        if self.metric.name == MEMORY { phrase::binary(amount) } else { amount.to_string() }
    }

    /// The goal times `ratio` thousandths, in real units where they are known.
    fn level(&self, ratio: i128) -> String {
        let milli = match (self.goal, self.base) {
            (Goal::Utilization(percent), Value::Known(base)) => {
                base.milli().saturating_mul(i128::from(percent) * ratio) / 100_000
            }
            (Goal::Utilization(percent), _) => {
                return format!("{}%", Quantity::from_milli(i128::from(percent) * ratio).decimal());
            }
            (Goal::PerPod(amount) | Goal::Total(amount), _) => amount.milli().saturating_mul(ratio) / 1000,
        };
        match self.metric.name {
            MEMORY if self.metric.is_resource => phrase::binary(Quantity::from_milli(milli)),
            CPU if self.metric.is_resource => Quantity::from_milli(milli).to_string(),
            _ => Quantity::from_milli(milli).decimal(),
        }
    }

    fn threshold(&self) -> String {
        let level =
            self.calm_percentages.map_or_else(|| self.level(self.calm.1), |(_, most)| self.percentage(most + 1));
        let name = phrase::resource(self.metric.name);
        let of = if self.metric.name == CPU { String::new() } else { format!(" of {name}") };
        let per = self.metric.container.map_or("per pod".to_owned(), |it| format!("in {}", shorten(it.text(), 63)));
        match (self.goal, self.base) {
            (Goal::Utilization(_), Value::Absent) => format!("cannot scale on {name}: a container has no request"),
            (Goal::Utilization(percent), Value::Known(base)) => {
                format!("scales up at {level}{of} {per}: {percent}% of {base}, plus tolerance")
            }
            (Goal::Utilization(percent), _) => {
                format!("scales up at {level} of the {name} request: {percent}%, plus tolerance")
            }
            (Goal::PerPod(goal), _) => format!("scales up above {level}{of} {per}: {goal}, plus tolerance"),
            (Goal::Total(goal), _) => format!("scales up above {level}{of} in all: {goal}, plus tolerance"),
        }
    }

    fn working(&self, min: i64, max: i64) -> String {
        let goal = match (self.goal, self.base) {
            (Goal::Utilization(percent), Value::Known(base)) => format!("({percent}% of {base})"),
            _ => self.level(1000),
        };
        let usage = if matches!(self.goal, Goal::Total(_)) { "value" } else { "average use" };
        let pods = min.max(1);
        let example =
            format!("{} at {} become {}", phrase::count(pods, "pod"), self.level(1500), ((pods * 3 + 1) / 2).min(max));
        let calm = match self.calm_percentages {
            Some((least, most)) => {
                let (from, to) = (self.percentage(least), self.percentage(most + 1));
                format!("Utilization is cut to a whole percent, so nothing changes from {from} until it reaches {to}")
            }
            None => format!("Nothing changes between {} and {}", self.level(self.calm.0), self.level(self.calm.1)),
        };
        format!(
            "{}: `pods = ceil(pods now × {usage} ÷ {goal})`\n\n{calm}. For example, {example}.",
            code(self.metric.name),
        )
    }
}
