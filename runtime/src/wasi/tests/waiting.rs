//! Calls that wait: for clocks, and for the other end of a socket.

use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use super::*;
use crate::wasi::descriptor::Descriptor;

#[test]
fn polling_waits_for_the_earliest_clock() {
    let mut guest = Guest::new();
    let clock = |userdata, nanoseconds| [userdata, 0, 1, nanoseconds, 0, 0];
    let list = guest.place_words([clock(7, u64::MAX), clock(8, 20_000_000)].concat());
    let start = Instant::now();
    assert_eq!(call!(guest.poll_oneoff(list, 8, 2, OUT)), Ok(1));
    assert!(start.elapsed() >= Duration::from_millis(20));
    assert_eq!(guest.load(8, 8), 8);

    let list = guest.place_words([clock(7, u64::MAX), [9, 1, 99, 0, 0, 0]].concat());
    assert_eq!(call!(guest.poll_oneoff(list, 8, 2, OUT)), Ok(1));
    assert_eq!((guest.load(8, 8), guest.load(16, 2)), (9, Errno::BADF.0.into()));
}

#[test]
fn a_given_socket_accepts_receives_and_sends() {
    let mut guest = Guest::new();
    let listener = UnixListener::bind(guest.host("socket")).unwrap();
    let mut client = UnixStream::connect(guest.host("socket")).unwrap();
    client.write_all(b"ping").unwrap();
    let listener = guest.wasi.descriptors.insert(Descriptor::connection(listener.into()));
    let fd = call!(guest.sock_accept(u64::from(listener), 0, OUT)).unwrap();
    let list = guest.iovecs(&[(8, 4)]);
    assert_eq!(call!(guest.sock_recv(fd, list, 1, 0, OUT, 4)), Ok(4));
    assert_eq!(call!(guest.sock_send(fd, list, 1, 0, OUT)), Ok(4));
    call!(guest.sock_shutdown(fd, 2)).unwrap();
    let mut reply = String::new();
    client.read_to_string(&mut reply).unwrap();
    assert_eq!(reply, "ping");
}
