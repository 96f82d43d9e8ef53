//! Sealift's lowering from the graph to Cranelift IR.
