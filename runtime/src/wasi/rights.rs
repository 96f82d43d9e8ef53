//! What may be done with a descriptor.

bitflags::bitflags! {
    /// WASI's rights, and the sets of them that each kind of descriptor starts with.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Rights: u64 {
        const DATASYNC = 1 << 0;
        const READ = 1 << 1;
        const SEEK = 1 << 2;
        const SET_FLAGS = 1 << 3;
        const SYNC = 1 << 4;
        const TELL = 1 << 5;
        const WRITE = 1 << 6;
        const ADVISE = 1 << 7;
        const ALLOCATE = 1 << 8;
        const CREATE_DIRECTORY = 1 << 9;
        const CREATE_FILE = 1 << 10;
        const LINK_SOURCE = 1 << 11;
        const LINK_TARGET = 1 << 12;
        const OPEN = 1 << 13;
        const READDIR = 1 << 14;
        const READLINK = 1 << 15;
        const RENAME_SOURCE = 1 << 16;
        const RENAME_TARGET = 1 << 17;
        const PATH_STAT = 1 << 18;
        const PATH_SET_SIZE = 1 << 19;
        const PATH_SET_TIMES = 1 << 20;
        const STAT = 1 << 21;
        const SET_SIZE = 1 << 22;
        const SET_TIMES = 1 << 23;
        const SYMLINK = 1 << 24;
        const REMOVE_DIRECTORY = 1 << 25;
        const UNLINK_FILE = 1 << 26;
        const POLL = 1 << 27;
        const SHUTDOWN = 1 << 28;
        const ACCEPT = 1 << 29;
    }
}

macro_rules! rights {
    ($($name:ident)|+) => { Rights::empty()$(.union(Rights::$name))+ };
}

impl Rights {
    const COMMON: Self = rights!(DATASYNC | SYNC | STAT);
    const DATA: Self = rights!(COMMON | SEEK | TELL | ADVISE | POLL | SHUTDOWN | ACCEPT);
    const MODIFY_CONTENT: Self = rights!(WRITE | ALLOCATE | SET_SIZE);
    // A link's source counts: the file could be written through its new name.
    const MODIFY_ENTRIES: Self = rights!(
        CREATE_DIRECTORY
            | CREATE_FILE
            | LINK_SOURCE
            | LINK_TARGET
            | RENAME_SOURCE
            | RENAME_TARGET
            | PATH_SET_SIZE
            | PATH_SET_TIMES
            | SYMLINK
            | REMOVE_DIRECTORY
            | UNLINK_FILE
    );

    /// What a read-only folder refuses.
    pub const MODIFY: Self = rights!(MODIFY_CONTENT | MODIFY_ENTRIES | SET_TIMES);

    // The standard streams are shared with other processes, so their flags stay as they are.
    pub const INPUT: Self = rights!(DATA | READ);
    pub const OUTPUT: Self = rights!(DATA | WRITE);

    pub const FILE: Self = rights!(DATA | READ | MODIFY_CONTENT | SET_FLAGS | SET_TIMES);
    pub const DIRECTORY: Self = rights!(
        COMMON | MODIFY_ENTRIES | SET_FLAGS | SET_TIMES | OPEN | READDIR | READLINK | PATH_STAT
    );
}
