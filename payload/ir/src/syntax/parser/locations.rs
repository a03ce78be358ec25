//! What stands inside `loc(…)`.

use super::Parser;
use crate::{Diagnostic, Loc, LocKind, Result, bail};

impl Parser<'_> {
    pub(super) fn location(&mut self) -> Result<Loc> {
        self.nested(|parser| match parser.byte(0) {
            b'#' => {
                let (loc, attr) = (parser.loc(), parser.attr()?);
                match (attr.as_loc(), attr.as_opaque()) {
                    (Some(found), _) => Ok(found),
                    (_, Some(_)) => Err(Diagnostic::unsupported(loc, format_args!("the location {attr}"))),
                    _ => bail!(loc, "expected location attribute, but got {attr}"),
                }
            }
            b'"' => parser.file_or_name(),
            _ if parser.eat("unknown") => Ok(Loc::UNKNOWN),
            _ if parser.eat("callsite") => parser.enclosed("(", ")", |parser| {
                let callee = parser.location()?;
                parser.expect("at")?;
                Ok(Loc::new(LocKind::CallSite { callee, caller: parser.location()? }))
            }),
            _ if parser.eat("fused") => {
                let metadata = parser.at("<").then(|| parser.enclosed("<", ">", Parser::attr)).transpose()?;
                Ok(Loc::fused(parser.list_in("[", "]", Parser::location)?, metadata))
            }
            _ => Err(parser.expected("location instance")),
        })
    }

    fn file_or_name(&mut self) -> Result<Loc> {
        let name = self.name_string()?;
        if !self.eat(":") {
            let child = if self.at("(") { self.enclosed("(", ")", Parser::location)? } else { Loc::UNKNOWN };
            return Ok(Loc::new(LocKind::Named { name, child }));
        }
        let line = self.unsigned()?;
        let column = self.after(":", Parser::unsigned)?.unwrap_or(0);
        let end = self.after("to", |parser| {
            let end_line = if parser.at(":") { line } else { parser.unsigned()? };
            parser.expect(":")?;
            Ok((end_line, parser.unsigned()?))
        })?;
        Ok(Loc::new(LocKind::File { file: name, end: end.filter(|&end| end != (line, column)) }).at(line, column))
    }
}
