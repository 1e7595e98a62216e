//! The sources of volumes.

use super::prelude::*;
use crate::diagnostics::validation::schema::gated;

const CERTIFICATE_PATHS: [&str; 3] = ["credentialBundlePath", "keyPath", "certificateChainPath"];

pub fn one_source<'a>(cx: &mut Context<'a>, volume: Node<'a>) {
    let known = cx.scope.schema_at(volume);
    let is_source = |key: &&str| {
        *key != "name" && known.and_then(|it| it.get(key)).is_some_and(|it| gated::dropping(cx, it).is_none())
    };
    if volume.len() > 2 {
        let sources: Vec<&str> = volume.entries().map(|(key, _)| key).filter(is_source).collect();
        cx.choose(volume, &sources, false);
    }
}

fn overlaps(cx: &mut Context, paths: &[Node]) {
    for (index, later) in paths.iter().enumerate().take(200) {
        let is_under =
            |a: &str, b: &str| a.strip_prefix(b).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        let meets = |it: &&Node| is_under(it.text(), later.text()) || is_under(later.text(), it.text());
        if let Some(first) = paths[..index].iter().find(meets) {
            cx.report(
                &rules::SHADOWED,
                *later,
                format!("{} overlaps another file of this volume, so one of them is lost.", code(later.text())),
            )
            .related(*first, "the other file");
        }
    }
}

fn paths(items: Node) -> impl Iterator<Item = Node> {
    items.items().map(|item| item.get("path")).filter(|path| is_given(*path))
}

pub fn files<'a>(cx: &mut Context<'a>, items: Node<'a>) {
    overlaps(cx, &paths(items).collect::<Vec<_>>());
}

pub fn projected<'a>(cx: &mut Context<'a>, volume: Node<'a>) {
    let sources = volume.get("sources");
    let mut listed = Vec::new();
    for (key, source) in sources.items().flat_map(Node::entries) {
        let own = match key {
            "clusterTrustBundle" if cx.has(Gate::ClusterTrustBundleProjection) => &["path"][..],
            "podCertificate" if cx.has(Gate::PodCertificateRequest) => &CERTIFICATE_PATHS,
            _ => &[],
        };
        listed
            .extend(paths(source.get("items")).chain(own.iter().map(|key| source.get(key)).filter(|it| is_given(*it))));
    }
    for (first, again) in repeats(listed.iter().map(|path| (path.text(), *path))) {
        cx.repeated(first, again, &format!("The path {}", code(again.text())));
    }
    let tokens = sources.items().map(|it| it.at("serviceAccountToken.path")).filter(|path| is_given(*path));
    overlaps(cx, &listed.into_iter().chain(tokens).collect::<Vec<_>>());
    for source in sources
        .items()
        .filter(|it| it.is_absent() || (it.is_map() && it.is_certain() && it.entries().all(|(_, it)| it.is_absent())))
    {
        cx.report(&rules::INEFFECTIVE, source, "This source is empty, so it adds no file.")
            .fix("Remove it", edit::remove(source));
    }
}

pub fn projection<'a>(cx: &mut Context<'a>, source: Node<'a>) {
    let mut keys = vec!["secret", "configMap", "downwardAPI", "serviceAccountToken"];
    keys.extend(cx.has(Gate::ClusterTrustBundleProjection).then_some("clusterTrustBundle"));
    keys.extend(cx.has(Gate::PodCertificateRequest).then_some("podCertificate"));
    cx.choose(source, &keys, false);
}

pub fn trust_bundle<'a>(cx: &mut Context<'a>, source: Node<'a>) {
    let name = source.get("name");
    if is_given(name) {
        cx.forbid(source.get("labelSelector"), "with `name`, only with `signerName`");
    }
    // The name of a signer's bundle starts with the signer's, with colons for slashes.
    if !name.text().contains(':') {
        cx.expect(name, Format::DnsName);
    }
}

pub fn certificate<'a>(cx: &mut Context<'a>, source: Node<'a>) {
    if CERTIFICATE_PATHS.iter().all(|key| is_blank(source.get(key))) {
        cx.need(source, "credentialBundlePath", "unless there is a `keyPath` or a `certificateChainPath`");
    }
}

