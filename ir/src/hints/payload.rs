//! The bytes of a single hint.

use wasm_encoder::Encode;
use wasmparser::BinaryReader;

use super::{CallTarget, Frequency, Hint, HintKind, Priority};

const NEVER_OPTIMIZE: u8 = 0;
const ALWAYS_OPTIMIZE: u8 = 127;
/// What is added to a frequency's logarithm to make its byte.
const LOG2_BIAS: i8 = 32;

/// Why some bytes are not a hint.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPayload {
    /// A number is cut short or too large.
    #[error("{0}")]
    Encoding(String),
    /// A branch hint is not a boolean.
    #[error("a branch hint must be the single byte 0 or 1")]
    Branch,
    /// A frequency byte has no meaning.
    #[error("the frequency byte must be 0 to 64 or 127, not {0}")]
    Frequency(u8),
    /// The shares of the call targets are too large.
    #[error("the call targets add up to more than 100 percent")]
    Shares,
    /// Bytes follow the last count.
    #[error("unexpected bytes after the last count")]
    TrailingBytes,
}

impl From<wasmparser::Error> for InvalidPayload {
    fn from(error: wasmparser::Error) -> Self {
        Self::Encoding(error.message().to_owned())
    }
}

impl Hint {
    /// Decodes a hint's payload. Bytes after a frequency or a priority are skipped, since the
    /// format reserves them for extensions.
    pub fn decode(kind: HintKind, payload: &[u8]) -> Result<Self, InvalidPayload> {
        let mut reader = BinaryReader::new(payload, 0);
        match kind {
            HintKind::Branch => match payload {
                [0] => Ok(Self::Branch(false)),
                [1] => Ok(Self::Branch(true)),
                _ => Err(InvalidPayload::Branch),
            },
            HintKind::Frequency => decode_frequency(reader.read_u8()?).map(Self::Frequency),
            HintKind::CallTargets => decode_call_targets(reader).map(Self::CallTargets),
            HintKind::Priority => Ok(Self::Priority(Priority {
                compilation: reader.read_var_u32()?,
                optimization: if reader.eof() { None } else { Some(reader.read_var_u32()?) },
            })),
            HintKind::Counts => decode_counts(reader).map(Self::Counts),
        }
    }

    /// Appends this hint's payload to `sink`.
    pub(super) fn encode(&self, sink: &mut Vec<u8>) {
        match self {
            Self::Branch(likely) => sink.push(u8::from(*likely)),
            Self::Frequency(frequency) => sink.push(encode_frequency(*frequency)),
            Self::CallTargets(targets) => {
                for target in targets {
                    target.function.encode(sink);
                    u32::from(target.percent).encode(sink);
                }
            }
            Self::Priority(priority) => {
                priority.compilation.encode(sink);
                if let Some(optimization) = priority.optimization {
                    optimization.encode(sink);
                }
            }
            Self::Counts(counts) => counts.as_slice().encode(sink),
        }
    }
}

fn decode_frequency(byte: u8) -> Result<Frequency, InvalidPayload> {
    match byte {
        NEVER_OPTIMIZE => Ok(Frequency::NeverOptimize),
        ALWAYS_OPTIMIZE => Ok(Frequency::AlwaysOptimize),
        1..=64 => Ok(Frequency::Log2(byte as i8 - LOG2_BIAS)),
        _ => Err(InvalidPayload::Frequency(byte)),
    }
}

fn encode_frequency(frequency: Frequency) -> u8 {
    match frequency {
        Frequency::NeverOptimize => NEVER_OPTIMIZE,
        Frequency::AlwaysOptimize => ALWAYS_OPTIMIZE,
        Frequency::Log2(log2) => {
            (log2.clamp(Frequency::MIN_LOG2, Frequency::MAX_LOG2) + LOG2_BIAS) as u8
        }
    }
}

fn decode_call_targets(mut reader: BinaryReader<'_>) -> Result<Vec<CallTarget>, InvalidPayload> {
    let mut targets = Vec::new();
    let mut percent_left = 100u32;
    while !reader.eof() {
        let function = reader.read_var_u32()?;
        let percent = reader.read_var_u32()?;
        percent_left = percent_left.checked_sub(percent).ok_or(InvalidPayload::Shares)?;
        targets.push(CallTarget { function, percent: percent as u8 });
    }
    Ok(targets)
}

fn decode_counts(mut reader: BinaryReader<'_>) -> Result<Vec<u64>, InvalidPayload> {
    // The stated length is not trusted with an allocation.
    let mut counts = Vec::new();
    for _ in 0..reader.read_var_u32()? {
        counts.push(reader.read_var_u64()?);
    }
    if reader.eof() { Ok(counts) } else { Err(InvalidPayload::TrailingBytes) }
}
