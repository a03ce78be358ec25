//! Affine expressions, maps and integer sets.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::affine::{AffineExpr, AffineMap, IntegerSet};
use crate::{Result, bail, ensure};

/// Reads a dimension or a symbol, however the expression at hand writes them.
pub(super) type Variable<'v, 'a> = &'v mut dyn FnMut(&mut Parser<'a>) -> Result<AffineExpr>;

impl<'a> Parser<'a> {
    /// Reads a sum. Each term deepens the expression, and so counts as a level of nesting.
    pub(super) fn affine_expr(&mut self, variable: Variable<'_, 'a>) -> Result<AffineExpr> {
        let mut sum = self.affine_product(variable)?;
        let mut depth = self.depth;
        loop {
            sum = match self.byte(0) {
                b'+' if self.eat("+") => sum + self.affine_product(variable)?,
                b'-' if self.at_number() && self.eat("-") => sum - self.affine_product(variable)?,
                _ => return Ok(sum),
            };
            depth += 1;
            self.reach_depth(depth)?;
        }
    }

    fn affine_product(&mut self, variable: Variable<'_, 'a>) -> Result<AffineExpr> {
        let mut lhs = self.affine_operand(variable)?;
        let mut depth = self.depth;
        loop {
            let loc = self.loc();
            let Some(operator) = ["*", "mod", "floordiv", "ceildiv"].into_iter().find(|token| self.eat(token)) else {
                return Ok(lhs);
            };
            let rhs = self.affine_operand(variable)?;
            let affine = rhs.is_symbolic() || operator == "*" && lhs.is_symbolic();
            ensure!(affine, loc, "non-affine expression: an operand of {operator} has to be constant or symbolic");
            lhs = match operator {
                "*" => lhs * rhs,
                "mod" => lhs.modulo(rhs),
                "floordiv" => lhs.floor_div(rhs),
                _ => lhs.ceil_div(rhs),
            };
            depth += 1;
            self.reach_depth(depth)?;
        }
    }

    fn affine_operand(&mut self, variable: Variable<'_, 'a>) -> Result<AffineExpr> {
        match self.byte(0) {
            b'(' => self.nested(|parser| parser.enclosed("(", ")", |parser| parser.affine_expr(variable))),
            b'-' if self.eat("-") => {
                Ok(self.nested(|parser| parser.affine_operand(variable))? * AffineExpr::constant(-1))
            }
            b'0'..=b'9' => self.integer().map(AffineExpr::constant),
            _ => variable(self),
        }
    }

    /// Reads `(d0)[s0]`, then `separator`, then a list of items over those variables.
    fn over_variables<T>(
        &mut self,
        separator: &str,
        item: impl Fn(&mut Self, Variable<'_, 'a>) -> Result<T>,
    ) -> Result<(usize, usize, Vec<T>)> {
        let dims = self.list_in("(", ")", Parser::keyword)?;
        let symbols = if self.at("[") { self.list_in("[", "]", Parser::keyword)? } else { Vec::new() };
        let mut known = FxHashMap::default();
        let exprs = (0..dims.len()).map(AffineExpr::dim).chain((0..).map(AffineExpr::symbol));
        for (&name, expr) in dims.iter().chain(&symbols).zip(exprs) {
            ensure!(known.insert(name, expr).is_none(), self.loc(), "redefinition of identifier '{name}'");
        }
        self.expect(separator)?;
        let mut variable = |parser: &mut Self| match (parser.peek_keyword(), known.get(parser.peek_keyword())) {
            (_, Some(&expr)) => parser.keyword().map(|_| expr),
            ("", None) => bail!(parser.loc(), "expected affine expression"),
            (_, None) => bail!(parser.loc(), "use of undeclared identifier"),
        };
        Ok((dims.len(), symbols.len(), self.list_in("(", ")", |parser| item(parser, &mut variable))?))
    }

    /// Reads `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map(&mut self) -> Result<AffineMap> {
        let (dims, symbols, results) = self.over_variables("->", Parser::affine_expr)?;
        Ok(AffineMap::new(dims, symbols, results))
    }

    fn constraint(&mut self, variable: Variable<'_, 'a>) -> Result<(AffineExpr, bool)> {
        let lhs = self.affine_expr(variable)?;
        let relation = [">", "<", "="].into_iter().find(|token| self.eat(token));
        ensure!(relation.is_some() && self.eat("="), self.loc(), "expected '==', '>=' or '<=' in affine constraint");
        let rhs = self.affine_expr(variable)?;
        Ok((if relation == Some("<") { rhs - lhs } else { lhs - rhs }, relation == Some("=")))
    }

    /// Reads `(d0)[s0] : (d0 >= s0)`.
    pub(crate) fn integer_set(&mut self) -> Result<IntegerSet> {
        let (dims, symbols, mut constraints) = self.over_variables(":", Parser::constraint)?;
        if constraints.is_empty() {
            constraints.push((AffineExpr::constant(0), true));
        }
        let (exprs, equalities): (Vec<_>, Vec<_>) = constraints.into_iter().unzip();
        Ok(IntegerSet { constraints: AffineMap::new(dims, symbols, exprs), equalities: equalities.into() })
    }
}
