//! The source map in the form in which the runtime consults it.

use std::borrow::Cow;
use std::iter;
use std::sync::LazyLock;

use crate::abi::TrapKind;
use crate::artifact::{FunctionSymbol, Position, Site, SourceMap};
use crate::backtrace::Frame;

/// A [`Site`] as bytes, which an executable can search where they lie: the code offset, the
/// position and the trap.
type PackedSite = [u8; 9];

/// A [`Position`] as bytes: the function, the offset and the caller.
type PackedPosition = [[u8; 4]; 3];

const NO_POSITION: u32 = u32::MAX;

/// A module's source map.
pub(crate) struct Symbols {
    sites: Cow<'static, [u8]>,
    positions: Cow<'static, [u8]>,
    functions: LazyLock<Vec<FunctionSymbol>, Box<dyn FnOnce() -> Vec<FunctionSymbol> + Send>>,
}

impl Symbols {
    pub(crate) fn new(map: SourceMap) -> Self {
        let (sites, positions) = pack(&map);
        let SourceMap { functions, .. } = map;
        let (sites, positions) = (sites.into(), positions.into());
        Self { sites, positions, functions: LazyLock::new(Box::new(|| functions)) }
    }

    /// Takes what [`pack`] gave, and the encoded functions. It reads nothing until the first trap.
    pub(crate) fn from_stored(
        sites: Cow<'static, [u8]>,
        positions: Cow<'static, [u8]>,
        functions: Cow<'static, [u8]>,
    ) -> Self {
        let decode =
            move || postcard::from_bytes(&functions).expect("`describe` wrote these bytes");
        Self { sites, positions, functions: LazyLock::new(Box::new(decode)) }
    }

    pub(crate) fn trap_at(&self, offset: u32) -> Option<TrapKind> {
        self.sites_at(offset).find_map(|site| site.trap)
    }

    pub(crate) fn frames_at(&self, offset: u32, faulted: bool) -> Vec<Frame> {
        let positions: &[PackedPosition] = self.positions.as_chunks().0.as_chunks().0;
        let position = |index| unpack_position(positions[index]);
        frames(self.sites_at(offset), position, &self.functions, offset, faulted)
    }

    fn sites_at(&self, offset: u32) -> impl Iterator<Item = Site> {
        sites_at(self.sites.as_chunks().0, unpack_site, offset)
    }
}

impl SourceMap {
    pub(crate) fn trap_at(&self, offset: u32) -> Option<TrapKind> {
        sites_at(&self.sites, Site::clone, offset).find_map(|site| site.trap)
    }

    pub(crate) fn frames_at(&self, offset: u32, faulted: bool) -> Vec<Frame> {
        let sites = sites_at(&self.sites, Site::clone, offset);
        frames(sites, |index| self.positions[index], &self.functions, offset, faulted)
    }
}

fn sites_at<S>(sites: &[S], read: fn(&S) -> Site, offset: u32) -> impl Iterator<Item = Site> {
    let first = sites.partition_point(|site| read(site).code_offset < offset);
    sites[first..].iter().map(read).take_while(move |site| site.code_offset == offset)
}

/// The frames at `offset`, given the sites there.
fn frames(
    mut sites: impl Iterator<Item = Site>,
    position_at: impl Fn(usize) -> Position,
    functions: &[FunctionSymbol],
    offset: u32,
    faulted: bool,
) -> Vec<Frame> {
    let frame = |function: u32, offset| Frame {
        function,
        name: functions.get(function as usize).and_then(|symbol| symbol.name.clone()),
        offset,
    };
    match sites.find(|site| site.trap.is_some() == faulted) {
        Some(site) => {
            let position = |index: Option<u32>| index.map(|index| position_at(index as usize));
            iter::successors(position(site.position), |inner| position(inner.caller))
                .map(|position| frame(position.function, Some(position.offset)))
                .collect()
        }
        // The stack can run out at any instruction.
        None => {
            let function = functions.iter().position(|symbol| symbol.code.contains(&offset));
            function.map(|function| frame(function as u32, None)).into_iter().collect()
        }
    }
}

/// A map's sites and its positions, as they are searched where they lie.
pub(crate) fn pack(map: &SourceMap) -> (Vec<u8>, Vec<u8>) {
    let sites: Vec<_> = map.sites.iter().map(pack_site).collect();
    let positions: Vec<_> = map.positions.iter().map(pack_position).collect();
    (sites.into_flattened(), positions.into_flattened().into_flattened())
}

fn pack_position(&Position { function, offset, caller }: &Position) -> PackedPosition {
    [function, offset, caller.unwrap_or(NO_POSITION)].map(u32::to_le_bytes)
}

fn unpack_position(packed: PackedPosition) -> Position {
    let [function, offset, caller] = packed.map(u32::from_le_bytes);
    Position { function, offset, caller: (caller != NO_POSITION).then_some(caller) }
}

fn pack_site(site: &Site) -> PackedSite {
    let position = u64::from(site.position.unwrap_or(NO_POSITION));
    let mut packed = [site.trap.map_or(u8::MAX, |trap| trap as u8); 9];
    packed[..8].copy_from_slice(&(position << 32 | u64::from(site.code_offset)).to_le_bytes());
    packed
}

fn unpack_site(&[a, b, c, d, e, f, g, h, trap]: &PackedSite) -> Site {
    Site {
        code_offset: u32::from_le_bytes([a, b, c, d]),
        // Postcard encodes a variant as its index, so no second list of the kinds is needed.
        trap: postcard::from_bytes(&[trap]).ok(),
        position: Some(u32::from_le_bytes([e, f, g, h])).filter(|&index| index != NO_POSITION),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_survive_packing() {
        for trap in [None, Some(TrapKind::Unreachable), Some(TrapKind::Host)] {
            for position in [None, Some(0), Some(0x0102_0304)] {
                let site = Site { code_offset: 0x0a0b_0c0d, trap, position };
                assert_eq!(unpack_site(&pack_site(&site)), site);
            }
        }
    }

    #[test]
    fn a_return_address_and_a_trap_can_share_an_offset() {
        let position = |offset, caller| Position { function: 0, offset, caller };
        let symbols = Symbols::new(SourceMap {
            sites: vec![
                Site { code_offset: 8, trap: None, position: Some(0) },
                Site { code_offset: 8, trap: Some(TrapKind::Unreachable), position: Some(1) },
            ],
            positions: vec![position(100, None), position(200, Some(0))],
            functions: vec![FunctionSymbol { name: None, code: 0..16 }],
        });
        let offsets = |at, faulted| -> Vec<_> {
            symbols.frames_at(at, faulted).iter().map(|frame| frame.offset).collect()
        };
        assert_eq!(symbols.trap_at(8), Some(TrapKind::Unreachable));
        assert_eq!(symbols.trap_at(7), None);
        assert_eq!(offsets(8, true), [Some(200), Some(100)]);
        assert_eq!(offsets(8, false), [Some(100)]);
        assert_eq!(offsets(3, true), [None]);
    }
}
