//! The manual's commands, examples and links; docs/testing.md has the rules. The commands build
//! runtimes and need the tools that `.ci/aarch64` installs, so these tests run only by name.

mod blocks;
#[path = "../common/mod.rs"]
mod common;
mod page;
mod samples;

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;

use page::Page;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn every_block_does_what_its_page_says() {
    let outcomes: Vec<_> = Page::all().par_iter().flat_map_iter(blocks::check).collect();
    let (mut counts, mut failures) = (BTreeMap::<_, usize>::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(checked) => checked.into_iter().for_each(|it| *counts.entry(it).or_default() += 1),
            Err(failure) => failures.push(failure),
        }
    }
    println!("{counts:#?}");
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (mut count, mut broken) = (0, Vec::new());
    for page in Page::all() {
        for link in page.links.iter().filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = page.resolve(link);
            let has = |anchor| Page::read(&file).anchors.iter().any(|it| it == anchor);
            if !(Path::new(ROOT).join(&file).exists() && anchor.is_none_or(has)) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
            count += 1;
        }
    }
    println!("{count} links");
    assert!(count > 0 && broken.is_empty(), "{broken:#?}");
}

#[test]
fn another_page_links_to_every_page() {
    let pages = Page::all();
    let identity = |path: &Path| Path::new(ROOT).join(path).canonicalize().ok();
    for page in pages.iter().filter(|page| page.path != Path::new("README.md")) {
        let others = pages.iter().filter(|other| other.path != page.path);
        let mut targets = others.flat_map(|it| it.links.iter().map(|link| it.resolve(link).0));
        assert!(targets.any(|file| identity(&file) == identity(&page.path)), "{:?}", page.path);
    }
}
