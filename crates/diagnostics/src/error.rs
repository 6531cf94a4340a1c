//! Why a statistic has no value, and why a summary is refused.

/// Why a statistic has no value for the given draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Undefined {
    /// The chains are too short for this statistic, or there are none.
    #[error("there are too few draws")]
    TooFewDraws,
    /// Some chains are longer than others.
    #[error("the chains differ in length; cut them to the shortest")]
    UnequalChains,
    /// The first draw that is NaN or infinite.
    #[error("draw {} of chain {} is not a finite number", draw + 1, chain + 1)]
    NotFinite {
        /// The zero-based chain.
        chain: usize,
        /// The zero-based draw within that chain.
        draw: usize,
    },
    /// All draws have one value.
    #[error("every draw has the same value")]
    Constant,
    /// The chains differ from each other, but none of them moves.
    #[error("each chain stays at a value of its own")]
    Stuck,
    /// The probability or level that was asked for is not one.
    #[error("a probability must lie between 0 and 1")]
    NotAProbability,
}

/// Why [`summarize`](crate::summarize) refused its input.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The level of the credible sets is not strictly between 0 and 1.
    #[error("the level {0} is not between 0 and 1; write 0.95 for 95% intervals")]
    Level(f64),
    /// A variable has another number of chains than the first one.
    #[error("`{name}` has {found} chains where the first variable has {expected}")]
    ChainCount {
        /// The variable.
        name: String,
        /// Its number of chains.
        found: usize,
        /// The first variable's number of chains.
        expected: usize,
    },
    /// A chain has another length than the first one.
    #[error(
        "chain {} of `{name}` has {found} draws where the first chain has {expected}; \
         cut the chains to one length",
        chain + 1
    )]
    ChainLength {
        /// The variable.
        name: String,
        /// The zero-based chain.
        chain: usize,
        /// Its number of draws.
        found: usize,
        /// The first chain's number of draws.
        expected: usize,
    },
}
