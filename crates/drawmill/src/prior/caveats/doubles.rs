//! An observation written the wrong way round, as a further density of parameters that have a prior.

use std::collections::BTreeSet;

use drawmill_model::{Caveat, Expr, Model, Parameter, Term, TermKind, Wiring, summands};

use super::{labels, unclear};
use crate::Error;
use crate::prior::plan::{is_reused, locate_terms};

/// Refuses a density with data among its arguments, if what it is of has a prior without it.
pub(super) fn check_doubles(model: &Model) -> Result<(), Error> {
    let suspects: BTreeSet<&str> = labels(model, Caveat::DataArgument).collect();
    if suspects.is_empty() {
        return Ok(());
    }
    let mut terms = model.prior_terms()?;
    terms.retain(|term| term.kind == TermKind::Density && !term.log_density.is_constant());
    terms.retain(|term| !term.is_wall());
    let tally = Tally::new(model, &terms);
    let is_double = |(term, subject): &(&&Term, &Subject)| {
        suspects.contains(&*term.label)
            && (term.statement.as_ref().is_some_and(is_reused) || tally.is_double(subject))
    };
    let cause = "it has data among its arguments, and is not the only density of its parameter; put \
        the data before the `~` or `|` if it is their density, and else give the parameter one prior";
    match terms.iter().zip(&tally.subjects).find(is_double) {
        Some((term, _)) => Err(unclear(&term.label, cause)),
        None => Ok(()),
    }
}

/// How a term shows what it is a density of.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// It states the distribution of entries of a parameter.
    Plain,
    /// It states that of a function of parameters, and so may have a Jacobian beside it.
    Transformed,
    /// It is arithmetic, and may be of any parameter that it reads.
    Bare,
}

/// What a term is a density of. Entries are numbered through all parameters.
struct Subject {
    form: Form,
    /// The entry of each row that is of just one.
    entries: Vec<usize>,
    /// The node of each other row.
    joint: Vec<usize>,
}

/// How many densities each entry has to itself.
struct Tally {
    subjects: Vec<Subject>,
    stated: Vec<usize>,
    bare: Vec<usize>,
    /// For each node, whether all the entries that it reads are `stated`.
    is_covered: Vec<bool>,
}

impl Tally {
    fn new(model: &Model, terms: &[&Term]) -> Self {
        let parameters = &model.parts().parameters;
        let (mut starts, mut entry_of, mut count) = (Vec::new(), Vec::new(), 0);
        for Parameter { layout, free, .. } in parameters {
            starts.push(count);
            entry_of.extend((0..free.len()).map(|at| count + at * layout.len() / free.len()));
            count += layout.len();
        }
        let rows = |term: &&Term| match &term.statement {
            Some(statement) => statement.variate.clone(),
            None => Expr::concat(summands(&term.log_density)),
        };
        let columns: Vec<Expr> = terms.iter().map(rows).collect();
        let wiring = Wiring::new(&model.parts().free(), &columns);

        let (mut subjects, mut stated, mut bare) = (Vec::new(), vec![0; count], vec![0; count]);
        for (at, located) in locate_terms(parameters, terms).into_iter().enumerate() {
            let nodes = (0..columns[at].len()).filter_map(|row| wiring.node(at, row));
            let (single, joint): (Vec<usize>, _) = nodes.partition(|&node| node < entry_of.len());
            let mut subject = Subject {
                form: Form::Transformed,
                entries: single.into_iter().map(|node| entry_of[node]).collect(),
                joint,
            };
            if let Some((index, places)) = located {
                subject.entries = places.iter().map(|place| starts[index] + place).collect();
                (subject.form, subject.joint) = (Form::Plain, Vec::new());
            } else if terms[at].statement.is_none() {
                subject.form = Form::Bare;
                subject.entries.sort_unstable();
                subject.entries.dedup();
            }
            match subject.form {
                Form::Bare if !subject.joint.is_empty() => {}
                Form::Bare => subject.entries.iter().for_each(|&it| bare[it] += 1),
                _ => subject.entries.iter().for_each(|&it| stated[it] += 1),
            }
            subjects.push(subject);
        }
        let mut is_covered: Vec<bool> = entry_of.iter().map(|&it| stated[it] > 0).collect();
        for node in is_covered.len()..wiring.nodes() {
            is_covered.push(wiring.inputs(node).iter().all(|&input| is_covered[input]));
        }
        Self {
            subjects,
            stated,
            bare,
            is_covered,
        }
    }

    fn is_double(&self, subject: &Subject) -> bool {
        let entries = subject.entries.iter().map(|&it| match subject.form {
            Form::Plain => self.stated[it] + self.bare[it] > 1,
            Form::Transformed => self.stated[it] > 1,
            Form::Bare => self.stated[it] > 0 || self.bare[it] > 1,
        });
        let mut rows = entries.chain(subject.joint.iter().map(|&node| self.is_covered[node]));
        match subject.form {
            // Some rows of a new parameter's density are of its hyperparameters alone.
            Form::Bare => rows.all(|is_double| is_double),
            _ => rows.any(|is_double| is_double),
        }
    }
}
