//! `push --pr`: keeps one comment on the branch's open pull request current.

mod address;
mod forge;

use anyhow::{Result, bail};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use ureq::http::Method;

use super::audience;
use super::options::{Occasion, PushOptions};
use super::remote::Remote;
use crate::export::{self, pull_request};
use crate::handoffs::shared::Shared;
use crate::model::Problem;
use crate::model::text::{generated_line, one_line, printable};
use crate::render;
use crate::session::{Target, lint};
use crate::store::PostedComment;
use address::Address;
use forge::{BY_HAND, Flavour, Forge};

/// Opens the comment, and is how it is known again.
const MARK: &str = "<!-- git-handoff -->";
const FOOTER: &str = "<sub>Kept current by <code>git handoff push</code>. Edits to this comment are overwritten.</sub>";
/// GitHub takes 65,536 characters.
const MAX_BYTES: usize = 60_000;

/// What became of the comment.
pub enum Posted {
    Added(String),
    Edited(String),
    Unchanged(String),
}

/// A branch's place on a code host.
struct Site<'a> {
    remote: Remote<'a>,
    address: Address,
    forge: Forge,
}

/// An open pull request.
struct PullRequest {
    /// The project that it asks to be merged into, as `OWNER/NAME`.
    project: String,
    number: u64,
}

/// Returns the comment that a push would post.
pub fn preview(target: &Target<'_>, options: &PushOptions<'_>) -> Result<String> {
    let remote = Remote::choose(target.clone(), options.remote, options.deadline)?;
    text(&remote, &[remote.host.shown_name()], options.occasion)
}

/// Adds the comment, or edits it. The handoff has just been pushed.
pub fn post(target: &Target<'_>, options: &PushOptions<'_>) -> Result<Posted> {
    let site = Site::open(Remote::choose(
        target.clone(),
        options.remote,
        options.deadline,
    )?)?;
    let Some(request) = site.find_request()? else {
        bail!(
            Problem::refusal(format!(
                "{} has no open pull request on {}",
                one_line(&site.remote.branch(), 100),
                site.address.host
            ))
            .hint("open one, and run this again")
        );
    };
    site.write(&request, site.find_comment(&request)?, options.occasion)
}

/// Edits the comment if this clone has posted one. One that was deleted, or whose pull request has closed, is let go.
pub fn follow(target: &Target<'_>, options: &PushOptions<'_>) -> Result<Option<Posted>> {
    let Some((site, request, id)) = earlier(target, options)? else {
        return Ok(None);
    };
    let PullRequest { project, number } = &request;
    let pull = site.forge.demand(
        "read the pull request",
        Method::GET,
        &format!("/repos/{project}/pulls/{number}"),
        None,
    )?;
    let comment = site
        .forge
        .ask(Method::GET, &comment_path(&request, id), None)?;
    // Gitea answers 204 for a comment that is no plain one any more.
    if pull.body["state"] != "open" || matches!(comment.status, 204 | 404) {
        target.dir().set_comment(None)?;
        return Ok(None);
    }
    site.write(
        &request,
        Some(json!({"id": id, "body": comment.body["body"], "html_url": comment.body["html_url"]})),
        options.occasion,
    )
    .map(Some)
}

/// Deletes the comment that this clone has posted, and tells whether there was one.
pub fn withdraw(target: &Target<'_>, options: &PushOptions<'_>) -> Result<bool> {
    let Some((site, request, id)) = earlier(target, options)? else {
        return Ok(false);
    };
    let path = comment_path(&request, id);
    let is_there = site.forge.ask(Method::GET, &path, None)?.status != 404;
    if is_there {
        site.forge
            .demand("delete the comment", Method::DELETE, &path, None)?;
    }
    target.dir().set_comment(None)?;
    Ok(is_there)
}

fn earlier<'a>(
    target: &Target<'a>,
    options: &PushOptions<'_>,
) -> Result<Option<(Site<'a>, PullRequest, u64)>> {
    let Some(PostedComment {
        site,
        head,
        project,
        number,
        id,
    }) = target.dir().comment()
    else {
        return Ok(None);
    };
    let remote = Remote::choose(target.clone(), options.remote, options.deadline)?;
    let address = Address::of(&target.workspace.repo, &remote.host.address)?;
    if address.is_none_or(|address| address.site != site || address.project != head) {
        return Ok(None);
    }
    Ok(Some((
        Site::open(remote)?,
        PullRequest { project, number },
        id,
    )))
}

fn comment_path(request: &PullRequest, id: u64) -> String {
    format!("/repos/{}/issues/comments/{id}", request.project)
}

/// Renders the view that the push itself has sent. `remotes` are those whose notes its readers can see.
fn text(remote: &Remote<'_>, remotes: &[String], occasion: Occasion) -> Result<String> {
    let workspace = remote.target.workspace;
    let ours = remote.target.read()?;
    let shared = Shared::with(&remote.target.dir(), &remote.place())?;
    let theirs = shared.and_then(|shared| remote.open(shared.pushed).ok());
    let audience = audience::of(remote, &ours, occasion, theirs.as_ref())?;
    let view = pull_request::view(workspace, ours, &audience)?;
    let earlier = pull_request::earlier_reasons(
        workspace,
        &view,
        &Vec::from_iter(remotes.iter().map(String::as_str)),
    )?;
    let view = view.masked();
    let text = workspace.templates()?.format(
        export::PULL_REQUEST,
        &view.view(workspace.settings.language),
        earlier,
    )?;
    lint::refuse_secrets("the comment", &text, "posted")?;
    let more = format!(
        "… `git handoff show {}` has the rest.",
        one_line(&remote.branch(), 100).replace('`', "")
    );
    let fitted = render::forge::fit(&render::forge::defuse(&printable(&text)), MAX_BYTES, &more);
    // A document's headings would shout in a conversation.
    let smaller = format!("\n{}", fitted.trim_end())
        .replace("\n## ", "\n#### ")
        .replace("\n# ", "\n### ");
    Ok(format!("{MARK}{smaller}\n\n{FOOTER}"))
}

