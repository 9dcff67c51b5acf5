//! Against a stand-in for a GitHub Enterprise host, written from GitHub's REST reference.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::expect::Expect;
use crate::world::World;

const TOKEN: &str = "export GH_ENTERPRISE_TOKEN=right; ";

/// `ann/app` is a fork of `acme/app`, whose pull request 7 is from its branch `feat/x`. A page has one item.
#[derive(Default)]
struct Hub {
    comments: Vec<Value>,
    is_closed: bool,
    may_not_write: bool,
    is_a_job: bool,
    moved_to: Option<String>,
    tokens_seen: Vec<String>,
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).unwrap()
}

impl Hub {
    fn serve(&mut self, mut request: Request) {
        let token = request
            .headers()
            .iter()
            .find(|header| header.field.equiv("authorization"))
            .map(|header| header.value.to_string());
        self.tokens_seen.extend(token.clone());
        let sent: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let url = request.url().trim_start_matches("/api/v3").to_owned();
        let (status, mut body) = match token.as_deref() {
            Some("token right") => self.answer(request.method().as_str(), &url, &sent),
            _ => (401, json!({"message": "Bad credentials"})),
        };
        let mut headers = vec![header("x-github-enterprise-version", "3.17.0")];
        if let Some(all) = body.as_array().cloned() {
            let page: usize = url.rsplit_once("&page=").unwrap().1.parse().unwrap();
            headers.extend((page < all.len()).then(|| header("link", "<elsewhere>; rel=\"next\"")));
            body = all.into_iter().skip(page - 1).take(1).collect();
        }
        headers.extend(self.moved_to.iter().map(|url| header("location", url)));
        let mut response = Response::from_string(body.to_string()).with_status_code(status);
        for header in headers {
            response.add_header(header);
        }
        request.respond(response).unwrap();
    }

    fn answer(&mut self, method: &str, url: &str, sent: &Value) -> (u16, Value) {
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let id = path
            .strip_prefix("/repos/acme/app/issues/comments/")
            .and_then(|id| id.parse::<u64>().ok());
        let at = self
            .comments
            .iter()
            .position(|comment| comment["id"].as_u64() == id);
        let forbidden = (
            403,
            json!({"message": "Resource not accessible by integration"}),
        );
        let body = match (method, path, at) {
            _ if self.moved_to.is_some() => return (301, json!({"message": "Moved Permanently"})),
            ("POST" | "PATCH", ..) if self.may_not_write => return forbidden,
            ("POST" | "PATCH", ..) if sent["body"].as_str().unwrap().chars().count() > 65_536 => {
                return (422, json!({"message": "Validation Failed"}));
            }
            ("GET", "/user", _) if self.is_a_job => return forbidden,
            ("GET", "/user", _) => json!({"id": 1, "login": "ann"}),
            ("GET", "/repos/ann/app", _) => {
                json!({"id": 2, "full_name": "ann/app", "owner": {"login": "ann"}, "parent": {"full_name": "acme/app"}})
            }
            ("GET", "/repos/acme/app/pulls", _)
                if !self.is_closed && query.contains("head=ann%3Afeat%2Fx") =>
            {
                json!([{"number": 7, "head": {"ref": "feat/x", "repo": {"id": 2}}}])
            }
            ("GET", "/repos/acme/app/pulls" | "/repos/ann/app/pulls", _) => json!([]),
            ("GET", "/repos/acme/app/pulls/7", _) => {
                json!({"state": if self.is_closed { "closed" } else { "open" }})
            }
            ("GET", "/repos/acme/app/issues/7/comments", _) => self.comments.clone().into(),
            ("POST", "/repos/acme/app/issues/7/comments", _) => {
                let login = if self.is_a_job {
                    "github-actions[bot]"
                } else {
                    "ann"
                };
                let comment = json!({"id": 100 + self.comments.len(), "body": sent["body"], "user": {"id": 1, "login": login}, "html_url": "URL"});
                self.comments.push(comment.clone());
                return (201, comment);
            }
            ("GET", _, Some(at)) => self.comments[at].clone(),
            ("PATCH", _, Some(at)) => {
                self.comments[at]["body"] = sent["body"].clone();
                self.comments[at].clone()
            }
            ("DELETE", _, Some(at)) => {
                self.comments.remove(at);
                return (204, Value::Null);
            }
            _ => return (404, json!({"message": "Not Found"})),
        };
        (200, body)
    }
}

struct Scene {
    w: World,
    hub: Arc<Mutex<Hub>>,
    site: String,
}

