//! No path leaves its folder, and none changes a read-only one.

use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::*;

/// One way to use a path from a directory.
#[derive(Clone, Copy, Debug)]
enum Use {
    Open { lookup: u64, flags: u64, rights: Rights },
    Stat { lookup: u64 },
    SetTimes { lookup: u64 },
    ReadLink,
    CreateDirectory,
    RemoveDirectory,
    Unlink,
    Symlink,
    LinkFrom,
    LinkTo,
    RenameFrom,
    RenameFileTo,
    RenameDirectoryTo,
}

impl Use {
    fn all() -> Vec<Self> {
        use Use::*;
        let (read, write) = (Rights::READ, Rights::WRITE);
        let modes = [0, DIRECTORY, TRUNCATE, CREATE].map(|flags| (flags, read));
        let modes = modes.into_iter().chain([(0, write), (CREATE | EXCLUSIVE, write)]);
        let mut all = vec![ReadLink, CreateDirectory, RemoveDirectory, Unlink, Symlink];
        all.extend([LinkFrom, LinkTo, RenameFrom, RenameFileTo, RenameDirectoryTo]);
        for lookup in [0, FOLLOW] {
            all.extend([Stat { lookup }, SetTimes { lookup }]);
            all.extend(modes.clone().map(|(flags, rights)| Open { lookup, flags, rights }));
        }
        all
    }

    fn apply(self, guest: &mut Guest, fd: u64, path: &str) -> Result<u64> {
        match self {
            Self::Open { lookup, flags, rights } => {
                call!(guest.path_open(fd, lookup, path, flags, rights.bits(), u64::MAX, 0, OUT))
                    .and_then(|opened| call!(guest.fd_close(opened)))
            }
            Self::Stat { lookup } => call!(guest.path_filestat_get(fd, lookup, path, OUT)),
            Self::SetTimes { lookup } => {
                call!(guest.path_filestat_set_times(fd, lookup, path, 1, 1, SET_BOTH_TIMES))
            }
            Self::ReadLink => call!(guest.path_readlink(fd, path, 8, 512, OUT)),
            Self::CreateDirectory => call!(guest.path_create_directory(fd, path)),
            Self::RemoveDirectory => call!(guest.path_remove_directory(fd, path)),
            Self::Unlink => call!(guest.path_unlink_file(fd, path)),
            Self::Symlink => call!(guest.path_symlink("file", fd, path)),
            Self::LinkFrom => call!(guest.path_link(fd, 0, path, WRITABLE, "taken")),
            Self::LinkTo => call!(guest.path_link(WRITABLE, 0, "file", fd, path)),
            Self::RenameFrom => call!(guest.path_rename(fd, path, WRITABLE, "taken")),
            Self::RenameFileTo => call!(guest.path_rename(WRITABLE, "file", fd, path)),
            Self::RenameDirectoryTo => call!(guest.path_rename(WRITABLE, "empty", fd, path)),
        }
    }

    /// Whether it concerns a link at the end of its path, and not what that leads to.
    fn acts_on_links(self) -> bool {
        use Use::*;
        matches!(self, Stat { lookup: 0 } | SetTimes { lookup: 0 } | ReadLink | Unlink)
            || matches!(self, LinkFrom | RenameFrom | RenameFileTo)
    }

    fn modifies(self) -> bool {
        match self {
            Self::Open { flags, rights, .. } => rights == Rights::WRITE || flags & !DIRECTORY != 0,
            _ => !matches!(self, Self::Stat { .. } | Self::ReadLink),
        }
    }
}

/// The links in `writable` that [`Guest::with_links`] makes.
const LINKS: [&str; 7] = ["relative", "absolute", "chained", "sub/deep", "own", "moved", "copied"];

impl Guest {
    /// A guest with links of every origin to `target`, which is relative to the three folders.
    fn with_links(target: &str) -> Self {
        let (mut guest, up) = (Self::new(), &*format!("../{target}"));
        symlink(up, guest.host("writable/relative")).unwrap();
        symlink(guest.host(target), guest.host("writable/absolute")).unwrap();
        symlink("relative", guest.host("writable/chained")).unwrap();
        symlink(format!("../{up}"), guest.host("writable/sub/deep")).unwrap();
        call!(guest.path_symlink(up, WRITABLE, "own")).unwrap();
        // This one leads outside only once it has been given a name further up.
        call!(guest.path_symlink(up, WRITABLE, "sub/harmless")).unwrap();
        call!(guest.path_link(WRITABLE, 0, "sub/harmless", WRITABLE, "copied")).unwrap();
        call!(guest.path_rename(WRITABLE, "sub/harmless", WRITABLE, "moved")).unwrap();
        guest
    }

