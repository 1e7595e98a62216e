use super::{File, Workspace};
use crate::kube::{Object, Pod, Version};

/// An object, seen together with what it is deployed with.
pub struct Scope<'a> {
    pub object: &'a Object,
    pub version: Version,
}

impl<'a> Scope<'a> {
    /// `None` for a fragment (a patch or a template), which cannot be judged as it stands.
    pub fn of(workspace: &'a Workspace, file: &'a File, object: &'a Object) -> Option<Self> {
        let is_fragment = !object.tree().actions().is_empty() || super::patches::is_patch(workspace, file);
        (!is_fragment).then_some(Self { object, version: file.settings.kubernetes_version })
    }

    /// The pods that the object would create.
    pub fn pods(&self) -> Vec<Pod<'a>> {
        self.object.pod_template().and_then(|template| Pod::read(template, self.version)).into_iter().collect()
    }
}
