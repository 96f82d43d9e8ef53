//! Reading, writing, seeking and naming files.

use std::io::{Seek, SeekFrom};
use std::os::unix::fs::symlink;

use super::*;

const START: u64 = 0;
const CURRENT: u64 = 1;
const END: u64 = 2;
const APPEND: u64 = 1;
const REGULAR_FILE: u64 = 4;
const SYMBOLIC_LINK: u64 = 7;

#[test]
fn reads_fill_buffers_in_order_and_stop_at_an_overlap() {
    let mut guest = Guest::new();
    let file = guest.open(WRITABLE, "file", 0, Rights::READ).unwrap();
    let list = guest.iovecs(&[(12, 2), (0, 0), (8, 2), (10, 2), (9, 2)]);
    assert_eq!(call!(guest.fd_read(file, list, 5, OUT)), Ok(6));
    assert_eq!(&guest.memory[8..14], b"234501");
}

#[test]
fn a_large_directory_can_be_emptied_while_it_is_read() {
    let mut guest = Guest::new();
    let folder = guest.host("writable/empty");
    (0..3000).for_each(|number| fs::write(folder.join(number.to_string()), "").unwrap());
    let fd = guest.open(WRITABLE, "empty", DIRECTORY, Rights::READ).unwrap();
    let (mut cookie, mut removed) = (0, 0);
    // The buffer has room for only one whole entry.
    while call!(guest.fd_readdir(fd, 8, 40, cookie, OUT)).unwrap() > 0 {
        cookie = guest.load(8, 8);
        let length = guest.load(24, 4);
        removed += u32::from(call!(guest.path_unlink_file(fd, 32, length)).is_ok());
    }
    assert_eq!((removed, fs::read_dir(folder).unwrap().count()), (3000, 0));
}

#[test]
fn the_number_of_a_closed_standard_stream_is_used_again_last() {
    let mut guest = Guest::new();
    let first = guest.open(WRITABLE, "file", 0, Rights::empty()).unwrap();
    for fd in [first, 1] {
        call!(guest.fd_close(fd)).unwrap();
    }
    let opened = [(); 3].map(|()| guest.open(WRITABLE, "file", 0, Rights::empty()).unwrap());
    assert_eq!(opened, [first, 1, first + 1]);
}

#[test]
fn seeks_go_where_the_kernels_do() {
    let mut guest = Guest::new();
    let fd = guest.open(WRITABLE, "file", 0, Rights::READ).unwrap();
    let mut twin = fs::File::open(guest.host("writable/file")).unwrap();
    for offset in [4, -1, 0, 20, -3, i64::MIN, -100, 2] {
        let start = SeekFrom::Start(offset as u64);
        for (whence, target) in
            [(START, start), (CURRENT, SeekFrom::Current(offset)), (END, SeekFrom::End(offset))]
        {
            let expected = twin.seek(target).map_err(Errno::from);
            assert_eq!(
                call!(guest.fd_seek(fd, offset as u64, whence, OUT)),
                expected,
                "{target:?}"
            );
            assert_eq!(call!(guest.fd_tell(fd, OUT)), Ok(twin.stream_position().unwrap()));
        }
    }
}

#[test]
fn transfers_polls_and_appends_go_on_from_a_seek() {
    let mut guest = Guest::new();
    let fd = guest.open(WRITABLE, "file", 0, Rights::READ | Rights::WRITE).unwrap();
    let list = guest.iovecs(&[(64, 1), (65, 1)]);
    for offset in [9, 1] {
        call!(guest.fd_seek(fd, offset, START, OUT)).unwrap();
    }
    assert_eq!(call!(guest.fd_read(fd, list, 2, OUT)), Ok(2));
    assert_eq!(call!(guest.fd_write(fd, list, 2, OUT)), Ok(2));
    assert_eq!(call!(guest.fd_pwrite(fd, list, 1, 0, OUT)), Ok(1));

    let readable = guest.place_words([0, 1, fd, 0, 0, 0]);
    assert_eq!(call!(guest.poll_oneoff(readable, 8, 1, OUT)), Ok(1));
    assert_eq!(guest.load(24, 8), 5);

    assert_eq!(call!(guest.fd_write(fd, list, 1, OUT)), Ok(1));
    assert_eq!(call!(guest.fd_fdstat_get(fd, OUT)), Ok(REGULAR_FILE));
    call!(guest.fd_fdstat_set_flags(fd, APPEND)).unwrap();
    assert_eq!(call!(guest.fd_fdstat_get(fd, OUT)), Ok(REGULAR_FILE | APPEND << 16));
    assert_eq!(call!(guest.fd_tell(fd, OUT)), Ok(6));
    call!(guest.fd_seek(fd, 0, START, OUT)).unwrap();
    assert_eq!(call!(guest.fd_write(fd, list, 2, OUT)), Ok(2));
    assert_eq!(call!(guest.fd_tell(fd, OUT)), Ok(12));
    assert_eq!(fs::read(guest.host("writable/file")).unwrap(), b"112121678912");
}

#[test]
fn a_final_slash_calls_for_a_directory() {
    let mut guest = Guest::new();
    symlink("sub", guest.host("writable/link")).unwrap();
    let refused = [
        call!(guest.path_rename(WRITABLE, "file", WRITABLE, "new/")),
        call!(guest.path_rename(WRITABLE, "file/", WRITABLE, "new")),
        call!(guest.path_remove_directory(WRITABLE, "file/")),
        call!(guest.path_remove_directory(WRITABLE, "link/")),
        call!(guest.path_filestat_get(WRITABLE, 0, "file/", OUT)),
    ];
    assert_eq!(refused, [Err(Errno::NOTDIR); 5]);
    call!(guest.path_rename(WRITABLE, "empty", WRITABLE, "new/")).unwrap();
    call!(guest.path_remove_directory(WRITABLE, "new//")).unwrap();
    assert!(!guest.host("writable/new").exists());
}

#[test]
fn a_link_is_described_itself_unless_it_is_followed() {
    let mut guest = Guest::new();
    for link in ["link", "sub/link"] {
        call!(guest.path_symlink("file", WRITABLE, link)).unwrap();
        for (lookup, file_type) in [(0, SYMBOLIC_LINK), (FOLLOW, REGULAR_FILE)] {
            call!(guest.path_filestat_get(WRITABLE, lookup, link, OUT)).unwrap();
            assert_eq!(guest.load(16, 1), file_type);
        }
    }
}
