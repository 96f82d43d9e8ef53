//! Paths that cannot leave their folder.
//!
//! This is the only module that resolves a guest's path, and the only user of cap-primitives.
//! Absolute paths, and `..` or symbolic links that lead outside, fail with `PERM`.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cap_fs_ext::OpenOptionsFollowExt;
use cap_primitives::fs::{self as cap, DirOptions, FollowSymlinks, OpenOptions, OpenOptionsExt};
use rustix::fs::{AtFlags, FileType, Mode, OFlags, Stat};

use super::errno::{Errno, Result};

/// An open directory, beneath which paths are resolved.
#[derive(Clone, Copy)]
pub struct Beneath<'a>(pub &'a File);

/// Opens a folder that the host names.
pub fn open_root(path: &Path) -> io::Result<OwnedFd> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?)
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

impl Beneath<'_> {
    /// Opens `path`. `follow` says whether its last component may be a symbolic link.
    pub fn open(self, path: &Path, follow: bool, flags: OFlags) -> Result<OwnedFd> {
        if flags.contains(OFlags::DIRECTORY) {
            if flags.contains(OFlags::CREATE) {
                return Err(Errno::INVAL);
            }
            let open = if follow { cap::open_dir } else { cap::open_dir_nofollow };
            // Those give a handle that only names the directory.
            return Beneath(&open(self.0, path)?).reopen(flags);
        }
        let access = flags & OFlags::RWMODE;
        let mut options = OpenOptions::new();
        options.read(access != OFlags::WRONLY).write(access != OFlags::RDONLY);
        options.follow(FollowSymlinks::follow(follow)).custom_flags(flags.bits() as i32);
        Ok(cap::open(self.0, path, &options)?.into())
    }

    /// Opens this directory again, with a position of its own.
    pub fn reopen(self, flags: OFlags) -> Result<OwnedFd> {
        Ok(rustix::fs::openat(self.0, c".", flags | OFlags::CLOEXEC, Mode::empty())?)
    }

    pub fn stat(self, path: &Path, follow: bool) -> Result<Stat> {
        // A plain name leads nowhere else unless it is a link, so it takes one system call.
        if bytes(path) != b".." && !bytes(path).contains(&b'/') {
            let stat = rustix::fs::statat(self.0, path, AtFlags::SYMLINK_NOFOLLOW)?;
            if !follow || FileType::from_raw_mode(stat.st_mode) != FileType::Symlink {
                return Ok(stat);
            }
        }
        Ok(rustix::fs::fstat(self.open(path, follow, OFlags::PATH)?)?)
    }

    pub fn create_directory(self, path: &Path) -> Result {
        Ok(cap::create_dir(self.0, path, &DirOptions::new())?)
    }

    pub fn remove_directory(self, path: &Path) -> Result {
        // cap-primitives takes `name/` for `name/.`, which cannot be removed.
        let last = bytes(path).iter().rposition(|&byte| byte != b'/');
        let name = last.map_or(bytes(path), |last| &bytes(path)[..=last]);
        Ok(cap::remove_dir(self.0, OsStr::from_bytes(name).as_ref())?)
    }

    pub fn remove_file(self, path: &Path) -> Result {
        Ok(cap::remove_file(self.0, path)?)
    }

    pub fn rename(self, path: &Path, new_parent: Self, new_path: &Path) -> Result {
        // A final slash on either path calls for a directory; cap-primitives heeds only the first.
        let path = if bytes(new_path).ends_with(b"/") { &path.join("") } else { path };
        Ok(cap::rename(self.0, path, new_parent.0, new_path)?)
    }

    pub fn hard_link(self, path: &Path, new_parent: Self, new_path: &Path) -> Result {
        Ok(cap::hard_link(self.0, path, new_parent.0, new_path)?)
    }

    pub fn symlink(self, target: &Path, path: &Path) -> Result {
        Ok(cap::symlink(target, self.0, path)?)
    }

    pub fn read_link(self, path: &Path) -> Result<PathBuf> {
        Ok(cap::read_link(self.0, path)?)
    }
}
