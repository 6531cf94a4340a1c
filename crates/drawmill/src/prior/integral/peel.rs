//! Integrating factors out, leaves first, and parting what is left into independent groups.

use std::collections::BTreeMap;

use drawmill_model::{Expr, Wiring, evaluate};

use super::factors::{Factors, Rows};
use crate::Error;
use crate::restriction::ANYWHERE;

/// A parameter, and a place among its free coordinates.
pub(super) type Coordinate = (usize, usize);

/// A column of [`Factors`], and a row in it.
pub(super) type Cell = (usize, usize);

/// Coordinates that are independent of all others, with the rows of their log density.
#[derive(Default)]
pub(super) struct Group {
    pub coordinates: Vec<Coordinate>,
    pub cells: Vec<Cell>,
}

/// A prior's log integral is `constant` plus those of the `groups`, unless some of it is `flat`.
pub(super) struct Peeled {
    pub constant: f64,
    pub groups: Vec<Group>,
    /// The coordinates whose prior is flat on a set of infinite volume, in order.
    pub flat: Vec<Coordinate>,
}

pub(super) fn peel(factors: &Factors) -> Result<Peeled, Error> {
    let mut graph = Graph::new(factors);
    let loose = factors.loose.iter().chain(&factors.guards);
    let mut left: Vec<Rows> = loose.map(|&column| factors.whole(column)).collect();
    let is_peeled = graph.peel(&left);
    let (mut flat, mut rest) = (Vec::new(), Vec::new());
    for (index, factor) in factors.factors.iter().enumerate() {
        match (is_peeled[index], &factor.mass) {
            (true, Some(mass)) => left.extend_from_slice(mass),
            (true, None) => flat.extend(factor.places.iter().map(|&at| (factor.parameter, at))),
            (false, _) => rest.push(index),
        }
    }
    flat.sort_unstable();
    let is_constant = |&(column, row): &Cell| graph.wiring.node(column, row).is_none();
    let (constants, varying): (Vec<Cell>, Vec<Cell>) = cells(&left).partition(is_constant);
    Ok(Peeled {
        constant: total(factors, &constants)?,
        groups: graph.groups(&rest, &varying),
        flat,
    })
}

fn cells(spans: &[Rows]) -> impl Iterator<Item = Cell> {
    (spans.iter()).flat_map(|span| span.rows.clone().map(|row| (span.column, row)))
}

/// The rows that `cells` name in each column, in their order.
pub(super) fn by_column<T>(cells: impl IntoIterator<Item = (usize, T)>) -> BTreeMap<usize, Vec<T>> {
    let mut columns: BTreeMap<usize, Vec<T>> = BTreeMap::new();
    for (column, row) in cells {
        columns.entry(column).or_default().push(row);
    }
    columns
}

/// The sum of cells that depend on no parameter, though other rows of their columns may.
fn total(factors: &Factors, cells: &[Cell]) -> Result<f64, Error> {
    let pick = |(column, rows): (usize, Vec<usize>)| factors.pick(column, &rows);
    let columns: Vec<Expr> = by_column(cells.iter().copied())
        .into_iter()
        .map(pick)
        .collect();
    let longest = factors.parameters.iter().map(|it| it.free.len()).max();
    let anywhere = vec![ANYWHERE; longest.unwrap_or(0)];
    let bindings: Vec<(&Expr, &[f64])> = (factors.parameters.iter())
        .map(|parameter| (&parameter.free, &anywhere[..parameter.free.len()]))
        .collect();
    let values = evaluate(&columns, &bindings).map_err(super::in_prior)?;
    Ok(values.iter().flatten().sum())
}

/// Which factors read the coordinates of which.
struct Graph<'a> {
    factors: &'a Factors<'a>,
    wiring: Wiring,
    /// The node of each parameter's first coordinate.
    starts: Vec<usize>,
    /// The factor of each coordinate.
    owners: Vec<usize>,
    /// How many rows and nodes still read each node.
    readers: Vec<usize>,
}

impl<'a> Graph<'a> {
    fn new(factors: &'a Factors<'a>) -> Self {
        let (variables, starts) = (factors.variables(), factors.starts());
        let mut columns: Vec<Expr> =
            (factors.columns.iter().map(|it| it.log_density.clone())).collect();
        let mut owners = vec![0; starts[variables.len()]];
        for (index, factor) in factors.factors.iter().enumerate() {
            (factor.places.iter()).for_each(|at| owners[starts[factor.parameter] + at] = index);
            // A density reads its own coordinates and its needs, so it is not traced.
            (factor.density.iter()).for_each(|it| columns[it.column] = Expr::default());
        }
        Self {
            factors,
            wiring: Wiring::new(&variables, &columns),
            starts,
            owners,
            readers: Vec::new(),
        }
    }

