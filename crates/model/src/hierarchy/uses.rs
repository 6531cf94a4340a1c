//! Finding the sites of a hierarchy, and following each to the effect that the data see.

use rustc_hash::FxHashSet;

use super::guard::guard;
use super::prior::{self, Prior, Shape};
use super::site::{Site, parameters_of};
use super::tie::Tie;
use crate::expr::{Kind, Op};
use crate::graph::Listing;
use crate::matrix::product_sizes;
use crate::optimize::roll_recurrences;
use crate::{Expr, Model, Parts, Role, Term, TermKind};

/// A set of parameters that have a [`Prior`], one bit each. Any past its size stay as written.
pub(super) type Set = u128;

/// How many operations an effect may lie from its coordinates.
const MAX_STEPS: usize = 16;

/// The sites, in an order in which each depends on earlier ones only, and on no others.
pub(super) fn find(model: &Model) -> Vec<Site> {
    let parts = model.parts();
    let priors = prior::find(parts);
    let mut families: Vec<&[Prior]> = priors
        .chunk_by(|left, right| left.parameter == right.parameter)
        .collect();
    if families.is_empty() {
        return Vec::new();
    }
    // Short parameters go first, so that long ones can be seen relative to them.
    families.sort_by_key(|priors| parts.parameters[priors[0].parameter].free.len());
    families.drain(..families.len().saturating_sub(Set::BITS as usize));

    let priors = families.iter().copied().flatten();
    let stated: FxHashSet<usize> = priors.flat_map(|prior| &prior.terms).copied().collect();
    let terms = (0..parts.terms.len()).filter(|term| !stated.contains(term));
    let terms: Vec<&Term> = terms.map(|term| &parts.terms[term]).collect();
    let others: Vec<Expr> = terms.iter().map(|term| term.log_density.clone()).collect();
    let others = roll_recurrences(&others);
    let graph = Graph::new(parts, &families, &others);
    let (mut waiting, mut sites) = (
        Set::MAX >> (Set::BITS as usize - families.len()),
        Vec::new(),
    );
    while waiting != 0 {
        let is_ready = |family: &usize| {
            let others = waiting & !(1 << family);
            let mut needs = graph.prior_needs[*family].iter();
            waiting >> family & 1 == 1 && needs.all(|needs| needs & others == 0)
        };
        let family = ((0..families.len()).find(is_ready))
            .unwrap_or_else(|| waiting.trailing_zeros() as usize);
        sites.extend(graph.sites(parts, families[family], family, waiting));
        waiting &= !(1 << family);
    }
    sites
        .retain(|site| site.prior.is_centred() || site.tie.is_some() || !site.factor.is_constant());
    for site in &mut sites {
        let is_fixed =
            matches!(site.any_tie(), Some(Tie::Lower(factor)) if factor.entries().is_constant());
        site.is_mixed = (site.is_mixed || is_fixed) && site.may_be_mixed(model.gradient_cost());
    }
    sharpen(
        parts,
        &families,
        terms.into_iter().zip(&graph.term_needs),
        &mut sites,
    );
    let priors = stated
        .iter()
        .map(|&term| parts.terms[term].log_density.clone());
    guard(
        &mut sites,
        &priors.chain(others.iter().cloned()).collect::<Vec<_>>(),
    );
    // Lognormal effects tend to multiply others, and a product is no straight line.
    let is_additive =
        |site: &Site| site.len() > 1 && site.prior.shape != Shape::Lognormal && !site.is_joint();
    for later in 0..sites.len() {
        let own = &sites[later];
        let pairs = |site: &Site| {
            let alike = site.len() == own.len() && is_additive(site) && is_additive(own);
            alike && (site.prior.parameter != own.prior.parameter || own.prior.row > Some(0))
        };
        sites[later].partner = sites[..later].iter().rposition(pairs);
    }
    sites
}

/// Lets the last site of some data follow their scale, if they share one. Earlier sites see the data
/// through that one, which levels off as the scale vanishes.
fn sharpen<'a>(
    parts: &Parts,
    families: &[&[Prior]],
    terms: impl Iterator<Item = (&'a Term, &'a Set)>,
    sites: &mut [Site],
) {
    let bit = |parameter| {
        let family = families
            .iter()
            .position(|priors| priors[0].parameter == parameter);
        family.map_or(0, |family| 1 << family)
    };
    let data: Vec<_> = terms
        .filter(|(term, _)| term.role != Role::Prior && term.kind == TermKind::Density)
        .collect();
    let scale = |term: &Term| Some(prior::family(term.statement.as_ref()?)?.2);
    let mut later: Set = 0;
    for site in sites.iter_mut().rev() {
        let own = bit(site.prior.parameter);
        let mut seen = data
            .iter()
            .filter(|(_, needs)| *needs & own != 0)
            .peekable();
        if let Some(first) = seen.peek().and_then(|(term, _)| scale(term))
            && first.len() == 1
            && !first.is_constant()
            && seen.all(|(term, needs)| {
                *needs & later == 0 && scale(term).is_some_and(|it| it.is_same(&first))
            })
            && let (scales, used) = (parameters_of(parts, [&first]), parameters_of(parts, [&site.offset]))
            // An effect that was followed as far as its standardised residual has the scale in it already.
            && scales.iter().all(|scale| bit(*scale) == 0 && !used.contains(scale))
        {
            site.sharpness = 1.0 / first.square();
        }
        later |= own;
    }
}

