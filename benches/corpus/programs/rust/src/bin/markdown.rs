//! Renders Markdown documents as HTML with pulldown-cmark.

use programs::Workload;
use pulldown_cmark::{Options, Parser, html};

fn line(work: &mut Workload) -> String {
    let phrase = |work: &mut Workload| {
        let words = work.words(5);
        match work.below(16) {
            0 => format!("*{words}* "),
            1 => format!("**{words}** "),
            2 => format!("`{words}` "),
            3 => format!("[{words}](/pages/{}.html) ", work.below(1000)),
            4 => format!("\"{words}\" &amp; "),
            _ => format!("{words}, "),
        }
    };
    (0..=work.below(5)).map(|_| phrase(work)).collect::<String>() + "end.\n"
}

fn lines(work: &mut Workload, prefix: &str) -> String {
    (0..=work.below(6)).map(|_| format!("{prefix}{}", line(work))).collect()
}

fn block(work: &mut Workload) -> String {
    match work.below(12) {
        0 => format!("## {}\n", work.words(6)),
        1 => lines(work, "- ") + &lines(work, "  - "),
        2 => lines(work, "1. "),
        3 => lines(work, "> "),
        4 => format!("```text\n{}```\n", lines(work, "  <b> ")),
        5 => format!("| Key | Meaning |\n|---|---|\n{}", lines(work, "| key | ")),
        _ => lines(work, ""),
    }
}

fn main() {
    let mut work = Workload::start();
    let options = Options::ENABLE_TABLES | Options::ENABLE_SMART_PUNCTUATION;
    for _ in 0..work.rounds {
        let document: String = (0..3000).map(|_| block(&mut work) + "\n").collect();
        for _ in 0..20 {
            let mut page = String::new();
            html::push_html(&mut page, Parser::new_ext(&document, options));
            work.mix_text(&page);
        }
    }
    work.finish();
}
