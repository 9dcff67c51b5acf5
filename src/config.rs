//! Settings: git config `handoff.*` over `.handoff.yml` over the defaults.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use serde_yaml::Value;

use crate::model::{DEFAULT_PATH, Language, Problem, RepoPath, text};

pub const FILE_NAME: &str = ".handoff.yml";
pub const MAX_BYTES: u64 = 256 << 10;
pub const MIN_BUDGET: usize = 200;

const SHARED_KEYS: [&str; 9] = [
    "path",
    "language",
    "template",
    "exclude",
    "remind",
    "pre_push",
    "strict",
    "budget",
    "commit_message",
];
/// A repository's files must not be able to switch on the network or the hooks, or choose what a push writes.
const PERSONAL_KEYS: [&str; 3] = ["sync", "enabled", "refPrefix"];
/// How the message of `finalize --commit` starts, unless `commit_message` says otherwise.
pub const DEFAULT_COMMIT_SUBJECT: &str = "Record the handoff of";
const DEFAULT_REF_PREFIX: &str = "refs/handoff/";

/// Who chose the handoff's path.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    Default,
    TeamFile,
    GitConfig,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Remind {
    #[default]
    Changes,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PrePush {
    #[default]
    Remind,
    Block,
    Off,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub path: RepoPath,
    pub path_origin: Origin,
    pub language: Language,
    pub template: Option<RepoPath>,
    exclude: Option<ignore::gitignore::Gitignore>,
    pub remind: Remind,
    pub pre_push: PrePush,
    pub strict: bool,
    pub budget: usize,
    /// The message of `finalize --commit`, with `{branch}` to fill in.
    pub commit_message: String,
    /// Where handoffs live on a remote. It ends in `/`.
    pub ref_prefix: String,
    pub sync: bool,
    pub enabled: Option<bool>,
    pub has_team_file: bool,
    pub warnings: Vec<String>,
}

/// One setting as it was given, with where, for messages.
struct Given {
    key: &'static str,
    values: Vec<String>,
    place: String,
    origin: Origin,
}

fn same_key(one: &str, other: &str) -> bool {
    one.replace(['_', '-'], "")
        .eq_ignore_ascii_case(&other.replace(['_', '-'], ""))
}

fn known_key(name: &str) -> Option<&'static str> {
    SHARED_KEYS
        .into_iter()
        .chain(PERSONAL_KEYS)
        .find(|key| same_key(key, name.trim()))
}

fn unknown(place: &str, name: &str) -> String {
    let nearest = SHARED_KEYS
        .into_iter()
        .find(|key| strsim::jaro(key, &name.to_lowercase()) > 0.8);
    let advice = nearest.map_or_else(
        || format!("the settings are {}", SHARED_KEYS.join(", ")),
        |key| format!("did you mean `{key}`?"),
    );
    format!(
        "{place}: unknown setting `{}`; {advice}",
        text::one_line(name, 40)
    )
}

impl Settings {
    /// Resolves the settings from the team file's text and git's configuration.
    pub fn resolve(team_file: Option<&str>, git_config: &[(String, String)]) -> Result<Self> {
        let mut settings = Self {
            path: RepoPath::new(DEFAULT_PATH),
            budget: 9_000,
            commit_message: format!("{DEFAULT_COMMIT_SUBJECT} {{branch}}"),
            ref_prefix: DEFAULT_REF_PREFIX.to_owned(),
            has_team_file: team_file.is_some(),
            ..Self::default()
        };
        let mut all = team_file.map_or(Ok(Vec::new()), |yaml| {
            from_yaml(yaml, &mut settings.warnings)
        })?;
        let mut personal: Vec<Given> = Vec::new();
        for (name, value) in git_config
            .iter()
            .filter_map(|(name, value)| Some((name.strip_prefix("handoff.")?, value)))
        {
            match (
                known_key(name),
                personal.iter_mut().find(|given| same_key(given.key, name)),
            ) {
                (Some("exclude"), Some(given)) => given.values.push(value.clone()),
                (_, Some(given)) => given.values = vec![value.clone()],
                (Some(key), None) => personal.push(Given {
                    key,
                    values: vec![value.clone()],
                    place: format!("git config handoff.{name}"),
                    origin: Origin::GitConfig,
                }),
                (None, None) => settings.warnings.push(unknown("git config", name)),
            }
        }
        // Patterns add up, so that a personal one never uncovers what the team hides.
        all.retain(|shared| {
            shared.key == "exclude" || !personal.iter().any(|given| given.key == shared.key)
        });
        let mut patterns = ignore::gitignore::GitignoreBuilder::new("");
        for given in all.into_iter().chain(personal) {
            let applied = match given.key {
                "exclude" => given
                    .values
                    .iter()
                    .try_for_each(|pattern| Ok(patterns.add_line(None, pattern).map(drop)?)),
                _ => settings.apply(&given),
            };
            let problem =
                |cause| Problem::trouble(format!("{}: `{}` {cause}", given.place, given.key));
            applied.map_err(|cause: anyhow::Error| {
                problem(cause).hint("correct the setting, or remove it to use the default")
            })?;
        }
        settings.exclude = Some(patterns.build()?).filter(|patterns| !patterns.is_empty());
        Ok(settings)
    }

