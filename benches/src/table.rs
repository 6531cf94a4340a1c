//! Markdown tables that also line up in a terminal.

/// Room for a figure with its unit.
const MIN_WIDTH: usize = 9;

/// The columns of a table. The first is aligned left, and the others right.
pub struct Table {
    head: Vec<String>,
    widths: Vec<usize>,
}

impl Table {
    /// A table to be printed a row at a time, whose first column is `first_width` wide.
    pub fn new(first_width: usize, head: &[&str]) -> Self {
        let width = |(index, title): (usize, &&str)| {
            title
                .len()
                .max(if index == 0 { first_width } else { MIN_WIDTH })
        };
        Self {
            head: head.iter().map(|&title| title.into()).collect(),
            widths: head.iter().enumerate().map(width).collect(),
        }
    }

    /// The text of a whole table, with each column as wide as its cells.
    pub fn whole<const N: usize>(
        head: &[&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> String {
        let rows: Vec<_> = rows.into_iter().collect();
        let mut table = Self::new(0, head);
        for row in &rows {
            for (width, cell) in table.widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        (rows.iter()).fold(table.head(), |text, row| text + "\n" + &table.row(row))
    }

    /// The titles and the rule below them.
    pub fn head(&self) -> String {
        let rule = |(index, &width): (usize, &usize)| {
            "-".repeat(width - 1) + if index == 0 { "-" } else { ":" }
        };
        let rules: Vec<_> = self.widths.iter().enumerate().map(rule).collect();
        self.row(&self.head) + "\n" + &self.row(&rules)
    }

    /// One row.
    pub fn row(&self, cells: &[String]) -> String {
        let mut line = String::from("|");
        for (index, (cell, width)) in cells.iter().zip(&self.widths).enumerate() {
            let cell = cell.replace('|', "\\|");
            line += &match index {
                0 => format!(" {cell:<width$} |"),
                _ => format!(" {cell:>width$} |"),
            };
        }
        line
    }
}
