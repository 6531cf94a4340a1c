//! Reads and writes Stan's JSON data format.
//!
//! Python writes `NaN` and `Infinity` bare, which is JSON5 but not JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufReader, Read, Write};

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Content, DataError, DataFault, Place};
use crate::array::{element_count, indexed};
use crate::number::{self, push_number};
use crate::output::Pieces;
use crate::{Array, text};

/// Far above any real array's dimensions, and far below what would overflow the stack.
const MAX_DEPTH: usize = 64;

/// The variables of one file.
#[derive(Clone, Debug)]
pub(super) struct JsonFile {
    pub name: String,
    entries: BTreeMap<String, Entry>,
}

/// A flaw matters only if the model asks for that variable.
type Entry = Result<Array, Flaw>;

#[derive(Clone, Debug)]
enum Flaw {
    Repeated,
    Ragged { at: Vec<usize> },
    NotNumber { at: Vec<usize>, text: String },
}

impl JsonFile {
    /// Plain JSON is parsed as it streams past. Only JSON5 needs the whole text in memory.
    pub fn read(name: String, content: &Content) -> Result<Self, DataError> {
        let fail = |fault| Place::new(&name).error(fault);
        let unreadable = |error| fail(DataFault::Unreadable(error));
        let open = || content.open().map(text::decoded).map_err(unreadable);
        let Entries(entries) = serde_json::from_reader(BufReader::new(open()?)).or_else(|_| {
            let mut bytes = Vec::new();
            open()?.read_to_end(&mut bytes).map_err(unreadable)?;
            json5::from_str(&spell_out_infinity(&String::from_utf8_lossy(&bytes)))
                .map_err(|error| fail(DataFault::Syntax(error.to_string())))
        })?;
        Ok(Self { name, entries })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub fn get(&self, name: &str) -> Result<Option<&Array>, DataError> {
        let flaw = match self.entries.get(name) {
            None => return Ok(None),
            Some(Ok(array)) => return Ok(Some(array)),
            Some(Err(flaw)) => flaw,
        };
        let (at, fault) = match flaw.clone() {
            Flaw::Repeated => {
                let (name, other) = (name.to_owned(), "the same file".to_owned());
                (Vec::new(), DataFault::Duplicate { name, other })
            }
            Flaw::Ragged { at } => (at, DataFault::Ragged),
            Flaw::NotNumber { at, text } => {
                let hint = "; Stan JSON holds numbers without quotes, and arrays of them";
                (at, DataFault::NotNumber { text, hint })
            }
        };
        Err(Place::new(&self.name)
            .element(&indexed(name, at))
            .error(fault))
    }
}

/// Reads one number or array.
pub(super) fn parse_value(text: &str) -> Option<Array> {
    if let Ok(number) = text.trim().parse::<f64>() {
        return Some(number.into());
    }
    let Value(entry) = json5::from_str(&spell_out_infinity(text)).ok()?;
    entry.ok()
}

/// Stan also takes a bare `Inf`, which JSON5 does not.
fn spell_out_infinity(text: &str) -> Cow<'_, str> {
    let mut spelled = String::new();
    let mut copied = 0;
    for (start, word) in text.match_indices("Inf") {
        let end = start + word.len();
        if text[end..].trim_start().starts_with([',', ']', '}']) {
            spelled.push_str(&text[copied..start]);
            spelled.push_str("Infinity");
            copied = end;
        }
    }
    match copied {
        0 => Cow::Borrowed(text),
        _ => Cow::Owned(spelled + &text[copied..]),
    }
}

struct Entries(BTreeMap<String, Entry>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(BTreeMap::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(r#"an object of variables, such as {"N": 2, "y": [0, 1]}"#)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, Value(entry))) = map.next_entry::<String, Value>()? {
            let slot = self.0.entry(name);
            slot.and_modify(|first| *first = Err(Flaw::Repeated))
                .or_insert(entry);
        }
        Ok(self)
    }
}

struct Value(Entry);

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut flattener = Flattener::default();
        (&mut flattener).deserialize(deserializer)?;
        Ok(Self(flattener.finish()))
    }
}

