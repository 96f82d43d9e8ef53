use sealift::Target;

/// The target that is not this machine's.
pub const OTHER: Target = match Target::HOST {
    Target::X86_64 => Target::Aarch64,
    Target::Aarch64 => Target::X86_64,
};
