//! The clusters that Argo CD knows: from their Secrets in the repository, and from the settings.
//!
//! Of a Secret only the name, the server and the project are read, which Argo CD shows in each Application.

use std::collections::BTreeMap;

use data_encoding::BASE64;

use crate::kube::{GroupKind, Object, custom_kinds};
use crate::model::settings::ArgoCdCluster;
use crate::render::deploy::Context;
use crate::yaml::Node;

pub const LOCAL_NAME: &str = "in-cluster";
pub const LOCAL_SERVER: &str = "https://kubernetes.default.svc";
const TYPE_LABEL: &str = "argocd.argoproj.io/secret-type";

pub struct Clusters {
    /// In the order of their names.
    pub all: Vec<ArgoCdCluster>,
    /// False if the Secret of one cannot be read, or if none is in view but Argo CD's own, since most are added by hand.
    pub is_complete: bool,
}

/// The node that has the `metadata` and the data of the Secret that an object is or makes.
fn secret_in(object: &Object) -> Option<Node<'_>> {
    if object.built_in_kind() == "Secret" {
        return Some(object.root());
    }
    custom_kinds::made_secret(object)?;
    ["target.template", "template"].into_iter().map(|path| object.spec().at(path)).find(|it| it.is_set())
}

pub fn is_cluster_secret(object: &Object) -> bool {
    secret_in(object).is_some_and(|it| it.at("metadata.labels").get(TYPE_LABEL).text() == "cluster")
}

pub fn known(cx: &Context) -> Clusters {
    let (mut by_name, mut is_complete) = (BTreeMap::new(), true);
    // What is deployed comes last, since it has been through the cluster's patches.
    let secrets = [cx.written, cx.catalog].into_iter().flat_map(|it| it.of_kind(GroupKind::built_in("Secret")));
    for object in secrets.map(|it| &it.object) {
        let namespaces = object.namespace().zip(cx.deployer.object.namespace());
        let is_of_another = namespaces.is_some_and(|(own, set)| set == "argocd" && own != set);
        if !is_cluster_secret(object) || is_of_another {
            continue;
        }
        match read(object) {
            Some(cluster) => _ = by_name.insert(cluster.name.clone(), cluster),
            None => is_complete = false,
        }
    }
    for cluster in &cx.settings.argo_cd_clusters {
        let mut cluster = cluster.clone();
        cluster.labels.insert(TYPE_LABEL.to_owned(), "cluster".to_owned());
        by_name.insert(cluster.name.clone(), cluster);
    }
    is_complete &= by_name.values().any(|it| it.server != LOCAL_SERVER);
    is_complete |= !cx.settings.argo_cd_clusters.is_empty();
    Clusters { all: by_name.into_values().collect(), is_complete }
}

fn read(object: &Object) -> Option<ArgoCdCluster> {
    if object.is_template() {
        return None;
    }
    let secret = secret_in(object)?;
    let field = |key: &str| match (secret.get("stringData").get(key), secret.get("data").get(key)) {
        (plain, _) if plain.is_set() => plain.str().map(str::to_owned),
        (_, plain) if object.is_custom() => plain.str().map(str::to_owned),
        (_, encoded) => String::from_utf8(BASE64.decode(encoded.str()?.trim().as_bytes()).ok()?).ok(),
    };
    let pairs = |key: &str| -> BTreeMap<String, String> {
        secret.get("metadata").get(key).entries().map(|(key, it)| (key.to_owned(), it.text().to_owned())).collect()
    };
    Some(ArgoCdCluster {
        name: field("name")?,
        server: field("server")?,
        project: field("project").unwrap_or_default(),
        labels: pairs("labels"),
        annotations: pairs("annotations"),
    })
}
