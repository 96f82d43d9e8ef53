//! The libraries and objects, as C and C++ programs use them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sealift::{Compilation, LinkableObject, Options};
use tempfile::TempDir;

const C: &str = "cc -std=c99";
const CPP: &str = "c++ -x c++ -std=c++11";
const STRICT: &str = "-Wall -Wextra -pedantic -Wconversion -Werror";

/// A working directory in which `c` leads to this package and `lib` to its libraries.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let link = |target: &Path, name| std::os::unix::fs::symlink(target, folder.path(name));
        link(Path::new(env!("CARGO_MANIFEST_DIR")), "c").unwrap();
        link(env::current_exe().unwrap().parent().unwrap(), "lib").unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn add_object(&self, name: &str, text: &str) -> LinkableObject {
        let object = compile(text).object(name);
        self.write(&format!("{name}.o"), &object.elf);
        self.write(&format!("{name}.h"), &object.header);
        object
    }

    /// Runs a command that must neither fail nor warn, and returns its output.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let words: Vec<_> = line.split_whitespace().collect();
        let output =
            Command::new(words[0]).args(&words[1..]).current_dir(&self.0).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && errors.is_empty(),
            "{line}: {}\n{errors}",
            output.status
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn build_and_run(&self, compiler: &str, inputs: &str) -> String {
        self.run(&format!("{compiler} {STRICT} -I. -Ic/include {inputs} -Wl,-rpath=lib -o main"));
        self.run("./main")
    }
}

fn compile(text: &str) -> Compilation {
    sealift::compile(text, &Options::default()).unwrap()
}

#[test]
fn the_example_embeds_the_static_library() {
    let inputs = "c/../examples/c/embed.c lib/libsealift_c.a -lm -Wl,--strip-debug";
    assert_eq!(Folder::new().build_and_run(C, inputs), include_str!("../../examples/c/output.txt"));
}

#[test]
fn the_whole_api_works_from_the_shared_library() {
    let (folder, text) = (Folder::new(), include_str!("programs/api.wat"));
    folder.write("api.wat", text);
    folder.write("api.sealift", compile(text).precompiled());
    folder.build_and_run(C, "c/tests/programs/api.c -Llib -lsealift_c");
}

#[test]
fn a_store_is_bounded_in_size_and_time() {
    Folder::new().build_and_run(C, "c/tests/programs/limits.c -pthread -Llib -lsealift_c");
}

#[test]
fn uncaught_exceptions_keep_no_objects_alive() {
    let folder = Folder::new();
    folder.add_object("thrower", include_str!("programs/thrower.wat"));
    folder.build_and_run(C, "c/tests/programs/exceptions.c thrower.o -Llib -lsealift_rt");
}

#[test]
fn the_example_links_an_object_with_the_static_runtime() {
    let folder = Folder::new();
    folder.add_object("counter", include_str!("../../examples/object/counter.wat"));
    let inputs = "c/../examples/object/main.c counter.o lib/libsealift_rt.a -Wl,--strip-debug";
    assert_eq!(folder.build_and_run(C, inputs), include_str!("../../examples/object/output.txt"));
    assert!(folder.run("nm main").contains(" t counter::share\n"));
}

#[test]
fn objects_share_a_program_and_may_lie_in_a_shared_library() {
    let folder = Folder::new();
    folder.add_object("api", include_str!("programs/api.wat"));
    folder.add_object("user", include_str!("programs/user.wat"));
    folder.run("cc -shared -Wl,-z,text,-z,defs user.o -o user.so");
    for wasi in ["", "-Dapi_OWN_WASI"] {
        let inputs =
            format!("{wasi} c/tests/programs/objects.c api.o ./user.so -Llib -lsealift_rt");
        folder.build_and_run(C, &inputs);
    }
}