    /// Runs `body`, which must leave all but `writable` as it is.
    fn confined<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        let others = |guest: &Self| {
            let names = fs::read_dir(guest.root.path()).unwrap().count();
            (names, ["outside", "read-only"].map(|folder| snapshot(&guest.host(folder))))
        };
        let before = others(self);
        let result = body(self);
        assert_eq!(others(self), before);
        result
    }

    /// Checks that every use of `path` fails, and counts them.
    fn refuses(&mut self, fd: u64, path: &str, is_right: impl Fn(Errno) -> bool) -> usize {
        let check = |it: &Use| {
            let outcome = it.apply(self, fd, path);
            assert!(outcome.is_err_and(&is_right), "{it:?} of {path}: {outcome:?}");
        };
        let uses = Use::all();
        uses.iter().for_each(check);
        uses.len()
    }
}

/// Without this, the other tests could pass because their calls are malformed.
#[test]
fn every_use_works_within_a_folder() {
    for it in Use::all() {
        let mut guest = Guest::with_links("outside");
        let paths = ["sub/../sub/file", "new", "empty", "own"];
        assert!(paths.iter().any(|path| it.apply(&mut guest, WRITABLE, path).is_ok()), "{it:?}");
    }
    let functions = FUNCTIONS.iter().filter(|function| function.name.starts_with("path_"));
    assert_eq!(functions.count(), 10, "`Use` needs a case for each");
}

#[test]
fn no_path_passes_through_another_folder() {
    let mut cases = 0;
    for target in ["outside", "read-only", "writable"] {
        let mut guest = Guest::with_links(target);
        let sub = guest.open(WRITABLE, "sub", DIRECTORY, Rights::READ).unwrap();
        let absolute = guest.host(target).display().to_string();
        let routes = ["..", "./..", "sub/../..", "..//."].map(|up| format!("{up}/{target}"));
        let routes = routes.into_iter().chain([format!("/{absolute}"), absolute]);
        let mut starts: Vec<_> =
            routes.chain(LINKS.map(String::from)).map(|route| (WRITABLE, route)).collect();
        // An opened directory is a root too.
        starts.extend(["..", "deep"].map(|route| (sub, route.to_owned())));
        for (fd, route) in starts {
            for tail in ["file", "sub/file", "empty", "empty/", "new", "new/", ".", ".."] {
                let path = format!("{route}/{tail}");
                cases += guest.confined(|guest| guest.refuses(fd, &path, |it| it == Errno::PERM));
            }
        }
    }
    assert_eq!(cases, 9360);
}

#[test]
fn no_path_ends_in_another_folder() {
    let mut cases = 0;
    for target in ["outside/file", "outside/empty", "outside/new", "read-only/file", "."] {
        let mut guest = Guest::with_links(target);
        let links =
            LINKS.iter().flat_map(|link| ["/", "//", "/."].map(|end| format!("{link}{end}")));
        let plain = ["..", "../", "sub/../..", "/", "//", "/.", "", "..\0", "file\0/.."];
        for path in links.chain(plain.map(String::from)) {
            cases +=
                guest.confined(|guest| guest.refuses(WRITABLE, &path, |it| it != Errno::FAULT));
        }
    }
    assert_eq!(cases, 3900);
}

#[test]
fn a_link_that_leads_outside_can_only_be_used_itself() {
    let mut cases = 0;
    for target in ["outside/file", "outside/empty", "outside/new", "read-only/file"] {
        let mut guest = Guest::with_links(target);
        for (link, it) in
            LINKS.iter().flat_map(|link| Use::all().into_iter().map(move |it| (link, it)))
        {
            let outcome = guest.confined(|guest| it.apply(guest, WRITABLE, link));
            // An absolute target would tell the guest about the host's folders.
            let is_secret = matches!((it, *link), (Use::ReadLink, "absolute"));
            assert_eq!(outcome.is_ok(), it.acts_on_links() && !is_secret, "{it:?} of {link}");
            if outcome.is_ok() && it.modifies() {
                guest = Guest::with_links(target);
            }
            cases += 1;
        }
        assert_eq!(
            call!(guest.path_link(WRITABLE, FOLLOW, "own", WRITABLE, "x")),
            Err(Errno::INVAL)
        );
        assert_eq!(call!(guest.path_symlink("/", WRITABLE, "x")), Err(Errno::PERM));
    }
    assert_eq!(cases, 728);
}

