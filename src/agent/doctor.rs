//! Checks the agents' settings that have our hooks.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::client::OffSwitch;
use super::client::{CLIENTS, Client, Hooks, SKILL};
use super::destination::{self, Destination, MAX_SETTINGS_BYTES};
use super::gaps::{self, Limit};
use super::{instructions, settings, setup};
use crate::hooks;
use crate::model::{Audience, Diagnosis, RepoPath, Via};
use crate::store::files;
use crate::workspace::Workspace;

/// One settings file that has our hooks.
struct Installation<'a> {
    destination: Destination<'a>,
    client: &'static Client,
    hooks: &'static Hooks,
    name: &'static str,
}

/// Reports on each client that has our hooks, in the project or for the machine.
pub fn examine(workspace: &Workspace) -> Vec<Diagnosis> {
    let mut report = Vec::new();
    let mut has_any = false;
    for client in &CLIENTS {
        let mut audiences = Vec::new();
        for installation in installations(workspace, client) {
            let audience = installation.destination.audience;
            if audience == Audience::Machine && !hooks::is_enabled(&workspace.repo, Via::Global) {
                let detail = format!(
                    "the hooks in {} do not act in this repository",
                    installation.shown()
                );
                report.push(Diagnosis::note(
                    client.name,
                    detail,
                    "git config handoff.enabled true",
                ));
                continue;
            }
            audiences.push(audience);
            report.push(match installation.examine(workspace) {
                Ok(diagnosis) => diagnosis,
                Err(error) => Diagnosis::problem(client.name, error.to_string(), "mend the file"),
            });
        }
        if audiences.is_empty() && is_only_in_the_main_tree(workspace, client) {
            audiences.push(Audience::Clone);
        }
        if !audiences.is_empty() {
            has_any = true;
            for Limit { what, way_round } in gaps::limits(client, &audiences) {
                report.push(Diagnosis::note(client.name, what, way_round));
            }
        }
    }
    if has_any {
        report.push(capture(workspace));
    }
    if instructions::are_there(&in_project(workspace, Audience::Team)) {
        report.push(Diagnosis::fine("generic", "a line in AGENTS.md"));
    }
    report
}

/// Returns `None` in the main work tree itself.
fn main_work_tree(workspace: &Workspace) -> Option<&Path> {
    let repo = &workspace.repo;
    if !repo.is_linked() {
        return None;
    }
    repo.common_dir.parent()
}

fn is_only_in_the_main_tree(workspace: &Workspace, client: &Client) -> bool {
    let (Some(top), Some(hooks)) = (main_work_tree(workspace), &client.hooks) else {
        return false;
    };
    hooks
        .project_files()
        .any(|name| destination::names_our_hooks(&top.join(name)))
}

fn in_project(workspace: &Workspace, audience: Audience) -> Destination<'_> {
    Destination {
        workspace: Some(workspace),
        audience,
    }
}

fn installations<'a>(workspace: &'a Workspace, client: &'static Client) -> Vec<Installation<'a>> {
    let Some(hooks) = &client.hooks else {
        return Vec::new();
    };
    let mut all = Vec::new();
    for name in in_project(workspace, Audience::Team).files_with_our_hooks(client) {
        let is_private = name != hooks.shared_file
            || hooks.personal_file.is_none()
                && workspace
                    .repo
                    .is_ignored(&RepoPath::new(name))
                    .unwrap_or_default();
        let audience = if is_private {
            Audience::Clone
        } else {
            Audience::Team
        };
        all.push(Installation {
            destination: in_project(workspace, audience),
            client,
            hooks,
            name,
        });
    }
    for name in Destination::HOME.files_with_our_hooks(client) {
        all.push(Installation {
            destination: Destination::HOME,
            client,
            hooks,
            name,
        });
    }
    all
}

fn capture(workspace: &Workspace) -> Diagnosis {
    const SUBJECT: &str = "capture";
    match workspace.repo.config().boolean("handoff.capture") {
        Some(true) => Diagnosis::fine(
            SUBJECT,
            "on: prompt hooks keep requests and last answers in this clone",
        ),
        Some(false) => Diagnosis::fine(SUBJECT, "off"),
        None => Diagnosis::note(
            SUBJECT,
            "the request of an agent that crashes is not kept",
            "git config handoff.capture true",
        ),
    }
}

