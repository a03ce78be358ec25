//! `// handhold: allow(CODE, …)`: silences findings on its own line or, standing alone, on the next line of code.

use handhold_checks::codes::Code;
use handhold_ir::{Diagnostic, Loc, Registry, Severity};
use rustc_hash::FxHashSet;

use crate::files::File;

const MARKER: &str = "// handhold: allow(";

struct Allow<'a> {
    written_at: Loc,
    code: &'a str,
    line: u32,
}

fn allows(file: &File) -> Vec<Allow<'_>> {
    let (mut all, mut first_waiting): (Vec<Allow>, usize) = (Vec::new(), 0);
    for (line, text) in (1..).zip(file.text.lines()) {
        if let Some((before, rest)) = text.split_once(MARKER) {
            let written_at = Loc::file(&file.name).at(line, before.len() as u32 + 1);
            let codes = rest.split(')').next().unwrap_or_default().split(',');
            all.extend(codes.map(|code| Allow { written_at, code: code.trim(), line: 0 }));
        }
        if !(text.trim().is_empty() || text.trim_start().starts_with("//")) {
            all[first_waiting..].iter_mut().for_each(|allow| allow.line = line);
            first_waiting = all.len();
        }
    }
    all
}

/// Drops the findings that comments in `file` allow, and adds a warning for each comment that allows none.
/// Codes for which `was_checked` is false are left alone, as only a run could give them.
pub fn apply(registry: &Registry, file: &File, findings: &mut Vec<Diagnostic>, was_checked: impl Fn(&Code) -> bool) {
    if !file.text.contains(MARKER) {
        return;
    }
    let allows = allows(file);
    let allowed: FxHashSet<(u32, &str)> = allows.iter().map(|allow| (allow.line, allow.code)).collect();
    let mut used = FxHashSet::default();
    findings.retain(|finding| {
        let line = finding.loc.position().filter(|(name, ..)| name.as_str() == file.name).map(|(_, line, _)| line);
        let target = line.zip(finding.code).filter(|target| allowed.contains(target));
        used.extend(target);
        target.is_none()
    });
    for Allow { written_at, code, line } in allows {
        let message = match Code::find(registry, code) {
            None => format!("no finding is called `{code}`"),
            Some(known) if !used.contains(&(line, known.name)) && was_checked(&known) => {
                format!("there is no `{code}` here to allow")
            }
            Some(_) => continue,
        };
        findings.push(Diagnostic::new(Severity::Warning, written_at, message).with_code("unused-allow"));
    }
}
