//! The text form of pass pipelines and options: `builtin.module(cse,func.func(canonicalize{top-down=false}))`.

use std::str::FromStr;

use handhold_ir::{Diagnostic, Ir, Loc, OpId, Result, Traits, bail, ensure};

const DEEPEST_NESTING: usize = 100;

/// `name=value` pairs, in order. A bare name has an empty value.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct PassOptions(pub Vec<(String, String)>);

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct PassCall {
    pub name: String,
    pub options: PassOptions,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Pipeline {
    Pass(PassCall),
    /// Runs its stages on each op directly inside that is called `anchor`, or for `any` is isolated from above.
    Nested {
        anchor: String,
        stages: Vec<Pipeline>,
    },
}

/// Splits at each `is_separator` that is outside brackets and quotes.
fn split_outside_brackets(text: &str, is_separator: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0usize, None);
    let parts = text.split(move |character| {
        match (character, quote) {
            (_, Some(open)) => quote = Some(open).filter(|&open| open != character),
            ('"' | '\'', _) => quote = Some(character),
            ('(' | '{' | '[', _) => depth += 1,
            (')' | '}' | ']', _) => depth = depth.saturating_sub(1),
            _ => return depth == 0 && is_separator(character),
        }
        false
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

fn unquote(text: &str) -> &str {
    let inside = |(open, close)| text.strip_prefix(open)?.strip_suffix(close);
    [('"', '"'), ('\'', '\''), ('{', '}')].into_iter().find_map(inside).unwrap_or(text)
}

impl PassOptions {
    pub fn parse(text: &str) -> PassOptions {
        let pairs =
            split_outside_brackets(text, char::is_whitespace).map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        PassOptions(pairs.map(|(name, value)| (name.to_owned(), unquote(value).to_owned())).collect())
    }

    pub fn allow_only(&self, known: &[&str], loc: Loc) -> Result {
        match self.0.iter().find(|(name, _)| !known.contains(&name.as_str())) {
            Some((name, _)) => bail!(loc, "no such option {name}"),
            None => Ok(()),
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().rev().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The items of each mention of a comma-separated option.
    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        let mentions = self.0.iter().filter(move |(key, _)| key == name);
        mentions.flat_map(|(_, value)| split_outside_brackets(value, |character| character == ',')).map(unquote)
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        match self.text(name) {
            None => Ok(default),
            Some("" | "1" | "true" | "True" | "TRUE") => Ok(true),
            Some("0" | "false" | "False" | "FALSE") => Ok(false),
            Some(other) => Err(invalid_value(name, other)),
        }
    }

    /// The value that goes with the option's keyword, or else the first.
    pub(crate) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text(name).unwrap_or(choices[0].0);
        choices.iter().find(|choice| choice.0 == text).map(|choice| choice.1).ok_or_else(|| invalid_value(name, text))
    }

    pub(crate) fn value<T: FromStr>(&self, name: &str, default: T) -> Result<T> {
        self.text(name).map_or(Ok(default), |text| text.parse().map_err(|_| invalid_value(name, text)))
    }
}

fn invalid_value(name: &str, value: &str) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, format!("'{value}' is not a valid value for the option {name}"))
}

impl Pipeline {
    /// Reads stages that commas separate.
    pub fn parse(text: &str) -> Result<Vec<Pipeline>> {
        Pipeline::parse_at_depth(text, 0)
    }

    fn parse_at_depth(text: &str, depth: usize) -> Result<Vec<Pipeline>> {
        ensure!(depth <= DEEPEST_NESTING, Loc::UNKNOWN, "pass pipelines may nest {DEEPEST_NESTING} deep at most");
        let parse_stage = |stage: &str| {
            let (name, rest) = stage.split_at(stage.find(['(', '{', ')', '}']).unwrap_or(stage.len()));
            let (name, inside) = (name.trim().to_owned(), |open, close| rest.strip_prefix(open)?.strip_suffix(close));
            if let Some(stages) = inside('(', ')') {
                return Ok(Pipeline::Nested { anchor: name, stages: Pipeline::parse_at_depth(stages, depth + 1)? });
            }
            let options = inside('{', '}');
            ensure!(
                options.is_some() || rest.is_empty(),
                Loc::UNKNOWN,
                "unbalanced brackets in the pipeline `{stage}`"
            );
            Ok(Pipeline::Pass(PassCall { name, options: PassOptions::parse(options.unwrap_or_default()) }))
        };
        split_outside_brackets(text, |character| character == ',').map(parse_stage).collect()
    }

    /// Every pass that this may run, nested ones included.
    pub fn calls(&self) -> Vec<&PassCall> {
        match self {
            Pipeline::Pass(call) => vec![call],
            Pipeline::Nested { stages, .. } => stages.iter().flat_map(Pipeline::calls).collect(),
        }
    }

    /// Calls `run_pass` for each pass, on each op that it is for.
    pub fn run<Host: AsRef<Ir>, E>(
        &self,
        host: &mut Host,
        op: OpId,
        run_pass: fn(&mut Host, OpId, &PassCall) -> Result<(), E>,
    ) -> Result<(), E> {
        let (anchor, stages) = match self {
            Pipeline::Pass(call) => return run_pass(host, op, call),
            Pipeline::Nested { anchor, stages } => (anchor, stages),
        };
        let ir = host.as_ref();
        let is_anchor =
            |&child: &OpId| ir.name(child) == anchor || (anchor == "any" && ir.has(child, Traits::ISOLATED));
        for child in ir.children(op).filter(is_anchor).collect::<Vec<_>>() {
            for stage in stages {
                if host.as_ref().contains_op(child) {
                    stage.run(host, child, run_pass)?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_inside_options_do_not_split_stages() {
        let stages = Pipeline::parse("m( a{ keep=x,y  note='p q' on }, f.g(b) )").unwrap();
        let calls = stages[0].calls();
        assert_eq!(calls.iter().map(|call| call.name.as_str()).collect::<Vec<_>>(), ["a", "b"]);
        assert_eq!(calls[0].options.list("keep").collect::<Vec<_>>(), ["x", "y"]);
        assert_eq!(calls[0].options.text("note"), Some("p q"));
        assert_eq!(calls[0].options.flag("on", false), Ok(true));
    }

    #[test]
    fn unbalanced_brackets_are_refused() {
        assert!(Pipeline::parse("m(a").is_err());
        assert!(Pipeline::parse("a)").is_err());
    }
}
