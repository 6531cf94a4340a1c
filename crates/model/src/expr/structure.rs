//! Taking entries out of columns and joining them.

use std::ops::Range;

use super::fold::first_invalid;
use super::{Expr, ExprError, Indices, Kind};

/// A slice is looked up among this many parts of a concatenation at most, to keep building linear.
const PARTS_SEARCHED: usize = 16;

impl Expr {
    /// A column of `len` entries: this one, or its single entry repeated.
    pub fn broadcast(&self, len: usize) -> Self {
        match self.len() {
            own if own == len || self.error().is_some() => self.clone(),
            1 if len == 0 => Self::empty(),
            1 => Self::folded(Kind::Broadcast, std::slice::from_ref(self), len),
            own => Self::invalid(ExprError::Lengths {
                left: own,
                right: len,
            }),
        }
    }

    /// The entry at `index`, counted from zero.
    #[inline]
    pub fn at(&self, index: usize) -> Self {
        match self.values().and_then(|values| values.get(index)) {
            Some(&value) => value.into(),
            None if index >= self.len() => self.out_of_range(index),
            None => self.slice(index..index + 1),
        }
    }

    /// The entries in `range`, counted from zero.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let (start, len) = (range.start, range.len());
        if self.error().is_none() && len == 0 {
            return Self::empty();
        }
        if range.end > self.len() {
            return self.out_of_range(range.end - 1);
        }
        match (self.kind(), self.arguments()) {
            _ if len == self.len() => self.clone(),
            (Some(Kind::Broadcast), [value]) => value.broadcast(len),
            (Some(Kind::Slice(outer)), [source]) => source.slice(outer + start..outer + range.end),
            (Some(Kind::Gather(indices)), [source]) => source.gather_checked(indices[range].into()),
            (Some(Kind::Concat), parts)
                if let Some((part, offset)) = self.part_holding(parts, &range) =>
            {
                part.slice(start - offset..range.end - offset)
            }
            _ => Self::folded(Kind::Slice(start), std::slice::from_ref(self), len),
        }
    }

    /// The part of this concatenation that holds all of `range`, and where it starts.
    fn part_holding<'a>(
        &self,
        parts: &'a [Self],
        range: &Range<usize>,
    ) -> Option<(&'a Self, usize)> {
        // No part is empty, so as many parts as entries are all scalars.
        if parts.len() == self.len() {
            return (range.len() == 1).then(|| (&parts[range.start], range.start));
        }
        let mut offset = 0;
        for part in parts.iter().take(PARTS_SEARCHED) {
            if range.start < offset + part.len() {
                return (range.end <= offset + part.len()).then_some((part, offset));
            }
            offset += part.len();
        }
        None
    }

    /// The entries at `indices`, counted from zero. With a group's index for each row, this gives
    /// each row its group's effect.
    pub fn gather(&self, indices: &[usize]) -> Self {
        match indices.iter().find(|&&index| index >= self.len()) {
            Some(&index) => self.out_of_range(index),
            None => match self.values() {
                Some(values) => indices.iter().map(|&index| values[index]).collect(),
                None => self.gather_checked(indices.iter().map(|&index| index as u32).collect()),
            },
        }
    }

    pub(crate) fn gather_checked(&self, indices: Indices) -> Self {
        let (first, len) = (
            indices.first().map_or(0, |&first| first as usize),
            indices.len(),
        );
        if indices.windows(2).all(|pair| pair[1] == pair[0] + 1) {
            return self.slice(first..first + len);
        }
        if indices.iter().all(|&index| index as usize == first) {
            return self.at(first).broadcast(len);
        }
        let mapped = |map: &dyn Fn(u32) -> u32| indices.iter().map(|&index| map(index)).collect();
        match (self.kind(), self.arguments()) {
            (Some(Kind::Broadcast), [value]) => value.broadcast(len),
            (Some(Kind::Gather(inner)), [source]) => {
                source.gather_checked(mapped(&|index| inner[index as usize]))
            }
            (Some(Kind::Concat), parts)
                if let Some((part, offset)) = self.part_holding(parts, &span(&indices)) =>
            {
                part.gather_checked(mapped(&|index| index - offset as u32))
            }
            _ => Self::folded(Kind::Gather(indices), std::slice::from_ref(self), len),
        }
    }

    /// `parts` end to end.
    pub fn concat(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts: Vec<Self> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        if let Some(invalid) = first_invalid(&parts) {
            return invalid;
        }
        if parts.len() <= 1 {
            return parts.pop().unwrap_or_else(Self::empty);
        }
        let len = parts.iter().map(Self::len).sum();
        if parts[0].len() == 1 && parts.iter().all(|part| part.is_same(&parts[0])) {
            return parts[0].broadcast(len);
        }
        Self::one_gather(&parts)
            .unwrap_or_else(|| Self::folded(Kind::Concat, &Self::rejoined(parts), len))
    }

    /// `parts` with each run of neighbouring slices of one column as a single slice.
    fn rejoined(parts: Vec<Self>) -> Vec<Self> {
        let start = |part: &Self| match part.kind() {
            Some(Kind::Slice(start)) => Some(*start),
            _ => None,
        };
        let adjoins = |left: &Self, right: &Self| {
            start(left).is_some_and(|first| start(right) == Some(first + left.len()))
                && left.source().is_same(right.source())
        };
        let joined = |run: &[Self]| match start(&run[0]) {
            Some(first) if run.len() > 1 => run[0]
                .source()
                .slice(first..first + run.iter().map(Self::len).sum::<usize>()),
            _ => run[0].clone(),
        };
        parts.chunk_by(adjoins).map(joined).collect()
    }

    /// `parts` as entries of a single column, if they all come from one.
    fn one_gather(parts: &[Self]) -> Option<Self> {
        let source = parts[0].source();
        if source.is_constant() || !parts.iter().all(|part| part.source().is_same(source)) {
            return None;
        }
        let mut indices = Vec::new();
        for part in parts {
            match part.kind()? {
                Kind::Slice(start) => indices.extend(*start as u32..(start + part.len()) as u32),
                Kind::Gather(taken) => indices.extend_from_slice(taken),
                _ => indices.extend(0..part.len() as u32),
            }
        }
        Some(source.gather_checked(indices.into()))
    }

    /// The column that this one takes its entries from, or else itself.
    fn source(&self) -> &Self {
        match (self.kind(), self.arguments()) {
            (Some(Kind::Slice(_) | Kind::Gather(_)), [source]) => source,
            _ => self,
        }
    }

    fn out_of_range(&self, index: usize) -> Self {
        match self.error() {
            Some(_) => self.clone(),
            None => Self::invalid(ExprError::Index {
                index,
                len: self.len(),
            }),
        }
    }
}

fn span(indices: &[u32]) -> Range<usize> {
    let least = indices.iter().min().map_or(0, |&index| index as usize);
    least..indices.iter().max().map_or(0, |&index| index as usize + 1)
}
