//! Finds the places where a unit's code can stop, and their positions in the module.

use std::ops::Range;

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{Function, StackSlot};
use cranelift_codegen::{Final, MachBufferFinalized};
use sealift_ir::{self as ir, Module};
use sealift_lower::{Lowered, POINTER, trap_kind};
use sealift_runtime::artifact::{Position, Site, SourceMap, StackMaps};

type Buffer = MachBufferFinalized<Final>;

/// One unit's part of the source map.
pub(crate) struct Sites {
    sites: Vec<Site>,
    positions: Vec<Position>,
    stack_maps: StackMaps,
}

impl Sites {
    /// The sites of a thunk, which have no positions.
    pub fn of_thunk(buffer: &Buffer) -> Self {
        Self {
            sites: find_sites(buffer, |_| None),
            positions: Vec::new(),
            stack_maps: StackMaps::default(),
        }
    }

    /// The sites of a defined function, whose Cranelift IR is `clif`.
    pub fn of_function(
        buffer: &Buffer,
        module: &Module,
        function: u32,
        clif: &Function,
        lowered: &Lowered,
    ) -> Self {
        let mut positions: Vec<_> = lowered.positions.iter().map(runtime_position).collect();
        let first_byte = positions.len() as u32;
        let body = module.body(function).expect("the function is defined");
        positions.push(Position { function, offset: body.range().start as u32, caller: None });

        let sites =
            find_sites(buffer, |offset| source_location(buffer, offset).or(Some(first_byte)));
        let areas = lowered.references.map(|area| reference_area(buffer, clif, area));
        let stack_maps =
            StackMaps { entries: listed_references(buffer), areas: Vec::from_iter(areas) };
        Self { sites, positions, stack_maps }.without_unused_positions()
    }

    /// An empty map that takes `all` without growing, which would briefly triple its size.
    pub fn map_with_room<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> SourceMap {
        SourceMap {
            sites: Vec::with_capacity(all.clone().map(|unit| unit.sites.len()).sum()),
            positions: Vec::with_capacity(all.map(|unit| unit.positions.len()).sum()),
            ..SourceMap::default()
        }
    }

    /// Adds the sites to the maps, given that their code lies at `start`, after all the rest.
    pub fn append_to(self, map: &mut SourceMap, stack_maps: &mut StackMaps, start: u32) {
        stack_maps.append(self.stack_maps, start);
        let base = map.positions.len() as u32;
        let shift = |position: Option<u32>| position.map(|index| base + index);
        map.sites.extend(self.sites.into_iter().map(|site| Site {
            code_offset: start + site.code_offset,
            position: shift(site.position),
            ..site
        }));
        let positions = self.positions.into_iter();
        map.positions.extend(positions.map(|old| Position { caller: shift(old.caller), ..old }));
    }

    /// Relies on callers preceding their callees.
    fn without_unused_positions(self) -> Self {
        let Self { mut sites, positions, stack_maps } = self;
        let mut used = vec![false; positions.len()];
        for index in sites.iter().filter_map(|site| site.position) {
            used[index as usize] = true;
        }
        for (index, position) in positions.iter().enumerate().rev() {
            if let Some(caller) = position.caller {
                used[caller as usize] |= used[index];
            }
        }

        let mut kept = Vec::new();
        let mut new_index = vec![0; positions.len()];
        for (index, position) in positions.into_iter().enumerate().filter(|&(i, _)| used[i]) {
            new_index[index] = kept.len() as u32;
            let caller = position.caller.map(|caller| new_index[caller as usize]);
            kept.push(Position { caller, ..position });
        }
        for site in &mut sites {
            site.position = site.position.map(|index| new_index[index as usize]);
        }
        kept.shrink_to_fit();
        Self { sites, positions: kept, stack_maps }
    }
}

/// The traps and return addresses, in order. `position_at` is given an offset in the instruction.
fn find_sites(buffer: &Buffer, position_at: impl Fn(u32) -> Option<u32>) -> Vec<Site> {
    let returns = buffer.call_sites().map(|call| Site {
        code_offset: call.ret_addr,
        trap: None,
        position: position_at(call.ret_addr - 1),
    });
    let traps = buffer.traps().iter().map(|trap| Site {
        code_offset: trap.offset,
        trap: Some(trap_kind(trap.code).expect("lowering uses only the codes of trap kinds")),
        position: position_at(trap.offset),
    });
    let mut sites: Vec<_> = returns.chain(traps).collect();
    sites.sort_by_key(|site| site.code_offset);
    sites
}

/// Cranelift counts from the stack pointer, which is `depth` below the frame pointer at the call.
fn listed_references(buffer: &Buffer) -> Vec<(u32, u32)> {
    let entries = buffer.user_stack_maps().iter().flat_map(|(return_address, depth, map)| {
        map.entries().map(move |(_, offset)| (*return_address, depth - offset))
    });
    entries.collect()
}

/// The function's code, and the distances below the frame pointer that `area` covers.
fn reference_area(buffer: &Buffer, clif: &Function, area: StackSlot) -> (Range<u32>, Range<u32>) {
    let frame = buffer.frame_layout().expect("a function with slots has a frame");
    let farthest = frame.frame_to_fp_offset - frame.stackslots[area].offset;
    let end = farthest + POINTER.bytes();
    (0..buffer.total_size(), end - clif.sized_stack_slots[area].size..end)
}

fn source_location(buffer: &Buffer, offset: u32) -> Option<u32> {
    let ranges = buffer.get_srclocs_sorted();
    let range = ranges.get(ranges.partition_point(|range| range.end <= offset))?;
    (range.start <= offset && !range.loc.is_default()).then(|| range.loc.bits())
}

fn runtime_position(position: &ir::Position) -> Position {
    let caller = position.caller.map(|caller| caller.index() as u32);
    Position { function: position.function, offset: position.offset, caller }
}
