//! Reads inputs, keeps their text for diagnostics, and writes outputs.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use handhold_ir::syntax::Source;
use handhold_ir::{Diagnostic, Loc, Result};
use rustc_hash::FxHashMap;

use crate::status::Abort;

pub const SPLIT_MARKER: &str = "// -----";

pub struct File {
    pub name: String,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl File {
    pub fn new(name: String, text: String) -> File {
        File { name, text, line_starts: OnceLock::new() }
    }

    /// Reads `path`, or standard input for `-`. The inner error says that it is not text.
    pub fn read(path: &Path) -> Result<Result<File>, Abort> {
        let (name, bytes) = if path == Path::new("-") {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), fs::read(path))
        };
        let bytes = bytes.map_err(|error| Abort::io("read", path, error))?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let flaw = memchr::memchr(0, text.as_bytes()).or_else(|| is_malformed.then(|| text.find('\u{FFFD}')).flatten());
        Ok(match flaw {
            Some(offset) => Err(not_text(&name, &bytes, &text[..offset])),
            // Most files are plain UTF-8, and need no copy.
            None if text.as_ptr() == bytes.as_ptr() => {
                Ok(File::new(name, String::from_utf8(bytes).unwrap_or_default()))
            }
            None => Ok(File::new(name, text.into_owned())),
        })
    }

    /// Line `number`, counted from 1, without its line break.
    pub fn line(&self, number: u32) -> Option<&str> {
        let after_breaks =
            || std::iter::once(0).chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1)).collect();
        let starts = self.line_starts.get_or_init(after_breaks);
        let index = (number as usize).checked_sub(1)?;
        let line = &self.text[*starts.get(index)?..starts.get(index + 1).copied().unwrap_or(self.text.len())];
        Some(line.trim_end_matches(['\r', '\n']))
    }

    pub fn whole(&self) -> Source<'_> {
        Source { name: &self.name, text: &self.text, first_line: 1 }
    }

    /// The parts between the lines that are `marker`, as lit tests are split.
    pub fn chunks(&self, marker: &str) -> Vec<Source<'_>> {
        let (mut chunks, mut start, mut first_line) = (Vec::new(), 0, 1);
        let ends_line =
            |&at: &usize| self.text[at + marker.len()..].lines().next().is_none_or(|rest| rest.trim().is_empty());
        for end in memchr::memmem::find_iter(self.text.as_bytes(), marker).filter(ends_line).chain([self.text.len()]) {
            let text = &self.text[start..end];
            chunks.push(Source { name: &self.name, text, first_line });
            first_line += memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32;
            start = end + marker.len();
        }
        chunks
    }
}

fn not_text(name: &str, bytes: &[u8], before: &str) -> Diagnostic {
    if bytes.starts_with(b"ML\xEFR") {
        return Diagnostic::error(Loc::file(name).at(1, 1), "this is MLIR bytecode, and Handhold reads only text")
            .with_help("turn it into text with `mlir-opt FILE -o FILE.mlir`");
    }
    let (line, column) = (before.split('\n').count(), before.rsplit('\n').next().map_or(0, str::len) + 1);
    Diagnostic::error(Loc::file(name).at(line as u32, column as u32), "these bytes are not text in UTF-8")
        .with_help("save the file as UTF-8, or as UTF-16 with a byte-order mark")
}

/// The files that diagnostics may quote.
#[derive(Default)]
pub struct Files(FxHashMap<String, Arc<File>>);

impl Files {
    pub fn add(&mut self, file: File) -> Arc<File> {
        let file = Arc::new(file);
        self.0.insert(file.name.clone(), file.clone());
        file
    }

    pub fn get(&self, name: &str) -> Option<&Arc<File>> {
        self.0.get(name)
    }

    /// The line that `loc` points into.
    pub fn line_at(&self, loc: Loc) -> Option<&str> {
        let (name, line, _) = loc.position()?;
        self.get(&name)?.line(line)
    }
}

/// `path` itself, or for a folder the `.mlir` files directly in it, by name.
pub fn library_files(path: &Path) -> Result<Vec<PathBuf>, Abort> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries =
        fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    let mut files = entries.map_err(|error| Abort::io("read", path, error))?;
    files.retain(|file| file.is_file() && file.extension().is_some_and(|extension| extension == "mlir"));
    files.sort();
    Ok(files)
}

/// A reader that has gone away, as `head` does, is no error.
pub fn write_stdout(text: &str) -> Result<(), Abort> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Abort::io("write", Path::new("standard output"), error))
        }
        _ => Ok(()),
    }
}

/// There is nowhere to report a failure to.
pub fn write_stderr(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}

/// Writes to standard output, or replaces the file at `path` whole or not at all.
pub fn write_output(path: Option<&Path>, text: &str) -> Result<(), Abort> {
    write_pieces(path, &[text])
}

/// As [`write_output`], for a text that is too large to join.
pub fn write_pieces(path: Option<&Path>, pieces: &[impl AsRef<str>]) -> Result<(), Abort> {
    match path.filter(|&path| path != Path::new("-")) {
        Some(path) => replace_file(path, pieces).map_err(|error| Abort::io("write", path, error)),
        None => pieces.iter().try_for_each(|piece| write_stdout(piece.as_ref())),
    }
}

fn replace_file(path: &Path, pieces: &[impl AsRef<str>]) -> io::Result<()> {
    let fill = |mut file: &fs::File| pieces.iter().try_for_each(|piece| file.write_all(piece.as_ref().as_bytes()));
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(&fs::File::create(path)?);
    }
    let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let draft =
        tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), |path| fs::File::create_new(path))?;
    fill(draft.as_file())?;
    existing.map_or(Ok(()), |existing| draft.as_file().set_permissions(existing.permissions()))?;
    draft.persist(target).map(drop).map_err(|error| error.error)
}
