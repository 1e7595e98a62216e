//! Keeping references in step with the objects that a build renames or moves. This is done once, after all other steps.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::evaluate::Evaluation;
use super::fields::{each, each_specified, pod_template};
use super::history::History;
use super::problem::Located;
use super::resource::Resource;
use super::resources::Resources;
use super::{Fault, Refusal};
use crate::kube::reference::table::{self, Field, Target};
use crate::model::hash;
use crate::yaml::{Draft, Extent, Kind};

/// An object under one of the names that it has had.
struct Alias {
    /// A hash of its kind and that name.
    key: u64,
    history: Arc<History>,
    /// Its place in [`Aliases::api_versions`].
    api_version: u32,
    /// Its position in the build.
    position: u32,
    /// False for a name that Kustomize has not noted as an earlier one, and so does not look at.
    is_earlier: bool,
    needs_hash: bool,
}

#[derive(Default)]
pub struct Aliases {
    /// In order of their keys.
    all: Vec<Alias>,
    api_versions: Vec<String>,
    /// For each namespace that objects started in, the namespaces that they are in now.
    moves: FxHashMap<SmolStr, FxHashSet<SmolStr>>,
}

/// What a reference came to, where that bears on more than its own object.
#[derive(Clone, Copy, Hash)]
enum Outcome {
    /// It names the generated object at this position.
    Uses(u32),
    /// It would name the generated object at this position, if that were in its namespace.
    Misses(u32),
    Ambiguous,
}

/// The object whose references are being updated.
struct Referrer<'a> {
    aliases: &'a Aliases,
    history: Arc<History>,
    /// The namespaces of a RoleBinding's subjects, in which it may name a ServiceAccount too.
    subject_namespaces: Vec<String>,
    outcomes: Vec<(Outcome, Draft)>,
}

impl Evaluation<'_> {
    pub fn relink(&mut self, resources: &mut Resources) {
        let configured = self.configured("nameReference", resources);
        let earlier = self.replay.as_ref().map(|replay| &replay.earlier.aliases);
        let fresh = if earlier.is_some() { Aliases::default() } else { Aliases::of(resources) };
        let aliases = earlier.unwrap_or(&fresh);
        let (mut used, mut missed) = (FxHashSet::default(), Vec::new());
        for at in resources.positions() {
            let resource = &mut resources.all[at];
            let subject_namespaces = self.subject_namespaces(resource);
            if aliases.all.is_empty() {
                continue;
            }
            let mut referrer =
                Referrer { aliases, history: resource.history.clone(), subject_namespaces, outcomes: Vec::new() };
            referrer.update(resource, &configured);
            self.trace.note_step(resource, Vec::from_iter(referrer.outcomes.iter().map(|it| it.0)));
            for (outcome, name) in referrer.outcomes {
                match outcome {
                    Outcome::Uses(generated) => _ = used.insert(generated),
                    Outcome::Misses(generated) => missed.push((generated, at, name)),
                    Outcome::Ambiguous => self.refuse(&name, Refusal::AmbiguousReference(name.text().to_owned())),
                }
            }
        }
        // The positions in a replay's aliases are those of the whole build.
        if self.replay.is_none() && !resources.is_open {
            self.report_missed(missed, &used, resources);
        }
        self.trace.aliases = fresh;
    }

    fn subject_namespaces(&mut self, resource: &Resource) -> Vec<String> {
        if resource.kind() != "RoleBinding" {
            return Vec::new();
        }
        let subjects = resource.draft().get("subjects").items();
        let accounts = subjects.iter().filter(|it| it.text_of("kind") == "ServiceAccount");
        let namespaces: Vec<Draft> = accounts.map(|it| it.get("namespace")).collect();
        for blank in namespaces.iter().filter(|it| it.kind() == Kind::Null) {
            self.refuse(blank, Refusal::BlankNamespace);
        }
        namespaces.iter().filter(|it| it.is_set()).map(|it| it.text().to_owned()).collect()
    }

    /// Reports each generated object once, for the first reference that misses it.
    fn report_missed(&mut self, missed: Vec<(u32, usize, Draft)>, used: &FxHashSet<u32>, resources: &Resources) {
        let mut reported = FxHashSet::default();
        for (position, user, name) in missed {
            let (generated, user) = (&resources.all[position as usize], &resources.all[user]);
            let Some(generator) = &generated.notes().generator else { continue };
            // One that serves its own namespace was put there on purpose, and the other may have a namesake.
            let is_deliberate = used.contains(&position) && generated.history.states_namespace;
            let is_known = |it: &Resource| it.extent == Extent::Whole && it.is_identified() && it.is_deployed();
            // Flux applies nothing without a namespace, so a layer out of view gives one, and it gives it to both.
            let awaits_namespace = !user.history.states_namespace && user.api_version().contains(".toolkit.fluxcd.io/");
            if !is_deliberate && !awaits_namespace && is_known(generated) && is_known(user) && reported.insert(position)
            {
                let [generated, user] = [generated, user].map(|it| Located {
                    label: it.label(),
                    namespace: it.history.states_namespace.then(|| it.history.now.namespace.to_string()),
                });
                let problem = self.report(generator.origin(), Fault::OtherNamespace { generated, user });
                problem.related = Some(name.origin().mark());
            }
        }
    }
}

