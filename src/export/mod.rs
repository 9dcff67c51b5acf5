//! Prepares a handoff for other eyes: masked, narrowed to a scope, in another language or format.

pub mod pull_request;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::document::inline;
use crate::facts::{Project, changes, privacy};
use crate::handoffs::Handoff;
use crate::model::text::{one_line, printable, slug};
use crate::model::{Language, MEMORY_DIR, Problem, RepoPath, Snapshot};
use crate::outgoing::{Audience, Outgoing};
use crate::render::{Surface, Templates, View, forge};
use crate::store::files;
use crate::workspace::Workspace;

/// The format that is the file itself.
pub const WHOLE_FILE: &str = "handoff";
/// The one format that also works outside a repository.
pub const PASTE: &str = "paste";
/// The one format that is plain text.
const PROMPT: &str = "prompt";
/// The one format that is the outgoing view.
pub const PULL_REQUEST: &str = "pr";

/// What `show` was asked for.
pub struct Export<'a> {
    /// `None` outside a repository.
    pub workspace: Option<&'a Workspace>,
    /// In lower case.
    pub format: &'a str,
    pub scope: Option<&'a str>,
    /// `None` leaves it to the settings.
    pub language: Option<Language>,
    pub surface: Surface,
    /// It is written into the work tree, from where any `git add` takes it.
    pub may_be_committed: bool,
}

/// A handoff that is ready to be rendered.
pub struct Prepared {
    pub handoff: Handoff,
    /// There is a scope, and nothing mentions it.
    pub missed_scope: bool,
    /// For a pull request, the earlier reasons that it touches.
    earlier: Vec<String>,
}

impl Export<'_> {
    /// Returns the language to render in.
    pub fn language(&self) -> Language {
        self.language
            .or(self.workspace.map(|workspace| workspace.settings.language))
            .unwrap_or_default()
    }

    fn with_templates<T>(&self, use_them: impl FnOnce(&Templates) -> Result<T>) -> Result<T> {
        match self.workspace {
            Some(workspace) => use_them(workspace.templates()?),
            None => use_them(&Templates::default()),
        }
    }

    /// Widens or narrows the handoff as asked, and takes out what must not leave.
    pub fn prepare(&self, mut handoff: Handoff) -> Result<Prepared> {
        self.with_templates(|templates| require_format(templates, self.format))?;
        let mut earlier = Vec::new();
        if let Some(workspace) = self.workspace
            && self.format == PULL_REQUEST
        {
            let audience = Audience::of_the_branch(workspace, &handoff)?;
            handoff = pull_request::view(workspace, handoff, &audience)?;
            earlier =
                pull_request::earlier_reasons(workspace, &handoff, &workspace.repo.remotes())?;
            earlier.retain(|line| {
                self.scope
                    .is_none_or(|scope| line.to_lowercase().contains(&scope.to_lowercase()))
            });
        } else if let Some(workspace) = self.workspace.filter(|_| self.may_be_committed) {
            let audience = Audience::of_the_branch(workspace, &handoff)?.with_every_note();
            handoff = Outgoing::of(workspace, &handoff, &audience)?.into_handoff();
        }
        let mut missed_scope = false;
        if let Some(scope) = self.scope {
            narrow(
                self.workspace.map(Workspace::project),
                &mut handoff,
                scope,
                self.language(),
            )?;
            missed_scope = is_empty(&handoff);
        }
        if let Some(workspace) = self.workspace {
            handoff.document = handoff.document.retyped(privacy::text_for_others(
                workspace.project(),
                &handoff.document,
            )?);
        }
        Ok(Prepared {
            handoff: handoff.masked(),
            missed_scope,
            earlier,
        })
    }

    /// Renders a prepared handoff in the format.
    pub fn render(&self, prepared: Prepared) -> Result<String> {
        let Prepared {
            mut handoff,
            earlier,
            ..
        } = prepared;
        let language = self.language();
        self.with_templates(|templates| {
            // The file's own blocks are in its language, and cover the whole session.
            let is_altered = self.language.is_some() || self.scope.is_some();
            if self.format == WHOLE_FILE && (is_altered || self.surface == Surface::Terminal) {
                if is_altered {
                    handoff.document.translate(language);
                }
                handoff.document = handoff.document.retyped(handoff.document.without_state());
                let view = View {
                    surface: self.surface,
                    ..handoff.view(language)
                };
                let bodies = templates.blocks(&handoff.document.block_names(), &view)?;
                handoff.document.fill_blocks(&bodies);
            }
            let text = templates.format(self.format, &handoff.view(language), earlier)?;
            Ok(match self.format {
                PROMPT => inline::decode(&text),
                PULL_REQUEST => forge::defuse(&text),
                _ => text,
            })
        })
    }

    /// Writes the text under the first free name, and returns that as seen from the current folder.
    pub fn write_new_file(&self, given: Option<&Path>, text: &str) -> Result<PathBuf> {
        let here = std::env::current_dir()?;
        let wanted = match given {
            Some(path) => path.to_owned(),
            None => files::inside(
                self.workspace
                    .map_or(&here, |workspace| &workspace.repo.root),
                &self.default_path(),
            )?,
        };
        let stem = wanted.file_stem().unwrap_or_default().to_string_lossy();
        let ending = wanted
            .extension()
            .map(|ending| format!(".{}", ending.to_string_lossy()))
            .unwrap_or_default();
        let mut path = wanted.clone();
        let mut number = 1;
        let text = printable(text);
        let create = |path: &Path| match self.workspace {
            Some(workspace) => workspace.store.create_in_tree(path, text.as_bytes()),
            None => files::create(path, text.as_bytes()),
        };
        while !create(&path)? {
            number += 1;
            path.set_file_name(format!("{stem}-{number}{ending}"));
        }
        Ok(path.strip_prefix(&here).unwrap_or(&path).to_owned())
    }

    fn default_path(&self) -> RepoPath {
        let folder = self
            .workspace
            .map_or(RepoPath::new(MEMORY_DIR), Workspace::shared_folder);
        match self.scope {
            Some(scope) => folder.join(&format!("handoff-{}.md", slug(scope, 60))),
            None => folder.join("session-handoff.md"),
        }
    }
}