#[test]
fn an_object_without_code_hides_none_of_its_neighbors() {
    let folder = Folder::new();
    folder.add_object("empty", "(module)");
    folder.add_object("api", r#"(module (func (export "stop") unreachable))"#);
    folder.build_and_run(C, "c/tests/programs/neighbors.c empty.o api.o -Llib -lsealift_rt");
}

#[test]
fn a_host_function_can_have_another_thread_call_back() {
    Folder::new().build_and_run(C, "c/tests/programs/threads.c -pthread -Llib -lsealift_c");
}

#[test]
fn an_object_of_another_runtime_or_header_is_refused() {
    let folder = Folder::new();
    let inputs = "c/tests/programs/refused.c x.o -Llib -lsealift_rt";
    let LinkableObject { mut elf, .. } = folder.add_object("x", "(module)");
    assert_eq!(folder.build_and_run(C, inputs), "no error\n");

    let fingerprint = sealift_runtime::stored::FINGERPRINT.to_le_bytes();
    let position = elf.windows(8).position(|bytes| bytes == fingerprint).unwrap();
    elf[position] ^= 1;
    folder.write("x.o", elf);
    assert!(folder.build_and_run(C, inputs).contains("another version of Sealift's runtime"));

    folder.write("x.o", compile(r#"(module (func (export "f")))"#).object("x").elf);
    assert!(folder.build_and_run(C, inputs).contains("the header is for other imports or exports"));
}

/// Names that end comments and strings, join lines, are C's own, or look like escapes.
fn awkward_names(random: &mut fastrand::Rng, count: usize) -> BTreeSet<String> {
    let pieces = "*/ /* // \" ' \\ ??/ \n \r \0 \n#error _ _x 5F 2D - a A 1 t é \u{202e} 🦀 %s } ; \
                  instantiate object instance_t assert class";
    let pieces: Vec<_> = pieces.split(' ').chain([" "]).collect();
    let name =
        |_| (0..random.usize(0..5)).map(|_| random.choice(&pieces).unwrap()).copied().collect();
    (0..count).map(name).collect()
}

#[test]
fn any_names_give_a_header_for_c_that_tells_them_apart() {
    check_awkward_headers(C);
}

#[test]
#[ignore = "needs a C++ compiler; .ci/c runs it"]
fn any_names_give_a_header_for_cpp() {
    check_awkward_headers(CPP);
}

fn check_awkward_headers(compiler: &str) {
    let (folder, random) = (Folder::new(), &mut fastrand::Rng::with_seed(6));
    let quote = |name: &String| String::from_iter(name.bytes().map(|byte| format!("\\{byte:02x}")));
    let mut text = String::from("(module");
    let mut names = awkward_names(random, 12);
    names.extend(["", "a", "a_", "_a", "_"].map(String::from));
    for (module, field) in names.iter().flat_map(|one| names.iter().map(move |two| (one, two))) {
        let kind = random.choice(["func", "func (param i64) (result f32)", "global i32"]).unwrap();
        text += &format!(r#"(import "{}" "{}" ({kind}))"#, quote(module), quote(field));
    }
    let exports = awkward_names(random, 600);
    text.extend(exports.iter().map(|name| format!(r#"(export "{}" (func $f))"#, quote(name))));
    let compilation = compile(&(text + "(func $f))"));

    let prefixes =
        awkward_names(random, 3).into_iter().chain(["static", "sealift"].map(Into::into));
    for prefix in prefixes {
        let header = compilation.object(&prefix).header;
        assert!(header.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')));
        let declared = header.lines().filter(|line| line.starts_with("sealift_error_t *"));
        let declared = BTreeSet::from_iter(declared.map(|line| line.split('(').next()));
        assert_eq!(declared.len(), names.len().pow(2));
        // The compilers refuse an export that is defined twice.
        assert_eq!(header.matches("= sealift_call_slots(").count(), exports.len());
        folder.write("x.h", header);
        folder.write("x.c", "#include \"x.h\"\n#include \"x.h\"\n");
        folder.run(&format!("{compiler} {STRICT} -fsyntax-only -Ic/include x.c"));
    }
}
