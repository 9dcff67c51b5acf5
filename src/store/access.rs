//! Who may use the files and folders that the tool makes: whoever may use the folder that they are in.
//!
//! What root makes goes to that folder's owner, who would otherwise be locked out after one run in a container. In a
//! store that `core.sharedRepository` has opened, the group's and others' rights pass on too. Elsewhere the umask holds.
//! None of this can be had on every file system, and the file is of use without it.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

/// Makes a folder, and any above it that is missing.
pub fn create_folders(folder: &Path) -> io::Result<()> {
    if folder.as_os_str().is_empty() || folder.is_dir() {
        return Ok(());
    }
    let above = folder.parent().unwrap_or(folder);
    create_folders(above)?;
    match fs::create_dir(folder) {
        Ok(()) => {
            if let Ok(made) = open_folder(folder) {
                inherit(&made, above);
            }
            Ok(())
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists && folder.is_dir() => Ok(()),
        Err(error) => Err(error),
    }
}

/// Opens a file to read it and add to it, and makes it if it is missing.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    let open = |is_new| {
        File::options()
            .read(true)
            .append(true)
            .create_new(is_new)
            .open(path)
    };
    match open(false) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        opened => return opened,
    }
    let folder = path.parent().unwrap_or(path);
    match open(true) {
        Ok(made) => {
            inherit(&made, folder);
            Ok(made)
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => open(false),
        Err(error) => Err(error),
    }
}

/// Makes the file at `path` that is to take the place of `target`, with the owner and the permissions that that has.
pub fn create_for(path: &Path, target: &Path) -> io::Result<File> {
    let original = fs::metadata(target).ok();
    let mut options = File::options();
    // Where permissions cannot be changed later, a private file must not become readable.
    #[cfg(unix)]
    if let Some(original) = &original {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, unix::mode_of(original));
    }
    let made = options.write(true).create_new(true).open(path)?;
    match original {
        Some(original) => {
            give_to_owner_of(&made, &original);
            let _ = made.set_permissions(original.permissions());
        }
        None => inherit(&made, target.parent().unwrap_or(target)),
    }
    Ok(made)
}

#[cfg(unix)]
pub use unix::share;
#[cfg(unix)]
use unix::{give_to_owner_of, inherit, open_folder};

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    use rustix::fs::{Mode, OFlags};

    use super::*;

    const PASSES_ON_GROUP: u32 = 0o2000;
    /// A file at the top of a store that is shared.
    const MARK: &str = "shared-with-the-group";

    pub fn mode_of(file: &Metadata) -> u32 {
        file.mode() & 0o7777
    }

    /// Never through a symlink, which someone may have put in the place of what root has just made.
    pub fn open_folder(path: &Path) -> io::Result<File> {
        Ok(rustix::fs::open(
            path,
            OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC,
            Mode::empty(),
        )?
        .into())
    }

    pub fn give_to_owner_of(made: &File, other: &Metadata) {
        if other.uid() != 0 && rustix::process::geteuid().is_root() {
            let _ = fchown(made, Some(other.uid()), Some(other.gid()));
        }
    }

    pub fn inherit(made: &File, folder: &Path) {
        let is_shared = || {
            folder
                .ancestors()
                .take(4)
                .any(|above| above.ends_with("handoff") && above.join(MARK).exists())
        };
        let Ok(folder) = fs::metadata(folder) else {
            return;
        };
        give_to_owner_of(made, &folder);
        if folder.mode() & PASSES_ON_GROUP != 0 && is_shared() {
            widen(made, folder.mode() & 0o066);
        }
    }

    /// Adds rights to read and write, and for a folder those to enter it and to pass on its group.
    fn widen(file: &File, rights: u32) {
        let Ok(now) = file.metadata() else { return };
        let of_a_folder = if now.is_dir() {
            PASSES_ON_GROUP | (rights & 0o044) >> 2
        } else {
            0
        };
        let mode = mode_of(&now) | rights | of_a_folder;
        if mode != mode_of(&now) {
            let _ = file.set_permissions(fs::Permissions::from_mode(mode));
        }
    }

    /// Gives the group and others these rights to a folder and all in it, unless the folder has them.
    pub fn share(folder: &Path, rights: u32) {
        let wanted = PASSES_ON_GROUP | rights;
        let mark = folder.join(MARK);
        if mark.exists() && fs::metadata(folder).is_ok_and(|now| now.mode() & wanted == wanted) {
            return;
        }
        let _ = open_to_append(&mark);
        for entry in ignore::WalkBuilder::new(folder)
            .standard_filters(false)
            .build()
            .flatten()
        {
            if let Ok(file) = rustix::fs::open(
                entry.path(),
                OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC,
                Mode::empty(),
            ) {
                widen(&file.into(), rights);
            }
        }
    }
}

#[cfg(not(unix))]
pub use other::share;
#[cfg(not(unix))]
use other::{give_to_owner_of, inherit, open_folder};

/// Windows passes on a folder's rights by itself.
#[cfg(not(unix))]
mod other {
    use super::*;

    pub fn open_folder(path: &Path) -> io::Result<File> {
        File::open(path)
    }

    pub fn give_to_owner_of(_: &File, _: &Metadata) {}

    pub fn inherit(_: &File, _: &Path) {}

    pub fn share(_: &Path, _: u32) {}
}
