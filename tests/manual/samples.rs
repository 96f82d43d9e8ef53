//! The folder in which a page's commands run, with the files that the manual speaks of.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, fs};

use crate::ROOT;
use crate::common::{Finished, Folder, SEALIFT};

const APP: &str = include_str!("app.wat");

/// Other names under which the manual knows that module.
const COPIES: [&str; 4] = ["hinted.wasm", "lib.wasm", "new.wasm", "benchmarks/bz2/benchmark.wasm"];

/// Makes `old.wasm` so slow and large that no noise turns `new.wasm` into a regression.
const EXTRA_WORK: &str = "(i32.store (i32.const 64) (call $sum (i32.const 3000000)))";

/// Benchmarks only have to work, and would otherwise go on until a busy machine is steady.
const BRIEF_BENCHMARKS: &str = r#"sealift() {
    if [[ $1 == bench ]]; then set -- bench --processes 4 --compiles 2 "${@:2}"; fi
    command sealift "$@"
}"#;

pub fn folder() -> Folder {
    let app = wat::parse_str(APP).unwrap();
    let folder = Folder::with("app.wasm", &app);
    for name in ["benchmarks/bz2", "data", "target"] {
        fs::create_dir_all(folder.path(name)).unwrap();
    }
    COPIES.iter().for_each(|name| folder.write(name, &app));
    folder.write("old.wasm", wat::parse_str(APP.replace("(; work ;)", EXTRA_WORK)).unwrap());
    folder.write("data/input.txt", "1 2 3\n");

    let link = |name, target: &Path| symlink(target, folder.path(name)).unwrap();
    for name in ["examples", "tests", "c"] {
        link(name, &Path::new(ROOT).join(name));
    }
    link("app-native", Path::new("/bin/true"));
    // The C libraries lie beside this test.
    link("target/release", env::current_exe().unwrap().parent().unwrap());
    folder
}

/// Runs a line as a terminal would: with `sealift` installed, and both streams as its output.
pub fn run(folder: &Folder, line: &str) -> Finished {
    let installed = Path::new(SEALIFT).parent().unwrap();
    Finished::run(
        folder
            .command("bash")
            .args(["-e", "-o", "pipefail", "-c", &format!("{BRIEF_BENCHMARKS}; exec 2>&1; {line}")])
            .env("PATH", format!("{}:{}", installed.display(), env::var("PATH").unwrap()))
            // The test `cross` keeps the other target's runtime there too.
            .env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")),
    )
}
