//! The generated quantities, which run on each draw.

use std::sync::{Arc, OnceLock};

use drawmill_formats::BoundData;
use drawmill_model::{Expr, Generate, Generator, Halt, Layout};

use super::effects::Effects;
use super::item::{Item, known};
use super::prepare::declarations;
use super::trace::Trace;
use super::{Evaluator, Settings, Unit};
use crate::check::tree::{Declaration, Slot};
use crate::error::{ErrorKind, Result};
use crate::functions::Stream;
use crate::value::Value;

pub struct Generated {
    pub(super) unit: Arc<Unit>,
    pub(super) settings: Settings,
    pub(super) halt: Halt,
    /// The data that the block reads.
    constants: Vec<(Slot, Value)>,
    /// The parameters and transformed parameters that it reads.
    inputs: Vec<Input>,
    layouts: Vec<Layout>,
    /// For each layout, the place in storage of each entry of a draw.
    pub(super) orders: Vec<Vec<usize>>,
    /// Made at the first draw, since many uses of a model need none.
    trace: OnceLock<Option<Trace>>,
}

struct Input {
    slot: Slot,
    /// Any value of its shape.
    model: Value,
    /// For each field, the place in a draw of each entry in storage.
    places: Vec<Vec<usize>>,
}

impl Generated {
    /// Prepares the block, from an `evaluator` that has run the ones before it.
    pub(super) fn new<'p>(
        unit: &'p Arc<Unit>,
        evaluator: &mut Evaluator<'p>,
        data: &BoundData,
        halt: &Halt,
    ) -> Result<Self> {
        let tree = &unit.tree;
        let mut reads = Effects::of(&tree.generated_quantities).reads;
        let (mut inputs, mut start) = (Vec::new(), 0);
        for &Declaration { slot, .. } in
            declarations(&tree.parameters).chain(declarations(&tree.transformed_parameters))
        {
            let model = evaluator
                .global(slot)
                .map_leaves(&mut |leaf| Value::new(leaf.shape().clone(), Expr::default()))?;
            let is_read = reads.remove(&slot).is_some();
            let mut places = Vec::new();
            for leaf in model.leaves() {
                places.extend(is_read.then(|| places_in_draw(leaf, start)));
                start += leaf.len();
            }
            inputs.extend(is_read.then_some(Input {
                slot,
                model,
                places,
            }));
        }
        let constants = reads
            .into_keys()
            .map(|slot| (slot, evaluator.global(slot).clone()))
            .collect();
        let mut layouts = Vec::new();
        for declaration in declarations(&tree.generated_quantities) {
            let blank = evaluator.unassigned(&declaration.ty, &[]);
            let blank = blank.map_err(|error| error.at(tree.variables[declaration.slot].span))?;
            layouts.extend(evaluator.layouts(declaration, &blank, data)?);
        }
        let orders = layouts.iter().map(Layout::storage_order).collect();
        Ok(Self {
            unit: unit.clone(),
            settings: evaluator.settings,
            constants,
            inputs,
            layouts,
            orders,
            halt: halt.clone(),
            trace: OnceLock::new(),
        })
    }

    /// An evaluator at the start of the block. `entries` gives the column that stands at some places in a draw.
    pub(super) fn evaluator(
        &self,
        stream: Stream,
        entries: &mut dyn FnMut(&[usize]) -> Expr,
    ) -> Result<Evaluator<'_>> {
        let mut evaluator = Evaluator::new(&self.unit, self.settings);
        for (slot, value) in &self.constants {
            evaluator.define(*slot, Item::Uniform(value.clone()));
        }
        for input in &self.inputs {
            let mut fields = input.places.iter();
            let value = input.model.map_leaves(&mut |leaf| {
                let places = fields.next().map_or(&[][..], Vec::as_slice);
                Value::new(leaf.shape().clone(), entries(places))
            })?;
            evaluator.define(input.slot, Item::Uniform(value));
        }
        evaluator.stream = Some(stream);
        Ok(evaluator)
    }

    fn interpret(&self, draw: &[f64], generator: &mut Generator, output: &mut [f64]) -> Result<()> {
        let mut entries = |places: &[usize]| places.iter().map(|&place| draw[place]).collect();
        let mut evaluator = self.evaluator(Stream::Live(generator.clone()), &mut entries)?;
        let block = &self.unit.tree.generated_quantities;
        evaluator.run_block(block)?;
        if let Some(Stream::Live(advanced)) = evaluator.stream.take() {
            *generator = advanced;
        }

        let (mut orders, mut output) = (self.orders.iter(), output.iter_mut());
        for declaration in declarations(block) {
            evaluator
                .global(declaration.slot)
                .try_for_each_leaf(&mut |leaf| {
                    let column = leaf.column();
                    let entries = known(&column)?;
                    orders
                        .next()
                        .into_iter()
                        .flatten()
                        .zip(&mut output)
                        .for_each(|(&place, output)| *output = entries[place]);
                    Ok(())
                })?;
        }
        Ok(())
    }
}

/// The place in a draw of each stored entry of `value`, which begins there at `start`.
fn places_in_draw(value: &Value, start: usize) -> Vec<usize> {
    let layout = Layout::new(
        "",
        value.shape().array_sizes(),
        value.shape().element_sizes(),
    );
    let mut places = vec![0; value.len()];
    for (entry, place) in layout.storage_order().into_iter().enumerate() {
        places[place] = start + entry;
    }
    places
}

impl Generate for Generated {
    fn layouts(&self) -> &[Layout] {
        &self.layouts
    }

    fn generate(
        &self,
        draw: &[f64],
        generator: &mut Generator,
        output: &mut [f64],
    ) -> Result<(), String> {
        if self.halt.cause().is_none()
            && let Some(trace) = self.trace.get_or_init(|| Trace::new(self))
            && trace.run(draw, generator, output)
        {
            return Ok(());
        }
        if let Some(cause) = self.halt.cause() {
            return Err(cause.into());
        }
        self.interpret(draw, generator, output).map_err(|error| {
            if matches!(error.kind(), ErrorKind::Fatal | ErrorKind::Limit) {
                self.halt.raise(error.clone().into_cause(&self.unit.source));
            }
            error.in_one_line(&self.unit.source)
        })
    }
}
