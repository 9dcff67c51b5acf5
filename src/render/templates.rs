//! The handlebars templates, built in and the team's. Each is compiled when first used.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use handlebars::{
    Context, Handlebars, Helper, HelperResult, Output, RenderContext, handlebars_helper,
};
use serde_json::Value;

use super::{View, guard};
use crate::document::{inline, is_known_block};
use crate::model::Problem;

macro_rules! built_in {
    ($folder:literal: $($name:literal),*) => {
        [$(($name, include_str!(concat!("../../templates/", $folder, "/", $name, ".hbs")))),*]
    };
}

const BLOCKS: [(&str, &str); 7] = built_in!("blocks": "summary", "commits", "checks", "changes", "memory", "metadata", "snapshot");
const FORMATS: [(&str, &str); 7] = built_in!("formats": "handoff", "continuation", "summary", "checkpoint", "prompt", "paste", "pr");

/// A file from the team's template folder.
pub struct TeamTemplate {
    pub name: String,
    /// `None` for a file at the top of the folder, which serves as whichever has its name.
    pub is_block: Option<bool>,
    pub file: String,
    pub source: String,
}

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
    let marker = |number: usize| {
        if helper.hash_get("numbered").is_some() {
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

/// The blocks of a usual handoff. They are shared, so that another thread can compile them ahead.
static USUAL_BLOCKS: LazyLock<Handlebars<'static>> = LazyLock::new(|| {
    let mut registry = with_helpers();
    for (name, source) in BLOCKS.into_iter().filter(|block| block.0 != "snapshot") {
        // One that failed here would be compiled again on use, and report its error there.
        let _ = registry.register_template_string(name, source);
    }
    registry
});

/// The one name that is both a block and a format. Includes mean the block.
const SUMMARY_FORMAT: &str = "summary-format";

fn registered_name(name: &str, is_block: bool) -> &str {
    if name == "summary" && !is_block {
        SUMMARY_FORMAT
    } else {
        name
    }
}

impl Templates {
    pub fn new(team: Vec<TeamTemplate>) -> Self {
        Self {
            team,
            ..Self::default()
        }
    }

    pub fn compile_usual_blocks() {
        LazyLock::force(&USUAL_BLOCKS);
    }

    pub fn has_block(&self, name: &str) -> bool {
        is_known_block(name)
            || self
                .team
                .iter()
                .any(|template| template.name == name && template.is_block == Some(true))
    }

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

    /// Maps each template's name to its file and source.
    fn sources(&self) -> HashMap<&str, (&str, &str)> {
        let blocks = BLOCKS
            .into_iter()
            .map(|(name, source)| (name, (name, source)));
        let formats = FORMATS
            .into_iter()
            .map(|(name, source)| (registered_name(name, false), (name, source)));
        let team = self.team.iter().map(|team| {
            (
                registered_name(&team.name, team.is_block.unwrap_or(false)),
                (team.file.as_str(), team.source.as_str()),
            )
        });
        blocks.chain(formats).chain(team).collect()
    }

    fn render(&self, name: &str, data: &Context) -> Result<String> {
        if self.team.is_empty() && is_known_block(name) && USUAL_BLOCKS.has_template(name) {
            return Ok(USUAL_BLOCKS.render_with_context(name, data)?);
        }
        let sources = self.sources();
        let broken = |cause: String| {
            anyhow!(
                Problem::trouble(cause)
                    .hint("mend the template, or remove it to use the built-in one")
            )
        };
        let file_of = |name: &str| sources.get(name).map_or(name, |source| source.0).to_owned();
        guard::check(name, &sources).map_err(|error| broken(error.to_string()))?;
        let mut registry = self.registry.borrow_mut();
        let registry = registry.get_or_insert_with(with_helpers);
        let mut needed = vec![name];
        while let Some((name, (file, source))) =
            needed.pop().and_then(|name| sources.get_key_value(name))
        {
            if !registry.has_template(name) {
                let line =
                    |error: &handlebars::TemplateError| error.pos().map_or(1, |place| place.0);
                let compiled = registry.register_template_string(name, source);
                compiled.map_err(|error| {
                    broken(format!("{file}:{}: {}", line(&error), error.reason()))
                })?;
                let includes = source
                    .split('>')
                    .skip(1)
                    .filter_map(|after| after.trim_start().split([' ', '}', '~', '\n']).next());
                needed.extend(includes.filter(|name| sources.contains_key(name)));
            }
        }
        registry.render_with_context(name, data).map_err(|error| {
            let file = file_of(error.template_name.as_deref().unwrap_or(name));
            broken(format!(
                "{file}:{}: {}",
                error.line_no.unwrap_or(1),
                error.reason()
            ))
        })
    }

    /// Renders the body of each named block that has a template.
    pub fn blocks(&self, names: &[String], view: &View<'_>) -> Result<HashMap<String, String>> {
        let data = Context::from(view.template_data(!self.team.is_empty()));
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

    pub fn format(&self, name: &str, view: &View<'_>) -> Result<String> {
        let text = self.render(
            registered_name(name, false),
            &Context::from(view.template_data(true)),
        )?;
        let text = text.trim_end();
        if name == "paste" {
            let fence = "`".repeat((inline::longest_backtick_run(text) + 1).max(4));
            return Ok(format!("{fence}markdown\n{text}\n{fence}\n"));
        }
        Ok(format!("{text}\n"))
    }
}