    fn nodes(&self, spans: &[Rows]) -> Vec<usize> {
        (cells(spans).filter_map(|(column, row)| self.wiring.node(column, row))).collect()
    }

    fn count_readers(&mut self, roots: impl IntoIterator<Item = usize>) {
        self.readers = vec![0; self.wiring.nodes()];
        roots.into_iter().for_each(|node| self.readers[node] += 1);
        for node in (0..self.readers.len()).rev() {
            if self.readers[node] > 0 {
                (self.wiring.inputs(node).iter()).for_each(|&input| self.readers[input] += 1);
            }
        }
    }

    /// Whether each factor can be integrated out, as it can once nothing else reads its coordinates.
    /// Its mass stays behind as the `loose` rows do.
    fn peel(&mut self, loose: &[Rows]) -> Vec<bool> {
        let factors = &self.factors.factors;
        let mut roots = self.nodes(loose);
        for factor in factors {
            roots.extend(self.nodes(&factor.needs));
            roots.extend(self.nodes(factor.mass.as_deref().unwrap_or_default()));
        }
        self.count_readers(roots);
        let mut waiting = vec![0_usize; factors.len()];
        for (&owner, &readers) in self.owners.iter().zip(&self.readers) {
            waiting[owner] += usize::from(readers > 0);
        }
        let leaves = (factors.iter().zip(&waiting)).filter(|(_, waiting)| **waiting == 0);
        let mut released: Vec<usize> = leaves.flat_map(|(it, _)| self.nodes(&it.needs)).collect();
        while let Some(node) = released.pop() {
            self.readers[node] -= 1;
            if self.readers[node] > 0 {
                continue;
            }
            released.extend_from_slice(self.wiring.inputs(node));
            if let Some(&owner) = self.owners.get(node) {
                waiting[owner] -= 1;
                if waiting[owner] == 0 {
                    released.extend(self.nodes(&factors[owner].needs));
                }
            }
        }
        waiting.into_iter().map(|waiting| waiting == 0).collect()
    }

    /// The connected sets among the factors at `rest` and the `cells`, none of which is constant.
    fn groups(&mut self, rest: &[usize], loose: &[Cell]) -> Vec<Group> {
        let factors = &self.factors.factors;
        let links = |&index: &usize| {
            let factor = &factors[index];
            let own = (factor.places.iter()).map(|at| self.starts[factor.parameter] + at);
            own.chain(self.nodes(&factor.needs)).collect()
        };
        let links: Vec<Vec<usize>> = rest.iter().map(links).collect();
        let ends = (loose.iter()).filter_map(|&(column, row)| self.wiring.node(column, row));
        let ends: Vec<usize> = ends.collect();
        self.count_readers(links.iter().flatten().chain(&ends).copied());

        let mut sets = Sets((0..self.wiring.nodes()).collect());
        for node in (0..self.wiring.nodes()).filter(|&node| self.readers[node] > 0) {
            (self.wiring.inputs(node).iter()).for_each(|&input| sets.join(node, input));
        }
        for nodes in &links {
            nodes.iter().for_each(|&node| sets.join(node, nodes[0]));
        }
        let mut groups: BTreeMap<usize, Group> = BTreeMap::new();
        for (&index, nodes) in rest.iter().zip(&links) {
            let (group, factor) = (
                groups.entry(sets.find(nodes[0])).or_default(),
                &factors[index],
            );
            (group.coordinates).extend(factor.places.iter().map(|&at| (factor.parameter, at)));
            group.cells.extend(cells(&factor.density));
        }
        for (&cell, node) in loose.iter().zip(ends) {
            groups.entry(sets.find(node)).or_default().cells.push(cell);
        }
        (groups.values_mut()).for_each(|group| group.coordinates.sort_unstable());
        groups.into_values().collect()
    }
}

/// Disjoint sets of nodes, each named by its least.
struct Sets(Vec<usize>);

impl Sets {
    fn find(&mut self, mut node: usize) -> usize {
        while self.0[node] != node {
            self.0[node] = self.0[self.0[node]];
            node = self.0[node];
        }
        node
    }

    fn join(&mut self, left: usize, right: usize) {
        let (left, right) = (self.find(left), self.find(right));
        self.0[left.max(right)] = left.min(right);
    }
}