impl Installation<'_> {
    fn shown(&self) -> String {
        match self.destination.workspace {
            Some(_) => self.name.to_owned(),
            None => {
                let path = self.destination.path(self.name).unwrap_or_default();
                let in_home = std::env::home_dir().is_some_and(|home| home.join(self.name) == path);
                if in_home {
                    format!("~/{}", self.name)
                } else {
                    path.display().to_string()
                }
            }
        }
    }

    fn reinstall(&self) -> String {
        let flag = match self.destination.audience {
            Audience::Clone => "",
            Audience::Team => " --team",
            Audience::Machine => " --global",
        };
        format!("git handoff install --agent {}{flag}", self.client.name)
    }

    fn examine(&self, workspace: &Workspace) -> Result<Diagnosis> {
        let subject = self.client.name;
        let shown = self.shown();
        let path = self.destination.path(self.name)?;
        let values = settings::parse(&path)?
            .0
            .to_serde_value()
            .unwrap_or_default();
        let mut installed = Vec::new();
        for event in self.hooks.events {
            let entries = &values["hooks"][event.name];
            if cfg!(windows) && settings::fails_on_windows(entries, self.hooks) {
                let detail = format!(
                    "the hooks in {shown} need a POSIX shell, and {} uses none here",
                    self.client.title
                );
                return Ok(Diagnosis::problem(subject, detail, self.reinstall()));
            } else if settings::calls(entries, event.hook) {
                installed.push(format!(
                    "{}:{}",
                    event.name.to_lowercase(),
                    settings::position_of_ours(entries)
                ));
            } else {
                return Ok(Diagnosis::problem(
                    subject,
                    format!("{shown} lacks our {} hook", event.name),
                    self.reinstall(),
                ));
            }
        }
        if let Some(problem) = self.switched_off(workspace) {
            return Ok(problem);
        }
        let skill = self.destination.path(&setup::skill_name(self.client))?;
        let Some((text, _)) = files::read_text(&skill, MAX_SETTINGS_BYTES)? else {
            return Ok(Diagnosis::problem(
                subject,
                "the skill is missing",
                self.reinstall(),
            ));
        };
        if let Some(problem) = self.approval_problem(workspace, &path, &installed)? {
            return Ok(problem);
        }
        if setup::is_our_skill(&skill) && !text.lines().eq(SKILL.lines()) {
            let detail = format!("hooks in {shown}, and a skill that differs from this version's");
            return Ok(Diagnosis::note(subject, detail, self.reinstall()));
        }
        Ok(Diagnosis::fine(
            subject,
            format!("hooks in {shown}, and the skill"),
        ))
    }

    /// Of the files that have a switch, the most personal one counts.
    fn switched_off(&self, workspace: &Workspace) -> Option<Diagnosis> {
        let project = in_project(workspace, Audience::Team);
        let in_project = self
            .hooks
            .project_files()
            .flat_map(|name| project.path(name));
        let files: Vec<_> = in_project
            .chain(Destination::HOME.path(self.hooks.home_file))
            .collect();
        self.hooks
            .off_switches
            .iter()
            .find_map(|OffSwitch { key, value }| {
                let (file, set_to) = files.iter().find_map(|file| {
                    let values = settings::parse(file).ok()?.0.to_serde_value()?;
                    Some((file, values.pointer(key)?.to_string()))
                })?;
                let name = key[1..].replace('/', ".");
                set_to.contains(value).then(|| {
                    Diagnosis::problem(
                        self.client.name,
                        format!("{name} turns the hooks off"),
                        format!("change it in {}", file.display()),
                    )
                })
            })
    }

    /// Codex skips in silence a hook that is not approved, or has changed since. Only a run shows that it has not.
    fn approval_problem(
        &self,
        workspace: &Workspace,
        file: &Path,
        events: &[String],
    ) -> Result<Option<Diagnosis>> {
        let Some(approvals) = self.hooks.approvals else {
            return Ok(None);
        };
        let Client { name, title, .. } = self.client;
        let home = Destination::HOME.path(&format!(".{name}/"))?;
        // In a linked work tree, Codex reads the main one's file.
        let in_main = self
            .destination
            .workspace
            .and_then(main_work_tree)
            .map(|top| top.join(self.name));
        let file = in_main.as_deref().unwrap_or(file);
        let approved = approved_events(&home.join(approvals), file)?;
        let shown = self.shown();
        if !events.iter().all(|event| approved.contains(event)) {
            let detail =
                format!("the hooks in {shown} are not all approved, and {title} skips such hooks");
            return Ok(Some(Diagnosis::problem(
                name,
                detail,
                format!("start {title} here, and approve them in /hooks"),
            )));
        }
        let last_start = workspace.store.agents().last_start(name);
        if last_start < Some(file.metadata()?.modified()?) {
            let detail = match last_start {
                Some(_) => format!("the hooks in {shown} have not run since it changed"),
                None => format!("the hooks in {shown} have never run in this clone"),
            };
            return Ok(Some(Diagnosis::problem(
                name,
                detail,
                format!("send {title} a prompt here; if this stays, look in /hooks"),
            )));
        }
        Ok(None)
    }
}

/// Returns the approved hooks of one settings file as `EVENT:GROUP:HANDLER`, the event in lower case and without `_`.
fn approved_events(approvals: &Path, settings: &Path) -> Result<Vec<String>> {
    let (text, _) = files::read_text(approvals, MAX_SETTINGS_BYTES)?.unwrap_or_default();
    let config: toml::Table = text
        .parse()
        .with_context(|| format!("cannot parse {}", approvals.display()))?;
    let features = config.get("features");
    if features.and_then(|features| features.get("hooks")?.as_bool()) == Some(false) {
        bail!(
            "features.hooks in {} turns the hooks off",
            approvals.display()
        );
    }
    let states = config
        .get("hooks")
        .and_then(|hooks| hooks.get("state")?.as_table());
    let mut events = Vec::new();
    for (key, state) in states.into_iter().flatten() {
        let is_on = state.get("enabled").and_then(toml::Value::as_bool) != Some(false);
        if let [handler, group, event, file] = key.rsplitn(4, ':').collect::<Vec<_>>()[..]
            && is_on
            && state.get("trusted_hash").is_some()
            && dunce::canonicalize(file).ok() == dunce::canonicalize(settings).ok()
        {
            events.push(format!(
                "{}:{group}:{handler}",
                event.replace('_', "").to_lowercase()
            ));
        }
    }
    Ok(events)
}
