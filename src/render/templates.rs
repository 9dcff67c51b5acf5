//! The handlebars templates, built in and the team's. Each is compiled when first used.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Result, anyhow};
use handlebars::{
    Context, Handlebars, Helper, HelperResult, JsonTruthy, Output, RenderContext, handlebars_helper,
};
use serde_json::{Map, Value, json};

use super::guard::{self, Source};
use super::view::View;
use super::{facts, notes};
use crate::document::{inline, is_known_block};
use crate::model::Problem;

macro_rules! built_in {
    ($folder:literal: $($name:literal),*) => {
        [$(($name, include_str!(concat!("../../templates/", $folder, "/", $name, ".hbs")))),*]
    };
}

const BLOCKS: [(&str, &str); 7] = built_in!("blocks": "summary", "commits", "checks", "changes", "memory", "metadata", "snapshot");
const FORMATS: [(&str, &str); 7] = built_in!("formats": "handoff", "continuation", "summary", "checkpoint", "prompt", "paste", "pr");

/// What a template is used for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Block,
    Format,
}

/// A file from the team's template folder.
pub struct TeamTemplate {
    pub name: String,
    /// A file at the top of the folder is a format, which also replaces a block of its name.
    pub purpose: Purpose,
    pub file: String,
    pub source: String,
}

/// The built-in templates and the team's, compiled when first used.
#[derive(Default)]
pub struct Templates {
    team: Vec<TeamTemplate>,
    registry: RefCell<Option<Handlebars<'static>>>,
}

handlebars_helper!(md: |value: Json| inline::encode(&handlebars::JsonRender::render(value)));
handlebars_helper!(code: |value: Json| inline::code(&handlebars::JsonRender::render(value)));

/// `{{list a b else="…" numbered=true}}` joins lists of lines into one, or says that there are none.
fn list(
    helper: &Helper<'_>,
    _: &Handlebars<'_>,
    context: &Context,
    _: &mut RenderContext<'_, '_>,
    out: &mut dyn Output,
) -> HelperResult {
    let items = helper
        .params()
        .iter()
        .filter_map(|list| list.value().as_array())
        .flatten()
        .filter_map(Value::as_str);
    let is_numbered = helper
        .hash_get("numbered")
        .is_some_and(|given| given.value().is_truthy(false));
    let marker = |number: usize| {
        if is_numbered {
            format!("{number}.")
        } else {
            "-".to_owned()
        }
    };
    let lines: Vec<_> = items
        .zip(1..)
        .map(|(item, number)| format!("{} {item}", marker(number)))
        .collect();
    let otherwise = helper
        .hash_get("else")
        .map_or(&context.data()["t"]["none_recorded"], |given| given.value());
    Ok(out.write(&if lines.is_empty() {
        otherwise.as_str().unwrap_or_default().to_owned()
    } else {
        lines.join("\n")
    })?)
}

fn with_helpers() -> Handlebars<'static> {
    let mut registry = Handlebars::new();
    registry.register_escape_fn(handlebars::no_escape);
    registry.register_helper("list", Box::new(list));
    registry.register_helper("md", Box::new(md));
    registry.register_helper("code", Box::new(code));
    registry
}

/// The one name that is both a block and a format. Includes mean the block.
const SUMMARY_FORMAT: &str = "summary-format";

fn registered_name(name: &str, purpose: Purpose) -> &str {
    if name == "summary" && purpose == Purpose::Format {
        SUMMARY_FORMAT
    } else {
        name
    }
}

impl Templates {
    /// Adds a team's templates to the built-in ones.
    pub fn new(team: Vec<TeamTemplate>) -> Self {
        Self {
            team,
            ..Self::default()
        }
    }

    /// Tells whether a block of this name can be rendered.
    pub fn has_block(&self, name: &str) -> bool {
        is_known_block(name)
            || self
                .team
                .iter()
                .any(|template| template.name == name && template.purpose == Purpose::Block)
    }

    /// Returns the names that `--format` accepts.
    pub fn format_names(&self) -> Vec<&str> {
        let mut names = FORMATS.map(|format| format.0).to_vec();
        let added = self
            .team
            .iter()
            .map(|template| template.name.as_str())
            .filter(|name| !self.has_block(name));
        names.extend(added.filter(|name| FORMATS.iter().all(|format| format.0 != *name)));
        names
    }

