//! `handhold.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use handhold_checks::codes::Code;
use handhold_checks::script::{OpDeclaration, Settings};
use handhold_interp::Origin;
use handhold_ir::Registry;

use crate::files::File;
use crate::status::Abort;

const FILE_NAME: &str = "handhold.toml";

#[derive(Clone, Copy, PartialEq, Eq, Debug, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Allow,
    Warning,
    Error,
}

#[derive(Default, Debug, serde::Deserialize)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Config {
    /// What to check when the command names nothing.
    pub paths: Vec<PathBuf>,
    /// Files and folders to leave out, as `.gitignore` writes them.
    pub exclude: Vec<String>,
    pub libraries: Vec<PathBuf>,
    entry_points: Vec<String>,
    pub baseline: Option<PathBuf>,
    pub levels: BTreeMap<String, Level>,
    ops: BTreeMap<String, OwnOp>,
    /// The folder that its paths start from.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Default, Debug, serde::Deserialize)]
#[serde(deny_unknown_fields, default)]
struct OwnOp {
    consumes: Vec<usize>,
    results: Vec<WrittenOrigin>,
}

#[derive(Debug, serde::Deserialize)]
#[serde(try_from = "String")]
struct WrittenOrigin(Origin);

impl TryFrom<String> for WrittenOrigin {
    type Error = String;

    fn try_from(text: String) -> Result<WrittenOrigin, String> {
        Ok(WrittenOrigin(
            match text.rsplit_once(' ').and_then(|(relation, operand)| Some((relation, operand.parse().ok()?))) {
                Some(("same as", operand)) => Origin::Same(operand),
                Some(("inside", operand)) => Origin::Inside(operand),
                Some(("replaces", operand)) => Origin::Replaces(operand),
                _ if text == "unknown" => Origin::Unknown,
                _ => return Err(format!("`{text}` is none of `same as N`, `inside N`, `replaces N` and `unknown`")),
            },
        ))
    }
}

impl Config {
    pub fn settings(&self) -> Settings {
        let declare = |own: &OwnOp| OpDeclaration {
            consumes: own.consumes.clone(),
            results: own.results.iter().map(|written| written.0).collect(),
        };
        Settings {
            ops: self.ops.iter().map(|(name, own)| (name.clone(), declare(own))).collect(),
            entry_points: self.entry_points.clone(),
        }
    }

    /// Reads `given`, or else the nearest `handhold.toml` in or above the current folder.
    pub fn load(registry: &Registry, given: Option<&Path>) -> Result<Config, Abort> {
        let depth = std::env::current_dir().map_or(1, |folder| folder.ancestors().count());
        let mut candidates = (0..depth).map(|up| PathBuf::from("../".repeat(up)).join(FILE_NAME));
        let Some(path) = given.map(Path::to_owned).or_else(|| candidates.find(|path| path.is_file())) else {
            return Ok(Config::default());
        };
        let file = File::read(&path)?.map_err(Abort::usage)?;
        let mut config: Config = toml::from_str(&file.text).map_err(|error| {
            let line = error.span().map_or(1, |span| file.text[..span.start].split('\n').count());
            Abort::usage(format_args!("{}:{line}: {}", file.name, error.message()))
        })?;
        if let Some(unknown) = config.levels.keys().find(|code| Code::find(registry, code).is_none()) {
            return Err(Abort::usage(format_args!(
                "{}: no finding is called `{unknown}`; `handhold explain` lists them",
                file.name
            )));
        }
        config.folder = path.parent().unwrap_or(Path::new("")).to_owned();
        for path in config.paths.iter_mut().chain(&mut config.libraries).chain(&mut config.baseline) {
            *path = config.folder.join(&path);
        }
        Ok(config)
    }
}
