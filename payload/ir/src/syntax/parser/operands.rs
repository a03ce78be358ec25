//! References to values, as they are written: alone, in lists, and inside affine expressions.

use super::Parser;
use crate::affine::{AffineExpr, AffineMap};
use crate::{DYNAMIC, Dict, Loc, Result, Type, ensure};

/// `%name` or `%name#1`, not yet looked up.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// Where the name lies in the text.
    start: usize,
    length: u32,
    pub(super) result: u32,
    pub(super) line: u32,
    pub(super) column: u32,
}

/// An argument of a region's entry block, named before the region.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub name: Operand,
    pub ty: Type,
    pub attrs: Dict,
    pub(super) loc: Option<WrittenLoc>,
}

/// What stands in a trailing `loc(…)`. An alias may be defined further down.
#[derive(Clone, Copy, Debug)]
pub(super) enum WrittenLoc {
    Known(Loc),
    Later(Operand),
}

impl Argument {
    pub fn new(name: Operand, ty: Type) -> Argument {
        Argument { name, ty, attrs: Dict::EMPTY, loc: None }
    }
}

/// A list such as `[%a, 4, [8]]`.
#[derive(Default, Debug)]
pub struct MixedList {
    pub operands: Vec<Operand>,
    /// [`DYNAMIC`] for each operand.
    pub statics: Vec<i64>,
    /// Which entries stood in square brackets of their own.
    pub scalable: Vec<bool>,
}

/// The dimensions and symbols of affine expressions that name values in their place.
#[derive(Default, Debug)]
pub struct AffineOperands {
    pub dims: Vec<Operand>,
    pub symbols: Vec<Operand>,
}

impl AffineOperands {
    /// The map with these inputs, and its operands.
    pub fn into_map(mut self, results: Vec<AffineExpr>) -> (AffineMap, Vec<Operand>) {
        let map = AffineMap::new(self.dims.len(), self.symbols.len(), results);
        self.dims.append(&mut self.symbols);
        (map, self.dims)
    }
}

