//! Metropolis, HMC and NUTS with pooled warm-up and parallel chains.