impl Aliases {
    fn of(resources: &Resources) -> Self {
        let mut this = Self::default();
        if resources.all.iter().all(|it| it.history.earlier.is_empty()) {
            return this;
        }
        for (position, resource) in (0..).zip(&resources.all).filter(|(_, it)| !it.is_deleted && !it.is_duplicate) {
            let (history, kind) = (&resource.history, resource.kind());
            this.moves.entry(history.original().namespace.clone()).or_default().insert(history.now.namespace.clone());
            let known = this.api_versions.iter().position(|it| it == resource.api_version());
            let api_version = known.unwrap_or_else(|| {
                this.api_versions.push(resource.api_version().to_owned());
                this.api_versions.len() - 1
            }) as u32;
            let start = this.all.len();
            let names = history.earlier.iter().map(|it| (it, true));
            let present = matches!(kind, "ConfigMap" | "Secret").then_some((&history.now, false));
            for (identity, is_earlier) in names.chain(present) {
                let (key, needs_hash) = (hash((identity.kind(kind), &*identity.name)), resource.notes().needs_hash);
                if !this.all[start..].iter().any(|it| it.key == key) {
                    this.all.push(Alias {
                        key,
                        history: history.clone(),
                        api_version,
                        position,
                        is_earlier,
                        needs_hash,
                    });
                }
            }
        }
        this.all.sort_unstable_by_key(|it| (it.key, it.position));
        this.all.shrink_to_fit();
        this
    }

    fn named(&self, (group, version, kind): Target, name: &str) -> impl Iterator<Item = &Alias> + Clone {
        let key = hash((kind, name));
        let later = self.all[self.all.partition_point(|it| it.key < key)..].iter();
        later.take_while(move |it| it.key == key).filter(move |it| {
            let api_version = &self.api_versions[it.api_version as usize];
            let (own_group, own_version) = api_version.split_once('/').unwrap_or(("", api_version));
            ["", own_group].contains(&group) && ["", own_version].contains(&version)
        })
    }
}

impl<'a> Referrer<'a> {
    fn update(&mut self, resource: &mut Resource, configured: &[Draft]) {
        let own_fields = table::in_object(resource.group_and_version().0, resource.kind());
        let (kind, template) = (resource.kind(), pod_template(resource));
        // Kustomize's own table has gaps for these kinds.
        let (has_data, has_others) = (kind != "ReplicationController", !matches!(kind, "ReplicaSet" | "PodTemplate"));
        for Field { path, targets: referents, .. } in own_fields.iter().filter(|it| it.is_updated_by_kustomize) {
            let draft = resource.draft_mut();
            let mut referents = referents.to_vec();
            if *path == "roleRef/name" {
                let usage = draft.get("roleRef");
                if usage.get("apiGroup").is_set() && usage.get("kind").is_set() {
                    referents
                        .retain(|it| it.2 == usage.text_of("kind") && ["", it.0].contains(&usage.text_of("apiGroup")));
                }
            }
            each(draft, path, None, &mut |value| self.follow(value, &referents));
        }
        if let Some(template) = template {
            each(resource.draft_mut(), &format!("{template}spec"), None, &mut |spec| {
                if has_data {
                    for list in ["containers", "initContainers"] {
                        each(spec, list, None, &mut |container| self.follow_all(container, table::IN_CONTAINER));
                    }
                    self.follow_all(spec, table::POD_DATA);
                }
                if has_others {
                    self.follow_all(spec, table::POD_OTHERS);
                }
            });
        }
        for entry in configured {
            let referent = (entry.text_of("group"), entry.text_of("version"), entry.text_of("kind"));
            let specs = entry.get("fieldSpecs").items();
            each_specified(resource, &specs, None, &mut |value| self.follow(value, &[referent]));
        }
    }

