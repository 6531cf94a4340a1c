//! Closed-form posteriors of conjugate models.
