//! Instantiating and calling the module under a clock.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use sealift::command::{self, Bounds, START};
use sealift::wasi::{self, Wasi};
use sealift::{
    Caller, Function, HostError, InstancePre, Linker, Module, RuntimeError, Store, Value,
};

use super::stopwatch::{Stopwatch, Unbalanced};
use super::streams::Streams;
use super::timeout::TimedOut;

/// A span can be too short for the clock, and the statistics take logarithms.
const SHORTEST_TIME: Duration = Duration::from_nanos(1);

/// Why a run has no time.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the guest exited with status {0}")]
    Exit(u32),
    #[error(transparent)]
    Runtime(RuntimeError),
    #[error(transparent)]
    Marks(#[from] Unbalanced),
    #[error(transparent)]
    TimedOut(#[from] TimedOut),
    #[error("cannot use the standard streams: {0}")]
    Streams(#[from] io::Error),
}

impl From<RuntimeError> for Error {
    fn from(error: RuntimeError) -> Self {
        match error.downcast_ref() {
            Some(&wasi::Exit(status)) => Self::Exit(status),
            None => Self::Runtime(error),
        }
    }
}

/// What one run is.
pub struct Call {
    pub export: String,
    pub arguments: Vec<Value>,
    /// The first run's results are printed with this, so that they are compared too.
    pub show: fn(&Value) -> String,
}

struct Host {
    wasi: Wasi,
    stopwatch: Stopwatch,
}

pub struct Guest {
    linked: InstancePre<Host>,
    config: wasi::Config,
    bounds: Bounds,
    call: Call,
    streams: Streams,
    /// An export keeps its instance, whereas a command uses it up.
    instance: Option<(Store<Host>, Function)>,
    first_instantiation: Option<Duration>,
    has_run: bool,
    is_marked: bool,
}

impl Guest {
    pub fn new(
        module: &Module,
        config: wasi::Config,
        bounds: Bounds,
        call: Call,
    ) -> Result<Self, Error> {
        let mut linker = Linker::new();
        wasi::add_to_linker(&mut linker, |host: &mut Host| &mut host.wasi)?;
        let marks: [(_, fn(&mut Stopwatch) -> _); _] =
            [("start", Stopwatch::start), ("end", Stopwatch::end)];
        for (name, mark) in marks {
            linker.func_wrap("bench", name, move |mut caller: Caller<'_, Host>| {
                mark(&mut caller.data_mut().stopwatch).map_err(HostError::from)
            })?;
        }
        Ok(Self {
            linked: linker.instantiate_pre(module)?,
            config,
            bounds,
            call,
            streams: Streams::new()?,
            instance: None,
            first_instantiation: None,
            has_run: false,
            is_marked: false,
        })
    }

    /// Does so many runs, and returns the seconds that each took on average. The timeout is only
    /// checked afterwards, since a store that has one calls more slowly.
    pub fn run(&mut self, runs: u64) -> Result<f64, Error> {
        let start = Instant::now();
        let total = match self.is_command() || self.streams.has_input()? {
            true => (0..runs).map(|_| self.time_calls(1)).sum::<Result<_, _>>()?,
            false => self.time_calls(runs)?,
        };
        match self.bounds.timeout {
            Some(limit) if start.elapsed() > limit => Err(TimedOut(limit).into()),
            _ => Ok(total.max(SHORTEST_TIME).as_secs_f64() / runs as f64),
        }
    }

    /// Later instantiations reuse what the first one set up, which a user's process cannot.
    pub fn instantiation_seconds(&self) -> f64 {
        self.first_instantiation.expect("the guest has run").as_secs_f64()
    }

    pub fn is_marked(&self) -> bool {
        self.is_marked
    }

    /// Whether each run has a new instance.
    pub fn is_command(&self) -> bool {
        self.call.export == START
    }

    fn time_calls(&mut self, calls: u64) -> Result<Duration, Error> {
        let (mut store, function) = self.instance.take().map_or_else(|| self.instantiate(), Ok)?;
        let mut results = vec![Value::I32(0); function.ty(&store)?.results.len()];

        let start = Instant::now();
        let ending = (0..calls)
            .try_for_each(|_| function.call(&mut store, &self.call.arguments, &mut results));
        let elapsed = start.elapsed();

        match ending.map_err(Error::from) {
            Err(Error::Exit(0)) if self.is_command() => {}
            ending => ending?,
        }
        let marked = store.data_mut().stopwatch.read()?;
        self.is_marked |= marked.is_some();
        if !self.is_command() {
            if !self.has_run {
                let mut lines = results.iter().map(self.call.show);
                lines.try_for_each(|line| writeln!(io::stdout(), "{line}"))?;
            }
            self.instance = Some((store, function));
        }
        self.has_run = true;
        self.streams.reset()?;
        Ok(marked.unwrap_or(elapsed))
    }

    fn instantiate(&mut self) -> Result<(Store<Host>, Function), Error> {
        let start = Instant::now();
        let wasi = Wasi::new(&self.config).map_err(RuntimeError::from)?;
        let host = Host { wasi, stopwatch: Stopwatch::default() };
        let mut store = Store::with_data_and_heap(host, self.linked.module().info().heap);
        store.set_limits(self.bounds.limits);
        let instance = self.linked.instantiate(&mut store)?;
        let function = command::prepare(&mut store, instance, &self.call.export)?;
        self.first_instantiation.get_or_insert(start.elapsed());
        Ok((store, function))
    }
}