    fn follow_all(&mut self, outer: &mut Draft, fields: &[Field]) {
        for field in fields.iter().filter(|it| it.is_updated_by_kustomize) {
            each(outer, field.path, None, &mut |value| self.follow(value, field.targets));
        }
    }

    /// Updates a name, or a map with a name and perhaps a namespace.
    fn follow(&mut self, value: &mut Draft, referents: &[Target]) {
        let (is_map, known) = (value.kind() == Kind::Map, self.outcomes.len());
        let name = if is_map { value.get("name") } else { value.clone() };
        let Some(found) = referents.iter().find_map(|referent| self.find(*referent, &name, value)) else {
            if matches!(self.outcomes.get(known), Some((Outcome::Ambiguous, _))) && is_map {
                // Its namespace would have been filled in too.
                value.open();
            } else if let [referent] = referents {
                self.note_miss(*referent, &name);
            }
            return;
        };
        let now = &found.history.now;
        if found.needs_hash {
            self.outcomes.push((Outcome::Uses(found.position), name.clone()));
        }
        if *name.text() != *now.name {
            if is_map { value.set("name", name.string(&now.name)) } else { *value = name.string(&now.name) }
        }
        if is_map && found.history.states_namespace && value.text_of("namespace") != now.namespace {
            let stated = value.get("namespace");
            value.set("namespace", if stated.is_set() { stated } else { name }.string(&now.namespace));
        }
    }

    /// Whether an object of this kind in this namespace may be named from here.
    fn reaches(&self, namespace: &str, kind: &str) -> bool {
        let own = &*self.history.now.namespace;
        let is_subjects = kind == "ServiceAccount" && self.subject_namespaces.iter().any(|it| it == namespace);
        own.is_empty() || namespace.is_empty() || own == namespace || is_subjects
    }

    fn find(&mut self, referent: Target, name: &Draft, holder: &Draft) -> Option<&'a Alias> {
        let candidates = self.aliases.named(referent, name.text());
        let mut found: Vec<&Alias> =
            candidates.filter(|it| it.is_earlier && self.reaches(&it.history.now.namespace, referent.2)).collect();
        let stated = holder.get("namespace");
        if stated.is_set() && !found.is_empty() {
            // A namespace means the objects that started in it, or if there are none, those that are in it now.
            let mut moved_to = self.aliases.moves.get(stated.text()).into_iter().flatten();
            let is_original = moved_to.any(|it| self.reaches(it, "ServiceAccount"));
            found.retain(|it| {
                let identity = if is_original { it.history.original() } else { &it.history.now };
                !identity.namespace.is_empty() && identity.namespace == stated.text()
            });
        }
        for allows_none in [true, false] {
            if found.len() > 1 {
                found.retain(|it| it.history.has_affixes_like(&self.history, allows_none));
            }
        }
        let first = &found.first()?.history.now;
        let differs = |it: &&Alias| {
            it.history.now.name != first.name
                || (holder.kind() == Kind::Map && it.history.now.namespace != first.namespace)
        };
        if found.iter().any(differs) {
            self.outcomes.push((Outcome::Ambiguous, name.clone()));
            return None;
        }
        Some(found[0])
    }

    fn note_miss(&mut self, referent: Target, name: &Draft) {
        let mut namesakes = self.aliases.named(referent, name.text());
        if !namesakes.clone().any(|it| self.reaches(&it.history.now.namespace, referent.2))
            && let Some(generated) = namesakes.find(|it| it.needs_hash)
        {
            self.outcomes.push((Outcome::Misses(generated.position), name.clone()));
        }
    }
}
