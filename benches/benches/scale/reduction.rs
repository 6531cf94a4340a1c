//! What it costs to share a gradient among MPI ranks, with one thread on each.

use std::error::Error;

use drawmill::{Cluster, Model};
use drawmill_benches::{Table, duration, figure};

use crate::logistic::{Logistic, time_gradient};

/// The first is so small that the cost stands out. Its 8 parts go evenly round 2, 4 or 8 ranks.
const SIZES: [usize; 3] = [32_768, 100_000, 1_000_000];

pub fn run(cluster: Cluster) -> Result<(), Box<dyn Error>> {
    let models = SIZES.map(|rows| Logistic::simulate(rows).built());
    let models: Vec<Model> = models.into_iter().collect::<Result<_, _>>()?;
    let time_all = || {
        models
            .iter()
            .map(|model| time_gradient(model, 1))
            .collect::<Result<Vec<_>, _>>()
    };
    let (shared, ranks) = (time_all()?, cluster.ranks());
    drop(cluster);
    let mut table = Vec::new();
    for ((rows, (shared, gradient)), (alone, again)) in
        SIZES.into_iter().zip(shared).zip(time_all()?)
    {
        if gradient != again {
            return Err("the ranks gave another gradient than one process".into());
        }
        let excess = (shared - alone / ranks as f64).max(0.0);
        table.push([
            figure(rows as f64),
            duration(alone),
            duration(shared),
            duration(excess),
        ]);
    }
    let head = ["Rows", "One process", "All ranks", "Beyond an even split"];
    println!(
        "## reduction on {ranks} ranks\n\n{}\n",
        Table::whole(&head, table)
    );
    Ok(())
}
