//! Reading variables and their parts.

use std::collections::BTreeMap;

use drawmill_model::Expr;

use super::Evaluator;
use super::dependence::Access;
use super::item::{Item, Varying, in_lanes};
use super::selection::{Selection, Subscript, single_place};
use crate::check::tree::{Expression, ExpressionKind, Index};
use crate::error::Result;
use crate::value::{Element, Value, interleave};

impl<'p> Evaluator<'p> {
    /// The whole of the variable at `address` in the stack.
    #[inline]
    pub(super) fn read(&mut self, address: usize) -> Result<Item> {
        let variable = &self.variables[address];
        match &variable.item {
            Item::Uniform(value) if !self.is_watched(address) => Ok(Item::Uniform(value.clone())),
            item => self.read_part(address, &Selection::all(item.shape())),
        }
    }

    pub(super) fn read_part(&mut self, address: usize, selection: &Selection) -> Result<Item> {
        self.note(address, selection, Access::Read)?;
        let variable = &self.variables[address];
        let lanes = match variable.item {
            Item::Uniform(_) => None,
            Item::Varying(_) => self.lanes_in(variable.owner),
        };
        self.part(
            &self.variables[address].item,
            selection,
            lanes.as_deref().map(Vec::as_slice),
        )
    }

    pub(super) fn indexed(
        &mut self,
        container: &'p Expression,
        indices: &'p [Index],
    ) -> Result<Item> {
        if let ExpressionKind::Variable(slot) = container.kind {
            let (address, mut subscripts) = (self.base + slot, self.subscripts(indices)?);
            if !self.is_tracing() {
                return self.subscript_variable(address, &subscripts);
            }
            let sizes = self.variables[address].item.shape().sizes.clone();
            return self.choose(&sizes, &mut subscripts, &|this, subscripts| {
                this.subscript_variable(address, subscripts)
            });
        }
        let item = self.evaluate(container)?;
        let subscripts = self.subscripts(indices)?;
        self.subscript(&item, &subscripts)
    }

    #[inline]
    pub(super) fn subscript_variable(
        &mut self,
        address: usize,
        subscripts: &[Subscript],
    ) -> Result<Item> {
        let item = &self.variables[address].item;
        if item.is_tuple() || (item.as_uniform().is_some() && !self.is_watched(address)) {
            return self.subscript(item, subscripts);
        }
        let selection = Selection::new(item.shape(), subscripts)?;
        self.read_part(address, &selection)
    }

    /// A part of an item that belongs to the running lanes.
    #[inline]
    pub(super) fn subscript(&self, item: &Item, subscripts: &[Subscript]) -> Result<Item> {
        match item {
            Item::Uniform(Value::Tuple(fields)) => {
                let part = |field: &Value| {
                    self.subscript(&Item::Uniform(field.clone()), subscripts)?
                        .into_uniform()
                };
                Ok(Item::Uniform(Value::Tuple(
                    fields.iter().map(part).collect::<Result<_>>()?,
                )))
            }
            Item::Uniform(value) if let Some(place) = single_place(value.shape(), subscripts) => {
                let element = if value.shape().element == Element::Int {
                    Element::Int
                } else {
                    Element::Real
                };
                Ok(Item::Uniform(Value::scalar(element, value.at(place))))
            }
            _ => self.part(item, &Selection::new(item.shape(), subscripts)?, None),
        }
    }

    /// The selected entries of `item`, of whose own lanes the running ones are `lanes`.
    fn part(&self, item: &Item, selection: &Selection, lanes: Option<&[usize]>) -> Result<Item> {
        let shape = selection.shape.clone();
        if let (Item::Uniform(value), None) = (item, &selection.shifts) {
            return Value::new(shape, selection.places.of(value)).map(Item::Uniform);
        }
        self.allow_width(shape.len())?;
        let places = selection.places.iter();
        let columns = match (item, &selection.shifts) {
            (Item::Uniform(value), _) => places
                .map(|place| value.pick(&selection.in_each_lane(place, 0)))
                .collect(),
            (Item::Varying(varying), None) => places
                .map(|place| in_lanes(&varying.entries[place], lanes))
                .collect(),
            (Item::Varying(varying), Some(shifts)) => {
                let groups = Groups::new(shifts);
                places
                    .map(|place| groups.read(varying, place, lanes))
                    .collect()
            }
        };
        Item::from_columns(shape, columns)
    }
}

/// The running lanes, grouped by the entry of a varying container that they name.
pub struct Groups {
    /// Each shift, with the lanes that have it.
    pub members: Vec<(usize, Vec<usize>)>,
    /// For each lane, the number of its group.
    origins: Vec<usize>,
}

impl Groups {
    pub fn new(shifts: &[usize]) -> Self {
        let mut by_shift: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (lane, &shift) in shifts.iter().enumerate() {
            by_shift.entry(shift).or_default().push(lane);
        }
        let mut origins = vec![0; shifts.len()];
        for (group, lanes) in by_shift.values().enumerate() {
            lanes.iter().for_each(|&lane| origins[lane] = group);
        }
        Self {
            members: by_shift.into_iter().collect(),
            origins,
        }
    }

    fn read(&self, varying: &Varying, place: usize, lanes: Option<&[usize]>) -> Expr {
        let part = |(shift, members): &(usize, Vec<usize>)| {
            varying.entries[place + shift].pick(&through(members, lanes))
        };
        interleave(
            self.members.iter().map(part).collect(),
            self.origins.clone(),
        )
    }
}

/// The numbers that `members` of the running lanes have among `lanes`.
pub fn through(members: &[usize], lanes: Option<&[usize]>) -> Vec<usize> {
    members
        .iter()
        .map(|&member| lanes.map_or(member, |lanes| lanes[member]))
        .collect()
}
