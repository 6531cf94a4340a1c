//! Putting entries into a value, or into each lane's copy of it.

use std::sync::Arc;

use drawmill_model::Expr;

use super::item::{Item, Varying, narrowed, no_lane_form};
use super::operators::check_ints;
use super::read::{Groups, through};
use super::scope::allow_area;
use super::selection::{Selection, Subscript};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Element, Shape, Storage, Value};

/// How new values meet the old ones.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Replace,
    Add,
}

pub(super) fn check_fit(place: &Shape, value: &Shape) -> Result<()> {
    if place.sizes == value.sizes || (place.len() == 0 && value.len() == 0) {
        return Ok(());
    }
    let message = format!("`{value}` cannot be assigned to `{place}`");
    Err(Error::new(ErrorKind::Size, message).help("the sizes on both sides must be equal"))
}

pub(super) fn replaced(
    mut whole: Value,
    fields: &[usize],
    subscripts: &[Subscript],
    part: &Value,
) -> Result<Value> {
    overwrite_field(&mut whole, fields, subscripts, part).map(|()| whole)
}

pub(super) fn overwrite_field(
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

pub(super) fn put(whole: &mut Value, selection: &Selection, part: &Value) {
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
pub(super) fn store_shared(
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
pub(super) fn spread(item: &mut Item, count: usize) -> Result<&mut Varying> {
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
pub(super) fn store_in_lanes(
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
