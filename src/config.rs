//! Settings: git config `handoff.*` over `.handoff.yml` over the defaults.

use std::collections::HashMap;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Result, anyhow, bail};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_yaml::Value;
use strum::{VariantArray, VariantNames};

use crate::model::{
    DEFAULT_PATH, GitConfig, Language, Problem, RepoPath, parse_boolean, text, yaml,
};

/// The team's settings, at the top of the work tree.
pub const FILE_NAME: &str = ".handoff.yml";
/// The largest settings file that is read.
pub const MAX_BYTES: u64 = 256 << 10;
/// The fewest characters that a brief can be cut to.
pub const MIN_BUDGET: usize = 200;
/// How the message of `finalize --commit` starts, unless `commit_message` says otherwise.
pub const DEFAULT_COMMIT_SUBJECT: &str = "Record the handoff of";
const DEFAULT_REF_PREFIX: &str = "refs/handoff/";

#[derive(Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
enum Setting {
    Path,
    Language,
    Template,
    Exclude,
    Remind,
    PrePush,
    Strict,
    Budget,
    Base,
    CommitMessage,
    TeamSyncs,
    Sync,
    #[strum(serialize = "autoSync")]
    AutoSync,
    Capture,
    Enabled,
    #[strum(serialize = "refPrefix")]
    RefPrefix,
}

impl Setting {
    /// Accepts any letter case, with or without `_` and `-`.
    fn named(name: &str) -> Option<Self> {
        let letters = |name: &str| name.trim().replace(['_', '-'], "").to_ascii_lowercase();
        Self::VARIANTS
            .iter()
            .copied()
            .find(|setting| letters(&setting.to_string()) == letters(name))
    }

    /// Git allows no `_` in a key.
    fn in_git_config(self) -> String {
        match self {
            Setting::PrePush => "prePush".to_owned(),
            Setting::CommitMessage => "commitMessage".to_owned(),
            Setting::TeamSyncs => "teamSyncs".to_owned(),
            _ => self.to_string(),
        }
    }

    /// A repository's files must not be able to switch on the network, the hooks or the keeping of prompts, or choose what a push writes.
    fn is_personal(self) -> bool {
        matches!(
            self,
            Setting::Sync
                | Setting::AutoSync
                | Setting::Capture
                | Setting::Enabled
                | Setting::RefPrefix
        )
    }
}

/// Who chose a setting.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    Default,
    TeamFile,
    GitConfig,
}

/// When post-commit reminds of an open decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Remind {
    #[default]
    Changes,
    Always,
    Never,
}

/// What pre-push does about a session that is not finalized.
#[derive(Clone, Copy, Debug, Default, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum PrePush {
    #[default]
    Remind,
    Block,
    Off,
}

/// The settings in force. `docs/settings.md` describes each.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub path: RepoPath,
    pub path_origin: Origin,
    pub language: Language,
    pub template: Option<RepoPath>,
    exclude: Option<Gitignore>,
    pub remind: Remind,
    pub pre_push: PrePush,
    pub strict: bool,
    pub budget: usize,
    /// The branch that others are cut from, if that is not to be worked out.
    pub base: Option<String>,
    /// The message of `finalize --commit` and of a pushed handoff, with `{branch}` to fill in.
    pub commit_message: String,
    /// Where handoffs live on a remote. It ends in `/`.
    pub ref_prefix: String,
    /// The team asks each member to turn `auto_sync` on. By itself it turns nothing on.
    pub team_syncs: bool,
    pub sync: bool,
    /// Notes follow `git push` and `git pull`.
    pub auto_sync: bool,
    pub capture: bool,
    pub enabled: Option<bool>,
    pub has_team_file: bool,
    pub warnings: Vec<String>,
}

/// One setting as it was given, with where, for messages.
struct Given {
    setting: Setting,
    values: Vec<String>,
    place: String,
    origin: Origin,
}

