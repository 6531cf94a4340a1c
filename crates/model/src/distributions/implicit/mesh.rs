//! Adaptive quadrature of one density, which asks for its values one at a time.
//!
//! Between two knots the log density is taken as a line, and the mass is corrected for the bend that
//! the last split showed. The cell whose mass may be furthest off is split next. That is judged on
//! the log scale, so the search climbs to a narrow peak from where the density underflows.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::Stretch;

/// No cell's mass may be in doubt by more, and the total must be as near to one.
const TOLERANCE: f64 = 5e-4;
/// A density that does not sum to one by then never will.
const MAX_SPLITS: usize = 1000;
/// A cell with less doubt than the first number is left alone if its mass is known to within the second,
/// so that a search for missing mass moves on.
const SETTLED: (f64, f64) = (0.1, TOLERANCE / 100.0);
/// A split cuts a smooth cell's doubt to a quarter. Much less is put down to chance.
const LEAST_DOUBT_KEPT: f64 = 0.125;
/// A tail is continued as a line until its log density has fallen by this.
const TAIL_FALL: f64 = 40.0;

pub(super) struct Mesh {
    knots: Vec<(Stretch, f64)>,
    /// Those of the first knots so far.
    heights: Vec<f64>,
    open: BinaryHeap<Cell>,
    settled: Vec<Cell>,
    splits: usize,
}

/// The coordinates from one knot up to the next.
#[derive(Clone, Copy)]
struct Cell {
    stretch: Stretch,
    places: [f64; 2],
    /// The log density of the coordinate at each.
    heights: [f64; 2],
    /// How far the log density may be from the line, up to one.
    doubt: f64,
    /// The logarithm of how far the mass may be off.
    risk: f64,
    mass: f64,
}

impl Mesh {
    /// The `knots` of each stretch stand together, in order.
    pub fn new(knots: Vec<(Stretch, f64)>) -> Self {
        Self {
            heights: Vec::with_capacity(knots.len()),
            open: BinaryHeap::with_capacity(4 * knots.len()),
            settled: Vec::new(),
            splits: 0,
            knots,
        }
    }

    /// The number whose log density is wanted next, if any is.
    pub fn ask(&self) -> Option<f64> {
        if let Some(&(stretch, place)) = self.knots.get(self.heights.len()) {
            return Some(stretch.value(place));
        }
        let cell = self.open.peek().filter(|_| self.splits < MAX_SPLITS)?;
        let is_done = cell.risk < libm::log(TOLERANCE) && self.total().is_ok();
        (!is_done).then(|| cell.stretch.value(cell.stretch.middle(cell.places)))
    }

    /// Takes the answer to the last [`ask`](Self::ask).
    pub fn tell(&mut self, log_density: f64) {
        let log_density = log_density.max(f64::NEG_INFINITY);
        if let Some(&(stretch, place)) = self.knots.get(self.heights.len()) {
            self.heights.push(log_density + stretch.log_slope(place));
            if self.heights.len() == self.knots.len() {
                self.join_knots();
            }
        } else if let Some(cell) = self.open.pop() {
            self.splits += 1;
            cell.split(log_density)
                .into_iter()
                .for_each(|it| self.add(it));
        }
    }

    /// The number with this `share` of the mass before it, in some fixed order of the cells.
    ///
    /// # Errors
    ///
    /// The total mass, which is not one.
    pub fn quantile(&self, share: f64) -> Result<f64, f64> {
        let (mut left, mut value) = (share * self.total()?, f64::NAN);
        let mut cells = self.cells().filter(|it| it.mass > 0.0).peekable();
        while let Some(cell) = cells.next() {
            if left < cell.mass || cells.peek().is_none() {
                value = cell.quantile((left / cell.mass).min(1.0));
                break;
            }
            left -= cell.mass;
        }
        Ok(value)
    }

    fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.settled.iter().chain(self.open.as_slice())
    }

    fn total(&self) -> Result<f64, f64> {
        match self.cells().map(|it| it.mass).sum::<f64>() {
            total if (total - 1.0).abs() < TOLERANCE => Ok(total),
            total => Err(total),
        }
    }

    fn add(&mut self, cell: Cell) {
        match cell.doubt == 0.0 || (cell.doubt < SETTLED.0 && cell.risk < libm::log(SETTLED.1)) {
            true => self.settled.push(cell),
            false => self.open.push(cell),
        }
    }

    fn join_knots(&mut self) {
        let known: Vec<_> = (self.knots.iter().copied().zip(self.heights.clone())).collect();
        for own in known.chunk_by(|a, b| a.0.0 == b.0.0) {
            for &[((stretch, from), low), ((_, to), high)] in own.array_windows() {
                self.add(Cell::new(stretch, [from, to], [low, high], 0.0, 1.0));
            }
            let ((stretch, last), height) = own[own.len() - 1];
            if stretch.is_discrete {
                self.add(Cell::new(
                    stretch,
                    [last, last + 1.0],
                    [height; 2],
                    0.0,
                    0.0,
                ));
            } else if let ([first, second, ..], [.., before, last]) = (own, own) {
                for (((_, end), height), ((_, next), inner)) in
                    [(*first, *second), (*last, *before)]
                {
                    let beyond = end + (end - next) * TAIL_FALL / (inner - height);
                    let heights = [height, height - TAIL_FALL];
                    if inner > height && height.is_finite() {
                        self.add(Cell::new(stretch, [end, beyond], heights, 0.0, 0.0));
                    }
                }
            }
        }
    }
}

impl Cell {
    /// `bend` is how far the log density lies above the line at the middle.
    fn new(stretch: Stretch, places: [f64; 2], heights: [f64; 2], bend: f64, doubt: f64) -> Self {
        let (width, [first, last]) = ((places[1] - places[0]).abs(), heights);
        let (top, fall) = (first.max(last), (last - first).abs());
        let is_single = stretch.is_discrete && width < 1.5;
        let mass = match stretch.is_discrete {
            true if is_single || !fall.is_finite() => libm::exp(first),
            false if !fall.is_finite() => 0.0,
            _ if fall == 0.0 => width * libm::exp(top + bend * 2.0 / 3.0),
            true => {
                let top = first.max(last - (last - first) / width);
                let lift = bend * 2.0 / 3.0 * (1.0 - 1.0 / (width * width));
                libm::exp(top + lift) * libm::expm1(-fall) / libm::expm1(-fall / width)
            }
            false => width * libm::exp(top + bend * 2.0 / 3.0) * -libm::expm1(-fall) / fall,
        };
        let doubt = if is_single { 0.0 } else { doubt };
        Self {
            stretch,
            places,
            heights,
            doubt,
            risk: top + libm::log(width * doubt),
            mass,
        }
    }

    fn width(&self) -> f64 {
        self.places[1] - self.places[0]
    }

    /// The two parts, given the log density at the middle.
    fn split(&self, log_density: f64) -> [Self; 2] {
        let ([from, to], [first, last]) = (self.places, self.heights);
        let middle = self.stretch.middle(self.places);
        let height = log_density + self.stretch.log_slope(middle);
        let excess = height - (first + (last - first) * (middle - from) / self.width());
        [
            ([from, middle], [first, height]),
            ([middle, to], [height, last]),
        ]
        .map(|(places, heights)| {
            let width = places[1] - places[0];
            let bend = excess * width * width / (4.0 * (middle - from) * (to - middle));
            // A NaN, next to where there is no density, leaves the greatest doubt.
            let doubt = bend.abs().max(excess.abs() / 4.0).min(1.0);
            let bend = if doubt < 1.0 { bend } else { 0.0 };
            let doubt = doubt.max(LEAST_DOUBT_KEPT * self.doubt);
            Self::new(self.stretch, places, heights, bend, doubt)
        })
    }

    fn quantile(&self, share: f64) -> f64 {
        let falling = |share: f64, rise: f64| libm::log1p(share * libm::expm1(rise)) / rise;
        let offset = self.width()
            * match self.heights[1] - self.heights[0] {
                0.0 => share,
                rise if rise < 0.0 => falling(share, rise),
                rise => 1.0 - falling(1.0 - share, -rise),
            };
        self.stretch.value(match self.stretch.is_discrete {
            true => self.places[0] + offset.floor().min(self.width().round() - 1.0).max(0.0),
            false => self.places[0] + offset,
        })
    }
}

/// Among cells with no density at either end, the widest comes first.
impl Ord for Cell {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.risk.total_cmp(&other.risk)).then_with(|| self.width().total_cmp(&other.width()))
    }
}

impl PartialOrd for Cell {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cell {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Cell {}
