//! What a client cannot do with an installation, and the way round.

use super::client::{Client, Gap};
use super::destination::Destination;
use crate::model::Audience;

/// One such thing.
pub(super) struct Limit {
    pub what: String,
    pub way_round: String,
}

/// Returns the limits of a client that has our hooks for these audiences.
pub(super) fn limits(client: &Client, audiences: &[Audience]) -> Vec<Limit> {
    let has = |audience| audiences.contains(&audience);
    let install = format!("git handoff install --agent {}", client.name);
    let mut limits = Vec::new();
    let mut places = Vec::new();
    for gap in client.hooks.iter().flat_map(|hooks| hooks.gaps) {
        match gap {
            Gap::Other { what, way_round } => limits.push(Limit {
                what: format!("{} {what}", client.title),
                way_round: (*way_round).to_owned(),
            }),
            _ if has(Audience::Machine) => {}
            Gap::Subfolder => places.push("a subfolder"),
            Gap::LinkedWorkTree if !has(Audience::Team) => places.push("a linked work tree"),
            Gap::SubfolderOfTeam if !has(Audience::Clone) => limits.push(Limit {
                what: format!(
                    "{} does not load the team's hooks in a subfolder",
                    client.title
                ),
                way_round: install.clone(),
            }),
            Gap::LinkedWorkTree | Gap::SubfolderOfTeam => {}
        }
    }
    if !places.is_empty() {
        limits.push(Limit {
            what: format!(
                "{} does not load these hooks in {}",
                client.title,
                places.join(" or ")
            ),
            way_round: format!("{install} --global && git config handoff.enabled true"),
        });
    }
    limits
}

/// Returns what `install` says of a client.
pub fn remarks(destination: &Destination<'_>, client: &Client) -> Vec<String> {
    let mut audiences = vec![destination.audience];
    if !Destination::HOME.files_with_our_hooks(client).is_empty() {
        audiences.push(Audience::Machine);
    }
    let mut remarks = vec![client.approval.to_owned()];
    for Limit { what, way_round } in limits(client, &audiences) {
        remarks.push(format!("{what}. The way round: {way_round}"));
    }
    remarks
}
