//! Aligns cells in columns.

use super::text::{Line, STRONG, Text};

const GAP: usize = 2;

pub type Row = Vec<Line>;

pub fn header<'a>(titles: impl IntoIterator<Item = &'a str>) -> Row {
    titles.into_iter().map(|title| Line::new(STRONG, title)).collect()
}

/// A row's last cell widens no column, so a short row may end in a long remark.
pub fn render(rows: impl IntoIterator<Item = Row>) -> Text {
    let rows: Vec<Row> = rows.into_iter().collect();
    let width = |column: usize| rows.iter().filter(|row| column + 1 < row.len()).map(|row| row[column].width()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let join = |row: &Row| {
        row.iter().enumerate().fold(Line::default(), |line, (column, cell)| {
            let padding = widths.get(column).map_or(0, |width| (width + GAP).saturating_sub(cell.width()));
            line.then(cell).plain(" ".repeat(padding))
        })
    };
    rows.iter().map(join).collect()
}
