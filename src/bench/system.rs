//! What Linux tells under `/proc`.

use std::{env, fs, io, process};

use rustix::process::Pid;

pub fn cpu_model() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    // Only x86-64 kernels give a model.
    field(&info, "model name").unwrap_or(env::consts::ARCH).into()
}

/// In bytes. `getrusage` would count what the parent had before this process was started.
pub fn peak_memory() -> io::Result<f64> {
    let status = fs::read("/proc/self/status")?;
    let kibibytes = field(&String::from_utf8_lossy(&status), "VmHWM")
        .and_then(|value| value.strip_suffix(" kB")?.parse::<f64>().ok());
    Ok(kibibytes.ok_or_else(|| io::Error::other("/proc/self/status has no VmHWM"))? * 1024.0)
}

pub fn children() -> io::Result<Vec<Pid>> {
    let parent = process::id().to_string();
    let child = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = fs::read(entry.path().join("status")).ok()?;
        (field(&String::from_utf8_lossy(&status), "PPid")? == parent).then_some(pid)
    };
    Ok(fs::read_dir("/proc")?.flatten().filter_map(child).collect())
}

/// The value of a `name: value` line.
fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
}
