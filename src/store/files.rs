//! Reading with a limit, replacing atomically, and staying inside the work tree.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::access;
use crate::model::text::{self, FileEncoding};
use crate::model::{Problem, RepoPath};

/// Windows refuses a rename while an editor, an indexer or a virus scanner has either file open.
const RENAME_RETRIES: u32 = if cfg!(windows) { 20 } else { 0 };

/// Matches the names of half-written files, as a line of an ignore file.
pub const TEMPORARY_PATTERN: &str = "/.handoff-*.tmp";

/// Returns a file's bytes, or `None` if it does not exist.
pub fn read(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let failed = || format!("cannot read {}", path.display());
    let metadata = match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        found => found.with_context(failed)?,
    };
    if !metadata.is_file() {
        bail!(
            Problem::trouble(format!("{} is not a file", path.display()))
                .hint("move it out of the way")
        );
    }
    if metadata.len() > limit {
        let size = if limit >= 1 << 20 {
            format!("{} MiB", limit >> 20)
        } else {
            format!("{} KiB", limit >> 10)
        };
        bail!(
            Problem::trouble(format!("{} is over the limit of {size}", path.display()))
                .hint("shorten it; it was left as it is")
        );
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)
        .and_then(|mut file| file.read_to_end(&mut bytes))
        .with_context(failed)?;
    Ok(Some(bytes))
}

/// Returns a file's bytes as text, with the encoding to write it back in.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<(String, FileEncoding)> {
    let problem = || {
        Problem::trouble(format!("{} is not UTF-8 or UTF-16 text", path.display()))
            .hint("save it as UTF-8; it was left as it is")
    };
    Ok(text::decode(bytes).ok_or_else(problem)?)
}

/// Reads a text file of at most `limit` bytes, if it exists.
pub fn read_text(path: &Path, limit: u64) -> Result<Option<(String, FileEncoding)>> {
    read(path, limit)?
        .map(|bytes| decode(path, &bytes))
        .transpose()
}

/// New content for a file, complete on disk and not yet in its place.
pub struct Replacement(tempfile::NamedTempFile);

impl Replacement {
    /// Writes the content in `folder`, with the permissions of the file it will replace.
    pub fn prepare(target: &Path, bytes: &[u8], folder: &Path) -> io::Result<Self> {
        let create = |path: &Path| access::create_for(path, target);
        let mut draft = tempfile::Builder::new()
            .prefix(".handoff-")
            .suffix(".tmp")
            .make_in(folder, create)?;
        draft.write_all(bytes)?;
        Ok(Self(draft))
    }

    /// Flushes the content to the disk.
    pub fn sync(&self) -> io::Result<()> {
        self.0.as_file().sync_data()
    }

    /// Renames the file over `target`.
    pub fn put(self, target: &Path) -> io::Result<()> {
        self.put_if(target, || true).map(drop)
    }

