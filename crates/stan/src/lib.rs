//! Stan programs as drawmill models.