    /// Returns every template by the name that includes use. The team's replace those built in.
    fn sources(&self) -> HashMap<&str, Source<'_>> {
        let mut sources = HashMap::new();
        for (name, text) in BLOCKS {
            sources.insert(name, Source { file: name, text });
        }
        for (name, text) in FORMATS {
            sources.insert(
                registered_name(name, Purpose::Format),
                Source { file: name, text },
            );
        }
        for team in &self.team {
            sources.insert(
                registered_name(&team.name, team.purpose),
                Source {
                    file: &team.file,
                    text: &team.source,
                },
            );
        }
        sources
    }

    fn render(&self, name: &str, data: &Context) -> Result<String> {
        let sources = self.sources();
        let broken = |cause: String| {
            anyhow!(
                Problem::trouble(cause)
                    .hint("mend the template, or remove it to use the built-in one")
            )
        };
        let needed = guard::needed_by(name, &sources).map_err(|error| broken(error.to_string()))?;
        let mut registry = self.registry.borrow_mut();
        let registry = registry.get_or_insert_with(with_helpers);
        for name in needed {
            let Source { file, text } = sources[name];
            if !registry.has_template(name)
                && let Err(error) = registry.register_template_string(name, text)
            {
                let line = error.pos().map_or(1, |(line, _)| line);
                return Err(broken(format!("{file}:{line}: {}", error.reason())));
            }
        }
        registry.render_with_context(name, data).map_err(|error| {
            let name = error.template_name.as_deref().unwrap_or(name);
            let file = sources.get(name).map_or(name, |source| source.file);
            broken(format!(
                "{file}:{}: {}",
                error.line_no.unwrap_or(1),
                error.reason()
            ))
        })
    }

    /// Renders the body of each named block that has a template.
    pub fn blocks(&self, names: &[String], view: &View<'_>) -> Result<HashMap<String, String>> {
        let data = if self.team.is_empty() {
            data_for_built_in_blocks(view)
        } else {
            whole_data(view)
        };
        let mut bodies = HashMap::new();
        for name in names.iter().filter(|name| self.has_block(name)) {
            if !bodies.contains_key(name) {
                let rendered = self.render(name, &data)?;
                let masked = crate::secrets::mask_generated(&rendered);
                // A team template may print raw text, which must not pass for a marker.
                let body = crate::model::text::printable(&masked).replace("<!--", "&lt;!--");
                bodies.insert(name.clone(), format!("{}\n", body.trim_end()));
            }
        }
        Ok(bodies)
    }

    /// As `blocks`, with the line that has linters pass the file.
    pub fn blocks_of_a_file(
        &self,
        names: &[String],
        view: &View<'_>,
    ) -> Result<HashMap<String, String>> {
        let mut bodies = self.blocks(names, view)?;
        let last = names.iter().rfind(|name| bodies.contains_key(*name));
        if let Some(body) = last.and_then(|name| bodies.get_mut(name)) {
            body.push_str(crate::document::NO_LINT);
        }
        Ok(bodies)
    }

    /// Renders a whole handoff in a format. `earlier` are the lines of the earlier reasons that it touches.
    pub fn format(&self, name: &str, view: &View<'_>, earlier: Vec<String>) -> Result<String> {
        let mut data = whole_data(view);
        data.data_mut()["lines"]["earlier"] = earlier.into();
        let text = self.render(registered_name(name, Purpose::Format), &data)?;
        let text = text.trim_end();
        if name == "paste" {
            let fence = "`".repeat((inline::longest_backtick_run(text) + 1).max(4));
            return Ok(format!("{fence}markdown\n{text}\n{fence}\n"));
        }
        Ok(format!("{text}\n"))
    }
}

/// Returns only what the built-in blocks use, because a hook should not pay for the rest.
fn data_for_built_in_blocks(view: &View<'_>) -> Context {
    let data = json!({"date": view.date(), "checks": !view.state.checks.is_empty(), "memory": !view.state.saved.is_empty()});
    with_text(data, facts::lines(view), view)
}

/// Returns every variable that `docs/formats.md` lists.
fn whole_data(view: &View<'_>) -> Context {
    let mut data = view.json();
    data["document"] = view.document.text().into();
    let mut lines = facts::lines(view);
    lines.extend(notes::lines(view));
    with_text(data, lines, view)
}

/// Adds the phrases and the ready-made lines of Markdown.
fn with_text(mut data: Value, lines: Map<String, Value>, view: &View<'_>) -> Context {
    let phrases = view
        .language
        .entries()
        .map(|(key, phrase)| (key.to_owned(), phrase.into()));
    data["t"] = Value::Object(phrases.collect());
    data["lines"] = Value::Object(lines);
    Context::from(data)
}