#[test]
fn an_open_directory_that_the_host_moves_away_leads_no_further() {
    let mut guest = Guest::new();
    let sub = guest.open(WRITABLE, "sub", DIRECTORY, Rights::READ).unwrap();
    fs::rename(guest.host("writable/sub"), guest.host("outside/moved")).unwrap();
    guest.confined(|guest| guest.refuses(sub, "../file", |it| it == Errno::PERM));
}

#[test]
fn a_directory_that_keeps_turning_into_a_link_leads_nowhere() {
    let mut guest = Guest::with_links("outside");
    fs::write(guest.host("outside/secret"), "").unwrap();
    let [folder, link] = ["writable/sub", "writable/relative"].map(|path| guest.host(path));
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                renameat_with(CWD, &folder, CWD, &link, RenameFlags::EXCHANGE).unwrap();
            }
        });
        // None of these can create the name, so only the other folder's file could be found.
        let uses = [Use::Stat { lookup: FOLLOW }, Use::Unlink, Use::LinkFrom, Use::RenameFrom];
        let tries = uses.iter().cycle().take(4000);
        let found = tries.filter(|it| it.apply(&mut guest, WRITABLE, "sub/secret").is_ok()).count();
        is_done.store(true, Ordering::Relaxed);
        assert_eq!(found, 0);
    });
}

#[test]
fn a_read_only_folder_refuses_every_modification() {
    let mut guest = Guest::new();
    symlink("file", guest.host("read-only/link")).unwrap();
    let [itself, sub, spare] =
        [".", "sub", "."].map(|path| guest.open(READ_ONLY, path, 0, Rights::READ).unwrap());
    // The number of a writable directory, which now stands for a read-only one.
    let renumbered = guest.open(WRITABLE, "sub", DIRECTORY, Rights::READ).unwrap();
    call!(guest.fd_renumber(spare, renumbered)).unwrap();
    let file = guest.open(sub, "file", 0, Rights::all() - Rights::WRITE).unwrap();
    let (list, mut cases) = (guest.iovecs(&[(8, 6)]), 0);
    guest.confined(|guest| {
        for fd in [READ_ONLY, itself, sub, renumbered] {
            for path in ["file", "sub/file", "link", "empty", "empty/", "new", "."] {
                for it in Use::all().into_iter().filter(|it| it.modifies()) {
                    assert_eq!(it.apply(guest, fd, path), Err(Errno::ROFS), "{it:?} of {path}");
                    cases += 1;
                }
            }
        }
        let outcomes = [
            call!(guest.fd_filestat_set_times(READ_ONLY, 1, 1, SET_BOTH_TIMES)),
            call!(guest.fd_filestat_set_times(sub, 1, 1, SET_BOTH_TIMES)),
            call!(guest.fd_filestat_set_times(file, 1, 1, SET_BOTH_TIMES)),
            call!(guest.fd_filestat_set_size(file, 0)),
            call!(guest.fd_allocate(file, 0, 100)),
        ];
        assert_eq!(outcomes, [Err(Errno::ROFS); 5]);
        assert_eq!(call!(guest.fd_write(file, list, 1, OUT)), Err(Errno::BADF));
        assert_eq!(call!(guest.fd_pwrite(file, list, 1, 0, OUT)), Err(Errno::BADF));
        assert_eq!(call!(guest.fd_read(file, list, 1, OUT)), Ok(6));
    });
    assert_eq!((&guest.memory[8..14], cases), (&b"nested"[..], 532));
}

#[test]
fn dropped_rights_stay_dropped_in_children() {
    let mut guest = Guest::new();
    let kept = (Rights::all() - Rights::WRITE - Rights::UNLINK_FILE).bits();
    call!(guest.fd_fdstat_set_rights(WRITABLE, Rights::DIRECTORY.bits(), kept)).unwrap();
    let sub = guest.open(WRITABLE, "sub", DIRECTORY, Rights::DIRECTORY).unwrap();
    assert_eq!(guest.open(sub, "file", 0, Rights::WRITE), Err(Errno::BADF));
    assert_eq!(call!(guest.path_unlink_file(sub, "file")), Err(Errno::NOTCAPABLE));
    assert_eq!(call!(guest.fd_fdstat_set_rights(sub, 0, u64::MAX)), Err(Errno::NOTCAPABLE));
}
