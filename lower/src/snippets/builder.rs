//! The vocabulary in which snippets are written.

use std::mem::offset_of;

use sealift_ir::{Graph, Kind, NodeId, Nodes, Op, Relation, Sign, Template, TrapCause, Type};
use sealift_runtime::abi::{Builtin, Extent};

use crate::Environment;

/// How a snippet uses guards.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Guards {
    /// Whether to guard against outcomes that are rare but could be handled without.
    pub are_welcome: bool,
    pub fail_on_purpose: bool,
}

/// A snippet that is being built. Its parameters are the inputs of the node that it replaces.
pub(super) struct Snippet<'a> {
    pub environment: &'a Environment<'a>,
    pub graph: Graph,
    guards: Guards,
}

impl<'a> Snippet<'a> {
    pub fn new(
        environment: &'a Environment<'a>,
        parameters: impl Iterator<Item = Type>,
        guards: Guards,
    ) -> Self {
        Self { environment, graph: Graph::new(parameters, true), guards }
    }

    /// If the replaced node `catches`, so does the snippet's call.
    pub fn finish(mut self, mut results: Nodes, catches: bool) -> Template {
        // A call of Wasm code is the last thing that a snippet does.
        let call = self.graph.nodes_of(Kind::CallAddress).next();
        if let Some(call) = call {
            self.graph.set_tail_call(call, true);
            results.extend(catches.then(|| self.graph.pin(Op::Thrown, Type::I32, &[call])));
        }
        self.graph.append(Op::Return, Type::Void, &results);
        if let Err(error) = super::states::assign(&mut self.graph) {
            panic!("a snippet is wrong: {error}");
        }
        Template::new(self.graph)
    }

    pub fn parameters<const N: usize>(&self) -> [NodeId; N] {
        self.graph.parameters().try_into().expect("the replaced node has this many inputs")
    }

    pub fn context(&mut self) -> NodeId {
        self.graph.value(Op::Context, Type::I64, &[])
    }

    pub fn read(&mut self, ty: Type, address: NodeId, offset: usize) -> NodeId {
        self.graph.append(Op::ReadField(offset as i32), ty, &[address])
    }

    /// Reads a pointer from the context.
    pub fn context_field(&mut self, offset: i32) -> NodeId {
        let context = self.context();
        self.graph.append(Op::ReadField(offset), Type::I64, &[context])
    }

    /// The length in the [`Extent`] that the context points to at `offset`.
    pub fn length(&mut self, offset: i32) -> NodeId {
        let extent = self.context_field(offset);
        self.read(Type::I64, extent, offset_of!(Extent, length))
    }

    /// An integer as 64 unsigned bits.
    pub fn widen(&mut self, value: NodeId) -> NodeId {
        match self.graph.ty(value) {
            Type::I32 => self.graph.value(Op::Extend(Sign::Unsigned), Type::I64, &[value]),
            _ => value,
        }
    }

    pub fn narrow(&mut self, value: NodeId) -> NodeId {
        self.graph.value(Op::Wrap, Type::I32, &[value])
    }

    /// An `i64` as a size or index of a memory or table that has those of type `ty`.
    pub fn fit(&mut self, value: NodeId, ty: Type) -> NodeId {
        if ty == Type::I32 { self.narrow(value) } else { value }
    }

    pub fn trap_if(&mut self, condition: NodeId, cause: TrapCause) {
        self.graph.append(Op::TrapIf(cause), Type::Void, &[condition]);
    }

    /// Resumes generic code if `fails` holds. Finishing the snippet works out where.
    pub fn guard(&mut self, fails: NodeId) {
        self.graph.append(Op::Guard, Type::Void, &[fails]);
        if self.guards.fail_on_purpose {
            self.graph.append(Op::FailingGuard, Type::Void, &[]);
        }
    }

    pub fn trap_if_zero(&mut self, value: NodeId, cause: TrapCause) {
        let is_zero = self.graph.compare_const(Relation::Eq, value, 0);
        self.trap_if(is_zero, cause);
    }

    pub fn call_builtin(&mut self, builtin: Builtin, arguments: &[NodeId]) -> NodeId {
        let arguments: Nodes = arguments.iter().map(|&argument| self.widen(argument)).collect();
        self.graph.append(Op::CallBuiltin(builtin as u8), Type::I64, &arguments)
    }

    /// Leaves the whole operation to a builtin that takes the context, the operation's static
    /// `indices` and then its inputs.
    pub fn delegate(&mut self, builtin: Builtin, indices: &[u32]) -> NodeId {
        let mut arguments = Nodes::from_elem(self.context(), 1);
        arguments.extend(indices.iter().map(|&index| self.graph.constant(Type::I64, index.into())));
        arguments.extend_from_slice(self.graph.parameters());
        self.call_builtin(builtin, &arguments)
    }

    /// [Delegates](Self::delegate) to a builtin that checks bounds.
    pub fn delegate_checked(
        &mut self,
        builtin: Builtin,
        indices: &[u32],
        cause: TrapCause,
    ) -> Nodes {
        let succeeded = self.delegate(builtin, indices);
        self.trap_if_zero(succeeded, cause);
        Nodes::new()
    }

    /// [Delegates](Self::delegate) to a builtin that grows something. A program whose growth
    /// fails goes on to paths that its profile hardly knows, so it had best be in generic code.
    pub fn delegate_growth(&mut self, builtin: Builtin, index: u32, ty: Type) -> Nodes {
        let old_size = self.delegate(builtin, &[index]);
        let old_size = self.fit(old_size, ty);
        if self.guards.are_welcome {
            let failed = self.graph.compare_const(Relation::Eq, old_size, -1);
            self.guard(failed);
        }
        Nodes::from_elem(old_size, 1)
    }
}
