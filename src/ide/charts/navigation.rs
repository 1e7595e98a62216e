//! Definitions and references between a chart's values, templates and `define`s.

use smol_str::SmolStr;

use crate::ide::Analysis;
use crate::render::helm::{KeyPath, Outline, given_keys};
use crate::template::syntax::{Name, Node, Pipeline, Term, each_node};
use crate::template::{Site, Template};
use crate::text::Span;
use crate::yaml::Place;

fn each_pipeline<'a>(body: &'a [Node], mut visit: impl FnMut(&'a Pipeline)) {
    each_node(body, &mut |node| match node {
        Node::Action(action) | Node::Call(_, action) => visit(&action.pipeline),
        Node::Control(control) => control.branches.iter().for_each(|it| visit(&it.head.pipeline)),
        _ => {}
    });
}

/// The names that `include` and `template` are called with.
pub(super) fn calls(template: &Template) -> Vec<Name> {
    let mut found = Vec::new();
    for body in template.bodies() {
        each_node(body, &mut |node| {
            found.extend(if let Node::Call(name, _) = node { Some(Name::clone(name)) } else { None })
        });
        each_pipeline(body, |pipeline| {
            pipeline.each_command(&mut |command| {
                let argument = if command.function() == Some("include") { command.operands.get(1) } else { None };
                found.extend(argument.and_then(|it| Some(Name { text: it.as_str()?.clone(), span: it.span })));
            })
        });
    }
    found
}

/// The name of a definition at `offset`, where it is defined or called.
pub(super) fn name_at(template: &Template, offset: u32) -> Option<Name> {
    let mut names = calls(template).into_iter().chain(template.definitions.iter().map(|it| it.name.clone()));
    names.find(|it| it.span.touches(offset))
}

/// The declaration of the variable at `offset`: the last one before it whose branch it lies in.
fn variable_at(template: &Template, offset: u32) -> Option<Span> {
    let definition = template.definitions.iter().find(|it| it.extent.touches(offset));
    let (mut body, mut name) = (Some(definition.map_or(&template.body[..], |it| &it.body)), None);
    each_pipeline(body?, |pipeline| {
        pipeline.each_command(&mut |command| {
            for operand in &command.operands {
                if let Term::Variable(own) = &operand.term {
                    name = name.or(Span::new(operand.span.start, operand.span.start + own.len() as u32)
                        .touches(offset)
                        .then_some(own));
                }
            }
        })
    });
    let (name, mut found) = (name?, None);
    while let Some(nodes) = body.take() {
        for node in nodes {
            let action = match node {
                Node::Action(action) => Some(action),
                Node::Control(control) => control
                    .branches
                    .iter()
                    .find(|it| it.extent.touches(offset))
                    .map(|it| (body = Some(&it.body), &it.head).1),
                _ => None,
            };
            let declared = action.filter(|it| it.span.end <= offset && !it.pipeline.assigns).into_iter();
            found =
                declared.flat_map(|it| &it.pipeline.variables).find(|it| it.text == *name).map(|it| it.span).or(found);
        }
    }
    found
}

/// What the cursor is on.
enum Subject {
    Values(Vec<KeyPath>),
    Definition(SmolStr),
}

impl Analysis<'_> {
    fn chart_subject(&self, offset: u32) -> Option<(Outline, Subject)> {
        let Some((outline, number)) = self.template_outline() else {
            return self.values_key_at(offset).map(|(outline, path, _)| (outline, Subject::Values(vec![path])));
        };
        let read = Outline::read_at(&outline.usage(self.workspace.reader()), number, offset).into_iter().map(|it| it.0);
        let subject = name_at(self.file.template(), offset)
            .map_or_else(|| Subject::Values(read.collect()), |it| Subject::Definition(it.text));
        Some((outline, subject))
    }

    fn declarations(&self, outline: &Outline, subject: &Subject) -> Vec<Place> {
        match subject {
            Subject::Values(paths) => {
                paths.iter().filter_map(|it| outline.declaration(it)).map(|it| it.place()).collect()
            }
            Subject::Definition(name) => {
                let all = (0..).zip(&outline.templates).flat_map(|(template, (file, _))| {
                    let own = file.template().definitions.iter().filter(|it| it.name.text == *name);
                    own.map(move |it| Site { template, span: it.name.span })
                });
                Vec::from_iter(all.last().map(|it| outline.place(it)))
            }
        }
    }

    fn uses_of(&self, outline: &Outline, subject: &Subject) -> Vec<Place> {
        let usage = outline.usage(self.workspace.reader());
        let sites: Vec<Site> = match subject {
            Subject::Values(paths) => {
                // What is inside a block that is used whole is used where the block is.
                let nearest = |path: &KeyPath| {
                    (1..=path.len())
                        .rev()
                        .map(|end| (end, usage.all_at(&path[..end])))
                        .find(|it| !it.1.is_empty())
                        .filter(|(end, found)| *end == path.len() || found.iter().any(|it| it.is_consumed))
                };
                paths.iter().filter_map(nearest).flat_map(|it| it.1).flat_map(|it| it.sites.iter().copied()).collect()
            }
            Subject::Definition(name) => {
                let all = (0..).zip(&outline.templates).flat_map(|(template, (file, _))| {
                    calls(file.template())
                        .into_iter()
                        .filter(|it| it.text == *name)
                        .map(move |it| Site { template, span: it.span })
                });
                all.collect()
            }
        };
        sites.into_iter().map(|it| outline.place(it)).collect()
    }

    /// From a default, which is its own definition, it leads to where that is read.
    pub(in crate::ide) fn chart_definitions(&self, offset: u32) -> Vec<Place> {
        if let Some((outline, template)) = self.template_outline()
            && let Some(span) = variable_at(self.file.template(), offset)
        {
            return vec![outline.place(Site { template, span })];
        }
        let Some((outline, subject)) = self.chart_subject(offset) else { return Vec::new() };
        let mut places = self.declarations(&outline, &subject);
        if matches!(subject, Subject::Values(_)) && !self.workspace.is_chart_template(self.file.path()) {
            places.retain(|it| it.file != *self.file.path());
            places = if places.is_empty() { self.uses_of(&outline, &subject) } else { places };
        }
        places.retain(|it| self.workspace.file(&it.file).is_some());
        places
    }

    pub(in crate::ide) fn chart_references(&self, offset: u32, with_declaration: bool) -> Vec<Place> {
        let Some((outline, subject)) = self.chart_subject(offset) else { return Vec::new() };
        let mut places = self.uses_of(&outline, &subject);
        if with_declaration {
            places.extend(self.declarations(&outline, &subject));
        }
        if let Subject::Values(paths) = &subject {
            let files = self.workspace.reader().overrides(self.file);
            let roots = || files.iter().flat_map(|it| it.stream.documents()).map(|it| it.tree.root());
            let keys = paths
                .iter()
                .flat_map(|path| roots().map(move |root| path.iter().fold(root, |it, key| it.get(key)).key()));
            places.extend(keys.filter(|it| it.is_written()).map(|it| it.place()));
            if let Some(chart) = self.chart_at(offset) {
                for (_, release) in self.workspace.reader().deployed_releases(&chart, None) {
                    places.extend(paths.iter().flat_map(|path| given_keys(release, path)));
                }
            }
        }
        places.retain(|it| self.workspace.file(&it.file).is_some());
        places
    }
}
