//! What a page of Markdown holds.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use walkdir::WalkDir;

use crate::ROOT;

#[derive(Default)]
pub struct Page {
    /// From the repository's root.
    pub path: PathBuf,
    pub blocks: Vec<Block>,
    /// Where its links and images lead.
    pub links: Vec<String>,
    pub anchors: Vec<String>,
}

pub struct Block {
    pub line: usize,
    /// What follows the opening fence.
    pub info: String,
    pub text: String,
}

impl Page {
    pub fn all() -> Vec<Self> {
        let docs = WalkDir::new(Path::new(ROOT).join("docs")).sort_by_file_name().into_iter();
        let docs = docs.map(|entry| entry.unwrap().path().strip_prefix(ROOT).unwrap().to_owned());
        let pages = docs.filter(|path| path.extension() == Some("md".as_ref()));
        let pages = pages.chain(["README.md", "CHANGELOG.md"].map(PathBuf::from));
        pages.map(|path| Self::read(&path)).collect()
    }

    pub fn read(path: &Path) -> Self {
        let source = fs::read_to_string(Path::new(ROOT).join(path)).unwrap();
        let mut page = Self { path: path.into(), ..Self::default() };
        // The text since a heading or a block began, and the latter's language.
        let (mut text, mut info) = (String::new(), String::new());
        for (event, range) in Parser::new_ext(&source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    info = match kind {
                        CodeBlockKind::Fenced(info) => info.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::Text(piece) | Event::Code(piece) => text += &piece,
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::End(TagEnd::CodeBlock) => {
                    let line = source[..range.start].matches('\n').count() + 1;
                    page.blocks.push(Block { line, info: info.clone(), text: text.clone() });
                }
                _ => {}
            }
        }
        page
    }

    /// The file that one of its links names, from the repository's root, and the anchor in it.
    pub fn resolve<'a>(&self, link: &'a str) -> (PathBuf, Option<&'a str>) {
        match link.split_once('#') {
            Some(("", anchor)) => (self.path.clone(), Some(anchor)),
            Some((file, anchor)) => (self.path.with_file_name(file), Some(anchor)),
            None => (self.path.with_file_name(link), None),
        }
    }
}

/// The name that GitHub gives to a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.replace(|it: char| !it.is_alphanumeric() && !" -_".contains(it), "");
    kept.to_lowercase().replace(' ', "-")
}