impl<'a> Site<'a> {
    fn open(remote: Remote<'a>) -> Result<Self> {
        let repo = &remote.target.workspace.repo;
        let Some(address) = Address::of(repo, &remote.host.address)? else {
            bail!(
                Problem::refusal(format!(
                    "{} is not on GitHub, Gitea or Forgejo",
                    remote.host.shown_name()
                ))
                .hint(BY_HAND)
            );
        };
        Ok(Self {
            forge: Forge::connect(repo, &address)?,
            remote,
            address,
        })
    }

    /// Looks in the project that the remote's was forked from, and in its own.
    fn find_request(&self) -> Result<Option<PullRequest>> {
        let own = &self.address.project;
        let about = self
            .forge
            .demand(
                &format!("read {own}"),
                Method::GET,
                &format!("/repos/{own}"),
                None,
            )?
            .body;
        let mut projects = Vec::from_iter(
            [&about["parent"], &about["source"], &about]
                .iter()
                .filter_map(|project| project["full_name"].as_str()),
        );
        projects.dedup();
        let branch = self.remote.branch();
        let is_ours = |pull: &Value| {
            pull["head"]["ref"] == branch.as_str() && pull["head"]["repo"]["id"] == about["id"]
        };
        let mut query = "state=open&".to_owned();
        if self.forge.flavour != Flavour::Gitea {
            let head = format!(
                "{}:{branch}",
                about["owner"]["login"].as_str().unwrap_or_default()
            );
            query.push_str(&format!(
                "head={}&",
                utf8_percent_encode(&head, NON_ALPHANUMERIC)
            ));
        }
        let mut outcome = Ok(None);
        for project in projects {
            let deed = format!("list the pull requests of {project}");
            match self
                .forge
                .find(&deed, &format!("/repos/{project}/pulls?{query}"), is_ours)
            {
                Ok(None) => {}
                Ok(Some(pull)) => {
                    return Ok(pull["number"].as_u64().map(|number| PullRequest {
                        project: project.to_owned(),
                        number,
                    }));
                }
                // A project that refuses must not hide the pull request of another.
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    /// Anyone can type the mark, so the comment must also be this user's.
    fn find_comment(&self, PullRequest { project, number }: &PullRequest) -> Result<Option<Value>> {
        // The token of a job, or one with few scopes, may not ask whose it is.
        let user = self.forge.ask(Method::GET, "/user", None)?.body["id"].as_i64();
        let posted = self
            .remote
            .target
            .dir()
            .comment()
            .filter(|posted| posted.site == self.address.site);
        let is_ours = |comment: &Value| {
            let is_the_users = match user {
                Some(user) => comment["user"]["id"] == user,
                None => {
                    posted
                        .as_ref()
                        .is_some_and(|posted| comment["id"] == posted.id)
                        || is_a_job() && comment["user"]["login"] == "github-actions[bot]"
                }
            };
            is_the_users
                && comment["body"]
                    .as_str()
                    .is_some_and(|body| body.starts_with(MARK))
        };
        self.forge.find(
            "read the comments",
            &format!("/repos/{project}/issues/{number}/comments?"),
            is_ours,
        )
    }

    /// Returns the remote that the branch is pushed to, and any that is the pull request's project.
    fn remotes_of(&self, request: &PullRequest) -> Result<Vec<String>> {
        let repo = &self.remote.target.workspace.repo;
        let mut names = vec![self.remote.host.shown_name()];
        for name in repo.remotes() {
            let is_its = |other: Address| {
                other.site == self.address.site
                    && other.project.eq_ignore_ascii_case(&request.project)
            };
            if Address::of(repo, name)?.is_some_and(is_its) {
                names.push(name.to_owned());
            }
        }
        Ok(names)
    }

    fn write(
        &self,
        request: &PullRequest,
        comment: Option<Value>,
        occasion: Occasion,
    ) -> Result<Posted> {
        let PullRequest { project, number } = request;
        let text = text(&self.remote, &self.remotes_of(request)?, occasion)?;
        let body = json!({"body": text});
        let (written, outcome): (_, fn(String) -> Posted) = match comment {
            Some(comment) if comment["body"] == text.as_str() => (comment, Posted::Unchanged),
            Some(comment) => {
                let path = comment_path(request, comment["id"].as_u64().unwrap_or_default());
                (
                    self.forge
                        .demand("edit the comment", Method::PATCH, &path, Some(&body))?
                        .body,
                    Posted::Edited,
                )
            }
            None => {
                let path = format!("/repos/{project}/issues/{number}/comments");
                (
                    self.forge
                        .demand(
                            &format!("comment on {project}#{number}"),
                            Method::POST,
                            &path,
                            Some(&body),
                        )?
                        .body,
                    Posted::Added,
                )
            }
        };
        let posted = written["id"].as_u64().map(|id| PostedComment {
            site: self.address.site.clone(),
            head: self.address.project.clone(),
            project: project.clone(),
            number: *number,
            id,
        });
        self.remote.target.dir().set_comment(posted.as_ref())?;
        Ok(outcome(generated_line(
            written["html_url"].as_str().unwrap_or(project),
            300,
        )))
    }
}

fn is_a_job() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some()
}
