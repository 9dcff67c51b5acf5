//! Where a remote's project is on the web. Only git's configuration is asked, and no file of the repository.

use anyhow::Result;
use gix::url::Scheme;

use crate::git::Repo;

/// A project on a code host.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// The scheme, the host and any port, and the folder that the site is in.
    pub site: String,
    /// The host and any port.
    pub host: String,
    /// `OWNER/NAME`
    pub project: String,
    /// What to ask git's credential helper about. It may hold a password.
    pub credential_url: String,
}

impl Address {
    /// Returns that of a remote's name or a URL. `None` if it is not on the web.
    pub fn of(repo: &Repo, remote: &str) -> Result<Option<Self>> {
        Ok(Self::parse(
            &repo.git(&["ls-remote", "--get-url", remote]).text()?,
        ))
    }

    fn parse(text: &str) -> Option<Self> {
        let url = gix::url::parse(text).ok()?;
        let mut host = url.host()?.to_lowercase();
        let scheme = match url.scheme {
            Scheme::Http => "http",
            Scheme::Https | Scheme::Ssh => "https",
            _ => return None,
        };
        match url.port {
            _ if host == "ssh.github.com" || host == "www.github.com" => {
                host = "github.com".to_owned()
            }
            Some(port) if url.scheme != Scheme::Ssh => host = format!("{host}:{port}"),
            _ => {}
        }
        let path = url.path.to_string();
        let mut parts = path
            .trim_matches('/')
            .trim_end_matches(".git")
            .rsplitn(3, '/');
        let (name, owner) = (parts.next()?, parts.next()?);
        let folder = parts
            .next()
            .map(|folder| format!("/{folder}"))
            .unwrap_or_default();
        let site = format!("{scheme}://{host}{folder}");
        let project = format!("{owner}/{name}");
        let credential_url = if url.scheme == Scheme::Ssh {
            format!("{site}/{project}")
        } else {
            text.to_owned()
        };
        Some(Self {
            site,
            host,
            project,
            credential_url,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_remote_names_its_site() {
        for (url, site) in [
            ("git@GitHub.com:acme/app.git", "https://github.com"),
            (
                "ssh://git@ssh.github.com:443/acme/app",
                "https://github.com",
            ),
            (
                "ssh://git@code.example.com:2222/acme/app.git",
                "https://code.example.com",
            ),
            (
                "https://ann:word@example.com:3000/git/acme/app.git/",
                "https://example.com:3000/git",
            ),
        ] {
            let address = Address::parse(url).unwrap();
            assert_eq!(
                [address.site.as_str(), &address.project],
                [site, "acme/app"]
            );
        }
        assert_eq!(Address::parse("../acme/app.git"), None);
    }
}
