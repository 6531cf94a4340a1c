//! Checks of drawmill's samplers against exact posteriors.
