//! Puts a kernel with a fault through the exact-start checks, and prints the page of its failures.
//!
//! ```sh
//! cargo run --release --example faulty_kernel -- "my walk" > report.html
//! ```

use drawmill::samplers::{ChainRng, MetropolisHastings, Proposal, standard_normal};
use drawmill_validation::{Depth, check_kernel};

/// A random walk with a slight drift, which wrongly claims to be symmetric.
struct Drifting;

impl Proposal for Drifting {
    fn propose(&mut self, current: &[f64], proposed: &mut [f64], rng: &mut ChainRng) -> f64 {
        let scale = 2.4 / (current.len() as f64).sqrt();
        for (proposed, current) in proposed.iter_mut().zip(current) {
            *proposed = current + scale * (0.04 + standard_normal(rng));
        }
        0.0
    }
}

fn main() {
    let name = std::env::args().nth(1).unwrap_or("drifting walk".into());
    let kernel = |_| Ok(MetropolisHastings::new(Drifting));
    let report = check_kernel(&name, kernel, 20, Depth::Quick, 1);
    print!("{}", report.to_html());
}
