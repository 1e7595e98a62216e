//! Keeping a list of offers from changing a value that is already what its author meant.
//!
//! While a list is open, Enter and Tab take its first item. So no list may be open over a value that can stand.

use super::{Completion, CompletionKind, Spot, quantities};
use crate::kube::Quantity;
use crate::schema::Type;

/// Drops the offers that Enter or Tab must not put in place of what is typed.
pub fn spare(spot: &Spot, items: &mut Vec<Completion>) {
    let caret = spot.caret;
    if caret.typed.is_empty() {
        return;
    }
    // A lone word may be the start of a key, unless only values are on offer for it.
    if spot.value.is_some() && items.iter().all(|item| item.is_value) && can_stand(spot, items) {
        items.clear();
    }
    // A name may be that of something outside the workspace. Editors match loosely, and would turn `db` into `dashboard`.
    let typed = caret.typed.to_lowercase();
    items.retain(|item| item.kind != CompletionKind::Name || item.label.to_lowercase().starts_with(&typed));
}

fn can_stand(spot: &Spot, items: &[Completion]) -> bool {
    let word = spot.caret.word.as_str();
    let takes_numbers = |ty| matches!(ty, Type::IntOrString | Type::Int32 | Type::Int64 | Type::Number);
    let is_closed_set = spot.schema.is_some_and(|schema| schema.values().next().is_some());
    items.iter().any(|item| item.label == word)
        || (quantities::is_amount(spot) && Quantity::parse(word).is_some())
        || (word.parse::<u32>().is_ok() && !is_closed_set && spot.schema.is_none_or(|it| takes_numbers(it.ty())))
}