impl Settings {
    /// Resolves the settings from the team file's text and git's configuration.
    pub fn resolve(team_file: Option<&str>, git_config: &GitConfig) -> Result<Self> {
        let mut settings = Self {
            path: RepoPath::new(DEFAULT_PATH),
            budget: 9_000,
            commit_message: format!("{DEFAULT_COMMIT_SUBJECT} {{branch}}"),
            ref_prefix: DEFAULT_REF_PREFIX.to_owned(),
            has_team_file: team_file.is_some(),
            ..Self::default()
        };
        let mut shared = match team_file {
            Some(yaml) => from_yaml(yaml, &mut settings.warnings)?,
            None => Vec::new(),
        };
        let personal = from_git_config(git_config, &mut settings.warnings);
        // Patterns add up, so that a personal one never uncovers what the team hides.
        let is_overridden = |setting| {
            setting != Setting::Exclude && personal.iter().any(|given| given.setting == setting)
        };
        shared.retain(|given| !is_overridden(given.setting));

        let mut patterns = GitignoreBuilder::new("");
        for given in shared.iter().chain(&personal) {
            if let Err(cause) = settings.apply(given, &mut patterns) {
                bail!(
                    Problem::trouble(format!("{}: `{}` {cause}", given.place, given.setting))
                        .hint("correct the setting, or remove it to use the default")
                );
            }
        }
        let patterns = patterns.build()?;
        if !patterns.is_empty() {
            settings.exclude = Some(patterns);
        }
        Ok(settings)
    }

    fn apply(&mut self, given: &Given, patterns: &mut GitignoreBuilder) -> Result<()> {
        let value = || match &given.values[..] {
            [value] => Ok(value.trim()),
            _ => Err(anyhow!("takes one value, not a list")),
        };
        match given.setting {
            Setting::Exclude => {
                for pattern in &given.values {
                    patterns.add_line(None, pattern)?;
                }
            }
            Setting::Path => {
                self.path = markdown_path(value()?)?;
                self.path_origin = given.origin;
            }
            Setting::Template => self.template = Some(relative_path(value()?)?),
            Setting::Language => self.language = language(value()?)?,
            Setting::Remind => self.remind = choice(value()?)?,
            // YAML 1.1 tools rewrite `off` as `false`.
            Setting::PrePush if value()? == "false" => self.pre_push = PrePush::Off,
            Setting::PrePush => self.pre_push = choice(value()?)?,
            Setting::Strict => self.strict = boolean(value()?)?,
            Setting::Budget => self.budget = budget(value()?)?,
            Setting::Base => self.base = Some(value()?.to_owned()),
            Setting::CommitMessage if value()?.is_empty() => bail!("is empty"),
            Setting::CommitMessage => self.commit_message = value()?.to_owned(),
            Setting::TeamSyncs => self.team_syncs = boolean(value()?)?,
            Setting::Sync => self.sync = boolean(value()?)?,
            Setting::AutoSync => self.auto_sync = boolean(value()?)?,
            Setting::Capture => self.capture = boolean(value()?)?,
            Setting::Enabled => self.enabled = Some(boolean(value()?)?),
            Setting::RefPrefix => self.ref_prefix = ref_prefix(value()?)?,
        }
        Ok(())
    }

    /// Tells whether `exclude` hides a path.
    pub fn excludes(&self, path: &RepoPath) -> bool {
        let Some(patterns) = &self.exclude else {
            return false;
        };
        let path = path.to_path();
        !path.has_root()
            && patterns
                .matched_path_or_any_parents(path, false)
                .is_ignore()
    }
}

/// Reads a language's code, or says which there are.
pub fn language(code: &str) -> Result<Language> {
    let codes = Language::ALL.map(|language| language.code);
    Language::parse(code).ok_or_else(|| anyhow!("must be one of {}", codes.join(", ")))
}

fn choice<T: FromStr + VariantNames>(value: &str) -> Result<T> {
    value.to_ascii_lowercase().parse().map_err(|_| {
        anyhow!(
            "is `{}`, and must be one of {}",
            text::one_line(value, 40),
            T::VARIANTS.join(", ")
        )
    })
}

fn boolean(value: &str) -> Result<bool> {
    parse_boolean(value).ok_or_else(|| {
        anyhow!(
            "is `{}`, and must be true or false",
            text::one_line(value, 40)
        )
    })
}

fn budget(value: &str) -> Result<usize> {
    match value.parse() {
        Ok(budget) if budget >= MIN_BUDGET => Ok(budget),
        _ => bail!("must be a whole number of characters, {MIN_BUDGET} or more"),
    }
}

fn ref_prefix(value: &str) -> Result<String> {
    let parts: Vec<_> = value.trim_end_matches(['/', '*']).split('/').collect();
    // Directly under these, a handoff would take the place of the branch or tag of its name.
    let is_own_space = !matches!(parts[..], ["refs"] | ["refs", "heads" | "tags" | "remotes"]);
    let prefix = format!("{}/", parts.join("/"));
    let is_valid = gix::validate::reference::name(format!("{prefix}x").as_str().into()).is_ok();
    if parts[0] != "refs" || !is_own_space || !is_valid {
        bail!("must be a folder of refs for handoffs alone, such as refs/heads/handoff/");
    }
    Ok(prefix)
}

