//! What a change will do: two states of a workspace, paired object by object.

mod access;
mod change;
mod deployers;
mod edits;
mod effect;
mod environments;
mod fields;
mod figures;
mod focus;
mod immutable;
mod method;
mod pairing;
mod policies;
pub mod proof;
mod restarts;
mod settings;
mod stored;
mod sync;
mod units;
mod unread;
mod unseen;

pub use change::{Action, Change, Comparison, Total, of_file};
pub use edits::Edits;
pub use effect::Effect;
pub use environments::between_environments;
pub use fields::ShownField;
pub use focus::Narrowed;
pub use immutable::Cause;
pub use units::State;
pub use unseen::{Unseen, UnseenReason};
