//! What each directive does.

use std::collections::HashMap;

use sealift_ir::ModuleError;
use sealift_runtime::{
    Error as RunError, Extern, Instance, Linker, Module, Printable, Store, Value,
};
use sealift_targets::Options;
use wast::token::Id;
use wast::{QuoteWat, WastDirective, WastExecute, WastInvoke, WastRet};

use super::values::{self, Pattern};
use super::{Reason, Transform, spectest};
use crate::Error;
use crate::text::Document;

type Result<T = ()> = std::result::Result<T, Reason>;

/// Modules by identifier. The key `None` holds the latest.
struct Scope<'a, T> {
    what: &'static str,
    items: HashMap<Option<&'a str>, T>,
}

impl<'a, T: Clone> Scope<'a, T> {
    fn new(what: &'static str) -> Self {
        Self { what, items: HashMap::new() }
    }

    /// A failure hides the earlier module, so that later assertions cannot pass by running it.
    fn bind(&mut self, id: Option<Id<'a>>, item: Result<T>) -> Result<T> {
        for key in [None, id.map(|id| id.name())] {
            match &item {
                Ok(item) => self.items.insert(key, item.clone()),
                Err(_) => self.items.remove(&key),
            };
        }
        item
    }

    fn get(&self, id: Option<Id<'a>>) -> Result<T> {
        let name = id.map(|id| id.name());
        let missing = || Reason::NoModule { what: self.what, name: name.map(Into::into) };
        self.items.get(&name).cloned().ok_or_else(missing)
    }
}

/// The state that a script's directives share.
pub struct Runner<'a> {
    document: &'a Document<'a>,
    options: &'a Options,
    transform: Transform<'a>,
    store: Store,
    linker: Linker,
    definitions: Scope<'a, Module>,
    instances: Scope<'a, Instance>,
    pub dumps: String,
}

impl<'a> Runner<'a> {
    pub fn new(
        document: &'a Document<'a>,
        options: &'a Options,
        transform: Transform<'a>,
    ) -> Result<Self> {
        let (mut store, mut linker) = (Store::with_heap(options.heap), Linker::new());
        spectest::define(&mut store, linker.allow_shadowing(true))?;
        let (definitions, instances) = (Scope::new("module"), Scope::new("instance"));
        Ok(Self {
            document,
            options,
            transform,
            store,
            linker,
            definitions,
            instances,
            dumps: String::new(),
        })
    }

    pub fn run(&mut self, directive: WastDirective<'a>) -> Result {
        match directive {
            WastDirective::Module(module) => {
                let id = module.name();
                let module = self.define(module);
                self.bind_instance(id, module)
            }
            WastDirective::ModuleDefinition(module) => self.define(module).map(drop),
            WastDirective::ModuleInstance { instance, module, .. } => {
                self.bind_instance(instance, self.definitions.get(module))
            }
            WastDirective::Register { name, module, .. } => {
                self.linker.instance(&self.store, name, self.instances.get(module)?)?;
                Ok(())
            }
            WastDirective::Invoke(call) => self.invoke(&call).map(drop),
            WastDirective::AssertReturn { exec, results, .. } => {
                let found = self.execute(exec)?;
                expect_results(&self.store, &found, &results)
            }
            WastDirective::AssertTrap { exec, message, .. } => {
                expect_trap(self.execute(exec), message)
            }
            WastDirective::AssertExhaustion { call, message, .. } => {
                expect_trap(self.invoke(&call), message)
            }
            WastDirective::AssertUnlinkable { module, message, .. } => {
                expect_link_error(self.execute(WastExecute::Wat(module)), message)
            }
            WastDirective::AssertInvalid { module, message, .. } => {
                expect_rejection(self.encode(module)?, message)
            }
            WastDirective::AssertMalformed { module, message, .. } => {
                self.encode(module).map_or(Ok(()), |binary| expect_rejection(binary, message))
            }
            WastDirective::AssertInvalidCustom { module, message, .. }
            | WastDirective::AssertMalformedCustom { module, message, .. } => {
                self.encode(module).map_or(Ok(()), |binary| expect_warning(binary, message))
            }
            WastDirective::AssertException { exec, .. } => {
                expect_error(self.execute(exec), "the error", "uncaught exception", |error| {
                    matches!(error, RunError::UncaughtException { .. })
                })
            }
            WastDirective::AssertSuspension { .. } => {
                Err(Reason::Unsupported("directive: assert_suspension"))
            }
            WastDirective::Thread(_) => Err(Reason::Unsupported("directive: thread")),
            WastDirective::Wait { .. } => Err(Reason::Unsupported("directive: wait")),
        }
    }

    pub fn deoptimizations(&self) -> u64 {
        self.store.instances().flat_map(|instance| self.store.deoptimizations(instance)).sum()
    }

