//! Sockets. A guest cannot make one, so these serve standard streams that are sockets.

use rustix::net::{
    self, RecvAncillaryBuffer, RecvFlags, ReturnFlags, SendAncillaryBuffer, SendFlags, Shutdown,
    SocketFlags,
};

use super::Wasi;
use super::descriptor::Descriptor;
use super::errno::{Errno, Result};
use super::memory::{Memory, Out};
use super::rights::Rights;

pub fn sock_accept(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    flags: u32,
    out: Out<u32>,
) -> Result {
    let flags = match flags {
        0 => SocketFlags::CLOEXEC,
        4 => SocketFlags::CLOEXEC | SocketFlags::NONBLOCK,
        _ => return Err(Errno::INVAL),
    };
    let connection = net::accept_with(wasi.file(fd, Rights::ACCEPT)?, flags)?;
    memory.put(out, wasi.descriptors.insert(Descriptor::connection(connection)));
    Ok(())
}

pub fn sock_recv(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    list: u32,
    count: u32,
    flags: u32,
    size: Out<u32>,
    truncated: Out<u16>,
) -> Result {
    let flags = match flags {
        0 => RecvFlags::empty(),
        1 => RecvFlags::PEEK,
        2 => RecvFlags::WAITALL,
        3 => RecvFlags::PEEK | RecvFlags::WAITALL,
        _ => return Err(Errno::INVAL),
    };
    let socket = wasi.file(fd, Rights::READ)?;
    let control = &mut RecvAncillaryBuffer::default();
    let message = net::recvmsg(socket, &mut memory.scatter(list, count)?, control, flags)?;
    memory.put(size, message.bytes as u32);
    memory.put(truncated, message.flags.contains(ReturnFlags::TRUNC).into());
    Ok(())
}

pub fn sock_send(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    list: u32,
    count: u32,
    flags: u32,
    out: Out<u32>,
) -> Result {
    if flags != 0 {
        return Err(Errno::INVAL);
    }
    let socket = wasi.file(fd, Rights::WRITE)?;
    let control = &mut SendAncillaryBuffer::default();
    let sent = net::sendmsg(socket, &memory.gather(list, count)?, control, SendFlags::NOSIGNAL)?;
    memory.put(out, sent as u32);
    Ok(())
}

pub fn sock_shutdown(wasi: &mut Wasi, _: &mut Memory, fd: u32, channels: u32) -> Result {
    let socket = wasi.file(fd, Rights::SHUTDOWN)?;
    let channels = match channels {
        1 => Shutdown::Read,
        2 => Shutdown::Write,
        3 => Shutdown::Both,
        _ => return Err(Errno::INVAL),
    };
    Ok(net::shutdown(socket, channels)?)
}