impl<'a> Parser<'a> {
    pub(super) fn name_of(&self, operand: Operand) -> &'a str {
        &self.text[operand.start..operand.start + operand.length as usize]
    }

    pub(crate) fn loc_of(&self, operand: Operand) -> Loc {
        self.file.at(operand.line, operand.column)
    }

    /// Reads a name that starts with `sigil`.
    #[inline]
    pub(super) fn prefixed_name(&mut self, sigil: u8, what: &str) -> Result<Operand> {
        if self.byte(0) != sigil {
            return Err(self.expected(what));
        }
        let (start, line, column) = (self.cursor.offset, self.cursor.line, self.column());
        let length = self.peek_prefixed()?.len();
        self.advance(length);
        Ok(Operand { start, length: length as u32, result: 0, line, column })
    }

    /// Reads the name of a value that is being defined.
    pub fn value_name(&mut self) -> Result<Operand> {
        self.prefixed_name(b'%', "SSA operand")
    }

    pub fn operand(&mut self) -> Result<Operand> {
        let mut operand = self.value_name()?;
        if self.at("#") && self.byte(1).is_ascii_digit() {
            self.cursor.offset += 1;
            operand.result = self.unsigned()?;
        }
        Ok(operand)
    }

    /// Reads operands with commas between them, if any is next.
    pub fn operands(&mut self) -> Result<Vec<Operand>> {
        if self.at("%") { self.list(Parser::operand) } else { Ok(Vec::new()) }
    }

    pub fn operands_in(&mut self, open: &str, close: &str) -> Result<Vec<Operand>> {
        self.list_in(open, close, Parser::operand)
    }

    /// Reads `%a, %b : type, type`, if an operand is next.
    pub fn typed_operands(&mut self) -> Result<(Vec<Operand>, Vec<Type>)> {
        let operands = self.operands()?;
        if operands.is_empty() {
            return Ok(Default::default());
        }
        self.expect(":")?;
        let (loc, types) = (self.loc(), self.types()?);
        ensure!(
            types.len() == operands.len(),
            loc,
            "expected {} operand types but had {}",
            operands.len(),
            types.len()
        );
        Ok((operands, types))
    }

    pub(super) fn trailing_location(&mut self) -> Result<Option<WrittenLoc>> {
        self.after("loc", |parser| {
            parser.enclosed("(", ")", |parser| match parser.at("#").then(|| parser.peek_prefixed()).transpose()? {
                Some(name) if !name.contains('.') && !parser.aliases.contains_key(name) => {
                    parser.prefixed_name(b'#', "an alias").map(WrittenLoc::Later)
                }
                _ => parser.location().map(WrittenLoc::Known),
            })
        })
    }

    /// Reads a location, if one is next, that there is nothing to attach to.
    pub(crate) fn skip_location(&mut self) -> Result {
        self.trailing_location().map(drop)
    }

    /// Reads a name, for an argument whose type is written elsewhere, and perhaps a location.
    pub fn argument_of_type(&mut self, ty: Type) -> Result<Argument> {
        Ok(Argument { name: self.value_name()?, ty, attrs: Dict::EMPTY, loc: self.trailing_location()? })
    }

    /// Reads `%name: type`, then perhaps attributes and a location.
    pub fn argument(&mut self) -> Result<Argument> {
        let (name, ty) = (self.value_name()?, self.colon_type()?);
        Ok(Argument { name, ty, attrs: self.optional_dict()?, loc: self.trailing_location()? })
    }

    /// Reads `(%a = %x, %b = %y)`: names for arguments, and their first values.
    pub fn assignments(&mut self) -> Result<(Vec<Operand>, Vec<Operand>)> {
        let pairs = self.list_in("(", ")", |parser| {
            let name = parser.value_name()?;
            parser.expect("=")?;
            Ok((name, parser.operand()?))
        })?;
        Ok(pairs.into_iter().unzip())
    }

    /// Reads operands and integers between `open` and `close`.
    pub fn mixed_list(&mut self, open: &str, close: &str) -> Result<MixedList> {
        let (mut operands, mut scalable) = (Vec::new(), Vec::new());
        let statics = self.list_in(open, close, |parser| {
            let bracketed = parser.eat("[");
            scalable.push(bracketed);
            let value = match parser.at("%") {
                true => parser.operand().map(|operand| operands.push(operand)).map(|()| DYNAMIC)?,
                false => parser.integer()?,
            };
            if bracketed {
                parser.expect("]")?;
            }
            Ok(value)
        })?;
        Ok(MixedList { operands, statics, scalable })
    }

    /// Reads an expression such as `%i + symbol(%n)`, and adds the values that it is the first to name to `inputs`.
    pub fn affine_expr_of_operands(&mut self, inputs: &mut AffineOperands) -> Result<AffineExpr> {
        self.affine_expr(&mut |parser| {
            let is_symbol = parser.eat("symbol");
            let operand = if is_symbol { parser.enclosed("(", ")", Parser::operand)? } else { parser.operand()? };
            let key = |operand: Operand| (parser.name_of(operand), operand.result);
            let find = |known: &[Operand]| known.iter().position(|&known| key(known) == key(operand));
            if let Some(known) =
                find(&inputs.dims).map(AffineExpr::dim).or(find(&inputs.symbols).map(AffineExpr::symbol))
            {
                return Ok(known);
            }
            let list = if is_symbol { &mut inputs.symbols } else { &mut inputs.dims };
            list.push(operand);
            Ok(if is_symbol { AffineExpr::symbol(list.len() - 1) } else { AffineExpr::dim(list.len() - 1) })
        })
    }

    /// Reads `[%i + 1, symbol(%n)]`, as a map and its operands.
    pub fn affine_map_of_operands(&mut self, open: &str, close: &str) -> Result<(AffineMap, Vec<Operand>)> {
        let mut inputs = AffineOperands::default();
        let results = self.list_in(open, close, |parser| parser.affine_expr_of_operands(&mut inputs))?;
        Ok(inputs.into_map(results))
    }
}
