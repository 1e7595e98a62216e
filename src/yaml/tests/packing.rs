use serde_json::{Value, json};

use super::*;
use crate::yaml::{Draft, Extent, Kind, Place};

/// All that a tree made of the draft would tell.
fn meaning(draft: &Draft) -> (Value, Vec<(Kind, bool, Vec<Place>)>) {
    let tree = draft.freeze(Extent::Whole);
    let nodes = tree.root().descendants().flat_map(|node| [node.key(), node]).filter(|node| node.is_written());
    let told = nodes.map(|node| (node.kind(), node.is_open(), node.origins().map(|it| it.place()).collect()));
    (tree.root().to_json(), told.collect())
}

#[test]
fn a_draft_is_the_same_once_unpacked() {
    let filler: String = (0..300).map(|n| format!("k{n}: 1\n")).collect();
    let (base, patch) = (tree(MANIFEST), tree(&format!("{filler}metadata:\n  name: é\n  x: [1, {{a: null}}]\n")));
    let patch = Draft::of(&patch, patch.root()).get("metadata");
    let mut draft = Draft::of(&base, base.root());
    let changes: [&dyn Fn(&mut Draft); 6] = [
        &|_| {},
        &|metadata| metadata.set("name", patch.get("name")),
        &|metadata| metadata.echo(&patch),
        &|metadata| metadata.get_mut("labels").unwrap().open(),
        &|metadata| metadata.set("list", patch.seq(vec![patch.get("x"), patch.unquoted("1.5"), patch.unknown()])),
        &|metadata| metadata.set("long", patch.string(&"é".repeat(200))),
    ];
    for change in changes {
        change(draft.get_mut("metadata").unwrap());
        let unpacked = draft.pack().unwrap().unpack();
        assert_eq!(meaning(&unpacked), meaning(&draft));
        draft = unpacked;
    }
    assert_eq!(meaning(&draft).0["metadata"]["list"], json!([[1, {"a": null}], 1.5, null]));
}

#[test]
fn a_draft_with_much_of_its_own_is_not_packed() {
    let tree = tree(&format!("a: {}\n", "x".repeat(10_000)));
    let mut draft = Draft::of(&tree, tree.root());
    draft.set("b", draft.string("short"));
    assert!(draft.pack().is_some());
    draft.set("b", draft.string(&"x".repeat(10_000)));
    assert!(draft.pack().is_none());
}
