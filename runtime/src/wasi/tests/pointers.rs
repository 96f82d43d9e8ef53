//! A call with one bad argument fails before it has any effect.

use std::io::{Read, Write};
use std::os::unix::fs::symlink;
use std::os::unix::net::{UnixListener, UnixStream};

use super::*;
use crate::wasi::descriptor::Descriptor;

const MOST: u64 = u32::MAX as u64;

/// A good argument, by what can be wrong with it.
#[derive(Clone, Copy, Debug)]
enum Role {
    Fd(u64),
    /// An address of more than one byte.
    Pointer(u64),
    /// The address of two `iovec`s.
    Iovecs(u64),
    /// A number of bytes or records.
    Length(u64),
    /// Flags, one of several choices, or a position in a file.
    Bounded(u64),
    /// Every value is good.
    Any(u64),
}
use Role::*;

impl Role {
    fn good(self) -> u64 {
        let (Fd(it) | Pointer(it) | Iovecs(it) | Length(it) | Bounded(it) | Any(it)) = self;
        it
    }

    fn bad(self, guest: &mut Guest) -> Vec<(u64, Errno)> {
        let with = |errno, values: &[u64]| values.iter().map(|&it| (it, errno)).collect::<Vec<_>>();
        // The greater values wrap around 32 bits when a length is added, or a size multiplied.
        let addresses = [MEMORY_SIZE - 1, MEMORY_SIZE, 1 << 31, MOST - 7, MOST];
        let lengths = [MEMORY_SIZE, 1 << 27, 1 << 28, 1 << 29, 1 << 31, MOST];
        match self {
            Fd(_) => with(Errno::BADF, &[99, 1 << 31, MOST]),
            Pointer(_) => with(Errno::FAULT, &addresses),
            Iovecs(list) => {
                let buffers =
                    addresses.map(|it| (it, 8)).into_iter().chain(lengths.map(|it| (8, it)));
                let lists = buffers.map(|bad| (guest.iovecs(&[(64, 4), bad]), Errno::FAULT));
                [lists.collect(), Pointer(list).bad(guest)].concat()
            }
            Length(_) => with(Errno::FAULT, &lengths),
            Bounded(_) => with(Errno::INVAL, &[u64::MAX, 1 << 63 | 1 << 31]),
            Any(_) => Vec::new(),
        }
    }
}

/// A guest with one descriptor of each kind, which all have something to give.
struct Scene {
    guest: Guest,
    file: u64,
    listener: u64,
    socket: u64,
    peer: UnixStream,
    _client: UnixStream,
}

impl Scene {
    fn new() -> Self {
        let env = vec![("name".into(), "value".into())];
        let mut guest = Guest::with(Config { args: vec!["program".into()], env, dirs: Vec::new() });
        guest.wasi = guest.wasi.with_stdin("input").capture_stdout(100);
        symlink("file", guest.host("writable/link")).unwrap();
        let file = guest.open(WRITABLE, "file", 0, Rights::READ | Rights::WRITE).unwrap();
        let listener = UnixListener::bind(guest.host("socket")).unwrap();
        let _client = UnixStream::connect(guest.host("socket")).unwrap();
        let (socket, mut peer) = UnixStream::pair().unwrap();
        peer.write_all(b"ping").unwrap();
        // What was taken too early is then an error, and no endless wait.
        listener.set_nonblocking(true).unwrap();
        [&socket, &peer].iter().for_each(|end| end.set_nonblocking(true).unwrap());
        let [listener, socket] = [listener.into(), socket.into()]
            .map(|fd| guest.wasi.descriptors.insert(Descriptor::connection(fd)).into());
        Self { guest, file, listener, socket, peer, _client }
    }

    /// A call of each function that takes arguments and returns. Any one of them succeeds.
    #[rustfmt::skip]
    fn calls(&mut self) -> Vec<(&'static str, Vec<Role>)> {
        let guest = &mut self.guest;
        let [old, new, empty, link] = ["file", "new", "empty", "link"].map(|name| {
            (Pointer(guest.place(name.as_bytes())), Length(name.len() as u64))
        });
        let (list, two) = (Iovecs(guest.iovecs(&[(64, 4), (68, 4)])), Length(2));
        let clock = Pointer(guest.place_words([0; 6]));
        let (root, file, socket) = (Fd(WRITABLE), Fd(self.file), Fd(self.socket));
        let (out, wide, buffer, room) = (Pointer(0), Pointer(8), Pointer(128), Length(99));
        let (zero, one, any, times) = (Bounded(0), Bounded(1), Any(0), Bounded(SET_BOTH_TIMES));
        vec![
            ("args_get", vec![out, buffer]),
            ("args_sizes_get", vec![out, Pointer(4)]),
            ("environ_get", vec![out, buffer]),
            ("environ_sizes_get", vec![out, Pointer(4)]),
            ("clock_res_get", vec![zero, wide]),
            ("clock_time_get", vec![zero, any, wide]),
            ("fd_advise", vec![file, any, one, zero]),
            ("fd_allocate", vec![file, zero, one]),
            ("fd_close", vec![file]),
            ("fd_datasync", vec![file]),
            ("fd_fdstat_get", vec![file, wide]),
            ("fd_fdstat_set_flags", vec![file, one]),
            ("fd_fdstat_set_rights", vec![file, any, any]),
            ("fd_filestat_get", vec![file, wide]),
            ("fd_filestat_set_size", vec![file, one]),
            ("fd_filestat_set_times", vec![file, any, any, times]),
            ("fd_pread", vec![file, list, two, one, out]),
            ("fd_prestat_dir_name", vec![root, buffer, room]),
            ("fd_prestat_get", vec![root, out]),
            ("fd_pwrite", vec![file, list, two, one, out]),
            ("fd_read", vec![file, list, two, out]),
            ("fd_read", vec![Fd(0), list, two, out]),
            ("fd_readdir", vec![root, buffer, room, any, out]),
            ("fd_renumber", vec![file, socket]),
            ("fd_seek", vec![file, one, zero, wide]),
            ("fd_sync", vec![file]),
            ("fd_tell", vec![file, wide]),
            ("fd_write", vec![file, list, two, out]),
            ("fd_write", vec![Fd(1), list, two, out]),
            ("path_create_directory", vec![root, new.0, new.1]),
            ("path_filestat_get", vec![root, one, old.0, old.1, wide]),
            ("path_filestat_set_times", vec![root, one, old.0, old.1, any, any, times]),
            ("path_link", vec![root, zero, old.0, old.1, root, new.0, new.1]),
            ("path_open", vec![root, one, new.0, new.1, Bounded(CREATE), any, any, zero, out]),
            ("path_readlink", vec![root, link.0, link.1, buffer, room, out]),
            ("path_remove_directory", vec![root, empty.0, empty.1]),
            ("path_rename", vec![root, old.0, old.1, root, new.0, new.1]),
            ("path_symlink", vec![old.0, old.1, root, new.0, new.1]),
            ("path_unlink_file", vec![root, old.0, old.1]),
            ("poll_oneoff", vec![clock, wide, Length(1), out]),
            ("proc_raise", vec![zero]),
            ("random_get", vec![buffer, room]),
            ("sock_accept", vec![Fd(self.listener), zero, out]),
            ("sock_recv", vec![socket, list, two, zero, out, Pointer(4)]),
            ("sock_send", vec![socket, list, two, zero, out]),
            ("sock_shutdown", vec![socket, one]),
        ]
    }

