//! Tables for a terminal.

use comfy_table::{CellAlignment, Table, presets};

/// The lines of an indented table without rules. A cell may have several lines.
pub fn align(
    rows: impl IntoIterator<Item = Vec<String>>,
    is_numeric: impl Fn(usize) -> bool,
) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if is_numeric(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_by_their_width_on_the_screen() {
        let rows = [["函数", "1", "a\nb"], ["f", "20 µs", "c"]];
        let lines = align(rows.map(|row| row.map(String::from).into()), |column| column == 1);
        assert_eq!(lines, ["  函数      1  a", "               b", "  f     20 µs  c"]);
    }
}
