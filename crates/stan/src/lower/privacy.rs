//! A loop's working variables, of which each lane has a copy while the loop runs.

use super::dependence::Access;
use super::effects::{LoopPlan, Usage};
use super::item::{Item, narrowed};
use super::selection::Selection;
use super::{Evaluator, Variable};
use crate::error::Result;
use crate::value::Element;

/// What the lanes have done to their own copies of a variable from outside their loop.
#[derive(Clone)]
pub struct Privacy {
    /// For each entry, whether each lane has written it. Empty until one has.
    written: Vec<Vec<bool>>,
    /// For each entry, whether a lane has read it without writing it first.
    exposed: Vec<bool>,
}

impl Privacy {
    /// Records an access, and says whether no lane can yet have missed what another wrote.
    fn record(&mut self, place: usize, lane: usize, count: usize, access: Access) -> bool {
        let written = &mut self.written[place];
        match access {
            Access::Read => self.exposed[place] |= written.get(lane) != Some(&true),
            Access::Write => {
                written.resize(count, false);
                written[lane] = true;
            }
        }
        written.is_empty() || !self.exposed[place]
    }
}

impl Evaluator<'_> {
    /// Gives each lane of the loop just entered its own copy of the working variables, and returns the originals.
    pub(super) fn privatize(&mut self, plan: &LoopPlan) -> Result<Vec<(usize, Variable)>> {
        let mut originals = Vec::new();
        for &(slot, _) in plan
            .written
            .iter()
            .filter(|(_, usage)| *usage == Usage::Private)
        {
            let address = self.base + slot;
            let lanes = self.lanes_in(self.variables[address].owner);
            let item = self.variables[address]
                .item
                .in_lanes(lanes.as_deref().map(Vec::as_slice))?;
            let privacy = Privacy {
                written: vec![Vec::new(); item.len()],
                exposed: vec![false; item.len()],
            };
            let copy = Variable {
                item,
                owner: self.depth(),
                privacy: Some(Box::new(privacy)),
            };
            originals.push((
                address,
                std::mem::replace(&mut self.variables[address], copy),
            ));
        }
        Ok(originals)
    }

    /// Puts a working variable back, with each entry as the last lane to write it left it.
    pub(super) fn publish(&mut self, address: usize, original: Variable) -> Result<()> {
        let Variable { item, privacy, .. } =
            std::mem::replace(&mut self.variables[address], original);
        let Some(privacy) = privacy else {
            return Ok(());
        };
        let element = if item.shape().is_scalar() {
            item.shape().element
        } else {
            Element::Real
        };
        for (place, written) in privacy.written.iter().enumerate() {
            let selection = Selection::entry(place);
            if privacy.exposed[place] {
                self.note(address, &selection, Access::Read)?;
            } else if !written.is_empty() {
                let parents = self.lanes_in(self.depth() - 1).unwrap_or_default();
                let mut last: Vec<usize> = (0..written.len())
                    .rev()
                    .filter(|&lane| written[lane])
                    .collect();
                last.dedup_by_key(|lane| parents[*lane]);
                last.reverse();
                let value = Item::scalar(element, narrowed(&item.entry(place), Some(&last)))?;
                self.within(self.subset(last.into()), |this| {
                    this.write(address, &selection, &value)
                })?;
            }
        }
        Ok(())
    }

    /// Fails if a lane may have missed what another wrote to its copy.
    pub(super) fn note_private(
        &mut self,
        address: usize,
        selection: &Selection,
        access: Access,
    ) -> Result<()> {
        if self.variables[address].privacy.is_none() {
            return Ok(());
        }
        let owner = self.variables[address].owner;
        let (lanes, running, count) = (
            self.lanes_in(owner),
            self.scope().count,
            self.scopes[owner].count,
        );
        let is_safe = self.variables[address]
            .privacy
            .as_mut()
            .is_none_or(|privacy| {
                selection.places.iter().all(|place| {
                    (0..running).all(|lane| {
                        let shift = selection.shifts.as_ref().map_or(0, |shifts| shifts[lane]);
                        privacy.record(
                            place + shift,
                            lanes.as_ref().map_or(lane, |lanes| lanes[lane]),
                            count,
                            access,
                        )
                    })
                })
            });
        if is_safe {
            Ok(())
        } else {
            Err(self.blame(owner))
        }
    }
}
