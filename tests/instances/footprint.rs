//! What instances and modules take from the process, and give back. `benches/embedding` does the
//! same at full size.

use std::fs;

use sealift::{RuntimeError, Store};

use crate::{Guest, alone, load};

fn module_text() -> String {
    let data = "d".repeat(40_000);
    format!(
        r#"(module (memory (export "memory") 130) (data (i32.const 0x80_0000) "{data}")
          (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0)))
          (func (export "count") (result i32)
            (i32.store8 (i32.const 0x80_0000) (i32.add (i32.load8_u (i32.const 0x80_0000)) (i32.const 1)))
            (i32.load8_u (i32.const 0x80_0000))))"#
    )
}

const FIRST_COUNT: i32 = b'd' as i32 + 1;

/// What the process holds.
#[derive(Debug)]
struct Footprint {
    mappings: usize,
    descriptors: usize,
    resident_kib: usize,
    virtual_gib: usize,
}

impl Footprint {
    fn now() -> Self {
        let files = ["/proc/self/status", "/proc/self/smaps_rollup"];
        let status = files.map(|file| fs::read_to_string(file).unwrap()).concat();
        let kib = |name| -> usize {
            let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
            line.trim_end_matches("kB").trim().parse().unwrap()
        };
        Self {
            mappings: fs::read_to_string("/proc/self/maps").unwrap().lines().count(),
            descriptors: fs::read_dir("/proc/self/fd").unwrap().count(),
            resident_kib: kib("Pss_Anon:") + kib("Pss_Shmem:"),
            virtual_gib: kib("VmSize:") >> 20,
        }
    }

    /// The allocator and the compiler's threads may keep a little.
    #[track_caller]
    fn assert_unchanged(&self) {
        let now = Self::now();
        assert!(
            now.mappings <= self.mappings + 16
                && now.descriptors == self.descriptors
                && now.resident_kib <= self.resident_kib + 4096
                && now.virtual_gib <= self.virtual_gib + 2,
            "{self:?} became {now:?}"
        );
    }
}

#[test]
fn instantiating_again_and_again_takes_no_more() {
    alone(|| {
        let module = load(&module_text());
        let round = |pages| {
            let mut guest = Guest::new(&module);
            assert_eq!((guest.get("count", &[]), guest.get("grow", &[pages])), (FIRST_COUNT, 130));
        };
        (0..10).for_each(round);
        let before = Footprint::now();
        (0..20_000).for_each(|count| round(count % 2));
        before.assert_unchanged();
    });
}

#[test]
fn dropping_a_module_frees_its_code_image_and_idle_reservations() {
    alone(|| {
        let round = |_| {
            let module = load(&module_text());
            let mut guests: Vec<_> = (0..3).map(|_| Guest::new(&module)).collect();
            guests.truncate(2);
            drop(module);
            guests.iter_mut().for_each(|guest| assert_eq!(guest.get("count", &[]), FIRST_COUNT));
        };
        (0..5).for_each(round);
        let before = Footprint::now();
        (0..200).for_each(round);
        before.assert_unchanged();
    });
}

#[test]
fn ten_thousand_instances_fit_and_too_many_are_an_error() {
    alone(|| {
        let (module, before) = (load(&module_text()), Footprint::now());
        let mut guests = Vec::with_capacity(1 << 14);
        guests.extend((0..10_000).map(|_| Guest::new(&module)));
        guests.iter_mut().for_each(|guest| assert_eq!(guest.get("count", &[]), FIRST_COUNT));
        let each = (Footprint::now().resident_kib - before.resident_kib) / guests.len();
        assert!(each < 16, "{each} KiB each");

        let error = loop {
            let mut store = Store::new();
            match store.instantiate(&module, &[]) {
                Ok(instance) => guests.push(Guest { store, instance }),
                Err(error) => break error,
            }
        };
        drop(guests);
        assert!(matches!(error, RuntimeError::AddressSpace(_)), "{error}");
        assert!(error.to_string().contains("vm.max_map_count"));
        assert!(Footprint::now().virtual_gib <= before.virtual_gib + 130 * 8);
        assert_eq!(Guest::new(&module).get("count", &[]), FIRST_COUNT);
    });
}

#[test]
fn large_memories_ask_for_huge_pages() {
    let prefers_huge_pages = |byte: &u8| {
        let (address, smaps) =
            (&raw const *byte as usize, fs::read_to_string("/proc/self/smaps").unwrap());
        let holds_address = |line: &str| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            let [start, end] = [start, end].map(|bound| usize::from_str_radix(bound, 16).ok());
            (start?..end?).contains(&address).then_some(())
        };
        let mut fields = smaps.lines().skip_while(|line| holds_address(line).is_none());
        fields.find(|line| line.starts_with("VmFlags:")).unwrap().contains(" hg")
    };
    let ends_in_huge_pages =
        |guest: &mut Guest| prefers_huge_pages(guest.memory("memory").last().unwrap());

    let module = load(&module_text());
    assert!(ends_in_huge_pages(&mut Guest::new(&module)));
    for _ in 0..2 {
        let mut later = Guest::new(&module);
        assert!(!ends_in_huge_pages(&mut later));
        later.get("grow", &[64]);
        assert!(ends_in_huge_pages(&mut later));
    }
    let large = load(r#"(module (memory (export "memory") 1000))"#);
    (0..3).for_each(|_| assert!(ends_in_huge_pages(&mut Guest::new(&large))));
}
