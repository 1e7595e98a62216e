//! Rename, which is whole or is refused. Every unit that the edit touches is built with it before it is offered.

mod mentions;
mod mounted_files;
mod obstacles;
mod selectors;
#[cfg(test)]
mod tests;
mod trial;
mod unbuilt;

use self::mentions::Mention;
use self::trial::Trial;
use super::uses::{Subject, Uses};
use super::{Analysis, Edits};
use crate::kube::{NameKind, reference};
use crate::message::Message;
use crate::phrase::code;
use crate::text::{Encoding, Span};
use crate::vfs;
use crate::yaml::edit::{self, Literal};
use crate::yaml::{Change, Node, Place};

/// One rename under way.
struct Rename<'a> {
    analysis: Analysis<'a>,
    uses: Uses<'a>,
    new: &'a str,
    /// The further places that get the new name, though Kubernetes does not read them as references.
    mentions: Vec<Mention>,
}

impl Analysis<'_> {
    /// The name at `offset`, if it can be renamed.
    pub fn renamable(&self, offset: u32) -> Option<(Span, String)> {
        if let Some(subject) = self.renamable_in_chart(offset) {
            return Some((subject.span, subject.name.into()));
        }
        Subject::at(*self, offset).map(|subject| (subject.span, subject.name.to_owned()))
    }

    /// The edits that rename the declaration and all its uses, or why that cannot be done.
    pub fn rename(&self, offset: u32, new: &str) -> Result<Edits, Message> {
        self.try_rename(offset, new).map_err(|reason| {
            let mut reason = Message::from(reason);
            reason.origins_mut().add_file(self.file.path());
            reason
        })
    }

    fn try_rename(&self, offset: u32, new: &str) -> Result<Edits, String> {
        if let Some(subject) = self.renamable_in_chart(offset) {
            return self.rename_in_chart(&subject, new);
        }
        let uses = Uses::at(*self, offset).ok_or("Nothing that is declared in the workspace has this name.")?;
        if uses.name == new {
            return Ok(Edits::new());
        }
        let mut rename = Rename { analysis: *self, uses, new, mentions: Vec::new() };
        rename.refuse_obstacles()?;
        let mut changes = rename.changes()?;
        let mut mentions = rename.find_mentions()?;
        mentions.extend(rename.in_unbuilt_patches(&changes)?);
        // A mention may also be a reference by its shape.
        mentions.retain(|it| !changes.iter().any(|known| overlap(&known.place, &it.place)));
        changes.extend(mentions.iter().map(|it| Change { place: it.place.clone(), text: new.to_owned() }));
        rename.mentions = mentions;
        changes.extend(selectors::needed(&rename, &changes));
        rename.refuse_unknown_key_fields(&changes)?;
        Trial::new(&rename, &changes)?.verdict()
    }
}

impl Rename<'_> {
    /// The changes to the declarations and the references.
    fn changes(&self) -> Result<Vec<Change>, String> {
        let mut changes = Vec::new();
        for occurrence in self.uses.declarations.iter().chain(&self.uses.references) {
            for (at, written) in occurrence.node.origins().enumerate() {
                // A patch that has a target is merged whatever it calls itself.
                if at > 0 && !written.text().contains(self.uses.name) {
                    continue;
                }
                let place = self.name_of(&written.mark());
                changes
                    .push(self.change(written).ok_or_else(|| format!("The name at {place} cannot be edited safely."))?);
            }
        }
        Ok(changes)
    }

    /// Changes a written scalar that is the name or holds it.
    fn change(&self, written: Node) -> Option<Change> {
        let (text, old) = (written.text(), self.uses.name);
        let renamed = match text.strip_prefix(old) {
            // A generator's `key=value`.
            Some(rest) if rest.starts_with('=') => format!("{}{rest}", self.new),
            // A generator's file, whose name is the key unless another is given.
            _ if self.uses.kind == NameKind::Key && written.parent().is_some_and(|it| it.name() == "files") => {
                format!("{}={text}", self.new)
            }
            _ if text.matches(old).count() == 1 => text.replacen(old, self.new, 1),
            _ => return None,
        };
        edit::replace(written, Literal::str(&renamed))
    }

    /// Whether a scalar in a patch or a recipe stands where this kind of name would.
    fn may_be_named_by(&self, node: Node) -> bool {
        let is_holder = |name: Node| self.uses.declarations.iter().any(|it| it.scope.object.name() == name.text());
        match self.uses.kind {
            NameKind::Object(kind) => reference::may_name(node, kind),
            NameKind::Key if node.is_key() => {
                let is_data = node.value().parent().is_some_and(|it| ["data", "stringData"].contains(&it.name()));
                is_data && is_holder(node.tree().root().at("metadata.name"))
            }
            NameKind::Key => node.name() == "key" && node.parent().is_some_and(|it| is_holder(it.get("name"))),
            _ => false,
        }
    }

    /// Such as `../prod/kustomization.yaml:7`, as seen from the file with the cursor.
    fn name_of(&self, place: &Place) -> String {
        let Analysis { workspace, file, .. } = self.analysis;
        let line = workspace
            .file(&place.file)
            .and_then(|it| Some(it.stream.position(it.stream.span_of(place)?.start, Encoding::Utf8).line));
        let path = vfs::relative(file.path().parent().unwrap_or(file.path()), &place.file);
        format!("{}:{}", crate::phrase::shorten(&path, 200), line.unwrap_or_default() + 1)
    }

    fn old(&self) -> String {
        code(self.uses.name)
    }
}

fn overlap(a: &Place, b: &Place) -> bool {
    a.doc == b.doc && a.span.overlaps(b.span)
}