    fn apply(&mut self, given: &Given) -> Result<()> {
        let [value] = &given.values[..] else {
            bail!("takes one value, not a list")
        };
        let value = value.trim();
        let flag = || {
            choose(
                value,
                &[
                    ("true", true),
                    ("false", false),
                    ("yes", true),
                    ("no", false),
                    ("on", true),
                    ("off", false),
                    ("1", true),
                    ("0", false),
                ],
            )
        };
        match given.key {
            "path" if !value.to_lowercase().ends_with(".md") => bail!("must end in .md"),
            "path" => {
                self.path = relative(value)?;
                self.path_origin = given.origin;
            }
            "commit_message" if value.is_empty() => bail!("is empty"),
            "commit_message" => value.clone_into(&mut self.commit_message),
            "refPrefix" => self.ref_prefix = ref_prefix(value)?,
            "template" => self.template = Some(relative(value)?),
            "language" => self.language = language(value)?,
            "remind" => {
                self.remind = choose(
                    value,
                    &[
                        ("changes", Remind::Changes),
                        ("always", Remind::Always),
                        ("never", Remind::Never),
                    ],
                )?
            }
            "pre_push" if value == "false" => self.pre_push = PrePush::Off,
            "pre_push" => {
                self.pre_push = choose(
                    value,
                    &[
                        ("remind", PrePush::Remind),
                        ("block", PrePush::Block),
                        ("off", PrePush::Off),
                    ],
                )?
            }
            "strict" => self.strict = flag()?,
            "sync" => self.sync = flag()?,
            "enabled" => self.enabled = Some(flag()?),
            _ => {
                let budget = value.parse().ok().filter(|budget| *budget >= MIN_BUDGET);
                self.budget = budget.ok_or_else(|| {
                    anyhow!("must be a whole number of characters, {MIN_BUDGET} or more")
                })?;
            }
        }
        Ok(())
    }

    pub fn excludes(&self, path: &RepoPath) -> bool {
        let matches = |patterns: &ignore::gitignore::Gitignore| {
            patterns
                .matched_path_or_any_parents(path.to_path(), false)
                .is_ignore()
        };
        !path.to_path().has_root() && self.exclude.as_ref().is_some_and(matches)
    }
}

pub fn language(code: &str) -> Result<Language> {
    Language::parse(code).ok_or_else(|| {
        anyhow!(
            "must be one of {}",
            Language::ALL.map(|language| language.code).join(", ")
        )
    })
}

fn choose<T: Copy>(value: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(value))
        .map(|choice| choice.1);
    let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
    found.ok_or_else(|| {
        anyhow!(
            "is `{}`, and must be one of {}",
            text::one_line(value, 40),
            names.join(", ")
        )
    })
}

fn ref_prefix(value: &str) -> Result<String> {
    let parts: Vec<_> = value.trim_end_matches(['/', '*']).split('/').collect();
    // Directly under these, a handoff would take the place of the branch or tag of its name.
    let is_own_space = !matches!(parts[..], ["refs"] | ["refs", "heads" | "tags" | "remotes"]);
    let prefix = format!("{}/", parts.join("/"));
    if parts[0] != "refs"
        || !is_own_space
        || gix::validate::reference::name(format!("{prefix}x").as_str().into()).is_err()
    {
        bail!("must be a folder of refs for handoffs alone, such as refs/heads/handoff/");
    }
    Ok(prefix)
}

fn relative(value: &str) -> Result<RepoPath> {
    let parts: Vec<_> = value
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let forbidden = |part: &&str| {
        matches!(
            part.trim_end_matches([' ', '.']).to_lowercase().as_str(),
            "" | ".git" | "git~1"
        )
    };
    let absolute =
        Path::new(value).has_root() || value.starts_with(['~', '\\']) || value.contains(':');
    if absolute
        || parts.is_empty()
        || parts.iter().any(forbidden)
        || value.contains(char::is_control)
    {
        bail!("must be a relative path inside the work tree, with no `..` or `.git` part");
    }
    Ok(RepoPath::new(parts.join("/")))
}

fn from_yaml(yaml: &str, warnings: &mut Vec<String>) -> Result<Vec<Given>> {
    let broken = |cause: String| {
        Problem::trouble(format!("{FILE_NAME}: {cause}")).hint("each line should read `key: value`")
    };
    let parsed = text::limit_nesting(yaml).and_then(|()| Ok(serde_yaml::from_str(yaml)?));
    let map = match parsed.map_err(|error| broken(error.to_string()))? {
        Value::Mapping(map) => map,
        Value::Null => return Ok(Vec::new()),
        _ => bail!(broken("this is not a list of settings".to_owned())),
    };
    let scalar = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let keys = yaml.lines().zip(1..).filter_map(|(line, number)| {
        Some((
            line.split_once(':')?.0.trim().trim_matches(['"', '\'']),
            number,
        ))
    });
    let lines: std::collections::HashMap<_, usize> = keys.collect();
    let mut all = Vec::new();
    for (name, value) in map
        .iter()
        .map(|(name, value)| (scalar(name).unwrap_or_default(), value))
    {
        let place = format!("{FILE_NAME}:{}", lines.get(name.as_str()).unwrap_or(&1));
        let values = value.as_sequence().map_or_else(
            || scalar(value).map(|one| vec![one]),
            |list| list.iter().map(scalar).collect(),
        );
        match (known_key(&name), values) {
            (None, _) => warnings.push(unknown(&place, &name)),
            (Some(key), _) if PERSONAL_KEYS.contains(&key) => {
                warnings.push(format!(
                    "{place}: `{key}` is personal and is ignored here; set it with `git config handoff.{key}`"
                ));
            }
            (Some(key), Some(values)) => all.push(Given {
                key,
                values,
                place,
                origin: Origin::TeamFile,
            }),
            (Some(_), None) if value.is_null() => {}
            (Some(key), None) => bail!(broken(format!("`{key}` takes plain text"))),
        }
    }
    Ok(all)
}
