//! The web API of GitHub, Gitea or Forgejo. A token goes only to the API of the remote's own host.

use std::time::Duration;

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use ureq::http::{Method, Request, Response};
use ureq::tls::{RootCerts, TlsConfig};

use super::address::Address;
use crate::git::Repo;
use crate::model::Problem;
use crate::model::text::generated_line;

/// For each request, and for the credential helper.
const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_PAGES: usize = 100;
/// The way out where the tool cannot post.
pub const BY_HAND: &str = "`git handoff show --format pr` prints the text, to paste by hand";

/// Which API a host speaks.
#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    GitHub,
    GitHubEnterprise,
    /// Or Forgejo.
    Gitea,
}

/// One host, and the user's way into it.
pub struct Forge {
    pub flavour: Flavour,
    pub host: String,
    api: String,
    agent: ureq::Agent,
    /// The value of the header. It is never shown or stored.
    authorization: Option<String>,
}

/// What a host said.
pub struct Answer {
    pub status: u16,
    pub body: Value,
    has_next_page: bool,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

impl Forge {
    /// Finds out which API a host speaks, without a token, and then looks for one.
    pub fn connect(repo: &Repo, address: &Address) -> Result<Self> {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange; Cargo.toml says why it is used"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let config = ureq::Agent::config_builder()
            .timeout_global(Some(TIMEOUT))
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent(concat!("git-handoff/", env!("CARGO_PKG_VERSION")))
            .tls_config(
                TlsConfig::builder()
                    .root_certs(RootCerts::PlatformVerifier)
                    .unversioned_rustls_crypto_provider(provider.into())
                    .build(),
            );
        let mut forge = Self {
            flavour: Flavour::GitHub,
            host: address.host.clone(),
            api: format!("https://api.{}", address.host),
            agent: config.build().into(),
            authorization: None,
        };
        if address.host != "github.com" && !address.host.ends_with(".ghe.com") {
            forge.recognise(address)?;
        }
        let names = forge.variables(address);
        forge.authorization = match names.iter().find_map(|name| variable(name)) {
            Some(token) => Some(format!("token {token}")),
            None => forge.ask_the_credential_helper(repo, address),
        };
        if forge.authorization.is_none() {
            bail!(
                Problem::refusal(format!("there is no token for {}", address.host)).hint(format!(
                    "set {}, or give git's credential helper one for {}",
                    names.first().unwrap_or(&""),
                    address.site
                ))
            );
        }
        Ok(forge)
    }

    fn recognise(&mut self, address: &Address) -> Result<()> {
        self.api = format!("{}/api/v3", address.site);
        let response = self.send(Method::GET, &format!("{}/meta", self.api), None)?;
        if response
            .headers()
            .keys()
            .any(|name| name.as_str().starts_with("x-github-"))
        {
            self.flavour = Flavour::GitHubEnterprise;
            return Ok(());
        }
        self.api = format!("{}/api/v1", address.site);
        let Answer { status, body, .. } = self.ask(Method::GET, "/version", None)?;
        // A private Gitea tells not even its version to a stranger.
        if !(body["version"].is_string() || status == 403 && body["message"].is_string()) {
            bail!(
                Problem::refusal(format!("{} is not GitHub, Gitea or Forgejo", address.host))
                    .hint(BY_HAND)
            );
        }
        self.flavour = Flavour::Gitea;
        Ok(())
    }

    /// A token that is meant for github.com must not reach another host that only answers like it.
    fn variables(&self, address: &Address) -> Vec<&'static str> {
        let is_this_site = |url: String| url.trim_end_matches('/') == address.site;
        let is_the_jobs = variable("GITHUB_SERVER_URL").is_some_and(is_this_site);
        let mut names = match self.flavour {
            Flavour::GitHub => vec!["GH_TOKEN"],
            Flavour::GitHubEnterprise => vec!["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
            Flavour::Gitea => vec!["GITEA_TOKEN", "FORGEJO_TOKEN"],
        };
        if self.flavour == Flavour::GitHub || is_the_jobs {
            names.extend(["GH_TOKEN", "GITHUB_TOKEN"]);
        }
        names
    }

