//! Many data sets through one model.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use drawmill::stan::{self, Program};
use drawmill::{Data, Error, Fit, Model, sample, sample_each};
use rayon::ThreadPoolBuilder;

use crate::assert_near;

const COIN: &str = "data { int<lower=0, upper=20> heads; }
parameters { real<lower=0, upper=1> theta; }
model { heads ~ binomial(20, theta); }";

fn coin() -> impl Fn(i32) -> Result<Model, stan::Error> + Sync {
    let program = Program::from_text("coin.stan", COIN).unwrap();
    move |heads| program.model(Data::new().insert("heads", heads))
}

fn on<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(work)
}

fn draws(fit: &Fit) -> Vec<f64> {
    fit.chains("theta").unwrap().concat()
}

#[test]
fn results_are_right_and_in_the_order_of_the_data() {
    let means = on(3, || {
        sample_each(0..=20, coin())
            .seed(1)
            .run(|fit| Ok(fit.draws("theta")?.mean()))
    });
    assert_eq!(means.len(), 21);
    for (heads, mean) in means.into_iter().enumerate() {
        assert_near(mean.unwrap(), (heads as f64 + 1.0) / 22.0);
    }
}

#[test]
fn an_error_or_a_panic_fails_its_own_data_set_alone() {
    let coin = coin();
    let model = |heads| {
        assert!(heads != 13, "unlucky");
        coin(heads)
    };
    let results = sample_each([5, 21, 13, 6], model).run(|fit| Ok(fit.is_complete()));
    let [
        Ok(true),
        Err(Error::Stan(refusal)),
        Err(Error::Panicked(message)),
        Ok(true),
    ] = &results[..]
    else {
        panic!("{results:?}");
    };
    assert!(refusal.to_string().contains("heads"), "{refusal}");
    assert_eq!(message, "unlucky");
}

#[test]
fn each_fit_has_a_stream_of_its_own_on_any_number_of_threads() {
    let batch = |seed| {
        let batch = sample_each([7; 8], coin())
            .seed(seed)
            .settings(|sampling| sampling.draws(50));
        batch
            .run(Ok)
            .into_iter()
            .map(Result::unwrap)
            .collect::<Vec<_>>()
    };
    let (fits, again, next) = (on(1, || batch(1)), on(4, || batch(1)), batch(2));
    assert!(fits.iter().map(draws).eq(again.iter().map(draws)));
    let first_draws: HashSet<u64> = (fits.iter().chain(&next))
        .map(|fit| draws(fit)[0].to_bits())
        .collect();
    assert_eq!(first_draws.len(), 16);

    let alone = sample(&coin()(7).unwrap())
        .seed(fits[5].seed())
        .draws(50)
        .run();
    assert_eq!(draws(&alone.unwrap()), draws(&fits[5]));
}

#[test]
fn no_more_data_sets_are_under_way_than_there_are_threads() {
    let (under_way, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let data_sets = (0..200).map(|index| {
        most.fetch_max(
            under_way.fetch_add(1, Ordering::SeqCst) + 1,
            Ordering::SeqCst,
        );
        index % 20
    });
    let finish = |_| Ok(under_way.fetch_sub(1, Ordering::SeqCst));
    assert_eq!(
        on(3, || sample_each(data_sets, coin()).run(finish)).len(),
        200
    );
    assert!(most.into_inner() <= 3);
}