    /// All that a call could change, but for what waits in the sockets.
    fn state(&self) -> impl PartialEq + use<> {
        let Guest { wasi, memory, root, .. } = &self.guest;
        let position = rustix::fs::tell(wasi.file(self.file as u32, Rights::empty()).unwrap());
        (memory.clone(), format!("{wasi:?}"), position, snapshot(root.path()))
    }
}

#[test]
fn every_function_has_a_call() {
    let calls = Scene::new().calls();
    let names = FUNCTIONS.iter().map(|function| function.name);
    let missing: Vec<_> = names.filter(|name| calls.iter().all(|call| call.0 != *name)).collect();
    assert_eq!(missing, ["proc_exit", "sched_yield"]);
}

#[test]
fn a_bad_argument_fails_before_anything_happens() {
    let mut cases = 0;
    for index in 0..Scene::new().calls().len() {
        let mut scene = Scene::new();
        let (name, roles) = scene.calls().swap_remove(index);
        let good: Vec<_> = roles.iter().map(|role| Argument::Number(role.good())).collect();
        let bad: Vec<_> = roles.iter().map(|role| role.bad(&mut scene.guest)).collect();
        let before = scene.state();
        for (place, values) in bad.into_iter().enumerate() {
            for (value, errno) in values {
                let mut arguments = good.clone();
                arguments[place] = value.into();
                let outcome = scene.guest.call(name, &arguments);
                assert_eq!(outcome, Err(errno), "{name} with {value:#x} at {place}");
                cases += 1;
            }
            assert!(scene.state() == before, "{name} had an effect with a bad argument at {place}");
        }
        assert!(scene.peer.read(&mut [0]).is_err(), "{name} sent something");
        assert!(scene.guest.call(name, &good).is_ok(), "{name}");
    }
    assert_eq!(cases, 699);
}

#[test]
fn the_address_of_nothing_is_never_wrong() {
    let Scene { mut guest, file, .. } = Scene::new();
    let list = guest.iovecs(&[(MOST, 0), (64, 4)]);
    assert_eq!(call!(guest.fd_write(file, list, 2, OUT)), Ok(4));
    assert_eq!(call!(guest.fd_write(file, MOST, 0, OUT)), Ok(0));
    assert!(call!(guest.random_get(MOST, 0)).is_ok());
}

#[test]
fn huge_counts_that_fit_the_memory_cost_the_host_little() {
    let Scene { mut guest, file, .. } = Scene::new();
    guest.memory = vec![0; 64 << 20];
    // A million clocks, all due.
    assert_eq!(call!(guest.poll_oneoff(1024, 1024, 1 << 20, OUT)), Err(Errno::INVAL));
    assert_eq!(call!(guest.path_create_directory(WRITABLE, 0, 1 << 20)), Err(Errno::NAMETOOLONG));
    let list = guest.iovecs(&[(64, 1); 5000]);
    assert_eq!(call!(guest.fd_write(file, list, 1 << 22, OUT)), Ok(1024));
    assert_eq!(call!(guest.fd_write(1, list, 1 << 22, OUT)), Ok(100));
}

#[test]
fn no_pointer_reaches_past_four_gibibytes_of_a_larger_memory() {
    let mut guest = Guest::with(Config { args: vec!["a".into(), "b".into()], ..Config::default() });
    guest.memory = vec![0; (1 << 32) + MEMORY_SIZE as usize];
    assert_eq!(call!(guest.args_get(OUT, MOST)), Err(Errno::FAULT));
    assert_eq!(call!(guest.args_get(OUT, MOST - 3)), Ok(MOST - 3));
}

#[test]
fn a_misaligned_pointer_is_not_a_bad_one() {
    let Scene { mut guest, .. } = Scene::new();
    let list = guest.iovecs(&[(64, 4)]) as usize;
    guest.memory.copy_within(list..list + 8, 101);
    call!(guest.fd_write(1, 101, 1, 21)).unwrap();
    assert_eq!(guest.load(21, 4), 4);
}
