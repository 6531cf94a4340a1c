//! Assignments.

use std::sync::Arc;

use drawmill_model::Expr;

use super::dependence::Access;
use super::effects::{Addends, addends};
use super::item::{Item, Varying, narrowed, no_lane_form};
use super::operators::check_ints;
use super::read::{Groups, through};
use super::scope::allow_area;
use super::selection::{Selection, Subscript, single_place};
use super::{Evaluator, branch};
use crate::check::tree::{BinaryOperator, Expression, Place, Step};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Element, Shape, Storage, Value};

/// How new values meet the old ones.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Replace,
    Add,
}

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

fn check_fit(place: &Shape, value: &Shape) -> Result<()> {
    if place.sizes == value.sizes || (place.len() == 0 && value.len() == 0) {
        return Ok(());
    }
    let message = format!("`{value}` cannot be assigned to `{place}`");
    Err(Error::new(ErrorKind::Size, message).help("the sizes on both sides must be equal"))
}

fn replaced(
    mut whole: Value,
    fields: &[usize],
    subscripts: &[Subscript],
    part: &Value,
) -> Result<Value> {
    overwrite_field(&mut whole, fields, subscripts, part).map(|()| whole)
}

fn overwrite_field(
    whole: &mut Value,
    fields: &[usize],
    subscripts: &[Subscript],
    part: &Value,
) -> Result<()> {
    match (whole, fields, part) {
        (Value::Tuple(own), [field, rest @ ..], _) => {
            overwrite_field(&mut Arc::make_mut(own)[*field], rest, subscripts, part)
        }
        (Value::Tuple(own), [], Value::Tuple(parts)) => {
            (Arc::make_mut(own).iter_mut().zip(&**parts))
                .try_for_each(|(own, part)| overwrite_field(own, &[], subscripts, part))
        }
        (whole, ..) => overwrite(whole, subscripts, part),
    }
}

fn overwrite(whole: &mut Value, subscripts: &[Subscript], part: &Value) -> Result<()> {
    let selection = Selection::new(whole.shape(), subscripts)?;
    check_fit(&selection.shape, part.shape())?;
    if selection.shifts.is_some() {
        return Err(no_lane_form());
    }
    put(whole, &selection, part);
    Ok(())
}

fn put(whole: &mut Value, selection: &Selection, part: &Value) {
    match whole.storage_mut() {
        None => *whole = part.clone(),
        // A few scalars stay apart, so that the known ones among them stay known.
        Some(storage) if part.is_patched() => {
            selection
                .places
                .iter()
                .enumerate()
                .for_each(|(entry, place)| storage.set(place, &part.at(entry)));
        }
        Some(storage) => {
            storage.write(&selection.places.iter().collect::<Vec<_>>(), &part.column())
        }
    }
}

/// Writes from `count` lanes to a value that they all share.
fn store_shared(
    whole: &mut Value,
    selection: &Selection,
    item: &Item,
    count: usize,
    mode: Mode,
) -> Result<()> {
    let element = item.shape().element;
    let is_int = whole.shape().element == Element::Int;
    for (entry, place) in selection.places.iter().enumerate() {
        let column = item.entry(entry);
        let (places, mut column) = match (&selection.shifts, mode) {
            (None, Mode::Replace) => (vec![place], column.at(column.len() - 1)),
            (None, Mode::Add) => (vec![place], column.broadcast(count).sum()),
            (Some(_), Mode::Replace) => (selection.in_each_lane(place, count), column),
            (Some(_), Mode::Add) => totals(selection.in_each_lane(place, count), &column),
        };
        if mode == Mode::Add {
            column = added(whole.pick(&places), column, is_int)?;
        }
        match whole.storage_mut() {
            Some(storage) => storage.write(&places, &column),
            None => *whole = Value::scalar(if is_int { Element::Int } else { element }, column),
        }
    }
    Ok(())
}

/// Gives each of `count` lanes its own copy of `item`.
fn spread(item: &mut Item, count: usize) -> Result<&mut Varying> {
    match item {
        Item::Varying(varying) => Ok(varying),
        Item::Uniform(_) => {
            allow_area(item.len(), count)?;
            let entries = item
                .entries()
                .map(|entry| Storage::Repeated(entry, count))
                .collect();
            *item = Item::Varying(Box::new(Varying {
                shape: item.shape().clone(),
                entries,
            }));
            spread(item, count)
        }
    }
}

/// Writes to a variable, of whose own lanes the running ones are `lanes`.
fn store_in_lanes(
    own: &mut Varying,
    selection: &Selection,
    item: &Item,
    lanes: Option<&[usize]>,
    mode: Mode,
) -> Result<()> {
    let is_int = own.shape.element == Element::Int;
    let update = |storage: &mut Storage, lanes: &[usize], column: Expr| {
        match mode {
            Mode::Replace => storage.write(lanes, &column),
            Mode::Add => {
                let (lanes, totals) = totals(lanes.to_vec(), &column);
                storage.write(&lanes, &added(storage.pick(&lanes), totals, is_int)?);
            }
        }
        Result::<()>::Ok(())
    };
    let groups = selection.shifts.as_deref().map(Groups::new);
    for (entry, place) in selection.places.iter().enumerate() {
        let column = item.entry(entry);
        match (&groups, lanes) {
            (None, None) => own.entries[place] = Storage::filled(column, own.entries[place].len()),
            (None, Some(lanes)) => update(&mut own.entries[place], lanes, column)?,
            (Some(groups), _) => {
                for (shift, members) in &groups.members {
                    update(
                        &mut own.entries[place + shift],
                        &through(members, lanes),
                        narrowed(&column, Some(members)),
                    )?;
                }
            }
        }
    }
    Ok(())
}

/// The distinct `places`, and the sum of the entries of `column` that go to each.
fn totals(places: Vec<usize>, column: &Expr) -> (Vec<usize>, Expr) {
    let mut distinct = places.clone();
    distinct.sort_unstable();
    distinct.dedup();
    if distinct.len() == places.len() {
        return (places, column.clone());
    }
    let groups: Vec<usize> = places
        .iter()
        .map(|place| distinct.partition_point(|other| other < place))
        .collect();
    let sums = column.sum_by(&groups, distinct.len());
    (distinct, sums)
}

fn added(old: Expr, addition: Expr, is_int: bool) -> Result<Expr> {
    if is_int {
        check_ints(old + addition)
    } else {
        Ok(old + addition)
    }
}
