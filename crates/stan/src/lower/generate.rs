//! The generated quantities, which run on each draw.

use std::sync::Arc;

use drawmill_formats::BoundData;
use drawmill_model::{Expr, Generate, Generator, Layout};

use super::effects::Effects;
use super::item::{Item, known};
use super::prepare::declarations;
use super::{Evaluator, Settings, Unit};
use crate::check::tree::{Declaration, Slot};
use crate::error::Result;
use crate::value::Value;

pub struct Generated {
    unit: Arc<Unit>,
    settings: Settings,
    /// The data that the block reads.
    constants: Vec<(Slot, Value)>,
    /// The parameters and transformed parameters that it reads.
    inputs: Vec<Input>,
    layouts: Vec<Layout>,
    /// For each layout, the place in storage of each entry of a draw.
    orders: Vec<Vec<usize>>,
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
        })
    }

    fn run(&self, draw: &[f64], generator: &mut Generator, output: &mut [f64]) -> Result<()> {
        let mut evaluator = Evaluator::new(&self.unit, self.settings);
        for (slot, value) in &self.constants {
            evaluator.define(*slot, Item::Uniform(value.clone()));
        }
        for input in &self.inputs {
            evaluator.define(input.slot, Item::Uniform(input.read(draw)?));
        }
        let block = &self.unit.tree.generated_quantities;
        evaluator.generator = Some(generator.clone());
        evaluator.run_block(block)?;
        evaluator
            .generator
            .take()
            .into_iter()
            .for_each(|advanced| *generator = advanced);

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

impl Input {
    fn read(&self, draw: &[f64]) -> Result<Value> {
        let mut fields = self.places.iter();
        self.model.map_leaves(
            &mut |leaf| match fields.next().map_or(&[][..], Vec::as_slice) {
                &[place] if leaf.shape().is_scalar() => Value::real(draw[place]),
                places => Value::new(
                    leaf.shape().clone(),
                    places.iter().map(|&place| draw[place]).collect(),
                ),
            },
        )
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
        self.run(draw, generator, output)
            .map_err(|error| error.in_one_line(&self.unit.source))
    }
}