fn markdown_path(value: &str) -> Result<RepoPath> {
    if !value.to_lowercase().ends_with(".md") {
        bail!("must end in .md");
    }
    relative_path(value)
}

fn relative_path(value: &str) -> Result<RepoPath> {
    let parts: Vec<_> = value
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let is_forbidden = |part: &&str| {
        // Windows ignores spaces and dots at the end of a name.
        let name = part.trim_end_matches([' ', '.']).to_lowercase();
        matches!(name.as_str(), "" | ".git" | "git~1")
    };
    let is_absolute =
        Path::new(value).has_root() || value.starts_with(['~', '\\']) || value.contains(':');
    if is_absolute
        || parts.is_empty()
        || parts.iter().any(is_forbidden)
        || value.contains(char::is_control)
    {
        bail!("must be a relative path inside the work tree, with no `..` or `.git` part");
    }
    Ok(RepoPath::new(parts.join("/")))
}

fn unknown(place: &str, name: &str, origin: Origin) -> String {
    let mut keys = Vec::new();
    for setting in Setting::VARIANTS {
        if origin == Origin::GitConfig {
            keys.push(setting.in_git_config());
        } else if !setting.is_personal() {
            keys.push(setting.to_string());
        }
    }
    let advice = match keys
        .iter()
        .find(|key| strsim::jaro(&key.to_lowercase(), &name.to_lowercase()) > 0.8)
    {
        Some(key) => format!("did you mean `{key}`?"),
        None => format!("the settings are {}", keys.join(", ")),
    };
    format!(
        "{place}: unknown setting `{}`; {advice}",
        text::one_line(name, 40)
    )
}

fn from_git_config(config: &GitConfig, warnings: &mut Vec<String>) -> Vec<Given> {
    let mut all: Vec<Given> = Vec::new();
    for (key, value) in config.entries() {
        let Some(name) = key.strip_prefix("handoff.") else {
            continue;
        };
        let Some(setting) = Setting::named(name) else {
            warnings.push(unknown("git config", name, Origin::GitConfig));
            continue;
        };
        match all.iter_mut().find(|given| given.setting == setting) {
            Some(given) if setting == Setting::Exclude => given.values.push(value.to_owned()),
            Some(given) => given.values = vec![value.to_owned()],
            None => all.push(Given {
                setting,
                values: vec![value.to_owned()],
                place: format!("git config {key}"),
                origin: Origin::GitConfig,
            }),
        }
    }
    all
}

fn from_yaml(yaml: &str, warnings: &mut Vec<String>) -> Result<Vec<Given>> {
    let broken = |cause: &dyn std::fmt::Display| {
        Problem::trouble(format!("{FILE_NAME}: {cause}")).hint("each line should read `key: value`")
    };
    let map = match yaml::parse(yaml).map_err(|error| broken(&error))? {
        Value::Mapping(map) => map,
        Value::Null => return Ok(Vec::new()),
        _ => bail!(broken(&"this is not a list of settings")),
    };
    let lines = key_lines(yaml);
    let mut all = Vec::new();
    for (name, value) in &map {
        let name = scalar(name).unwrap_or_default();
        let place = format!("{FILE_NAME}:{}", lines.get(name.as_str()).unwrap_or(&1));
        let Some(setting) = Setting::named(&name) else {
            warnings.push(unknown(&place, &name, Origin::TeamFile));
            continue;
        };
        if setting.is_personal() {
            warnings.push(format!(
                "{place}: `{setting}` is personal and is ignored here; \
                 set it with `git config handoff.{setting}`"
            ));
            continue;
        }
        let values = match value {
            Value::Null => continue,
            Value::Sequence(list) => list.iter().map(scalar).collect(),
            one => scalar(one).map(|one| vec![one]),
        };
        let Some(values) = values else {
            bail!(broken(&format!("`{setting}` takes plain text")))
        };
        all.push(Given {
            setting,
            values,
            place,
            origin: Origin::TeamFile,
        });
    }
    Ok(all)
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Returns the line of each key, which the YAML parser does not keep.
fn key_lines(yaml: &str) -> HashMap<&str, usize> {
    let mut lines = HashMap::new();
    for (index, line) in yaml.lines().enumerate() {
        if let Some((key, _)) = line.split_once(':') {
            lines.insert(key.trim().trim_matches(['"', '\'']), index + 1);
        }
    }
    lines
}