    /// As `put`, if `is_wanted` holds just before. Returns whether it did.
    pub fn put_if(self, target: &Path, is_wanted: impl Fn() -> bool) -> io::Result<bool> {
        let mut draft = self.0.into_temp_path();
        let mut retries = RENAME_RETRIES;
        while is_wanted() {
            match fs::rename(&draft, target) {
                Ok(()) => {
                    draft.disable_cleanup(true);
                    return Ok(true);
                }
                Err(error) if retries == 0 || error.kind() == ErrorKind::CrossesDevices => {
                    return Err(error);
                }
                Err(_) => retries -= 1,
            }
            std::thread::sleep(Duration::from_millis(25));
        }
        Ok(false)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Calls `write` with the folder for its half-written file: `scratch`, or the target's own if that fails, as it does
/// on another file system.
pub fn through<T>(
    scratch: Option<&Path>,
    target: &Path,
    write: impl Fn(&Path) -> io::Result<T>,
) -> Result<T> {
    let folder = folder_of(target);
    access::create_folders(folder)
        .and_then(|()| match scratch.map(&write) {
            Some(Ok(written)) => Ok(written),
            Some(Err(_)) | None => write(folder),
        })
        .map_err(|error| cannot_write(&target.display(), error))
}

/// Windows calls it a lack of rights when another program has a file open.
pub fn cannot_write(name: &dyn std::fmt::Display, error: io::Error) -> anyhow::Error {
    const DENIED_OR_IN_USE: [Option<i32>; 2] = [Some(5), Some(32)];
    if cfg!(windows) && DENIED_OR_IN_USE.contains(&error.raw_os_error()) {
        return Problem::trouble(format!("cannot write {name}: {error}"))
            .hint("if another program has it open, close that and run this again")
            .into();
    }
    anyhow::Error::new(error).context(format!("cannot write {name}"))
}

/// Replaces a file so that a reader or a crash sees the old content or the new, never half.
/// For a file in the work tree, use `Store::replace_in_tree`.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_through(None, path, bytes)
}

pub(super) fn replace_through(scratch: Option<&Path>, path: &Path, bytes: &[u8]) -> Result<()> {
    through(scratch, path, |folder| {
        Replacement::prepare(path, bytes, folder)?.put(path)
    })
}

/// Replaces a second copy of something atomically, without the flush that ext4 adds to a rename.
pub fn replace_copy(path: &Path, bytes: &[u8]) -> Result<()> {
    #[cfg(target_os = "linux")]
    if let Ok(new) = Replacement::prepare(path, bytes, path.parent().unwrap_or(path)) {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, new.0.path(), CWD, path, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    replace(path, bytes)
}

/// Writes a small record that can be made anew if it is damaged. It goes in place, padded to its old length, since every
/// commit would feel a new file and its rename.
pub fn overwrite_json(path: &Path, record: &impl serde::Serialize) -> Result<()> {
    let mut json = serde_json::to_vec(record)?;
    let Ok(mut file) = File::options().write(true).open(path) else {
        return replace(path, &json);
    };
    json.resize(json.len().max(file.metadata()?.len() as usize), b' ');
    Ok(file.write_all(&json)?)
}

/// Writes a new file, and returns false if the name is taken.
pub fn create(path: &Path, bytes: &[u8]) -> Result<bool> {
    create_through(None, path, bytes)
}

pub(super) fn create_through(scratch: Option<&Path>, path: &Path, bytes: &[u8]) -> Result<bool> {
    through(scratch, path, |folder| {
        let draft = Replacement::prepare(path, bytes, folder)?;
        match draft.0.persist_noclobber(path) {
            Ok(_) => Ok(true),
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(failed) => Err(failed.error),
        }
    })
}

/// Adds lines to a file. It starts on a fresh line, in case a crash cut the last one short.
pub fn append_lines(path: &Path, lines: &[impl std::fmt::Display]) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let lines: Vec<_> = lines.iter().map(|line| format!("\n{line}")).collect();
    access::create_folders(path.parent().unwrap_or(path))
        .and_then(|()| access::open_to_append(path))
        .and_then(|mut file| file.write_all(lines.concat().as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Removes a file, then each folder above it that this leaves empty, up to `top`.
pub fn remove(path: &Path, top: &Path) -> Result<()> {
    fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    for folder in path.ancestors().skip(1) {
        if folder == top || !folder.starts_with(top) || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}

/// Joins a path to the work tree, refusing one that a symlink could lead elsewhere.
pub fn inside(root: &Path, path: &RepoPath) -> Result<PathBuf> {
    if let Some(link) = path
        .folders()
        .chain([path.clone()])
        .find(|part| root.join(part.to_path()).is_symlink())
    {
        bail!(
            Problem::trouble(format!(
                "{link} is a symlink, and could lead out of the work tree"
            ))
            .hint("replace it with a real file or folder, or choose another path")
        );
    }
    Ok(root.join(path.to_path()))
}

/// Returns a path in the letter case that it has on disk, as far as it exists there.
pub fn as_spelled_on_disk(root: &Path, path: &RepoPath) -> RepoPath {
    let mut folder = root.to_owned();
    let mut parts = Vec::new();
    for part in path.to_string().split('/') {
        let mut names = names_in(&folder);
        names.retain(|name| name.to_lowercase() == part.to_lowercase());
        let spelled = match names.as_slice() {
            [only] => only.clone(),
            _ => part.to_owned(),
        };
        folder.push(&spelled);
        parts.push(spelled);
    }
    RepoPath::new(parts.join("/"))
}

/// Returns a text that changes when a file is written, or a folder's entries are.
pub fn version_of(path: &Path) -> String {
    let found = fs::metadata(path).ok();
    format!(
        "{:?}",
        found.map(|found| (found.len(), found.modified().ok()))
    )
}

/// Returns the names in a folder, sorted. A missing folder is empty.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.sort();
    names
}

/// Tells whether this user may add and remove files in a folder.
pub fn is_writable(folder: &Path) -> bool {
    #[cfg(unix)]
    return rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok();
    #[cfg(not(unix))]
    return folder.is_dir();
}

/// Tells whether git would run the file as a hook.
pub fn is_executable(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o100 != 0;
    #[cfg(not(unix))]
    return metadata.is_file();
}

/// Lets everyone who may read the file run it.
#[cfg(unix)]
pub fn make_executable(path: &Path) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(path)?.permissions().mode();
    fs::set_permissions(path, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))?;
    Ok(())
}

/// Does nothing, since Windows has no such permission.
#[cfg(not(unix))]
pub fn make_executable(_: &Path) -> Result<()> {
    Ok(())
}
