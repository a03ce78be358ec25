//! The text of `--trace` and `--diff`.

use handhold_interp::short_name;
use handhold_ir::syntax::Line;
use handhold_ir::{Ir, ValueId};
use similar::{Algorithm, ChangeTag, capture_diff_slices};

use super::history::{Delta, History};
use super::recorder::{Mention, Record};
use crate::render::visible;

pub fn bare_name(ir: &Ir, handle: ValueId) -> String {
    handhold_interp::handle_name(ir, handle).replace('`', "")
}

fn mentions(mentions: &[Mention]) -> String {
    let show = |mention: &Mention| {
        format!(" {}[{}]{}", mention.name, mention.size, if mention.is_consumed { " (consumed)" } else { "" })
    };
    mentions.iter().map(show).collect()
}

pub fn line(record: &Record) -> String {
    let (number, indent) = (record.loc.map_or(0, |loc| loc.line()), record.depth.min(40) * 2);
    let mut line = format!("{number:5} {:indent$}{}{}", "", short_name(record.name), mentions(&record.inputs));
    if !record.outputs.is_empty() {
        line += &format!(" ->{}", mentions(&record.outputs));
    }
    if record.made + record.erased > 0 {
        line += &format!("; ops +{} -{}", record.made, record.erased);
    }
    line.extend(record.failure.iter().map(|message| format!("; failed: {message}")));
    line.extend((!record.time.is_zero()).then(|| format!("; {:.1?}", record.time)));
    format!("{}\n{}", visible(&line), record.diff)
}

fn texts(lines: &[Line]) -> Vec<&str> {
    lines.iter().map(|(text, _)| text.as_str()).collect()
}

/// The changed lines of each part, under that part's first line.
pub fn diff(delta: &Delta, history: &History) -> String {
    let mut shown = String::new();
    for (part, splice) in &delta.parts {
        let heading = history.lines(*part).first().filter(|_| splice.at > 0);
        shown.extend(heading.map(|(text, _)| format!("      @ {text}\n")));
        let (old, new) = (texts(&splice.removed), texts(&splice.added));
        for change in
            capture_diff_slices(Algorithm::Patience, &old, &new).iter().flat_map(|hunk| hunk.iter_changes(&old, &new))
        {
            if change.tag() != ChangeTag::Equal {
                shown += &format!("      {} {}\n", change.tag(), change.value());
            }
        }
    }
    shown
}
