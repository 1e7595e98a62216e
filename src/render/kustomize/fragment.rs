//! Recognising a patch that no kustomization names.

use std::path::Path;

use crate::kube::Object;

pub fn has_directives(object: &Object) -> bool {
    let source = &object.tree().source()[object.root().span().range()];
    let is_directive = |text: &str| ["$patch", "$retainKeys", "$setElementOrder"].iter().any(|it| text.starts_with(it));
    memchr::memchr_iter(b'$', source.as_bytes()).any(|at| is_directive(&source[at..]))
        && object.root().descendants().any(|node| is_directive(node.name()))
}

/// Whether the file's name has the word `patch` in it, or its folder is called `patches`.
pub fn has_patch_name(path: &Path) -> bool {
    let mut parts = path.as_os_str().as_encoded_bytes().rsplit(|it| std::path::is_separator(char::from(*it)));
    let (name, folder) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let is_word = |word: &[u8]| word.eq_ignore_ascii_case(b"patch") || word.eq_ignore_ascii_case(b"patches");
    is_word(folder) || name.split(|it| !it.is_ascii_alphabetic()).any(is_word)
}
