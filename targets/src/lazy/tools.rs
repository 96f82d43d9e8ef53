//! A module, together with the generators that borrow it.

use cranelift_codegen::isa::OwnedTargetIsa;
use sealift_ir::Module;
use sealift_lower::Environment;
use sealift_passes::Optimizer;

use super::tier::Tier;
use crate::codegen::Generator;
use crate::cpu::Allocator;
use crate::{CompileError, Options};

struct Source {
    module: Module,
    passes: sealift_passes::Options,
    draft_passes: sealift_passes::Options,
    isa: OwnedTargetIsa,
    rough_isa: OwnedTargetIsa,
}

struct Borrowers<'a> {
    environment: Environment<'a>,
    optimizer: Optimizer<'a>,
    drafter: Optimizer<'a>,
}

self_cell::self_cell!(
    pub(super) struct Tools {
        owner: Source,
        #[covariant]
        dependent: Borrowers,
    }
);

impl Tools {
    pub fn for_module(module: Module, options: &Options) -> Result<Self, CompileError> {
        let source = Source {
            module,
            passes: options.passes.clone(),
            draft_passes: options.passes.for_drafts(),
            isa: options.cpu.isa(options.target, Allocator::Backtracking)?,
            rough_isa: options.cpu.isa(options.target, Allocator::SinglePass)?,
        };
        Ok(Self::new(source, |source| Borrowers {
            environment: options.environment(&source.module, &*source.isa),
            optimizer: Optimizer::new(&source.module, &source.passes),
            drafter: Optimizer::new(&source.module, &source.draft_passes),
        }))
    }

    pub fn module(&self) -> &Module {
        &self.borrow_owner().module
    }

    pub fn generator(&self, tier: Tier) -> Generator<'_> {
        let Borrowers { environment, optimizer, drafter } = self.borrow_dependent();
        let Source { isa, rough_isa, .. } = self.borrow_owner();
        let (isa, optimizer) = match tier {
            Tier::Rough => (rough_isa, drafter),
            Tier::Draft => (isa, drafter),
            Tier::Final => (isa, optimizer),
        };
        Generator { isa: &**isa, environment, optimizer }
    }
}
