//! Restates a module's data segments in the runtime's terms.
//!
//! Some producers leave out every run of zeros, which makes tens of thousands of segments. Loading
//! and copying so many takes milliseconds, so neighbours are joined again where nothing can tell.

use sealift_ir::{ConstOp, Module, SegmentMode};
use sealift_runtime::artifact::DataSegment;

use super::constants::segment_target;

/// Copying this many zeros takes less time than one more segment does.
const MOST_PADDING: u64 = 256;

/// The contents of the data segments, one after another.
pub(crate) fn data(module: &Module) -> Vec<u8> {
    let mut data = Vec::new();
    for (segment, padding) in module.data_segments.iter().zip(paddings(module)) {
        data.resize(data.len() + padding.unwrap_or(0) as usize, 0);
        data.extend_from_slice(&module.bytes()[segment.bytes.clone()]);
    }
    data
}

/// The segments, with their places in [`data`].
pub(super) fn data_segments(module: &Module) -> Vec<DataSegment> {
    let mut described: Vec<DataSegment> = Vec::new();
    for (segment, padding) in module.data_segments.iter().zip(paddings(module)) {
        let length = segment.bytes.len() as u32;
        if let Some((last, padding)) = described.last_mut().zip(padding) {
            last.bytes.end += padding + length;
            continue;
        }
        let start = described.last().map_or(0, |last| last.bytes.end);
        let target = match &segment.mode {
            SegmentMode::Active { target, offset } => Some(segment_target(module, *target, offset)),
            SegmentMode::Passive | SegmentMode::Declared => None,
        };
        described.push(DataSegment { target, bytes: start..start + length });
    }
    described
}

/// For each segment that joins the one before it, the number of zeros between them.
fn paddings(module: &Module) -> Vec<Option<u32>> {
    let padding = |gap: u64| (gap <= MOST_PADDING).then_some(gap as u32);
    match gaps(module) {
        Some(gaps) => {
            (0..).zip(gaps).map(|(index, gap)| padding(gap).filter(|_| index > 0)).collect()
        }
        None => vec![None; module.data_segments.len()],
    }
}

/// The distance of each segment from the end of the one before it, if all go to rising, constant
/// places within a new memory. Then none can trap, and all are dropped before any code runs.
fn gaps(module: &Module) -> Option<Vec<u64>> {
    let memory = module.memories.first().filter(|memory| !memory.imported)?;
    let (size, mut end) = (memory.ty.initial.checked_mul(memory.ty.page_size().into())?, 0);
    let gap = |segment: &sealift_ir::DataSegment| {
        let SegmentMode::Active { target: 0, offset } = &segment.mode else { return None };
        let &[ConstOp::Bits(start)] = offset.ops() else { return None };
        let gap = (start as u64).checked_sub(end)?;
        end = (start as u64).checked_add(segment.bytes.len() as u64).filter(|&end| end <= size)?;
        Some(gap)
    };
    module.data_segments.iter().map(gap).collect()
}