pub fn secret_name<'a>(cx: &mut Context<'a>, source: Node<'a>) {
    if source.get("secretRef").is_map() && source.name() != "scaleIO" {
        cx.need(source.get("secretRef"), "name", "");
    }
}

pub fn azure_disk<'a>(cx: &mut Context<'a>, disk: Node<'a>) {
    let (Some(kind), Some(uri)) = (text_or(disk.get("kind"), "Shared"), disk.get("diskURI").str()) else { return };
    let start = if kind == "Managed" { "/subscriptions/" } else { "https://" };
    if !uri.is_empty() && !uri.starts_with(start) {
        cx.invalid(disk.get("diskURI"), format!("The URI of a disk of kind {} starts with `{start}`.", code(kind)));
    }
}

pub fn fibre_channel<'a>(cx: &mut Context<'a>, source: Node<'a>) {
    if is_given(source.get("targetWWNs")) {
        cx.need(source, "lun", "with `targetWWNs`");
        cx.within(source.get("lun"), 0, 255, "");
    }
}

pub fn flex_options<'a>(cx: &mut Context<'a>, options: Node<'a>) {
    for (key, value) in options.entries() {
        let domain = format!(".{}", key.split('/').next().unwrap_or(key).to_lowercase());
        if domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io") {
            cx.invalid(value.key(), "Options under `kubernetes.io` and `k8s.io` are Kubernetes' own.");
        }
    }
}

pub fn dataset<'a>(cx: &mut Context<'a>, name: Node<'a>) {
    if name.text().contains('/') {
        cx.invalid(name, "A dataset's name cannot have `/`.");
    }
}

pub fn iscsi<'a>(cx: &mut Context<'a>, source: Node<'a>) {
    let is_valid = |name: &str| {
        let is_id = |id: &str, length| id.len() == length && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let is_dated = |rest: &str| {
            let dated =
                rest.split_once('.').and_then(|(date, rest)| Some((date.split_once('-')?, rest.split_once(':')?)));
            dated.is_some_and(|((year, month), (domain, target))| {
                year.len() == 4
                    && month.len() == 2
                    && !domain.is_empty()
                    && !target.is_empty()
                    && !target.contains(|it: char| it.is_whitespace() || ",;*&$|".contains(it))
            })
        };
        match name.split_at_checked(4) {
            Some(("iqn.", rest)) => is_dated(rest),
            Some(("eui.", id)) => is_id(id, 16),
            Some(("naa.", id)) => is_id(id, 32),
            _ => false,
        }
    };
    for node in [source.get("iqn"), source.get("initiatorName")]
        .into_iter()
        .filter(|it| it.str().is_some_and(|name| !is_valid(name)))
    {
        cx.invalid(
            node,
            "An iSCSI name looks like `iqn.2024-01.com.example:disk`, or is an `eui.` or `naa.` identifier.",
        );
    }
    let (holder, portal) = (source.parent().unwrap_or(source), source.get("targetPortal"));
    let name = if holder.position().is_some() { holder.get("name") } else { cx.object.root().at("metadata.name") };
    let length = name.str().zip(portal.str()).map_or(0, |(name, portal)| name.len() + 1 + portal.len());
    if length > 64 && source.get("initiatorName").is_set() && holder.name() != "inlineVolumeSpec" {
        cx.conflict(portal, "With an `initiatorName`, the volume's name and this may have 63 characters together.");
    }
    if ["chapAuthDiscovery", "chapAuthSession"].iter().any(|key| source.get(key).bool() == Some(true)) {
        cx.need(source, "secretRef", "for CHAP authentication");
    }
}

pub fn quobyte<'a>(cx: &mut Context<'a>, source: Node<'a>) {
    let is_pair =
        |pair: &str| pair.rsplit_once(':').is_some_and(|(host, _)| !host.contains(':') || host.starts_with('['));
    if source.get("registry").str().is_some_and(|list| !list.is_empty() && !list.split(',').all(is_pair)) {
        cx.invalid(source.get("registry"), "The registry is `host:port`, or several with commas between.");
    }
    if source.get("tenant").str().is_some_and(|tenant| tenant.len() > 64) {
        cx.invalid(source.get("tenant"), "A tenant is a UUID, of at most 64 characters.");
    }
}