impl Scene {
    /// Git's own traffic goes to the repository on the disk, and the remote keeps its address.
    fn new() -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let site = format!("http://{}", server.server_addr());
        let hub = Arc::new(Mutex::new(Hub::default()));
        let served = Arc::clone(&hub);
        std::thread::spawn(move || {
            server
                .incoming_requests()
                .for_each(|request| served.lock().unwrap().serve(request))
        });
        let w = World::new();
        w.script("../bin/git-remote-disk", "read -r _; printf 'connect\\n\\n'; read -r _ service; echo; exec git \"${service#git-}\" ~/origin.git");
        w.sh(&format!(
            "git remote set-url origin {site}/ann/app.git; git config remote.origin.vcs disk
                       git switch -qc feat/x; c one; h next 'Measure it'; git push -qu origin HEAD"
        ));
        Self { w, hub, site }
    }

    fn sh(&self, script: &str) -> crate::expect::Ran {
        self.w.sh(&format!("{TOKEN}{script}"))
    }

    fn refusal(&self, variable: &str) -> crate::expect::Ran {
        self.w
            .attempt(&format!("{variable} h push --pr"))
            .exits(1)
            .stdout_has("Sent to origin")
    }

    fn hub(&self) -> std::sync::MutexGuard<'_, Hub> {
        self.hub.lock().unwrap()
    }

    fn bodies(&self) -> Vec<String> {
        self.hub()
            .comments
            .iter()
            .map(|comment| comment["body"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    fn only_body(&self) -> String {
        let [body] = self.bodies().try_into().unwrap();
        body
    }
}

#[test]
fn a_forks_pull_request_gets_one_comment_that_later_pushes_edit() {
    let scene = Scene::new();
    scene.sh("h push --pr").stdout_has("Added the comment");
    scene
        .sh("h push --pr")
        .stdout_has("The comment is up to date");
    scene
        .sh("h ask 'Cache it?' --push")
        .stdout_has("Updated the comment");
    scene.only_body().has("Measure it").has("Cache it?");
    scene.w.sh("! grep -r right .git/handoff memory");
}

#[test]
fn anothers_comment_with_the_mark_is_left_alone_and_ours_is_found_on_a_later_page() {
    let scene = Scene::new();
    scene
        .hub()
        .comments
        .push(json!({"id": 1, "body": "<!-- git-handoff -->\nBen's", "user": {"id": 9}}));
    scene.sh("h push --pr; rm .git/handoff/branches/*/comment.json; h next More; h push --pr");
    let [theirs, ours] = scene.bodies().try_into().unwrap();
    theirs.has("Ben's");
    ours.has("More");
}

#[test]
fn a_job_finds_its_comment_without_asking_who_it_is() {
    let scene = Scene::new();
    scene.hub().is_a_job = true;
    let job = format!(
        "export GITHUB_ACTIONS=true GITHUB_SERVER_URL={} GITHUB_TOKEN=right",
        scene.site
    );
    scene.w.sh(&format!(
        "{job}; h push --pr; rm .git/handoff/branches/*/comment.json; h next More; h push --pr"
    ));
    scene.only_body().has("More");
}

#[test]
fn a_token_for_github_com_goes_to_no_other_host() {
    let scene = Scene::new();
    scene
        .refusal("export GH_TOKEN=right GITHUB_TOKEN=right;")
        .stderr_has("there is no token")
        .stderr_has("GH_ENTERPRISE_TOKEN");
    assert!(scene.hub().tokens_seen.is_empty());
}

#[test]
fn a_redirect_to_another_host_is_not_followed() {
    let (scene, other) = (Scene::new(), Scene::new());
    scene.hub().moved_to = Some(format!("{}/api/v3/repos/ann/app", other.site));
    scene
        .w
        .attempt(&format!("{TOKEN}h push --pr"))
        .exits(2)
        .stderr_has("301");
    assert!(other.hub().tokens_seen.is_empty());
}

#[test]
fn the_credential_helper_gives_the_token() {
    let scene = Scene::new();
    scene.w.sh("git config credential.helper '!f() { echo username=ann; echo password=right; }; f'; h push --pr");
    scene.only_body().has("Measure it");
}

#[test]
fn a_wrong_token_is_named_and_not_printed() {
    Scene::new()
        .refusal("export GH_ENTERPRISE_TOKEN=stale;")
        .stderr_has("does not accept the token")
        .lacks("stale");
}

#[test]
fn a_missing_permission_is_named() {
    let scene = Scene::new();
    scene.hub().may_not_write = true;
    scene
        .refusal(TOKEN)
        .stderr_has("the token may not comment on acme/app#7");
}

#[test]
fn a_missing_pull_request_is_named() {
    let scene = Scene::new();
    scene.hub().is_closed = true;
    scene
        .refusal(TOKEN)
        .stderr_has("feat/x has no open pull request");
}

#[test]
fn a_later_push_succeeds_without_a_token_and_says_so() {
    let scene = Scene::new();
    scene.sh("h push --pr");
    scene
        .w
        .sh("h next More; h push")
        .stderr_has("the comment on the pull request was not updated");
}

#[test]
fn a_deleted_comment_stays_deleted() {
    let scene = Scene::new();
    scene.sh("h push --pr");
    scene.hub().comments.clear();
    scene.sh("h next More; h push").lacks("comment");
    assert!(scene.bodies().is_empty());
}

#[test]
fn a_withdrawal_takes_the_comment_too() {
    let scene = Scene::new();
    scene
        .sh("h push --pr; h push --delete")
        .stdout_has("Deleted its comment");
    assert!(scene.bodies().is_empty());
}

#[test]
fn automatic_sync_edits_it_with_only_what_the_remote_has() {
    let scene = Scene::new();
    scene.sh("h push --pr; h install --sync; c Published; h next More; git push -q");
    scene.w.wait_for_background();
    scene.only_body().has("More").has("Published");
}

#[test]
fn a_long_handoff_is_cut_to_fit_and_keeps_every_section() {
    let scene = Scene::new();
    let decisions: String = (0..400)
        .map(|n| format!("- Choice {n} {}\n", "and so on ".repeat(20)))
        .collect();
    scene.w.write(
        "memory/HANDOFF.md",
        format!("{}\n## Decisions\n\n{decisions}", scene.w.file()),
    );
    scene.sh("h push --pr");
    scene
        .only_body()
        .has("Choice 1 ")
        .has("has the rest")
        .has("Measure it");
}
