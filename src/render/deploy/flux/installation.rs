//! Which Flux a cluster runs. Where the repository does not install it, that is taken to be the newest.

use std::sync::Arc;

use super::instance;
use super::sources::SOURCE_GROUP;
use crate::kube::{GroupKind, Object};
use crate::model::HelmVersion;
use crate::render::deploy::Context;
use crate::yaml::Node;

/// The minor and the patch version of a release of Flux 2.
type Release = (u32, u32);

const NEWEST: Release = (9, u32::MAX);

pub struct Installation<'a> {
    release: Option<Release>,
    /// What may hold the flags of the controllers.
    settings: Vec<Node<'a>>,
}

pub fn is_controller(object: &Object) -> bool {
    object.built_in_kind() == "Deployment" && ["kustomize-controller", "helm-controller"].contains(&object.name())
}

impl<'a> Installation<'a> {
    /// The cluster's own objects come first. Those that are only written somewhere may be another cluster's.
    pub fn of(cx: &Context<'a>) -> Self {
        let kinds = [
            GroupKind::built_in("Deployment"),
            GroupKind::new(instance::GROUP, "FluxInstance"),
            GroupKind::new("helm.toolkit.fluxcd.io", "HelmRelease"),
            GroupKind::new(SOURCE_GROUP, "OCIRepository"),
            GroupKind::new(SOURCE_GROUP, "GitRepository"),
        ];
        for catalog in [cx.catalog, cx.written] {
            let objects = kinds.into_iter().flat_map(|kind| catalog.of_kind(kind).rev()).map(|it| &it.object);
            let (versions, settings): (Vec<Node>, Vec<Node>) = objects.filter_map(version_and_settings).unzip();
            if let Some(release) = versions.iter().find_map(|it| release(it.text())) {
                return Self { release: Some(release), settings };
            }
        }
        Self { release: None, settings: Vec::new() }
    }

    pub fn is_at_least(&self, minor: u32) -> bool {
        self.release.unwrap_or(NEWEST).0 >= minor
    }

    /// Whether a feature gate is switched on or off by a flag such as `--feature-gates=Name=true`.
    pub fn gate(&self, name: &str) -> Option<bool> {
        let mut texts = self.settings.iter().flat_map(|it| it.descendants()).map(Node::text);
        texts.find_map(|text| Some(text.split_once(&format!("{name}="))?.1.starts_with("true")))
    }

    /// `setting` is the user's `helm-version`, which counts where the repository does not say which Flux it runs.
    pub fn helm(&self, setting: Option<HelmVersion>) -> HelmVersion {
        match self.release {
            None => setting.unwrap_or(HelmVersion::V4),
            Some((..8, _)) => HelmVersion::V3,
            Some((8, ..8)) => HelmVersion(4, 1),
            Some(_) => HelmVersion::V4,
        }
    }
}

/// For an object that installs Flux: the version that it states, and where its flags are.
fn version_and_settings(object: &Arc<Object>) -> Option<(Node<'_>, Node<'_>)> {
    let instance = match object.kind() {
        "Deployment" => {
            let version = object.root().at("metadata.labels").get("app.kubernetes.io/version");
            return Some((version, object.spec().at("template.spec.containers")));
        }
        "OCIRepository" | "GitRepository" => {
            let address = object.spec().get("url").text().trim_end_matches(".git");
            let is_flux = address.ends_with("/fluxcd/flux-manifests") || address.ends_with("/fluxcd/flux2");
            return is_flux.then(|| (object.spec().at("ref.tag"), object.spec().get("ref")));
        }
        "FluxInstance" => object.spec(),
        _ if object.name().starts_with("flux") => object.spec().at("values.instance"),
        _ => return None,
    };
    instance.is_set().then(|| (instance.at("distribution.version"), instance.get("kustomize")))
}

/// Reads `v2.7.3`, or a range such as `2.7.x` or `2.x`, which stands for its newest release.
fn release(version: &str) -> Option<Release> {
    // What came before 2.0 does as that does.
    if version.starts_with("v0.") {
        return Some((0, 0));
    }
    let mut numbers = version.trim_start_matches(['v', '~']).strip_prefix("2.")?.split('.').map(str::parse::<u32>);
    let Ok(minor) = numbers.next()? else { return Some(NEWEST) };
    Some((minor, numbers.next().and_then(Result::ok).unwrap_or(u32::MAX)))
}
