//! Generated quantities in the place of outcomes that cannot be drawn.

use drawmill_diagnostics::text::sentence;
use drawmill_model::{Generator, Layout, Model};

use super::points::Points;
use crate::Error;

/// The note that generated quantities stand in for outcomes that met this `refusal`. They cannot if
/// they draw no random number, as when they only turn parameters to another scale.
pub(super) fn stand_in(
    model: &Model,
    refusal: Error,
    points: &Points,
    generator: &Generator,
) -> Result<String, Error> {
    /// A draw may be under a condition, or fail before it is made.
    const TRIES: usize = 10;
    let (mut draw, mut advanced) = (generate(model, &[]), generator.clone());
    points
        .some(TRIES)
        .for_each(|it| _ = draw(it, &mut advanced, &mut []));
    match refusal {
        _ if advanced != *generator => Ok(format!(
            "These are the generated quantities. {}",
            sentence(refusal)
        )),
        Error::CannotSimulate { place, cause } => {
            let way_out = "draw what is to be predicted in the generated quantities";
            Err(Error::cannot_simulate(
                place,
                format!("{cause}, or {way_out}"),
            ))
        }
        refusal => Err(refusal),
    }
}

pub(super) fn generated_layouts(model: &Model) -> &[Layout] {
    let generated = model.parts().generated.as_ref();
    generated.map_or(&[], |generated| generated.layouts())
}

/// A function that writes the `kept` generated quantities at a position, end to end.
pub(super) fn generate(
    model: &Model,
    kept: &[usize],
) -> impl FnMut(&[f64], &mut Generator, &mut [f64]) -> Result<(), String> + Clone + Send + use<> {
    let lens: Vec<usize> = generated_layouts(model).iter().map(Layout::len).collect();
    let mut all = vec![0.0; model.layouts().map(Layout::len).sum()];
    let start = |index: usize| all.len() - lens[index..].iter().sum::<usize>();
    let places: Vec<usize> =
        (kept.iter().flat_map(|&it| start(it)..start(it) + lens[it])).collect();
    let mut constrainer = model.constrainer();
    move |position, generator, draw| {
        let outcome = constrainer.draw(position, generator, &mut all);
        (draw.iter_mut().zip(&places)).for_each(|(value, &place)| *value = all[place]);
        outcome
    }
}
