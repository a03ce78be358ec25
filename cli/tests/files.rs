//! Runs each `tests/files/**/NAME.mlir` through `handhold opt`, with the flags on its first line (`// flags: …`), and
//! compares the outcome with `NAME.expected`. `BLESS=1` rewrites those. A test that verifies its own diagnostics and
//! has no such file need only exit 0. Files in folders called `include` are data for other tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};

fn inputs(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.retain(|path| !path.ends_with("include") && path.extension().is_none_or(|extension| extension == "mlir"));
    paths.into_iter().flat_map(|path| if path.is_dir() { inputs(&path) } else { vec![path] }).collect()
}

fn check(input: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(input)?;
    let flags = text.lines().next().and_then(|line| line.strip_prefix("// flags:")).ok_or("no `// flags:` line")?;
    let done = Command::new(env!("CARGO_BIN_EXE_handhold"))
        .arg("opt")
        .args(flags.split_whitespace())
        .arg(input.file_name().unwrap())
        .current_dir(input.parent().unwrap())
        .output()?;
    let status = if done.status.success() { String::new() } else { format!("{}\n", done.status) };
    let actual = format!("{status}{}{}", String::from_utf8_lossy(&done.stderr), String::from_utf8_lossy(&done.stdout));
    let expected_path = input.with_extension("expected");
    if flags.contains("verify-diagnostics") && !expected_path.exists() {
        return if done.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&done.stderr).into()) };
    }
    if std::env::var_os("BLESS").is_some() {
        fs::write(&expected_path, &actual)?;
    }
    let expected = fs::read_to_string(&expected_path)?;
    match actual == expected {
        true => Ok(()),
        false => {
            Err(similar::TextDiff::from_lines(&expected, &actual).unified_diff().header("expected", "actual").into())
        }
    }
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let trial =
        |input: PathBuf| Trial::test(input.strip_prefix(&root).unwrap().display().to_string(), move || check(&input));
    libtest_mimic::run(&Arguments::from_args(), inputs(&root).into_iter().map(trial).collect()).exit();
}
