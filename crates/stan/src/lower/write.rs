//! Assignments.

use drawmill_model::Expr;

use super::dependence::Access;
use super::effects::{Addends, addends};
use super::item::{Item, no_lane_form};
use super::selection::{Selection, Subscript, single_place};
use super::store::{
    Mode, check_fit, overwrite_field, put, replaced, spread, store_in_lanes, store_shared,
};
use super::{Evaluator, branch};
use crate::check::tree::{BinaryOperator, Expression, Place, Step};
use crate::error::Result;
use crate::value::Value;

impl<'p> Evaluator<'p> {
    pub(super) fn assignment(&mut self, place: &'p Place, value: &'p Expression) -> Result<()> {
        if self.is_numeric() && value.ty.is_scalar() && self.assign_number(place, value)? {
            return Ok(());
        }
        let address = self.base + place.slot;
        if self.scope().looped_at > self.variables[address].owner
            && let Some(addends) = addends(place, value)
        {
            return self.accumulate(place, &addends);
        }
        let item = self.evaluate(value)?;
        self.assign(place, item)
    }

    pub(super) fn assign(&mut self, place: &'p Place, item: Item) -> Result<()> {
        let address = self.base + place.slot;
        let written = match &place.steps[..] {
            _ if self.variables[address].item.is_tuple() => self.assign_in_tuple(place, item),
            [Step::Index(indices)] => {
                let subscripts = self.subscripts(indices)?;
                self.write_part(address, &subscripts, &item)
            }
            _ => self.write_whole(address, item),
        };
        written.map_err(|error| error.at(place.span))
    }

    /// Whether the running lanes are the variable's own, with no condition on parameters or loop to answer to.
    #[inline]
    fn is_direct(&self, address: usize) -> bool {
        let (scope, variable) = (self.scope(), &self.variables[address]);
        scope.laned_at.max(scope.masked_at) <= variable.owner && variable.privacy.is_none()
    }

    pub(super) fn write_whole(&mut self, address: usize, item: Item) -> Result<()> {
        let own = &self.variables[address].item;
        if own.is_tuple() {
            let (own, value) = (own.clone().into_uniform()?, item.into_uniform()?);
            return self.replace_tuple(address, replaced(own, &[], &[], &value)?);
        }
        if self.is_direct(address) && own.shape().sizes == item.shape().sizes {
            self.variables[address].item = item;
            return Ok(());
        }
        self.write(address, &Selection::all(own.shape()), &item)
    }

    #[inline]
    fn write_part(&mut self, address: usize, subscripts: &[Subscript], item: &Item) -> Result<()> {
        if self.is_direct(address)
            && let (Item::Uniform(whole), Item::Uniform(part)) =
                (&mut self.variables[address].item, item)
            && let Some(place) = single_place(whole.shape(), subscripts)
            && let Some(storage) = whole.storage_mut()
        {
            storage.set(place, &part.column());
            return Ok(());
        }
        let selection = Selection::new(self.variables[address].item.shape(), subscripts)?;
        self.write(address, &selection, item)
    }

    /// Writes `item` in the running lanes, where the mask holds.
    pub(super) fn write(
        &mut self,
        address: usize,
        selection: &Selection,
        item: &Item,
    ) -> Result<()> {
        check_fit(&selection.shape, item.shape())?;
        match self.mask_for(address) {
            Some(mask) if selection.shape.len() > 0 => {
                let old = self.read_part(address, selection)?;
                let merged = self.select(&mask, item, &old)?;
                self.store(address, selection, &merged, Mode::Replace)
            }
            _ => self.store(address, selection, item, Mode::Replace),
        }
    }

    /// The mask, if it has changed since the variable was declared.
    fn mask_for(&self, address: usize) -> Option<Expr> {
        self.scope()
            .mask
            .clone()
            .filter(|_| self.scope().masked_at > self.variables[address].owner)
    }

    /// Adds to a place that several lanes may share.
    fn accumulate(&mut self, place: &'p Place, addends: &Addends<'p>) -> Result<()> {
        let address = self.base + place.slot;
        let subscripts = match &place.steps[..] {
            [Step::Index(indices)] => self.subscripts(indices)?,
            _ => Default::default(),
        };
        let selection = Selection::new(self.variables[address].item.shape(), &subscripts)?;
        self.allow_width(selection.shape.len())?;
        let mut totals = vec![Expr::default(); selection.shape.len()];
        for &(operator, addend) in addends {
            let addend = self.evaluate(addend)?;
            if !addend.shape().is_scalar() {
                check_fit(&selection.shape, addend.shape())?;
            }
            for (place, total) in totals.iter_mut().enumerate() {
                match operator {
                    BinaryOperator::Subtract => *total -= addend.entry(place),
                    _ => *total += addend.entry(place),
                }
            }
        }
        if let Some(mask) = self.mask_for(address) {
            totals
                .iter_mut()
                .for_each(|total| *total = mask.select(&*total, 0.0));
        }
        self.note(address, &selection, Access::Read)?;
        self.store(
            address,
            &selection,
            &Item::from_columns(selection.shape.promoted(), totals)?,
            Mode::Add,
        )
    }

    fn store(
        &mut self,
        address: usize,
        selection: &Selection,
        item: &Item,
        mode: Mode,
    ) -> Result<()> {
        self.note(address, selection, Access::Write)?;
        let (owner, count) = (self.variables[address].owner, self.scope().count);
        let owner_count = self.scopes[owner].count;
        let is_uniform =
            selection.shifts.is_none() && (owner_count == 1 || self.scope().laned_at <= owner);
        let lanes = if owner_count > 1 {
            self.lanes_in(owner)
        } else {
            None
        };
        let lanes = lanes.as_deref().map(Vec::as_slice);
        match (&mut self.variables[address].item, item) {
            (Item::Uniform(whole), Item::Uniform(part)) if is_uniform && mode == Mode::Replace => {
                put(whole, selection, part);
                Ok(())
            }
            (Item::Uniform(whole), _) if owner_count == 1 => {
                store_shared(whole, selection, item, count, mode)
            }
            (own, _) => store_in_lanes(spread(own, owner_count)?, selection, item, lanes, mode),
        }
    }

    fn assign_in_tuple(&mut self, place: &'p Place, item: Item) -> Result<()> {
        // The arrays around a tuple are held inside its fields, so the indices apply after all fields are chosen.
        let (mut fields, mut subscripts) = (Vec::new(), Vec::new());
        for step in &place.steps {
            match step {
                Step::Field(field) => fields.push(*field),
                Step::Index(indices) => subscripts.extend(self.subscripts(indices)?),
            }
        }
        let (address, value) = (self.base + place.slot, item.into_uniform()?);
        let is_direct = self.is_direct(address);
        let own = &mut self.variables[address].item;
        match own {
            Item::Uniform(whole) if is_direct => {
                overwrite_field(whole, &fields, &subscripts, &value)
            }
            _ => {
                let whole = replaced(own.clone().into_uniform()?, &fields, &subscripts, &value)?;
                self.replace_tuple(address, whole)
            }
        }
    }

    fn replace_tuple(&mut self, address: usize, mut tuple: Value) -> Result<()> {
        if self.scope().laned_at > self.variables[address].owner {
            return Err(no_lane_form());
        }
        if let Some(mask) = self.mask_for(address) {
            tuple = branch::select_values(
                &mask,
                &tuple,
                &self.variables[address].item.clone().into_uniform()?,
            )?;
        }
        self.variables[address].item = Item::Uniform(tuple);
        Ok(())
    }
}
