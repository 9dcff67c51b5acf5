//! Collects the secrets that a command can read, so that its recorded output holds none.

use anyhow::Result;

use crate::facts::MAX_READ_BYTES;
use crate::git::{Repo, records};
use crate::model::RepoPath;
use crate::secrets;
use crate::store::files;

/// Returns the secrets in a command's words, in the environment, and in the `.env` files that git does not track.
pub fn secrets_for(repo: &Repo, words: &[String]) -> Vec<String> {
    let mut values = secrets::secret_arguments(words);
    for (name, value) in std::env::vars_os() {
        values.extend(secrets::secret_values(
            &name.to_string_lossy(),
            &value.to_string_lossy(),
        ));
    }
    // A file that cannot be listed or read is no reason to keep a check from running.
    for path in dotenv_files(repo).unwrap_or_default() {
        if let Ok(Some((text, _))) =
            files::read_text(&repo.root.join(path.to_path()), MAX_READ_BYTES)
        {
            values.extend(secrets::secrets_in_dotenv(&text));
        }
    }
    values.sort();
    values.dedup();
    values
}

fn dotenv_files(repo: &Repo) -> Result<Vec<RepoPath>> {
    let mut paths = Vec::new();
    // `--directory` keeps git out of folders that are ignored whole, such as those of dependencies.
    for options in [&["--ignored", "--directory"][..], &[]] {
        let args = [
            &["ls-files", "-z", "--others", "--exclude-standard"],
            options,
        ]
        .concat();
        paths.extend(
            records(&repo.git(&args).bytes()?)
                .map(RepoPath::new)
                .filter(is_dotenv),
        );
    }
    Ok(paths)
}

fn is_dotenv(path: &RepoPath) -> bool {
    let name = path.file_name().to_ascii_lowercase();
    name.starts_with(b".env") || name.ends_with(b".env")
}
