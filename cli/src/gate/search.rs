//! Finds the files to check.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use handhold_ir::{Diagnostic, Loc};
use ignore::WalkBuilder;
use ignore::gitignore::GitignoreBuilder;

use super::config::Config;
use super::resolve;
use crate::status::Abort;

/// A file that is named is checked whatever it is called, and even if it is ignored. Folders that cannot be read are
/// added to `unreadable`.
pub fn find_files(given: &[PathBuf], config: &Config, unreadable: &mut Vec<Diagnostic>) -> Result<Vec<PathBuf>, Abort> {
    let current = [PathBuf::from(".")];
    let roots = [given, &config.paths].into_iter().find(|paths| !paths.is_empty()).unwrap_or(&current);
    let (home, mut excluded) = (resolve(&config.folder), GitignoreBuilder::new(""));
    config.exclude.iter().try_for_each(|pattern| excluded.add_line(None, pattern).map(drop)).map_err(Abort::usage)?;
    let excluded = excluded.build().map_err(Abort::usage)?;
    let is_excluded = |path: &Path| {
        !excluded.is_empty()
            && resolve(path)
                .strip_prefix(&home)
                .is_ok_and(|path| excluded.matched_path_or_any_parents(path, false).is_ignore())
    };
    let mut files = Vec::new();
    for root in roots {
        if !root.is_dir() {
            files.push(root.clone());
            continue;
        }
        for entry in WalkBuilder::new(root).require_git(false).sort_by_file_path(Path::cmp).build() {
            match entry.as_ref().map(|entry| entry.path()) {
                Ok(path) if path.extension().is_none_or(|extension| extension != "mlir") || path.is_dir() => {}
                Ok(path) => files.push(path.strip_prefix(".").unwrap_or(path).to_owned()),
                Err(error) => unreadable.push(Diagnostic::error(Loc::UNKNOWN, format!("cannot read {error}"))),
            }
        }
    }
    let mut seen = BTreeSet::new();
    files.retain(|file| !is_excluded(file) && seen.insert(file.clone()));
    Ok(files)
}
