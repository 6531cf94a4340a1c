//! A flat list of entries, any of which can be read or written at a cost that does not depend on the others.

use std::ops::Range;

use drawmill_model::Expr;
use rustc_hash::FxHashMap;

/// Entries, in whichever form their history makes cheapest.
#[derive(Clone, Debug)]
pub enum Storage {
    /// One value, so many times.
    Repeated(Expr, usize),
    /// As computed by one operation.
    Column(Expr),
    /// Known numbers, written piece by piece.
    Numbers(Vec<f64>),
    /// Written piece by piece, and not all known.
    Patches(Patches),
}

/// Entries that point into the columns that were written.
#[derive(Clone, Debug)]
pub struct Patches {
    sources: Vec<Expr>,
    cells: Vec<Cell>,
}

#[derive(Clone, Copy, Debug)]
struct Cell {
    source: u32,
    row: u32,
}

impl Storage {
    /// Separate scalars.
    pub fn from_entries(entries: Vec<Expr>) -> Self {
        if let Some(numbers) = entries.iter().map(Expr::value).collect() {
            return Self::Numbers(numbers);
        }
        let cells = (0..entries.len() as u32)
            .map(|source| Cell { source, row: 0 })
            .collect();
        Self::Patches(Patches {
            sources: entries,
            cells,
        })
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Repeated(_, len) => *len,
            Self::Column(column) => column.len(),
            Self::Numbers(numbers) => numbers.len(),
            Self::Patches(patches) => patches.cells.len(),
        }
    }

    #[inline]
    pub fn at(&self, place: usize) -> Expr {
        match self {
            Self::Repeated(value, _) => value.clone(),
            Self::Column(column) => column.at(place),
            Self::Numbers(numbers) => numbers[place].into(),
            Self::Patches(patches) => {
                let cell = patches.cells[place];
                patches.sources[cell.source as usize].at(cell.row as usize)
            }
        }
    }

    /// All entries as one column.
    pub fn column(&self) -> Expr {
        match self {
            Self::Column(column) => column.clone(),
            _ => self.slice(0..self.len()),
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Expr {
        match self {
            Self::Repeated(value, _) => value.broadcast(range.len()),
            Self::Column(column) => column.slice(range),
            Self::Numbers(numbers) => numbers[range].into(),
            Self::Patches(patches) => patches.join(patches.cells[range].iter().copied()),
        }
    }

    pub fn pick(&self, places: &[usize]) -> Expr {
        match self {
            Self::Repeated(value, _) => value.broadcast(places.len()),
            Self::Column(column) => column.gather(places),
            Self::Numbers(numbers) => places.iter().map(|&place| numbers[place]).collect(),
            Self::Patches(patches) => {
                patches.join(places.iter().map(|&place| patches.cells[place]))
            }
        }
    }

    #[inline]
    pub fn set(&mut self, place: usize, value: &Expr) {
        match (&mut *self, value.value()) {
            (Self::Numbers(numbers), Some(number)) => numbers[place] = number,
            _ => self.write(&[place], value),
        }
    }

    /// Writes an entry of `values`, or its only one, to each of `places` in turn.
    pub fn write(&mut self, places: &[usize], values: &Expr) {
        let len = self.len();
        if places.len() == len && places.iter().copied().eq(0..len) {
            *self = Self::filled(values.clone(), len);
            return;
        }
        let last = values.len().saturating_sub(1);
        if let Some(known) = values.values()
            && let Some(numbers) = self.numbers_mut()
        {
            for (row, &place) in places.iter().enumerate() {
                numbers[place] = known[row.min(last)];
            }
            return;
        }
        let mut patches = std::mem::replace(self, Self::Numbers(Vec::new())).into_patches();
        let source = patches.sources.len() as u32;
        patches.sources.push(values.clone());
        for (row, &place) in places.iter().enumerate() {
            patches.cells[place] = Cell {
                source,
                row: row.min(last) as u32,
            };
        }
        patches.forget_overwritten();
        *self = Self::Patches(patches);
    }

    /// `len` entries from a column of that length or of length one.
    pub fn filled(values: Expr, len: usize) -> Self {
        match values.len() {
            1 => Self::Repeated(values, len),
            _ => Self::Column(values),
        }
    }

    fn numbers_mut(&mut self) -> Option<&mut Vec<f64>> {
        match self {
            Self::Repeated(value, len) => *self = Self::Numbers(vec![value.value()?; *len]),
            Self::Column(column) => *self = Self::Numbers(column.values()?.to_vec()),
            Self::Numbers(_) | Self::Patches(_) => {}
        }
        match self {
            Self::Numbers(numbers) => Some(numbers),
            _ => None,
        }
    }

    fn into_patches(self) -> Patches {
        let len = self.len() as u32;
        let source = match self {
            Self::Patches(patches) => return patches,
            Self::Repeated(source, _) | Self::Column(source) => source,
            Self::Numbers(numbers) => numbers.into(),
        };
        let last = (source.len() as u32).saturating_sub(1);
        let cells = (0..len)
            .map(|row| Cell {
                source: 0,
                row: row.min(last),
            })
            .collect();
        Patches {
            sources: vec![source],
            cells,
        }
    }
}

/// Stands for every known source, whose entries are joined as one.
const KNOWN: u32 = u32::MAX;

/// The entries that one source gives to a column.
enum Share {
    Known(Vec<f64>),
    Rows(u32, Vec<usize>),
}

impl Patches {
    /// One column from `cells`, with one node for each source and not for each entry.
    fn join(&self, cells: impl ExactSizeIterator<Item = Cell> + Clone) -> Expr {
        let source = |cell: Cell| &self.sources[cell.source as usize];
        if cells.clone().all(|cell| source(cell).len() == 1) {
            return Expr::concat(cells.map(|cell| source(cell).clone()));
        }
        let mut shares: Vec<Share> = Vec::new();
        let mut share_of = FxHashMap::default();
        let mut latest = None;
        let mut origins = Vec::with_capacity(cells.len());
        for cell in cells {
            let known = source(cell).values();
            let key = if known.is_some() { KNOWN } else { cell.source };
            let share = match latest {
                Some((latest, share)) if latest == key => share,
                _ => *share_of.entry(key).or_insert_with(|| {
                    shares.push(match known {
                        Some(_) => Share::Known(Vec::new()),
                        None => Share::Rows(key, Vec::new()),
                    });
                    shares.len() - 1
                }),
            };
            latest = Some((key, share));
            match &mut shares[share] {
                Share::Known(numbers) => {
                    numbers.extend(known.map(|known| known[cell.row as usize]))
                }
                Share::Rows(_, rows) => rows.push(cell.row as usize),
            }
            origins.push(share);
        }
        let parts = shares.into_iter().map(|share| match share {
            Share::Known(numbers) => numbers.into(),
            Share::Rows(source, rows) => self.sources[source as usize].gather(&rows),
        });
        interleave(parts.collect(), origins)
    }

    /// Keeps the list of sources in proportion to the cells, so that a copy costs no more than the entries.
    fn forget_overwritten(&mut self) {
        if self.sources.len() <= 2 * self.cells.len() + 8 {
            return;
        }
        let old = std::mem::take(&mut self.sources);
        let mut renamed = vec![None; old.len()];
        for cell in &mut self.cells {
            cell.source = *renamed[cell.source as usize].get_or_insert_with(|| {
                self.sources.push(old[cell.source as usize].clone());
                self.sources.len() as u32 - 1
            });
        }
    }
}

/// The column that takes, for each of `origins`, the next entry of the part with that number.
pub fn interleave(parts: Vec<Expr>, mut origins: Vec<usize>) -> Expr {
    if origins.is_sorted() {
        return Expr::concat(parts);
    }
    let starts = parts.iter().scan(0, |end, part| {
        Some(std::mem::replace(end, *end + part.len()))
    });
    let mut next: Vec<usize> = starts.collect();
    for origin in &mut origins {
        let part = std::mem::replace(origin, next[*origin]);
        next[part] += 1;
    }
    Expr::concat(parts).gather(&origins)
}
