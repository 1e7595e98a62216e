//! LimitRanges: the defaults that they give, and the bounds that they enforce.

use super::{Amount, AmountSource, Amounts, Object, Pod, Quantity, Resources, Side, Value};
use crate::yaml::Node;

/// One entry of `spec.limits`, after it has defaulted itself.
#[derive(Clone)]
pub struct LimitItem<'a> {
    pub object: &'a Object,
    pub subject: &'a str,
    min: Amounts<'a>,
    max: Amounts<'a>,
    ratio: Amounts<'a>,
    default_limit: Amounts<'a>,
    default_request: Amounts<'a>,
}

impl<'a> LimitItem<'a> {
    fn read(object: &'a Object, node: Node<'a>) -> Self {
        let [min, max, ratio, mut default_limit, mut default_request] =
            ["min", "max", "maxLimitRequestRatio", "default", "defaultRequest"].map(|key| Amounts::read(node.get(key)));
        default_limit.fill_from(&max, AmountSource::Written);
        default_request.fill_from(&default_limit, AmountSource::Written);
        default_request.fill_from(&min, AmountSource::Written);
        Self { object, subject: node.get("type").text(), min, max, ratio, default_limit, default_request }
    }

    /// The bounds that `request` and `limit` break.
    fn check(&self, value: impl Fn(Side, &str) -> Value<Quantity>) -> Vec<Breach<'a>> {
        let mut breaches = Vec::new();
        for (kind, bounds) in [(Bound::Min, &self.min), (Bound::Max, &self.max), (Bound::Ratio, &self.ratio)] {
            for (resource, bound) in bounds.known() {
                let (request, limit) = (value(Side::Request, resource), value(Side::Limit, resource));
                let breaks = |value: Value<Quantity>, is_needed: bool| match (value, kind) {
                    (Value::Unknown, _) => false,
                    (Value::Absent, _) => is_needed,
                    (Value::Known(value), Bound::Min) => value < bound.quantity,
                    (Value::Known(value), Bound::Max) => value > bound.quantity,
                    (Value::Known(value), Bound::Ratio) => value.is_zero(),
                };
                let side = match (kind, request, limit) {
                    (Bound::Max, ..) if breaks(limit, true) => Side::Limit,
                    _ if breaks(request, kind != Bound::Max) => Side::Request,
                    _ if breaks(limit, kind != Bound::Min) => Side::Limit,
                    (Bound::Ratio, Value::Known(request), Value::Known(limit))
                        if limit.milli() * 1000 > request.milli().saturating_mul(bound.quantity.milli()) =>
                    {
                        Side::Limit
                    }
                    _ => continue,
                };
                breaches.push(Breach { range: self.object, kind, bound, resource, side, request, limit });
            }
        }
        breaches
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Min,
    Max,
    Ratio,
}

pub struct Breach<'a> {
    pub range: &'a Object,
    pub kind: Bound,
    pub bound: Amount<'a>,
    pub resource: &'a str,
    /// The value that is out of bounds, or missing.
    pub side: Side,
    pub request: Value<Quantity>,
    pub limit: Value<Quantity>,
}

/// All the LimitRanges of a namespace.
#[derive(Clone, Default)]
pub struct LimitRanges<'a>(Vec<LimitItem<'a>>);

impl<'a> LimitRanges<'a> {
    pub fn new(objects: impl Iterator<Item = &'a Object>) -> Self {
        Self(
            objects.flat_map(|it| it.spec().get("limits").items().map(move |node| LimitItem::read(it, node))).collect(),
        )
    }

    pub fn exist(&self) -> bool {
        !self.0.is_empty()
    }

    fn about(&self, subject: &str) -> impl Iterator<Item = &LimitItem<'a>> {
        self.0.iter().filter(move |item| item.subject == subject)
    }

    /// Fills a container's gaps. Which of two different defaults wins is unspecified, so that value is unknown.
    pub fn apply(&self, resources: &mut Resources<'a>) {
        if self.0.is_empty() {
            return;
        }
        let (mut requests, mut limits) = (Amounts::default(), Amounts::default());
        for item in self.about("Container") {
            requests.agree_with(&item.default_request);
            limits.agree_with(&item.default_limit);
        }
        resources.requests.fill_from(&requests, AmountSource::LimitRange);
        resources.limits.fill_from(&limits, AmountSource::LimitRange);
    }

    /// The LimitRange in which a default is written.
    pub fn owner(&self, amount: &Amount) -> Option<&'a Object> {
        let holds = |object: &&Object| amount.node.ancestors().any(|it| it == object.root());
        self.0.iter().map(|item| item.object).find(holds)
    }

    pub fn container_breaches(&self, resources: &Resources) -> Vec<Breach<'a>> {
        self.about("Container").flat_map(|item| item.check(|side, name| resources.side(side).quantity(name))).collect()
    }

    pub fn pod_breaches(&self, pod: &Pod) -> Vec<Breach<'a>> {
        self.about("Pod").flat_map(|item| item.check(|side, name| pod.total(side, name))).collect()
    }

    /// A claim is judged by its request alone.
    pub fn claim_breaches(&self, requests: &Amounts) -> Vec<Breach<'a>> {
        let breaches =
            self.about("PersistentVolumeClaim").flat_map(|item| item.check(|_, name| requests.quantity(name)));
        breaches
            .filter(|breach| breach.kind != Bound::Ratio)
            .map(|breach| Breach { side: Side::Request, ..breach })
            .collect()
    }
}