/// Collects nested arrays into one list, checking that they are rectangular.
#[derive(Default)]
struct Flattener {
    values: Vec<f64>,
    /// The length of the first array that ended at each depth.
    lengths: Vec<Option<usize>>,
    /// The depth of the first number.
    number_depth: Option<usize>,
    /// The indices of the element being read, from 1.
    at: Vec<usize>,
    flaw: Option<Flaw>,
}

impl Flattener {
    fn number<E>(&mut self, value: f64) -> Result<(), E> {
        let depth = self.at.len();
        if *self.number_depth.get_or_insert(depth) != depth || self.lengths.len() != depth {
            self.ragged();
        }
        self.values.push(value);
        Ok(())
    }

    fn ragged(&mut self) {
        self.flaw.get_or_insert_with(|| Flaw::Ragged {
            at: self.at.clone(),
        });
    }

    fn not_number(&mut self, text: &str) {
        self.flaw.get_or_insert_with(|| Flaw::NotNumber {
            at: self.at.clone(),
            text: text::excerpt(text),
        });
    }

    fn descend<E: de::Error>(&mut self) -> Result<(), E> {
        if self.at.len() == MAX_DEPTH {
            return Err(E::custom(format!("nested more than {MAX_DEPTH} deep")));
        }
        self.at.push(1);
        Ok(())
    }

    fn finish(self) -> Entry {
        if let Some(flaw) = self.flaw {
            return Err(flaw);
        }
        let shape = self.lengths.into_iter().flatten().collect();
        Array::new(shape, self.values).ok_or(Flaw::Ragged { at: Vec::new() })
    }
}

impl<'de> DeserializeSeed<'de> for &mut Flattener {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Flattener {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a number or an array")
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.number(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.number(value as f64)
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.number(value as f64)
    }

    fn visit_i128<E>(self, value: i128) -> Result<(), E> {
        self.number(value as f64)
    }

    fn visit_u128<E>(self, value: u128) -> Result<(), E> {
        self.number(value as f64)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.number(f64::from(value))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        match text.parse::<f64>() {
            Ok(value) if !value.is_finite() => return self.number(value),
            _ => self.not_number(&format!("\"{text}\"")),
        }
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.not_number("null");
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        let depth = self.at.len();
        if self.number_depth.is_some_and(|numbers| depth >= numbers) {
            self.ragged();
        }
        self.lengths.resize(self.lengths.len().max(depth + 1), None);
        self.descend()?;
        while elements.next_element_seed(&mut *self)?.is_some() {
            self.at[depth] += 1;
        }
        let length = self.at[depth] - 1;
        self.at.pop();
        if *self.lengths[depth].get_or_insert(length) != length {
            self.ragged();
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.not_number("{...}");
        self.descend()?;
        while map.next_key::<String>()?.is_some() {
            map.next_value_seed(&mut *self)?;
        }
        self.at.pop();
        Ok(())
    }
}

/// Writes variables as one JSON object, a variable to a line.
pub(super) fn write<'a>(
    writer: impl Write,
    variables: impl Iterator<Item = (&'a str, &'a Array)>,
) -> io::Result<()> {
    let mut pieces = Pieces::new(writer);
    pieces.bytes.push(b'{');
    for (position, (name, array)) in variables.enumerate() {
        let separator = if position == 0 { "" } else { "," };
        write!(pieces.bytes, "{separator}\n  {}: ", serde_json::json!(name))?;
        write_nested(&mut pieces, array.shape(), array.values())?;
    }
    pieces.bytes.extend_from_slice(b"\n}\n");
    pieces.finish()
}

fn write_nested(
    pieces: &mut Pieces<impl Write>,
    shape: &[usize],
    values: &[f64],
) -> io::Result<()> {
    let Some((&length, inner)) = shape.split_first() else {
        push_number(&mut pieces.bytes, values[0], &number::JSON);
        return pieces.pass_on();
    };
    let stride = element_count(inner).unwrap_or(0);
    pieces.bytes.push(b'[');
    for index in 0..length {
        if index > 0 {
            pieces.bytes.push(b',');
        }
        write_nested(pieces, inner, &values[index * stride..][..stride])?;
    }
    pieces.bytes.push(b']');
    Ok(())
}
