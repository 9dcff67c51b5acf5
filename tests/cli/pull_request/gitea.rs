//! Against a real Gitea on the loopback interface. `.ci/run` installs it.

use std::net::TcpListener;

use crate::expect::Expect;
use crate::world::World;

/// Stops the server when the test ends.
struct Gitea(World);

impl Drop for Gitea {
    fn drop(&mut self) {
        self.0.attempt("kill \"$(cat ~/gitea.pid)\"");
    }
}

impl Gitea {
    fn start() -> Self {
        let tools = std::env::var("HANDOFF_TEST_TOOLS").expect("HANDOFF_TEST_TOOLS is not set");
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let gitea = Self(World::bare_bones());
        gitea.0.write(
            "../gitea.sh",
            format!("TOOLS='{tools}' PORT={port}\n{}", include_str!("gitea.sh")),
        );
        gitea.sh("start_gitea");
        gitea
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        self.0.out(&format!(". ~/gitea.sh; {script}"))
    }
}

/// One test, since the server takes some seconds to start.
#[test]
#[ignore = "needs Gitea"]
fn a_comment_is_kept_current_on_a_branchs_pull_request_and_on_a_forks() {
    let gitea = Gitea::start();
    gitea.sh(
        r#"api lea POST /user/repos '{"name": "app", "auto_init": true, "default_branch": "main"}'
                api lea POST /repos/lea/app/issues '{"title": "Must stay open"}'
                clone lea lea/app; git switch -qc feat; c one; git push -qu origin feat
                h next 'Fixes #1, ask @ann <!-- shown --> at $5 or $6'; h ask 'Cache it?'"#,
    );
    let refused = gitea
        .0
        .attempt(". ~/gitea.sh; cd ~/lea; h push --pr")
        .exits(1);
    refused
        .stdout_has("Sent to origin")
        .stderr_has("feat has no open pull request");

    // The newest come first, so ours is on the second page.
    gitea.sh(r#"cd ~/lea; api lea POST /repos/lea/app/pulls '{"head": "feat", "base": "main", "title": "Ours"}'
                git push -q origin feat:refs/heads/other1 feat:refs/heads/other2
                for n in 1 2; do api lea POST /repos/lea/app/pulls "{\"head\": \"other$n\", \"base\": \"main\", \"title\": \"Other\"}"; done"#);
    gitea.sh("cd ~/lea; h push --pr").has("Added the comment");
    gitea
        .sh("cd ~/lea; h decide 1 No --why fast --push")
        .has("Updated the comment");
    gitea
        .sh("cd ~/lea; h push --pr")
        .has("The comment is up to date");
    gitea
        .sh("api lea GET /repos/lea/app/issues/2/comments")
        .times("git-handoff --", 1)
        .has("Why: fast (lea)");
    gitea
        .sh("api lea GET /repos/lea/app/issues/1/timeline")
        .lacks("_ref");
    gitea
        .sh("curl -sf $SITE/lea/app/pulls/2")
        .has("&lt;!-- shown --&gt; at $5 or $6")
        .lacks("class=\"mention\"");

    gitea.sh(r#"api ann POST /repos/lea/app/forks '{}'; clone ann ann/app; git switch -qc fix; c two; git push -qu origin fix; h next 'From the fork'
                api ann POST /repos/lea/app/pulls '{"head": "ann:fix", "base": "main", "title": "Fork"}'"#);
    let narrow = gitea.0.attempt(r#". ~/gitea.sh; cd ~/ann; export GITEA_TOKEN="$(token ann narrow read:repository,read:issue)"; h push --pr"#);
    narrow
        .exits(1)
        .stderr_has("the token may not comment on lea/app#5");
    gitea.sh("cd ~/ann; export GITEA_TOKEN=$(cat ~/ann.token); h push --pr; api ann GET /repos/lea/app/issues/5/comments").has("From the fork");
    gitea
        .sh("cd ~/ann; h push --delete; api ann GET /repos/lea/app/issues/5/comments")
        .has("Deleted its comment")
        .lacks("From the fork");
}
