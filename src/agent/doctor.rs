//! Checks the agents' settings that have our hooks.

use super::client::{CLIENTS, Client};
use super::destination::{Destination, SIGNATURE};
use super::settings;
use crate::model::{Audience, Diagnosis};
use crate::session::Workspace;

/// Reports on each client that has our hooks, in the project or for the machine.
pub fn examine(workspace: &Workspace) -> Vec<Diagnosis> {
    let destinations = [
        Destination {
            workspace: Some(workspace),
            audience: Audience::Team,
        },
        Destination {
            workspace: None,
            audience: Audience::Machine,
        },
    ];
    let mut report = Vec::new();
    for client in &CLIENTS {
        for destination in &destinations {
            for name in client.personal_file.into_iter().chain([client.shared_file]) {
                if destination.has_our_hooks(name) {
                    report.push(examine_file(destination, client, name));
                }
            }
        }
    }
    report
}

fn examine_file(destination: &Destination<'_>, client: &Client, name: &str) -> Diagnosis {
    let values = match destination
        .path(name)
        .and_then(|path| settings::parse(&path))
    {
        Ok((root, _)) => root.to_serde_value().unwrap_or_default(),
        Err(error) => return Diagnosis::problem(client.name, error.to_string(), "mend the file"),
    };
    let shown = match destination.workspace {
        Some(_) => name.to_owned(),
        None => format!("~/{name}"),
    };
    let reinstall = format!("git handoff install --agent {}", client.name);
    let has_hook = |event: &str| values["hooks"][event].to_string().contains(SIGNATURE);
    if !has_hook(client.start_event) || !has_hook(client.stop_event) {
        return Diagnosis::problem(
            client.name,
            format!("{shown} has only one of the two hooks"),
            reinstall,
        );
    }
    if !destination
        .path(&settings::skill_name(client))
        .is_ok_and(|skill| skill.exists())
    {
        return Diagnosis::problem(client.name, "the skill is missing", reinstall);
    }
    Diagnosis::fine(client.name, format!("hooks in {shown}, and the skill"))
}