/// The log density without the priors' own uses of their coordinates.
pub(super) struct Graph<'a> {
    pub listing: Listing<'a>,
    /// The line of each family's variable.
    variables: Vec<usize>,
    /// For each line, the families that it depends on, and the lines that use it.
    pub needs: Vec<Set>,
    pub users: Vec<Vec<usize>>,
    /// Whether each line is a term, or an argument of a prior.
    is_root: Vec<bool>,
    /// For each prior of each family, the families that its arguments depend on.
    prior_needs: Vec<Vec<Set>>,
    /// The families that each other term depends on.
    term_needs: Vec<Set>,
}

/// An elementwise operation on an effect.
#[derive(Clone, Copy, PartialEq)]
struct Step {
    op: Op,
    /// The line of the other argument, if there is one, and whether that comes first.
    operand: Option<usize>,
    reversed: bool,
}

/// A line that holds entries of an effect, and whether it holds just those of the site, in order.
type Holder = (usize, bool);

impl<'a> Graph<'a> {
    fn new(parts: &'a Parts, families: &[&'a [Prior]], others: &'a [Expr]) -> Self {
        let mut listing = Listing::default();
        let variables: Vec<usize> = (families.iter())
            .map(|priors| listing.add(&parts.parameters[priors[0].parameter].free))
            .collect();
        let mut add = |prior: &'a Prior| {
            [&prior.location, &prior.scale, &prior.outside].map(|argument| listing.add(argument))
        };
        let arguments: Vec<Vec<[usize; 3]>> = (families.iter())
            .map(|priors| priors.iter().map(&mut add).collect())
            .collect();
        let mut roots: Vec<usize> = others.iter().map(|term| listing.add(term)).collect();
        roots.extend(arguments.iter().flatten().flat_map(|lines| &lines[..2]));

        let count = listing.lines.len();
        let (mut needs, mut users) = (vec![0; count], vec![Vec::new(); count]);
        for (family, &line) in variables.iter().enumerate() {
            needs[line] = 1 << family;
        }
        for (index, line) in listing.lines.iter().enumerate() {
            for argument in line.argument_lines() {
                if needs[argument] != 0 {
                    needs[index] |= needs[argument];
                    users[argument].push(index);
                }
            }
        }
        let term_needs = roots[..others.len()]
            .iter()
            .map(|&root| needs[root])
            .collect();
        let mut is_root = vec![false; count];
        roots.into_iter().for_each(|root| is_root[root] = true);
        let of_family = |(family, priors): (usize, &Vec<[usize; 3]>)| {
            let of_prior = |(&[location, scale, outside], prior): (&[usize; 3], &Prior)| {
                // An entry of a vector may rest on those before it.
                let allowed = Set::from(prior.row.is_some()) << family;
                (needs[location] | needs[scale]) & !allowed | needs[outside]
            };
            priors.iter().zip(families[family]).map(of_prior).collect()
        };
        let prior_needs = arguments.iter().enumerate().map(of_family).collect();
        Self {
            listing,
            variables,
            needs,
            users,
            is_root,
            prior_needs,
            term_needs,
        }
    }

    pub fn expr(&self, line: usize) -> &'a Expr {
        self.listing.lines[line].expr
    }

    /// The sites of one family, which is among those `waiting`.
    fn sites(&self, parts: &Parts, priors: &[Prior], family: usize, waiting: Set) -> Vec<Site> {
        let (variable, own) = (self.variables[family], 1 << family);
        let all = priors.iter().zip(&self.prior_needs[family]);
        let (kept, needs): (Vec<Prior>, Vec<Set>) = (all.filter(|(prior, _)| !prior.is_lone()))
            .map(|(prior, needs)| (prior.clone(), needs & waiting))
            .unzip();
        // A chain's first state joins it if data may pin that down. Otherwise one width serves all.
        let is_seen = self.term_needs.iter().any(|needs| needs & own != 0);
        let (linked, priors) = (if is_seen { priors } else { &kept }, &kept[..]);
        // A tied site may rest on its parameter's other entries, so none of those may be mapped.
        let tied = || match (priors, needs.iter().fold(0, |all, one| all | one)) {
            ([prior], 0) => self.innovations(parts, prior, [own, waiting]),
            (_, needed) if needed == own => Prior::chain(parts, linked).map(|prior| Site {
                is_mixed: self.is_mixed(vec![variable]),
                ..Site::bare(prior)
            }),
            _ => None,
        };
        let separate = |prior: &Prior| match prior.tie {
            Some(_) => Site::bare(prior.clone()),
            None => self.follow(
                Site::bare(prior.clone()),
                self.first_holders(prior, variable),
                waiting,
            ),
        };
        (self.correlated(parts, priors, variable, waiting))
            .or_else(|| Some(vec![tied()?]))
            .unwrap_or_else(|| {
                let free = priors.iter().zip(&needs).filter(|(_, needs)| **needs == 0);
                free.map(|(prior, _)| separate(prior)).collect()
            })
    }

    /// Goes on from the `holders` of a site's effects for as long as every use is the same affine
    /// operation, whose other argument needs no family in `waiting`.
    pub fn follow(&self, site: Site, mut holders: Vec<Holder>, waiting: Set) -> Site {
        let (mut offset, mut factor) = (site.offset, site.factor);
        for _ in 0..MAX_STEPS {
            let Some((step, next)) = self.advance(&holders, waiting) else {
                break;
            };
            holders = next;
            let operand = step.operand.map(|line| self.expr(line));
            (offset, factor) = match (step.op, operand) {
                (Op::Add, Some(other)) => (offset + other, factor),
                (Op::Sub, Some(other)) if step.reversed => (other - offset, -factor),
                (Op::Sub, Some(other)) => (offset - other, factor),
                (Op::Mul, Some(other)) => (offset.weight(other), factor * other),
                (Op::Div, Some(other)) => (offset.weight(1.0 / other), factor / other),
                _ => (-offset, -factor),
            };
        }
        Site {
            offset,
            factor,
            is_mixed: self.is_mixed(holders.iter().map(|holder| holder.0).collect()),
            ..site
        }
    }

    /// Whether one of the `lines`, or a view of one, is a factor of a matrix product.
    fn is_mixed(&self, mut lines: Vec<usize>) -> bool {
        let mut seen = FxHashSet::default();
        while let Some(line) = lines.pop() {
            for &user in self.users[line].iter().filter(|&&user| seen.insert(user)) {
                match self.expr(user).kind() {
                    Some(Kind::Product | Kind::TransposedProduct) => return true,
                    Some(Kind::Slice(_) | Kind::Gather(_) | Kind::Concat) => lines.push(user),
                    _ if product_sizes(self.expr(user)).is_some() => return true,
                    _ => {}
                }
            }
        }
        false
    }

    /// The variable itself, or if the site is only part of it, the views that read that part.
    fn first_holders(&self, prior: &Prior, variable: usize) -> Vec<Holder> {
        let len = self.expr(variable).len();
        if prior.entries.iter().copied().eq(0..len) {
            return vec![(variable, true)];
        }
        let mut inside = vec![false; len];
        prior.entries.iter().for_each(|&entry| inside[entry] = true);
        let mut holders = Vec::new();
        for &user in &self.users[variable] {
            let view = self.expr(user);
            let picked: Vec<usize> = match view.kind() {
                Some(Kind::Slice(start)) => (*start..start + view.len()).collect(),
                Some(Kind::Gather(indices)) => indices.iter().map(|&at| at as usize).collect(),
                _ => return vec![(variable, false)],
            };
            if picked.iter().any(|&entry| inside[entry]) {
                holders.push((user, picked == prior.entries));
            }
        }
        holders
    }

    /// The one step that all users of the holders take, and those users.
    fn advance(&self, holders: &[Holder], waiting: Set) -> Option<(Step, Vec<Holder>)> {
        let mut holders = holders.to_vec();
        let (mut common, mut next, mut seen) = (None, Vec::new(), FxHashSet::default());
        while let Some((line, aligned)) = holders.pop() {
            if self.is_root[line] {
                return None;
            }
            for &user in self.users[line].iter().filter(|&&user| seen.insert(user)) {
                match self.expr(user).kind()? {
                    Kind::Slice(_) | Kind::Gather(_) | Kind::Broadcast => {
                        holders.push((user, false))
                    }
                    Kind::Map(op) => {
                        let step = self.step(*op, user, (line, aligned), waiting)?;
                        if *common.get_or_insert(step) != step {
                            return None;
                        }
                        next.push((user, aligned));
                    }
                    _ => return None,
                }
            }
        }
        Some((common?, next))
    }

    fn step(&self, op: Op, user: usize, (holder, aligned): Holder, waiting: Set) -> Option<Step> {
        let len = |line: usize| self.expr(line).len();
        let user = &self.listing.lines[user];
        let second = user.argument(0) != holder;
        let operand = match op {
            Op::Neg => None,
            Op::Div if second => return None,
            Op::Add | Op::Sub | Op::Mul | Op::Div => Some(user.argument(usize::from(!second))),
            _ => return None,
        };
        let fits = |line: usize| len(line) == 1 || aligned && len(line) == len(holder);
        let allowed = operand.is_none_or(|line| fits(line) && self.needs[line] & waiting == 0);
        allowed.then_some(Step {
            op,
            operand,
            reversed: second && op == Op::Sub,
        })
    }
}