    fn ask_the_credential_helper(&self, repo: &Repo, address: &Address) -> Option<String> {
        let ask = repo
            .git(&["credential", "fill"])
            .like_the_user()
            .deadline(Some(TIMEOUT));
        let quiet = ask
            .env("GIT_ASKPASS", "")
            .config("credential.interactive", "false");
        let answer = quiet
            .input(format!("url={}\n\n", address.credential_url))
            .text()
            .ok()?;
        let field = |name: &str| answer.lines().find_map(|line| line.strip_prefix(name));
        let (user, password) = (field("username=")?, field("password=")?);
        Some(match self.flavour {
            // It may be a real password.
            Flavour::Gitea => format!(
                "Basic {}",
                BASE64_STANDARD.encode(format!("{user}:{password}"))
            ),
            Flavour::GitHub | Flavour::GitHubEnterprise => format!("token {password}"),
        })
    }

    fn send(
        &self,
        method: Method,
        url: &str,
        body: Option<&Value>,
    ) -> Result<Response<ureq::Body>> {
        let mut request = Request::builder()
            .method(method)
            .uri(url)
            .header("accept", "application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        let sent = match body {
            Some(body) => self.agent.run(
                request
                    .header("content-type", "application/json")
                    .body(body.to_string())?,
            ),
            None => self.agent.run(request.body(())?),
        };
        sent.map_err(|error| self.unreachable(&error))
    }

    fn unreachable(&self, error: &ureq::Error) -> anyhow::Error {
        let cause = match error {
            ureq::Error::Timeout(_) => format!("no answer in {} seconds", TIMEOUT.as_secs()),
            other => generated_line(&other.to_string(), 200),
        };
        Problem::trouble(format!("cannot reach the API of {}: {cause}", self.host))
            .hint(BY_HAND)
            .into()
    }

    /// Makes one request, whatever its status. A project that was renamed is followed within the API.
    pub fn ask(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Answer> {
        let header = |response: &Response<ureq::Body>, name: &str| {
            response
                .headers()
                .get(name)
                .and_then(|value| value.to_str().ok())
                .unwrap_or_default()
                .to_owned()
        };
        let mut response = self.send(method.clone(), &format!("{}{path}", self.api), body)?;
        let mut moved_to = header(&response, "location");
        if moved_to.starts_with('/')
            && let Some((scheme, _)) = self.api.split_once("://")
        {
            moved_to = format!("{scheme}://{}{moved_to}", self.host);
        }
        if response.status().is_redirection() && moved_to.starts_with(&format!("{}/", self.api)) {
            response = self.send(method, &moved_to, body)?;
        }
        let bytes = response
            .body_mut()
            .read_to_vec()
            .map_err(|error| self.unreachable(&error))?;
        Ok(Answer {
            status: response.status().as_u16(),
            body: serde_json::from_slice(&bytes).unwrap_or_default(),
            has_next_page: header(&response, "link").contains("rel=\"next\""),
        })
    }

    /// As `ask`, for a request that must succeed. `deed` completes "the token may not".
    pub fn demand(
        &self,
        deed: &str,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Answer> {
        let answer = self.ask(method, path, body)?;
        let host = &self.host;
        let mut said = answer.body["message"]
            .as_str()
            .unwrap_or("no reason given")
            .to_owned();
        if let Some((_, token)) = self
            .authorization
            .as_ref()
            .and_then(|value| value.split_once(' '))
        {
            said = said.replace(token, "…");
        }
        let said = generated_line(&said, 200);
        bail!(match answer.status {
            200..300 if !answer.body.is_null() || answer.status == 204 => return Ok(answer),
            401 => Problem::refusal(format!("{host} does not accept the token"))
                .hint("make a new one there; it may have expired"),
            403 | 404 if !said.contains("rate limit") => Problem::refusal(format!(
                "the token may not {deed} on {host}: {said}"
            ))
            .hint("it needs to read the repository, and to write to issues or pull requests"),
            status => Problem::trouble(format!(
                "could not {deed} on {host} (status {status}): {said}"
            ))
            .hint("try again later"),
        })
    }

    /// Pages through a list, and returns its first item that is wanted. `path` ends in `?` or `&`.
    pub fn find(
        &self,
        deed: &str,
        path: &str,
        is_wanted: impl Fn(&Value) -> bool,
    ) -> Result<Option<Value>> {
        for page in 1..=MAX_PAGES {
            let answer = self.demand(
                deed,
                Method::GET,
                &format!("{path}per_page=100&limit=50&page={page}"),
                None,
            )?;
            let found = answer
                .body
                .as_array()
                .into_iter()
                .flatten()
                .find(|item| is_wanted(item));
            if found.is_some() || !answer.has_next_page {
                return Ok(found.cloned());
            }
        }
        bail!(
            Problem::refusal(format!(
                "could not {deed} on {}: the list has over {MAX_PAGES} pages",
                self.host
            ))
            .hint(BY_HAND)
        )
    }
}
