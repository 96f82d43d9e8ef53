//! The examples at the end of each command's help.

/// Each example is a comment and a line to paste. clap removes the heading's style from a pipe.
macro_rules! examples {
    ($($name:ident { $($purpose:literal => $line:literal,)+ })+) => {$(
        pub const $name: &str =
            concat!("\x1b[1;4mExamples:\x1b[0m", $("\n  # ", $purpose, "\n  ", $line),+);
    )+};
}

examples! {
    SEALIFT {
        "Run a WASI program" => "sealift run app.wasm",
        "Record hints from a typical run" => "sealift profile -o hinted.wasm app.wasm",
        "Measure what they gain" => "sealift bench --vs-no-hints hinted.wasm",
        "See what became of them" => "sealift explain hinted.wasm -o report.html",
        "Make an executable" => "sealift compile hinted.wasm -o app",
    }
    RUN {
        "A program that may use one folder" => "sealift run --dir data app.wasm data/input.txt",
        "One export, with its results printed" => "sealift run --invoke sum lib.wasm 1000",
        "With limits" => "sealift run --timeout 5s --max-memory 64M app.wasm",
    }
    COMPILE {
        "An executable that may read one folder"
            => "sealift compile --dir-readonly assets app.wasm -o app",
        "The same for another system"
            => "sealift compile --target aarch64-unknown-linux-gnu app.wasm -o app",
        "lib.o and lib.h, to link into a C program" => "sealift compile --emit obj lib.wasm -o lib.o",
        "A module that starts without compiling"
            => "sealift compile --emit module app.wasm -o app.sealift",
    }
    PROFILE {
        "Record hints from a typical run" => "sealift profile -o hinted.wasm app.wasm typical",
        "Add another run to them" => "sealift profile --merge -o hinted.wasm hinted.wasm other",
    }
    BENCH {
        "Time one export" => "sealift bench --invoke sum lib.wasm 1000",
        "Did a change help?" => "sealift bench --vs old.wasm --html report.html new.wasm",
        "Against a native build" => "sealift bench --vs-command './app-native 42' app.wasm 42",
        "Save a baseline" => "sealift bench --save-baseline main.json app.wasm",
        "Fail if it has got slower since"
            => "sealift bench --baseline main.json --max-regression 5% app.wasm",
    }
    EXPLAIN {
        "A summary of the module" => "sealift explain app.wasm",
        "The verdicts for one function" => "sealift explain app.wasm --function parse",
        "A page with the time and the failed guards of a run"
            => "sealift explain app.wasm -o report.html --run",
        "A run with a folder and arguments" => "sealift explain app.wasm --dir . -- -v input.txt",
    }
    WAST {
        "Run two scripts" => "sealift wast loops.wast memory.wast",
        "Is one pass behind a failure?" => "sealift wast --disable-pass inline loops.wast",
    }
    HINTS {
        "Write a module's hints as text" => "sealift hints show app.wasm > app.hints",
        "Put them back after editing" => "sealift hints apply app.wasm app.hints -o hinted.wasm",
    }
    HINTS_SHOW {
        "The hints that a module has" => "sealift hints show hinted.wasm",
        "Where hints can go in one function" => "sealift hints show app.wasm --function parse",
    }
    HINTS_APPLY {
        "Replace all hints" => "sealift hints apply app.wasm app.hints -o hinted.wasm",
        "Carry hints over to a new build"
            => "sealift hints apply --skip-stale new.wasm app.hints -o hinted.wasm",
    }
    HINTS_MERGE {
        "Combine two profiled runs" => "sealift hints merge first.wasm second.wasm -o hinted.wasm",
    }
    HINTS_STRIP {
        "Remove all hints" => "sealift hints strip hinted.wasm -o plain.wasm",
    }
    TARGET {
        "See which targets are ready" => "sealift target list",
        "Prepare to make executables for another" => "sealift target add aarch64-unknown-linux-gnu",
    }
    TARGET_LIST {
        "See which targets are ready" => "sealift target list",
    }
    TARGET_ADD {
        "Prepare to make executables for aarch64" => "sealift target add aarch64-unknown-linux-gnu",
    }
    TARGET_LIBRARY {
        "The runtime to link objects with" => "sealift target library -o runtime",
        "The same for aarch64" => "sealift target library aarch64 -o runtime-aarch64",
    }
    COMPLETIONS {
        "bash" => "sealift completions bash > ~/.local/share/bash-completion/completions/sealift",
        "zsh, with ~/.zfunc in $fpath" => "sealift completions zsh > ~/.zfunc/_sealift",
        "fish" => "sealift completions fish > ~/.config/fish/completions/sealift.fish",
    }
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use crate::cli::Command;

    fn check(command: &clap::Command, path: &[&str]) {
        let path = [path, &[command.get_name()]].concat();
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let lines = help.lines().skip(1).map(|line| shell_words::split(line).unwrap());
        let examples: Vec<_> = lines.filter(|words| !words.is_empty()).collect();
        assert!(
            help.starts_with("Examples:\n") && !examples.is_empty(),
            "{path:?} has no examples"
        );
        for words in examples {
            assert!(words.iter().take(path.len()).eq(&path), "{words:?} is not about {path:?}");
            if let Err(error) =
                Command::try_parse_from(words.iter().take_while(|&word| word != ">"))
            {
                panic!("{words:?}: {error}");
            }
        }
        for argument in command.get_arguments() {
            assert!(
                argument.get_help().is_some(),
                "{path:?} does not describe {}",
                argument.get_id()
            );
        }
        command.get_subcommands().for_each(|subcommand| check(subcommand, &path));
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        check(&Command::command(), &[]);
    }
}
