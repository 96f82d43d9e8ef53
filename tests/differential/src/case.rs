//! A random module with random hints, arguments and options.

use std::path::Path;
use std::{fs, io};

use sealift::Options;

use crate::compare::{Pair, Tally};
use crate::configuration::{Configuration, Route};
use crate::{Generator, Rng, Size, hints, laziness};

/// All that one check needs.
pub struct Case {
    text: String,
    hinted: Vec<u8>,
    reference: Vec<u8>,
    configuration: Configuration,
    arguments: Rng,
}

impl Case {
    /// The module's choices come last, since their number varies.
    pub fn new(generator: Generator, size: Size, mut rng: Rng) -> Self {
        let configuration = Configuration::random(&mut rng);
        let (hinting, arguments) = (rng.fork(), rng.fork());
        let emulation = generator.emulate(size, &mut rng.clone());
        let text = generator.generate(size, &mut rng);
        let plain = wat::parse_str(&text).unwrap();
        let hinted = with_random_hints(&plain, hinting);
        let reference = emulation.map_or(plain, |text| wat::parse_str(text).unwrap());
        Self { text, hinted, reference, configuration, arguments }
    }

    /// Writes the module's text, and its binary with the hints, to `stem` with their extensions.
    pub fn save(&self, stem: &Path) -> io::Result<()> {
        stem.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(stem.with_extension("wat"), &self.text)?;
        fs::write(stem.with_extension("wasm"), &self.hinted)
    }

    /// Compares the engines. A difference comes with the passes to suspect.
    pub fn check(&self) -> Result<Tally, String> {
        let configuration = &self.configuration;
        self.check_with(&configuration.options()).map_err(|difference| {
            let hides_it = |pass: &&str| {
                let mut options = configuration.options();
                options.passes.disable(pass).unwrap();
                self.check_with(&options).is_ok()
            };
            let suspects: Vec<_> = sealift::pass_names().filter(hides_it).collect();
            format!("{difference}\n{configuration:?}\npasses whose removal hides it: {suspects:?}")
        })
    }

    fn check_with(&self, options: &Options) -> Result<Tally, String> {
        let pair = Pair { module: &self.hinted, reference: &self.reference };
        let mut arguments = self.arguments.clone();
        match self.configuration.route {
            Route::Eager | Route::Lazy => pair.run(options, arguments),
            Route::Drafts => laziness::without_compiling_ahead(|| pair.run(options, arguments)),
            Route::Precompiled => pair.run_precompiled(options, arguments),
            Route::Profiled { is_inverted } => {
                let profiled = pair
                    .run_instrumented(options, arguments.fork())
                    .map_err(|difference| format!("instrumented: {difference}"))?;
                let module = &if is_inverted { hints::invert(&profiled) } else { profiled };
                Pair { module, ..pair }.run(options, arguments)
            }
        }
    }
}

/// The binary with hints of all four standard kinds, which are mostly wrong.
pub fn with_random_hints(binary: &[u8], mut rng: Rng) -> Vec<u8> {
    hints::scatter(binary, &mut rng.draw())
}
