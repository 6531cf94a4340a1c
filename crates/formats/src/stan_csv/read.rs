//! Reads chains that drawmill, CmdStan or RStan wrote.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use rayon::prelude::*;

use super::columns;
use crate::text::{self, excerpt};
use crate::{Chain, DrawTable, FileError, STATISTICS, Variable};

/// Large enough that system calls do not show in a profile.
const READ_BUFFER: usize = 1 << 16;

/// Columns that number the chains in a table that holds several.
const CHAIN_COLUMNS: [&str; 2] = [".chain", "chain__"];

/// The kept draws in a set of Stan CSV files.
#[derive(Clone, Debug)]
pub struct StanCsv {
    /// The draws after warm-up, with every chain cut to the length of the shortest.
    pub table: DrawTable<'static>,
    /// The seed, if all the files give the same one.
    pub seed: Option<u64>,
    /// Whether every file holds all the draws that its run was to make.
    pub complete: bool,
    /// What the user should be told about the reading.
    pub notes: Vec<String>,
}

/// Reads one chain from each file, in parallel.
///
/// Warm-up rows are left out. A file that was cut short gives its whole rows, and makes the result
/// incomplete.
pub fn read_chains(paths: &[impl AsRef<Path> + Sync]) -> Result<StanCsv, FileError> {
    let read: Vec<_> = (paths.par_iter().map(|path| ChainFile::open(path.as_ref()))).collect();
    let files = read.into_iter().collect::<Result<Vec<_>, _>>()?;
    check_belong_together(&files)?;
    let seed = files.first().and_then(|file| file.setting("seed"));
    let seed = seed.filter(|&seed| files.iter().all(|file| file.setting("seed") == Some(seed)));
    let mut notes: Vec<String> = files.iter().filter_map(ChainFile::shortfall).collect();
    let complete = notes.is_empty() && files.iter().all(|f| f.setting("complete") != Some(0));

    let shortest = files.iter().map(ChainFile::rows).min().unwrap_or(0);
    if files.iter().any(|file| file.rows() > shortest) {
        notes.push(format!(
            "the chains differ in length, so only the first {shortest} draws of each are used"
        ));
    }
    let mut table = DrawTable {
        variables: files.first().map(ChainFile::variables).unwrap_or_default(),
        chains: files.into_iter().map(ChainFile::into_chain).collect(),
        ..DrawTable::default()
    };
    (table.chains.iter_mut()).for_each(|chain| chain.truncate(shortest));
    Ok(StanCsv {
        table,
        seed,
        complete,
        notes,
    })
}

/// Reads a header and rows, which are the `text` of the file at `path`.
pub(crate) fn read_rows(
    path: &Path,
    text: impl Read,
) -> Result<(Vec<Variable>, Chain<'static>), FileError> {
    let file = ChainFile::read(path, text)?;
    Ok((file.variables(), file.into_chain()))
}

fn check_belong_together(files: &[ChainFile]) -> Result<(), FileError> {
    for (position, file) in files.iter().enumerate() {
        if file.header != files[0].header {
            let first = files[0].path.display();
            let cause =
                format!("its columns differ from those of {first}; give chains of one model");
            return Err(file.fault(None, cause));
        }
        // A chain agrees with itself, so a copy would make R-hat and ESS look better than they are.
        let is_same = |other: &&ChainFile| other.columns == file.columns && file.varies();
        if let Some(twin) = files[..position].iter().find(is_same) {
            let twin = twin.path.display();
            let cause = format!("it holds the same draws as {twin}; give each chain once");
            return Err(file.fault(None, cause));
        }
    }
    Ok(())
}

struct ChainFile<'a> {
    path: &'a Path,
    /// The `key = value` comments above the header.
    settings: HashMap<String, String>,
    header: Vec<String>,
    columns: Vec<Vec<f64>>,
    /// Whether the comment that ends warm-up has been seen.
    is_past_warmup: bool,
    ends_inside_row: bool,
}

impl<'a> ChainFile<'a> {
    fn open(path: &'a Path) -> Result<Self, FileError> {
        Self::read(path, File::open(path).map_err(FileError::reading(path))?)
    }

