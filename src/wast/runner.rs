//! What each directive does.

use std::collections::HashMap;

use sealift_runtime::{Extern, Instance, Linker, Module, Store, Value};
use sealift_targets::Options;
use wast::token::Id;
use wast::{QuoteWat, WastDirective, WastExecute, WastInvoke};

use super::reason::Result;
use super::{Reason, Transform, expect, spectest, values};
use crate::Error;
use crate::text::Document;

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
                expect::results(&self.store, &found, &results)
            }
            WastDirective::AssertTrap { exec, message, .. } => {
                expect::trap(self.execute(exec), message)
            }
            WastDirective::AssertExhaustion { call, message, .. } => {
                expect::exhaustion(self.invoke(&call), message)
            }
            WastDirective::AssertUnlinkable { module, message, .. } => {
                expect::link_error(self.execute(WastExecute::Wat(module)), message)
            }
            WastDirective::AssertInvalid { module, message, .. } => {
                expect::rejection(self.encode(module)?, message)
            }
            WastDirective::AssertMalformed { module, message, .. } => {
                self.encode(module).map_or(Ok(()), |binary| expect::rejection(binary, message))
            }
            WastDirective::AssertInvalidCustom { module, message, .. }
            | WastDirective::AssertMalformedCustom { module, message, .. } => {
                self.encode(module).map_or(Ok(()), |binary| expect::warning(binary, message))
            }
            WastDirective::AssertException { exec, .. } => expect::exception(self.execute(exec)),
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
