//! The wording of each entry at which Kustomize gives up. None quotes a value, which might be a Secret's.

use super::Refusal;
use crate::model::OPERATIONS;
use crate::phrase::{self, code};

pub fn message(refusal: &Refusal) -> String {
    let say = |fault: &str, advice: &str| format!("{fault}, so the build fails. {advice}");
    match refusal {
        Refusal::Empty => say("This kustomization is empty", "List its `resources`, or write `resources: []`."),
        Refusal::UnknownKind => say("Kustomize does not know this kind", "Write `Kustomization` or `Component`."),
        Refusal::WrongVersion(needed) => {
            say("This `apiVersion` is not the one for its kind", &format!("Write `{needed}`."))
        }
        Refusal::SecondKustomization => say(
            "This folder has more than one kustomization file",
            "Keep one of `kustomization.yaml`, `kustomization.yml` and `Kustomization`.",
        ),
        Refusal::UnknownSchemaVersion => {
            say("Kustomize carries no schema of this version", "Remove `version`, or name a file with `path`.")
        }
        Refusal::NoSortOrder => say("`sortOptions` has no `order`", "Add `order: legacy` or `order: fifo`."),
        Refusal::LegacyOptionsForFifo => say("These options need `order: legacy`", "Remove them, or change the order."),
        Refusal::UnknownBuiltIn => {
            say("Kustomize has no built-in plugin of this kind for this list", "Correct the kind, or move the entry.")
        }

        Refusal::NoPath => say("This entry is empty", "Name a file or a folder, or remove it."),
        Refusal::ComponentAsResource => say("This folder holds a Component", "List it under `components`."),
        Refusal::NotAComponent => say("This is not the folder of a Component", "List it under `resources`."),
        Refusal::AbsoluteFolder => say("This folder's path is absolute", "Write it relative to the kustomization."),
        Refusal::EnclosingFolder => say(
            "This base's folder holds a kustomization that includes it",
            "Move the base into a folder beside the overlay.",
        ),
        Refusal::NotAnObject => say(
            "A kustomization reads this document, and it has no `kind`",
            "Add one, or take the document out of the build.",
        ),
        Refusal::NotDefinitions => {
            say("`crds` takes OpenAPI definitions, and this is a manifest", "List it under `resources`.")
        }
        Refusal::Needs(field) => say(&format!("Kustomize needs `{field}` here"), "Add it."),
        Refusal::Excludes(own, other) => say(&format!("`{own}` cannot stand beside `{other}`"), "Keep one of them."),

        Refusal::NoPatch => {
            say("This entry has no patch", "Name a file with `path`, or write the patch under `patch`.")
        }
        Refusal::NotAPatch => {
            say("This is neither an object nor a list of operations", "A patch in a file is named with `path`.")
        }
        Refusal::EmptyPatch => say("This patch is empty", "Fill it in, or remove the entry."),
        Refusal::UntargetedJsonPatch => {
            say("This JSON patch names no object", "It needs a `target`, in an entry of `patches`.")
        }
        Refusal::NotAJsonPatch => say(
            "This is not a list of operations",
            "Start each operation with `- `. A strategic merge patch belongs under `patches`.",
        ),
        Refusal::SeveralPatchesForTarget => say(
            "An entry with a `target` has several patches",
            "Give each an entry of its own, or remove the `target`.",
        ),
        Refusal::AmbiguousPatch(label) => say(
            &format!("Several objects are or were called {}", code(label)),
            "Give the patch the present name of one, or a `target`.",
        ),
        Refusal::BadPattern => {
            say("Kustomize reads this as a regular expression, and it is not a valid one", "For any text, write `.*`.")
        }
        Refusal::BadSelector => say("This is not a selector", "Write it as `key=value`, with commas between several."),
        Refusal::UnknownDirective => say("`$patch` has no such value", "Use `delete`, `replace` or `merge`."),
        Refusal::OtherShape => say(
            "A patch cannot turn a map, a list or a single value into another of these",
            "Write it as the base does, or use a JSON patch.",
        ),
        Refusal::UnknownOperation(verb) => {
            let advice = match phrase::nearest(verb, OPERATIONS) {
                Some(near) => format!("Did you mean `{near}`?"),
                None => format!("Use {}.", phrase::list(OPERATIONS.map(code), "or")),
            };
            say(&format!("{} is not an operation", code(verb)), &advice)
        }
        Refusal::FailedTest(label) => say(
            &format!("{} has another value here than the `test` expects", code(label)),
            "Correct the path or the value, or narrow the `target`.",
        ),

        Refusal::LiteralWithoutValue => say("This literal has no `=`", "Write it as `KEY=value`."),
        Refusal::MalformedSource => {
            say("This entry is malformed", "Write a literal as `KEY=value`, and a file as `path` or `KEY=path`.")
        }
        Refusal::RepeatedKey => say(
            "This gives a key that the generator has already",
            "Keep one, or override it with `behavior: merge` in an overlay.",
        ),
        Refusal::NothingToChange(label) => say(
            &format!("There is no {} to merge into or replace", code(label)),
            "Give it the name and namespace of one in a base, or remove `behavior`.",
        ),
        Refusal::AlreadyThere(label) => say(
            &format!("{} is in the build already", code(label)),
            "Add `behavior: merge` or `behavior: replace`, or choose another name.",
        ),
        Refusal::SeveralToChange(label) => {
            say(&format!("Several objects are or were called {}", code(label)), "Give it the present name of one.")
        }

        Refusal::NoSource => say(
            "No object in this build has the kind and name of this source",
            "Correct its `kind`, name or namespace.",
        ),
        Refusal::SeveralSources => {
            say("This source selects several objects", "Narrow it with a `kind`, name or namespace.")
        }
        Refusal::NoSourceField(label) => {
            say(&format!("{} has no such field to copy", code(label)), "Correct the path.")
        }
        Refusal::NoSuchPart => say("The value has no part with this `index`", "The first part is number 0."),
        Refusal::NoTargetField(label) => say(
            &format!("{} has no such field to write to", code(label)),
            "Correct the path, narrow `select`, or set `options.create`.",
        ),
        Refusal::DelimiterForCollection => {
            say("A `delimiter` cannot split a map or a list", "Name a single value, or remove the `delimiter`.")
        }
        Refusal::OtherType(label) => say(
            &format!("This field of {} keeps its type, and the source is text", code(label)),
            "Correct the source, or make the field a string.",
        ),
        Refusal::NoVarObject => say("This names no object", "It needs the `apiVersion`, `kind` and name of one."),
        Refusal::RepeatedVar => {
            say("A var of this name is declared twice in the build", "Declare it once, or use `replacements`.")
        }

        Refusal::NoSuchWorkload(name) => say(
            &format!("No Deployment, StatefulSet, ReplicaSet or ReplicationController is named {}", code(name)),
            "Correct the name, or remove the entry.",
        ),
        Refusal::AmbiguousReference(name) => say(
            &format!("Several objects were called {}, and Kustomize cannot tell which is meant", code(name)),
            "Write the name or the namespace that the right one ends up with.",
        ),
        Refusal::BlankNamespace => say("This subject's `namespace` is empty", "Fill it in, or remove the key."),
    }
}
