//! Showing a module's own text on a terminal.

use std::fmt;

/// Displays text with its control and invisible characters escaped.
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Escaped as a whole, a word keeps the marks that Thai or Hindi combine with its letters.
        let is_plain = |c| matches!(c, ' '..='~');
        self.0.split_inclusive(is_plain).try_for_each(|piece| {
            let (other, plain) = piece.split_at(piece.trim_end_matches(is_plain).len());
            write!(f, "{}{plain}", other.escape_debug())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_script_stays_readable() {
        let text = r#"हिन्दी ที่ 函数 "a\b'"#;
        assert_eq!(Printable(text).to_string(), text);
    }

    #[test]
    fn controls_and_stray_marks_are_escaped() {
        let shown = Printable("\u{301}a\u{fe0f}函\u{202e}\u{200b}\u{9b}\u{1b}[2J\n").to_string();
        assert_eq!(shown, r"\u{301}a\u{fe0f}函\u{202e}\u{200b}\u{9b}\u{1b}[2J\n");
    }
}
