//! The options that give a guest folders and variables.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use clap::builder::{OsStringValueParser, TypedValueParser};
use sealift::wasi::{Config, Preopen};

type Pair = (OsString, OsString);

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "What the guest may see (each is repeatable)")]
pub struct Grants {
    /// Let the guest use the folder HOST, under the name GUEST if given
    #[arg(long, value_name = "HOST[::GUEST]", value_parser = bytes(parse_folder))]
    dir: Vec<Pair>,
    /// Like --dir, but for reading only
    #[arg(long, value_name = "HOST[::GUEST]", value_parser = bytes(parse_folder))]
    dir_readonly: Vec<Pair>,
    /// Set an environment variable
    #[arg(long, value_name = "NAME=VALUE", value_parser = bytes(parse_variable))]
    env: Vec<Pair>,
}

impl Grants {
    /// A configuration with these grants and no arguments.
    pub fn config(self) -> Config {
        let preopens = |folders: Vec<Pair>, read_only| {
            folders.into_iter().map(move |(host, guest)| Preopen { host, guest, read_only })
        };
        let dirs = preopens(self.dir, false).chain(preopens(self.dir_readonly, true)).collect();
        Config { args: Vec::new(), env: self.env, dirs }
    }

    /// The same with arguments. The guest is not told where on the host its module lies.
    pub fn config_for(self, module: &Path, arguments: &[OsString]) -> Config {
        let program = module.file_name().unwrap_or_default().to_owned();
        Config { args: [&[program], arguments].concat(), ..self.config() }
    }
}

/// Paths and variables need not be UTF-8.
fn bytes(parse: fn(&OsStr) -> Result<Pair, &'static str>) -> impl TypedValueParser<Value = Pair> {
    OsStringValueParser::new().try_map(move |text| parse(&text))
}

fn parse_folder(text: &OsStr) -> Result<Pair, &'static str> {
    Some(split_once(text, b"::").unwrap_or_else(|| (text.into(), text.into())))
        .filter(|(host, guest)| !host.is_empty() && !guest.is_empty())
        .ok_or("neither HOST nor GUEST may be empty")
}

fn parse_variable(text: &OsStr) -> Result<Pair, &'static str> {
    split_once(text, b"=").filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")
}

fn split_once(text: &OsStr, separator: &[u8]) -> Option<Pair> {
    let text = text.as_bytes();
    let position = text.windows(separator.len()).position(|window| window == separator)?;
    let (before, after) = (&text[..position], &text[position + separator.len()..]);
    Some((OsStr::from_bytes(before).into(), OsStr::from_bytes(after).into()))
}
