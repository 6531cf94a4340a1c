//! Short ways to state declarations, data and draws.

use drawmill_formats::{
    Block, BoundData, Chain, ChainInfo, Data, DataError, Declaration, DrawTable, Extent, Kind,
    Variable,
};
use proptest::test_runner::{Config, RngSeed};

pub fn extent(text: &str) -> Extent {
    (text.parse()).map_or_else(|_| Extent::variable(text), Extent::Literal)
}

pub fn real(name: &str, sizes: &[&str]) -> Declaration {
    let sizes: Vec<Extent> = sizes.iter().copied().map(extent).collect();
    Declaration::new(name, Kind::Real, sizes)
}

pub fn int(name: &str, sizes: &[&str]) -> Declaration {
    let kind = Kind::Int;
    Declaration {
        kind,
        ..real(name, sizes)
    }
}

/// `array[N] int<lower=.., upper=..> name`
pub fn bounded(name: &str, lower: &str, upper: &str) -> Declaration {
    Declaration {
        lower: Some(extent(lower)),
        upper: Some(extent(upper)),
        ..int(name, &["N"])
    }
}

pub fn data(files: &[(&str, &str)]) -> Data {
    let mut data = Data::new();
    for &(name, text) in files {
        data.read_bytes(name, text).unwrap();
    }
    data
}

pub fn bind(
    name: &str,
    bytes: impl Into<Vec<u8>>,
    declarations: &[Declaration],
) -> Result<BoundData, DataError> {
    Data::new().read_bytes(name, bytes)?.bind(declarations)
}

pub fn values(bound: &BoundData, name: &str, shape: &[usize]) -> Vec<f64> {
    bound.get(name, shape).unwrap().to_vec()
}

#[track_caller]
pub fn assert_says<T: std::fmt::Debug>(result: Result<T, impl ToString>, parts: &[&str]) {
    let message = result.map_err(|error| error.to_string()).unwrap_err();
    for part in parts {
        assert!(message.contains(part), "{message:?} lacks {part:?}");
    }
}

pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Two chains of three draws of `mu` and the 2 x 3 matrix `m`. The hundreds of each number are its
/// chain, the tens its column, and the units its draw.
pub fn small_table() -> DrawTable<'static> {
    let column = |chain: usize, column: usize| {
        let draws = (1..=3).map(|draw| (100 * chain + 10 * column + draw) as f64);
        draws.collect::<Vec<f64>>().into()
    };
    let chain = |chain| Chain {
        statistics: [-1.5, 0.75, 0.5, 2.0, 3.0, 0.0, 2.25].map(|x| Some(vec![x; 3].into())),
        columns: (0..7).map(|position| column(chain, position)).collect(),
    };
    let matrix = Variable {
        labelled_by: vec![Some("J".to_owned()), None],
        ..Variable::new("m", [2, 3], Block::Generated)
    };
    DrawTable {
        variables: vec![Variable::new("mu", [], Block::Parameter), matrix],
        labels: [("J".to_owned(), vec!["Åre".to_owned(), "Oslo".to_owned()])].into(),
        chains: vec![chain(1), chain(2)],
    }
}

pub fn info() -> ChainInfo<'static> {
    ChainInfo {
        model: "small",
        seed: u64::MAX,
        warmup: 50,
        max_depth: 10,
        step_size: 0.5,
        inverse_metric: &[1.25, 2.0],
        warmup_seconds: 0.25,
        sampling_seconds: 0.5,
        complete: true,
    }
}
