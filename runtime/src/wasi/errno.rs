//! WASI's error numbers, and their translation from the host's.

use std::io;

use rustix::io::Errno as Os;

/// The result of a WASI function.
pub type Result<T = ()> = std::result::Result<T, Errno>;

/// A WASI error number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub u16);

/// The host's errors in the order of WASI's numbers, which start at 1.
#[rustfmt::skip]
const HOST_ERRORS: [Os; 75] = [
    Os::TOOBIG, Os::ACCESS, Os::ADDRINUSE, Os::ADDRNOTAVAIL, Os::AFNOSUPPORT,
    Os::AGAIN, Os::ALREADY, Os::BADF, Os::BADMSG, Os::BUSY,
    Os::CANCELED, Os::CHILD, Os::CONNABORTED, Os::CONNREFUSED, Os::CONNRESET,
    Os::DEADLK, Os::DESTADDRREQ, Os::DOM, Os::DQUOT, Os::EXIST,
    Os::FAULT, Os::FBIG, Os::HOSTUNREACH, Os::IDRM, Os::ILSEQ,
    Os::INPROGRESS, Os::INTR, Os::INVAL, Os::IO, Os::ISCONN,
    Os::ISDIR, Os::LOOP, Os::MFILE, Os::MLINK, Os::MSGSIZE,
    Os::MULTIHOP, Os::NAMETOOLONG, Os::NETDOWN, Os::NETRESET, Os::NETUNREACH,
    Os::NFILE, Os::NOBUFS, Os::NODEV, Os::NOENT, Os::NOEXEC,
    Os::NOLCK, Os::NOLINK, Os::NOMEM, Os::NOMSG, Os::NOPROTOOPT,
    Os::NOSPC, Os::NOSYS, Os::NOTCONN, Os::NOTDIR, Os::NOTEMPTY,
    Os::NOTRECOVERABLE, Os::NOTSOCK, Os::NOTSUP, Os::NOTTY, Os::NXIO,
    Os::OVERFLOW, Os::OWNERDEAD, Os::PERM, Os::PIPE, Os::PROTO,
    Os::PROTONOSUPPORT, Os::PROTOTYPE, Os::RANGE, Os::ROFS, Os::SPIPE,
    Os::SRCH, Os::STALE, Os::TIMEDOUT, Os::TXTBSY, Os::XDEV,
];

impl Errno {
    pub const SUCCESS: Self = Self(0);
    pub const BADF: Self = Self(8);
    pub const FAULT: Self = Self(21);
    pub const INTR: Self = Self(27);
    pub const INVAL: Self = Self(28);
    pub const IO: Self = Self(29);
    pub const NAMETOOLONG: Self = Self(37);
    pub const NOSPC: Self = Self(51);
    pub const NOTDIR: Self = Self(54);
    pub const NOTSOCK: Self = Self(57);
    pub const NOTSUP: Self = Self(58);
    pub const PERM: Self = Self(63);
    pub const ROFS: Self = Self(69);
    pub const SPIPE: Self = Self(70);
    pub const NOTCAPABLE: Self = Self(76);
}

impl From<Os> for Errno {
    #[cold]
    #[inline(never)]
    fn from(error: Os) -> Self {
        let position = HOST_ERRORS.iter().position(|&known| known == error);
        position.map_or(Self::IO, |index| Self(index as u16 + 1))
    }
}

impl From<io::Error> for Errno {
    #[cold]
    #[inline(never)]
    fn from(error: io::Error) -> Self {
        match Os::from_io_error(&error) {
            Some(error) => error.into(),
            // A path that would leave its folder.
            None if error.kind() == io::ErrorKind::PermissionDenied => Self::PERM,
            None => Self::INVAL,
        }
    }
}
