//! The frame and the style that the HTML reports share.
//!
//! Pages are written with [`maud`], which escapes all that it interpolates. Users' text goes
//! through [`text`] as well, so that control characters and changes of direction are visible.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::Printable;

const STYLE: &str = include_str!("style.css");

/// A page in one file, which fetches nothing.
#[derive(Debug)]
pub struct Page<'a> {
    /// The subcommand that made the page.
    pub command: &'static str,
    /// What the page is about. It may be users' text.
    pub subject: &'a str,
    /// CSS to follow the shared style. Like the script it is not escaped, hence `'static`.
    pub style: &'static str,
    /// JavaScript that runs once the content is there.
    pub script: &'static str,
}

impl Page<'_> {
    /// The whole document, with `content` below the heading.
    pub fn render(&self, content: &Markup) -> String {
        const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; \
                              script-src 'unsafe-inline'; img-src data:";
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (Printable(self.subject)) " · sealift " (self.command) }
                    style { (PreEscaped(STYLE)) (PreEscaped(self.style)) }
                }
                body {
                    header {
                        span.brand { "sealift " b { (self.command) } }
                        h1 { (text(self.subject)) }
                    }
                    main { (content) }
                    @if !self.script.is_empty() { script { (PreEscaped(self.script)) } }
                }
            }
        };
        document.into_string()
    }
}

/// A name or path from a user. Right-to-left text in it does not reorder its surroundings.
pub fn text(text: &str) -> Markup {
    html! { bdi { (Printable(text)) } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subject_stays_text() {
        let subject = "</title><script>\"\u{1b}[2J\u{202e}函数";
        let page = Page { command: "bench", subject, style: "", script: "" }.render(&html! {});
        let shown = r"&lt;/title&gt;&lt;script&gt;&quot;\u{1b}[2J\u{202e}函数";
        assert_eq!(page.matches(shown).count(), 2);
        assert!(!page.contains("<script>"));
    }
}
