//! Plain manifests, which are applied as they are written. Each file is a unit.

use std::sync::Arc;

use crate::model::{File, Output, Renderer, Unit, Workspace};

#[derive(Clone)]
pub struct Plain;

impl Renderer for Plain {
    fn boxed_clone(&self) -> Box<dyn Renderer> {
        Box::new(Self)
    }

    fn claims(&self, _: &Workspace, _: &File) -> bool {
        true
    }

    fn units_of<'a>(&'a self, _: &'a Workspace, file: &'a File) -> Vec<&'a Unit> {
        vec![file.own_unit()]
    }

    fn nearest_unit<'a>(&'a self, _: &'a Workspace, file: &'a File) -> &'a Unit {
        file.own_unit()
    }

    fn as_written<'a>(&'a self, _: &'a Workspace, file: &'a File) -> &'a Unit {
        file.own_unit()
    }

    fn output(&self, _: &Workspace, file: &Arc<File>) -> Output {
        Output::of_file(file)
    }
}
