//! What a container sees through the Downward API.

use crate::diagnostics::phrase::{code, shorten};
use crate::ide::View;
use crate::kube::downward::{Channel, Downward, Seen};
use crate::yaml::Node;

pub fn label(seen: &Seen) -> String {
    match seen {
        Seen::Text(text) => format!("= \"{}\"", shorten(text, 38)),
        Seen::Number { value, exact: true, .. } => format!("= \"{value}\""),
        Seen::Number { value, amount, .. } => format!("= \"{value}\" ({amount}, rounded up)"),
        Seen::NodeAllocatable => "= node allocatable".to_owned(),
    }
}

pub fn detail(entry: &Downward, seen: Option<&Seen>) -> String {
    let value = match seen {
        Some(Seen::NodeAllocatable) => {
            "With no limit, the container sees all that its node has allocatable.\n\n".to_owned()
        }
        Some(Seen::Text(text)) => format!("The container sees {}.\n\n", code(text)),
        Some(Seen::Number { value, amount, .. }) => {
            let divisor = entry.divisor().map(|divisor| divisor.to_string()).unwrap_or_default();
            format!("The container sees `{value}`: {amount} ÷ {divisor}, rounded up, with no unit.\n\n")
        }
        None => String::new(),
    };
    value
        + match entry.channel {
            Channel::Env => "A variable is fixed when the container starts. A `downwardAPI` volume would refresh.",
            Channel::Volume => "The file refreshes when the value changes, unlike a variable, which is fixed at start.",
        }
}

pub fn hover<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let value = node.value();
    view.pods.iter().find_map(|pod| {
        let entry = Downward::all_in(pod).into_iter().find(|it| value == it.node || value.parent() == Some(it.node))?;
        Some(detail(&entry, entry.seen(view.scope.object, pod).as_ref()))
    })
}
