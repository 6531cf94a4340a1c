//! What is known of a value from the program's text: what it is made of, and which densities it adds up.

use std::ops::{BitOr, BitOrAssign};

use drawmill_model::Role;

/// Variables of the data block, a bit for each.
pub type Sources = u128;

/// Data that are never taken for an outcome: sizes, random numbers, and variables past the 127th.
pub const UNNAMED: Sources = 1 << (Sources::BITS - 1);

/// The marks of a value, or of the conditions under which a statement runs. They only ever grow.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Marks {
    /// The data that it is computed from. Indices, and the sizes of parameters, do not count.
    pub data: Sources,
    /// The data that decided how it is computed.
    pub conditions: Sources,
    /// The containers of the transformed data that enter or decide it, a bit for each of the first 64. They may
    /// hold observations that are written out or simulated there.
    pub tabulated: u64,
    pub traits: Traits,
    /// Empty unless it holds a density.
    pub summands: Summands,
}

/// A set of the traits below.
pub type Traits = u16;

/// It depends on parameters.
pub const PARAMETER: Traits = 1;
/// It holds the probabilities of categories, or their logarithms.
pub const PROBABILITY: Traits = 1 << 1;
/// It is such a probability, of a category that a data array names.
pub const CATEGORY: Traits = 1 << 2;
/// It uses other parameters that data pick out, which may be outcomes.
pub const PICKED: Traits = 1 << 3;
/// It squares those, as a prior over a graph's edges does.
pub const FIELD: Traits = 1 << 4;
/// It comes from a loop whose length is data, and no size of a parameter.
pub const REPEATED: Traits = 1 << 5;
/// It comes from arithmetic, and not just from picking and arranging entries.
pub const COMPUTED: Traits = 1 << 6;
/// It comes from a tail probability.
pub const TRUNCATION: Traits = 1 << 7;
/// One of its summands is a bare constant other than zero.
pub const SHIFTED: Traits = 1 << 8;
/// It comes from transformed data.
pub const TABULATED: Traits = 1 << 9;

/// The kinds of summand in a log density, as a set of those below.
pub type Summands = u8;

/// A density of parameters.
pub const PRIOR: Summands = 1;
/// A density of data.
pub const LIKELIHOOD: Summands = 1 << 1;
/// A density of something that is both.
pub const MIXED: Summands = 1 << 2;
/// A tail probability that may censor an observation, or normalise a truncated density of either kind.
pub const TAIL: Summands = 1 << 3;
/// Bare arithmetic on parameters alone.
pub const FREE: Summands = 1 << 4;
/// Bare arithmetic in a loop over data.
pub const ROWWISE: Summands = 1 << 5;
/// Other bare arithmetic that uses data.
pub const OPAQUE: Summands = 1 << 6;
/// A tail probability at data that normalises no density in sight, and so may censor an observation.
pub const CENSORING: Summands = 1 << 7;

pub const BARE: Summands = FREE | ROWWISE | OPAQUE;

impl Marks {
    pub fn of(traits: Traits) -> Self {
        Self {
            traits,
            ..Self::default()
        }
    }

    pub fn has(self, traits: Traits) -> bool {
        self.traits & traits != 0
    }

    pub fn without(mut self, traits: Traits) -> Self {
        self.traits &= !traits;
        self
    }

    pub fn holding(self, summands: Summands) -> Self {
        Self { summands, ..self }
    }

    /// The marks of running where a value with these marks says so.
    pub fn as_condition(self) -> Self {
        Self {
            conditions: self.data | self.conditions,
            tabulated: self.tabulated,
            ..Self::of(self.traits & (PARAMETER | PICKED))
        }
    }

    /// The marks of a value's sizes. Those of a parameter are no data.
    pub fn as_size(self) -> Self {
        Self {
            data: if self.data == 0 { 0 } else { UNNAMED },
            ..Self::default()
        }
    }

    /// Whether it is a constant that is neither a density nor a truncation term.
    pub fn is_bare_constant(self) -> bool {
        self.summands == 0 && !self.has(PARAMETER | TRUNCATION)
    }

    /// The marks of a value that is no sum, and so is its own only summand.
    pub fn as_one_summand(self) -> Self {
        match self.is_bare_constant() {
            true => self | Self::of(SHIFTED),
            false => self.without(SHIFTED),
        }
    }

    /// Whether it is a bare constant made of `outcomes`, as the Jacobian of their transformation is.
    pub fn is_jacobian_of(self, outcomes: Sources) -> bool {
        self.is_bare_constant() && self.data & outcomes != 0
    }

    /// What a value is as a summand of the log density, given which data are `outcomes`.
    pub fn as_summands(self, outcomes: Sources) -> Summands {
        let is_category = self.has(CATEGORY) && self.data == 0;
        match self.summands {
            0 if self.conditions & outcomes != 0 || is_category => LIKELIHOOD,
            0 if self.is_jacobian_of(outcomes) => LIKELIHOOD,
            0 if self.has(REPEATED) && !self.has(FIELD) => ROWWISE,
            0 if self.data | self.conditions != 0 || self.has(PICKED | CATEGORY) => OPAQUE,
            0 => FREE,
            summands => summands,
        }
    }

    /// The same beside a density, whose constants are its own.
    pub fn as_neighbour(self, outcomes: Sources) -> Summands {
        match self.has(PARAMETER) {
            true => self.as_summands(outcomes),
            false => self.summands,
        }
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            data: self.data | other.data,
            conditions: self.conditions | other.conditions,
            tabulated: self.tabulated | other.tabulated,
            traits: self.traits | other.traits,
            summands: self.summands | other.summands,
        }
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// The role of a sum of these kinds of summand.
pub fn role(summands: Summands) -> Role {
    let has = |kinds: Summands| summands & kinds != 0;
    let cause = match (has(PRIOR), has(LIKELIHOOD)) {
        _ if has(MIXED) => {
            "it has a density of something made of both data and parameters; put data alone or \
             parameters alone before each `~` or `|`, with one statement for each"
        }
        (true, true) => {
            "it joins densities of parameters with densities of data; add each kind to the target \
             in a statement of its own"
        }
        (false, true) if has(FREE | OPAQUE) => {
            "it adds bare arithmetic to a density of data; put that into a `_lpdf` function of the \
             data if it is part of their density, and else into a statement of its own"
        }
        (false, true) => return Role::Likelihood,
        _ if has(OPAQUE | ROWWISE) => {
            "it is bare arithmetic that uses data; write it as a function `name_lpdf(x | ...)` \
             whose `x` is the data or the parameters that it is a density of"
        }
        (has_prior, false) if has(TAIL) && (!has_prior || has(CENSORING)) => {
            "its tail probability may censor an observation or normalise a prior; truncate with \
             `T[lower, upper]`, or state a censored observation as `target += name_lccdf(y | ...)`"
        }
        _ => return Role::Prior,
    };
    Role::Unclear(cause.into())
}