fn require_format(templates: &Templates, format: &str) -> Result<()> {
    let names = templates.format_names();
    if !names.contains(&format) {
        bail!(
            Problem::trouble(format!("there is no format \"{}\"", one_line(format, 40)))
                .hint(format!("the formats are {}", names.join(", ")))
        );
    }
    Ok(())
}

fn is_empty(handoff: &Handoff) -> bool {
    let Handoff {
        document, snapshot, ..
    } = handoff;
    snapshot.commits.is_empty()
        && snapshot.uncommitted.is_empty()
        && document.notes().all(|note| note.kind.is_single())
        && document.passages().next().is_none()
}

/// Keeps only what concerns one path or word. The topic and the status stay.
fn narrow(
    project: Option<Project<'_>>,
    handoff: &mut Handoff,
    scope: &str,
    language: Language,
) -> Result<()> {
    let wanted = scope
        .trim_start_matches("./")
        .trim_end_matches('/')
        .to_lowercase();
    let mentions = |text: &str| text.to_lowercase().contains(&wanted);
    if let Some(project) = project {
        narrow_facts(project, &mut handoff.snapshot, &mentions)?;
    }
    handoff.document.remove(
        |entry| !entry.note.kind.is_single() && !mentions(&entry.note.full_text()),
        language,
    );
    handoff
        .document
        .remove_passages(|passage| !mentions(&passage.text) && !mentions(&passage.heading));
    Ok(())
}

/// A commit whose message alone mentions the scope brings its files with it.
fn narrow_facts(
    project: Project<'_>,
    snapshot: &mut Snapshot,
    mentions: &dyn Fn(&str) -> bool,
) -> Result<()> {
    let mut brought = HashSet::new();
    for summary in std::mem::take(&mut snapshot.commits) {
        let Some(commit) = project.repo.commit(&summary.id)? else {
            continue;
        };
        let files = changes::compose(project, std::slice::from_ref(&commit))?;
        if files.keys().any(|path| mentions(&path.to_string())) {
            snapshot.commits.push(summary);
        } else if mentions(&commit.message) {
            brought.extend(files.into_keys());
            snapshot.commits.push(summary);
        }
    }
    let is_in_scope = |path: &RepoPath| mentions(&path.to_string()) || brought.contains(path);
    snapshot.changes.retain(|change| is_in_scope(&change.path));
    snapshot
        .uncommitted
        .retain(|change| is_in_scope(&change.path));
    snapshot.todos.retain(|todo| is_in_scope(&todo.path));
    Ok(())
}