    fn encode(&self, mut module: QuoteWat) -> Result<Vec<u8>> {
        Ok(self.document.encode_quoted(&mut module).map_err(Error::Text)?)
    }

    fn compile(&mut self, module: QuoteWat) -> Result<Module> {
        let module = crate::parse_module((self.transform)(self.encode(module)?))?;
        let loaded = crate::load(module, self.options)?;
        self.dumps += &loaded.dumps;
        Ok(loaded.module)
    }

    fn define(&mut self, module: QuoteWat<'a>) -> Result<Module> {
        let id = module.name();
        let module = self.compile(module);
        self.definitions.bind(id, module)
    }

    fn instantiate(&mut self, module: &Module) -> Result<Instance> {
        Ok(self.linker.instantiate(&mut self.store, module)?)
    }

    fn bind_instance(&mut self, id: Option<Id<'a>>, module: Result<Module>) -> Result {
        let instance = module.and_then(|module| self.instantiate(&module));
        self.instances.bind(id, instance).map(drop)
    }

    fn export<T>(
        &self,
        instance: Option<Id<'a>>,
        name: &str,
        kind: &'static str,
        select: fn(Extern) -> Option<T>,
    ) -> Result<T> {
        let item = self.store.export(self.instances.get(instance)?, name).and_then(select);
        item.ok_or_else(|| Reason::NoExport { kind, name: name.into() })
    }

    fn invoke(&mut self, call: &WastInvoke<'a>) -> Result<Vec<Value>> {
        let function = self.export(call.module, call.name, "function", Extern::function)?;
        let arguments: Vec<_> = call.args.iter().map(values::argument).collect::<Result<_>>()?;
        Ok(self.store.call(function, &arguments)?)
    }

    fn execute(&mut self, action: WastExecute<'a>) -> Result<Vec<Value>> {
        match action {
            WastExecute::Invoke(call) => self.invoke(&call),
            WastExecute::Get { module, global, .. } => {
                let global = self.export(module, global, "global", Extern::global)?;
                Ok(vec![global.get(&self.store)?])
            }
            WastExecute::Wat(module) => {
                let module = self.compile(QuoteWat::Wat(module))?;
                self.instantiate(&module).map(|_| Vec::new())
            }
        }
    }
}

fn describe_results(results: &[Value]) -> String {
    values::list(results.iter().copied().map(values::describe))
}

fn expect_results(store: &Store, results: &[Value], expected: &[WastRet]) -> Result {
    let patterns: Vec<_> = expected.iter().map(Pattern::new).collect::<Result<_>>()?;
    let all_match =
        patterns.iter().zip(results).all(|(pattern, &value)| pattern.matches(store, value));
    if all_match && patterns.len() == results.len() {
        return Ok(());
    }
    let expected = values::list(patterns.iter());
    Err(Reason::Mismatch { expected, found: describe_results(results) })
}

fn expect_trap(outcome: Result<Vec<Value>>, message: &str) -> Result {
    expect_error(outcome, "the trap", message, |error| {
        let RunError::Trap(trap) = error else { return false };
        // The reference interpreter adds the index to the message about an element.
        let without_index = message.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end();
        trap.kind.to_string().starts_with(without_index)
    })
}

fn expect_link_error(outcome: Result<Vec<Value>>, message: &str) -> Result {
    expect_error(outcome, "the link error", message, |error| {
        matches!(error, RunError::UnknownImport(_) | RunError::IncompatibleImport { .. })
            && error.to_string().starts_with(message)
    })
}

fn expect_error(
    outcome: Result<Vec<Value>>,
    what: &str,
    message: &str,
    is_expected: impl Fn(&RunError) -> bool,
) -> Result {
    let found = match outcome {
        Err(Reason::Run(error)) if is_expected(&error) => return Ok(()),
        Err(Reason::Run(error)) => error.to_string(),
        Err(other) => return Err(other),
        Ok(results) => format!("the results {}", describe_results(&results)),
    };
    Err(Reason::Mismatch { expected: format!("{what} `{}`", Printable(message)), found })
}

fn expect_rejection(binary: Vec<u8>, message: &str) -> Result {
    let found = match sealift_ir::Module::parse(binary) {
        Ok(_) => "a valid module".into(),
        Err(error @ ModuleError::Unsupported { .. }) => error.to_string(),
        Err(_) => return Ok(()),
    };
    Err(Reason::Mismatch { expected: format!("the error `{}`", Printable(message)), found })
}

/// In a binary, a faulty custom section leaves the module valid.
fn expect_warning(binary: Vec<u8>, message: &str) -> Result {
    let found = match sealift_ir::Module::parse(binary) {
        Ok(module) if !module.warnings.is_empty() => return Ok(()),
        Ok(_) => "none".into(),
        Err(error) => error.to_string(),
    };
    Err(Reason::Mismatch { expected: format!("the warning `{}`", Printable(message)), found })
}
