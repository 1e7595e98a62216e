//! Semantic versions.

use super::{Function as F, Outcome, Shape, int, int64, text, truth};
use crate::phrase::code;
use crate::template::fault::{Stop, refuse};
use crate::template::{MapKind, Value, Version, VersionRange};

pub const ALL: &[F] = &[
    F::new("semver", "s", "VERSION: The version, with `.Major`, `.Minor`, `.Patch` and `.Compare`.", |_, a| {
        parse(&a[0]).map(|_| of(a[0].clone()))
    }),
    F::new("semverCompare", "ss", "RANGE VERSION: Whether the version lies in a range such as `>=1.30-0`.", |_, a| {
        let Some(range) = VersionRange::parse(a[0].str()) else {
            return refuse(format!("cannot read {} as a range of versions", code(a[0].str())));
        };
        truth(range.contains(&parse(&a[1])?))
    }),
];

static VERSION: Shape = Shape {
    name: "*semver.Version",
    fields: &[("original", "")],
    methods: &[
        F::new("Major", "", ": The first number.", |_, a| int64(own(&a[0]).numbers[0] as i64)),
        F::new("Minor", "", ": The second number.", |_, a| int64(own(&a[0]).numbers[1] as i64)),
        F::new("Patch", "", ": The third number.", |_, a| int64(own(&a[0]).numbers[2] as i64)),
        F::new("Prerelease", "", ": What follows the `-`.", |_, a| text(own(&a[0]).prerelease)),
        F::new("Metadata", "", ": What follows the `+`.", |_, a| text(own(&a[0]).metadata)),
        F::new("Original", "", ": The version as it was written.", |_, a| Ok(a[0].get("original").unwrap_or_default())),
        F::new("String", "", ": The version in full.", |_, a| text(own(&a[0]).to_string())),
        F::new("Compare", "a", "OTHER: -1, 0 or 1.", |_, a| int(own(&a[0]).compare(&own(&a[1])) as i64)),
        F::new("LessThan", "a", "OTHER: Whether it is older.", |_, a| truth(own(&a[0]).compare(&own(&a[1])).is_lt())),
        F::new("GreaterThan", "a", "OTHER: Whether it is newer.", |_, a| {
            truth(own(&a[0]).compare(&own(&a[1])).is_gt())
        }),
        F::new("Equal", "a", "OTHER: Whether it is the same.", |_, a| truth(own(&a[0]).compare(&own(&a[1])).is_eq())),
        F::new("IncMajor", "", ": The next major version.", |_, a| next(&a[0], 0)),
        F::new("IncMinor", "", ": The next minor version.", |_, a| next(&a[0], 1)),
        F::new("IncPatch", "", ": The next patch.", |_, a| next(&a[0], 2)),
    ],
    text: Some(|it| Value::string(&own(it).to_string()).with(it.origin)),
};

fn parse(string: &Value) -> Result<Version, Stop> {
    Version::parse(string.str()).map_or_else(|| refuse(format!("cannot read {} as a version", code(string.str()))), Ok)
}

fn of(string: Value) -> Value {
    let origin = string.main_origin();
    Value::record(MapKind::Named(&VERSION), [("original", string)]).with(origin)
}

fn own(version: &Value) -> Version {
    version.get("original").and_then(|it| Version::parse(it.str())).unwrap_or_default()
}

fn next(version: &Value, at: usize) -> Outcome {
    let Version { mut numbers, prerelease, .. } = own(version);
    numbers[at] = numbers[at].saturating_add(u64::from(at < 2 || prerelease.is_empty()));
    numbers[at + 1..].fill(0);
    Ok(of(Value::string(&Version { numbers, ..Version::default() }.to_string())))
}
