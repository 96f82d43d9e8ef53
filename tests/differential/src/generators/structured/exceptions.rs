//! Throws and handlers.
//!
//! wasmi has no exceptions, so each program is also written with a global in their place: a throw
//! sets it and branches, and so does every call that returns with it set. Both forms draw the same
//! random numbers.

use super::body::{Body, Type};

/// What the exceptions of each tag carry.
const TAGS: [&[Type]; 3] = [&[], &[Type::I32], &[Type::I64, Type::F64, Type::I32]];

/// How a program's exceptions are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exceptions {
    Absent,
    Real,
    Emulated,
}

/// The tags, or the globals that stand in for them.
pub fn declarations(exceptions: Exceptions) -> String {
    let tag = |(tag, types): (usize, &&[Type])| match exceptions {
        Exceptions::Absent => String::new(),
        Exceptions::Real => format!("(tag $tag{tag} (param{}))", Type::list(types)),
        Exceptions::Emulated => {
            let global = |ty| format!("(global $payload{tag}_{ty} (mut {ty}) ({ty}.const 0))");
            types.iter().map(global).collect()
        }
    };
    TAGS.iter().enumerate().map(tag).collect::<String>()
        + "(global $thrown (mut i32) (i32.const 0))"
}

/// The code of an export that calls `function`, and gives zeros if that throws.
pub fn entry(exceptions: Exceptions, function: usize, params: &[Type], results: &[Type]) -> String {
    let arguments: String = (0..params.len()).map(|index| format!("(local.get {index})")).collect();
    let call = format!("(call $f{function} {arguments})");
    let code = match exceptions {
        Exceptions::Emulated => format!("{call} (global.set $thrown (i32.const 0))"),
        _ => format!("(block (try_table (catch_all 0) (return {call}))) {}", zeros(results)),
    };
    format!("(param{}) (result{}) {code}", Type::list(params), Type::list(results))
}

fn zeros(types: &[Type]) -> String {
    types.iter().map(|ty| format!("({ty}.const 0)")).collect()
}

impl Body<'_> {
    /// In the emulation, leaves for the innermost handlers or for the caller.
    fn unwind(&self) -> String {
        match self.handlers.last() {
            Some(label) => format!("(br {label})"),
            None => format!("(return {})", zeros(&self.signature.results)),
        }
    }

    /// What follows each call.
    pub fn propagate(&self) -> String {
        match self.exceptions {
            Exceptions::Emulated => format!("(if (global.get $thrown) (then {}))", self.unwind()),
            _ => String::new(),
        }
    }

    pub fn throw(&mut self) -> String {
        let (tag, condition) = (self.rng.usize(..TAGS.len()), self.condition(1));
        let values: String = TAGS[tag].iter().map(|&ty| self.value(ty, 1)).collect();
        let throw = match self.exceptions {
            Exceptions::Emulated => {
                let set = |ty| format!("(global.set $payload{tag}_{ty})");
                let sets: String = TAGS[tag].iter().rev().map(set).collect();
                format!("{sets} (global.set $thrown (i32.const {})) {}", tag + 1, self.unwind())
            }
            _ => format!("(throw $tag{tag})"),
        };
        format!("(if {condition} (then {values} {throw}))")
    }

    /// Statements with one handler, for one tag or for all, which may throw its exception again.
    pub fn attempt(&mut self) -> String {
        let (caught, done) = (self.fresh_name("caught"), self.fresh_name("done"));
        self.handlers.push(caught.clone());
        let body = self.direct_call().unwrap_or_default() + &self.statements();
        self.handlers.pop();

        let tag = self.rng.bool().then(|| self.rng.usize(..TAGS.len()));
        let payload = tag.map_or(&[][..], |tag| TAGS[tag]);
        let handler = self.keep(payload) + &self.statements();
        let again = self.one_in(3).then(|| self.condition(1));
        let is_legacy = self.rng.bool();
        let attempt = Attempt { caught, done, body, tag, payload, handler, again };
        match self.exceptions {
            Exceptions::Emulated => self.emulated(&attempt),
            _ if is_legacy => attempt.legacy(),
            _ => self.with_table(&attempt),
        }
    }

    fn with_table(&mut self, attempt: &Attempt) -> String {
        let Attempt { caught, done, body, handler, .. } = attempt;
        let (mut types, mut form) = (Type::list(attempt.payload), "");
        let mut handler = handler.clone();
        if let Some(condition) = &attempt.again {
            let local = format!("{caught}_exception");
            self.declare(&local, "exnref");
            (types, form) = (types + " exnref", "_ref");
            handler = format!(
                "(local.set {local}) {handler} (if {condition} (then (throw_ref (local.get {local}))))"
            );
        }
        let clause =
            attempt.tag.map_or(format!("catch_all{form}"), |tag| format!("catch{form} $tag{tag}"));
        format!(
            "(block {done} (block {caught} (result{types})
              (try_table ({clause} {caught}) {body}) (br {done})) {handler})"
        )
    }

    fn emulated(&mut self, attempt: &Attempt) -> String {
        let Attempt { caught, done, body, handler, .. } = attempt;
        let payloads = TAGS.iter().enumerate().flat_map(|(tag, types)| {
            types.iter().map(move |&ty| (format!("payload{tag}_{ty}"), ty))
        });
        let (mut save, mut restore) = (String::new(), String::new());
        for (global, ty) in payloads.chain([("thrown".into(), Type::I32)]) {
            let local = format!("{caught}_{global}");
            self.declare(&local, ty);
            save += &format!("(local.set {local} (global.get ${global}))");
            restore += &format!("(global.set ${global} (local.get {local}))");
        }
        let unwind = self.unwind();
        let select = attempt.tag.map_or(String::new(), |tag| {
            let get = |ty| format!("(global.get $payload{tag}_{ty})");
            let values: String = attempt.payload.iter().map(get).collect();
            format!(
                "(if (i32.ne (global.get $thrown) (i32.const {})) (then {unwind})) {values}",
                tag + 1
            )
        });
        let again = attempt.again.as_ref().map_or(String::new(), |condition| {
            format!("(if {condition} (then {restore} {unwind}))")
        });
        format!(
            "(block {done} (block {caught} {body} (br {done}))
              {select} {save} (global.set $thrown (i32.const 0)) {handler} {again})"
        )
    }
}

/// The parts of a `try`.
struct Attempt {
    caught: String,
    done: String,
    body: String,
    tag: Option<usize>,
    payload: &'static [Type],
    handler: String,
    /// The condition on which the handler ends by throwing its exception again.
    again: Option<String>,
}

impl Attempt {
    fn legacy(&self) -> String {
        let Self { done, body, handler, .. } = self;
        let clause = self.tag.map_or("catch_all".into(), |tag| format!("catch $tag{tag}"));
        let again = self.again.as_ref().map(|it| format!("(if {it} (then (rethrow {done})))"));
        format!(
            "try {done} try {body} delegate 0 {clause} {handler} {} end",
            again.unwrap_or_default()
        )
    }
}