    fn read(path: &'a Path, file: impl Read) -> Result<Self, FileError> {
        let mut reader = BufReader::with_capacity(READ_BUFFER, text::decoded(file));
        let mut chain = Self {
            path,
            settings: HashMap::new(),
            header: Vec::new(),
            columns: Vec::new(),
            is_past_warmup: false,
            ends_inside_row: false,
        };
        let mut bytes = Vec::new();
        for number in 1.. {
            bytes.clear();
            if (reader.read_until(b'\n', &mut bytes)).map_err(FileError::reading(path))? == 0 {
                break;
            }
            let line =
                str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Cow::from);
            (chain.add_line(&line)).map_err(|cause| chain.fault(Some(number), cause))?;
        }
        if chain.header.is_empty() {
            return Err(chain.fault(None, "it has no header row, so it holds no draws".into()));
        }
        chain.drop_unmarked_warmup();
        Ok(chain)
    }

    fn fault(&self, line: Option<usize>, cause: String) -> FileError {
        let path = self.path.to_owned();
        FileError::Malformed { path, line, cause }
    }

    fn add_line(&mut self, line: &str) -> Result<(), String> {
        let content = line.trim();
        if let Some(comment) = content.strip_prefix('#') {
            self.add_comment(comment.trim());
        } else if content.is_empty() {
            // RStan leaves blank lines between its blocks.
        } else if self.header.is_empty() {
            self.set_header(content)?;
        } else if !line.ends_with('\n') && !self.settings.is_empty() {
            // Samplers end every row, so even a full count of cells may lack its last digits.
            self.ends_inside_row = true;
        } else {
            self.add_row(content)?;
        }
        Ok(())
    }

    fn add_comment(&mut self, comment: &str) {
        if !self.header.is_empty() {
            if comment.starts_with("Adaptation terminated") && !self.is_past_warmup {
                self.columns.iter_mut().for_each(Vec::clear);
                self.is_past_warmup = true;
            }
        } else if let Some((key, value)) = comment.split_once('=') {
            let value = value.trim_end_matches("(Default)").trim();
            (self.settings.entry(key.trim().to_owned())).or_insert_with(|| value.to_owned());
        }
    }

    fn set_header(&mut self, line: &str) -> Result<(), String> {
        let mut reader = csv::Reader::from_reader(line.as_bytes());
        let names = reader.headers().map_err(|error| error.to_string())?;
        self.header = names.iter().map(|name| name.trim().to_owned()).collect();
        self.columns = vec![Vec::new(); self.header.len()];

        let has = |name: &str| self.header.iter().any(|column| column == name);
        let mut seen = HashSet::new();
        match self.settings.get("method").map(String::as_str) {
            _ if CHAIN_COLUMNS.into_iter().any(has) => {
                Err("this table holds several chains; give one Stan CSV file for each".into())
            }
            None if !has("lp__") => {
                Err("this is not a Stan CSV file: it has no lp__ column".into())
            }
            None | Some("sample" | "sampling" | "generate_quantities") => {
                match self.header.iter().find(|name| !seen.insert(*name)) {
                    Some(name) => Err(format!("two columns are named `{}`", excerpt(name))),
                    None => Ok(()),
                }
            }
            Some(method) => Err(format!(
                "this is the output of Stan's `{}` method, not a Markov chain",
                excerpt(method)
            )),
        }
    }

    fn add_row(&mut self, line: &str) -> Result<(), String> {
        let mut cells = line.split(',');
        let mut filled = 0;
        for (column, cell) in self.columns.iter_mut().zip(cells.by_ref()) {
            column.push(parse_cell(cell).ok_or_else(|| {
                let (cell, name) = (excerpt(cell), excerpt(&self.header[filled]));
                format!("`{cell}` in column `{name}` is not a number")
            })?);
            filled += 1;
        }
        match (filled + cells.count(), self.columns.len()) {
            (found, expected) if found == expected => Ok(()),
            (found, expected) => Err(format!(
                "the header has {expected} cells, but this row has {found}"
            )),
        }
    }

    /// A run with no adaptation, or one cut short in warm-up, has no comment where warm-up ends.
    fn drop_unmarked_warmup(&mut self) {
        let is = |key: &str, value: &str| self.settings.get(key).is_some_and(|v| v == value);
        let has_warmup = (is("save_warmup", "1") || is("save_warmup", "true"))
            && !is("algorithm", "fixed_param");
        if has_warmup && !self.is_past_warmup {
            let rows = self.thinned(self.warmup().unwrap_or(0)).min(self.rows());
            (self.columns.iter_mut()).for_each(|column| drop(column.drain(..rows)));
        }
    }

    fn setting(&self, key: &str) -> Option<u64> {
        self.settings.get(key)?.parse().ok()
    }

    /// CmdStan and RStan name their settings differently.
    fn warmup(&self) -> Option<u64> {
        self.setting("num_warmup").or(self.setting("warmup"))
    }

    fn planned_draws(&self) -> Option<u64> {
        let from_total = || self.setting("iter")?.checked_sub(self.warmup()?);
        self.setting("num_samples").or_else(from_total)
    }

    fn thinned(&self, iterations: u64) -> usize {
        iterations.div_ceil(self.setting("thin").unwrap_or(1).max(1)) as usize
    }

    fn rows(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    fn varies(&self) -> bool {
        let varies = |column: &Vec<f64>| column.iter().any(|value| *value != column[0]);
        self.columns.iter().any(varies)
    }

    /// How the file falls short of its own settings, in words.
    fn shortfall(&self) -> Option<String> {
        let (path, rows) = (self.path.display(), self.rows());
        match self.planned_draws().map(|draws| self.thinned(draws)) {
            Some(planned) if rows < planned => {
                Some(format!("{path} ends after {rows} of its {planned} draws"))
            }
            _ => (self.ends_inside_row).then(|| format!("{path} ends in the middle of a row")),
        }
    }

    fn variables(&self) -> Vec<Variable> {
        let names = self.header.iter().filter(|name| !name.ends_with("__"));
        columns::variables(&names.cloned().collect::<Vec<_>>())
    }

    fn into_chain(self) -> Chain<'static> {
        let mut chain = Chain::default();
        for (name, column) in self.header.iter().zip(self.columns) {
            if let Some(position) = STATISTICS.iter().position(|known| known == name) {
                chain.statistics[position] = Some(column.into());
            } else if !name.ends_with("__") {
                chain.columns.push(column.into());
            }
        }
        chain
    }
}

fn parse_cell(cell: &str) -> Option<f64> {
    cell.parse().ok().or_else(|| match cell.trim() {
        "NA" => Some(f64::NAN),
        trimmed => trimmed.parse().ok(),
    })
}
