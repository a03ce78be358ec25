//! The text of affine expressions, maps and sets.

use std::fmt;

use super::{AffineExpr, AffineMap, BinaryOp, ExprKind, IntegerSet};
use crate::recurse;

/// A fragment of an expression's text. Affine ops print their operands in place of `Dim` and `Symbol`.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    Text(&'a str),
    Dim(usize),
    Symbol(usize),
}

impl AffineExpr {
    /// Passes the text of the expression to `emit`, piece by piece.
    pub(crate) fn pieces(self, emit: &mut dyn FnMut(Piece<'_>)) {
        self.emit(false, emit);
    }

    fn emit(self, bracket: bool, emit: &mut dyn FnMut(Piece<'_>)) {
        match self.kind() {
            ExprKind::Constant(value) => emit(Piece::Text(itoa::Buffer::new().format(value))),
            ExprKind::Dim(position) => emit(Piece::Dim(position)),
            ExprKind::Symbol(position) => emit(Piece::Symbol(position)),
            ExprKind::Binary(..) if bracket => {
                emit(Piece::Text("("));
                self.emit(false, emit);
                emit(Piece::Text(")"));
            }
            ExprKind::Binary(op, lhs, rhs) => recurse(|| emit_binary(op, lhs, rhs, emit)),
        }
    }
}

fn emit_binary(op: BinaryOp, lhs: AffineExpr, rhs: AffineExpr, emit: &mut dyn FnMut(Piece<'_>)) {
    let operator = match op {
        BinaryOp::Add => {
            lhs.emit(false, emit);
            return emit_added_term(rhs, emit);
        }
        BinaryOp::Mul if rhs.as_constant() == Some(-1) => {
            emit(Piece::Text("-"));
            return lhs.emit(true, emit);
        }
        BinaryOp::Mul => " * ",
        BinaryOp::Mod => " mod ",
        BinaryOp::FloorDiv => " floordiv ",
        BinaryOp::CeilDiv => " ceildiv ",
    };
    lhs.emit(true, emit);
    emit(Piece::Text(operator));
    rhs.emit(true, emit);
}

/// A negative term reads as a subtraction.
fn emit_added_term(term: AffineExpr, emit: &mut dyn FnMut(Piece<'_>)) {
    let negated = |value: i64| value.checked_neg().filter(|&value| value > 0).map(AffineExpr::constant);
    let scaled = term.as_binary_with_constant(BinaryOp::Mul).and_then(|(rest, factor)| Some((rest, negated(factor)?)));
    let constant = term.as_constant().and_then(negated);
    emit(Piece::Text(if scaled.is_some() || constant.is_some() { " - " } else { " + " }));
    match scaled {
        Some((rest, one)) if one.as_constant() == Some(1) => rest.emit(rest.as_binary(BinaryOp::Add).is_some(), emit),
        Some((rest, factor)) => emit_binary(BinaryOp::Mul, rest, factor, emit),
        None => constant.unwrap_or(term).emit(false, emit),
    }
}

impl fmt::Display for AffineExpr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut status = Ok(());
        self.pieces(&mut |piece| {
            status = status.and_then(|()| match piece {
                Piece::Text(text) => out.write_str(text),
                Piece::Dim(position) => write!(out, "d{position}"),
                Piece::Symbol(position) => write!(out, "s{position}"),
            });
        });
        status
    }
}

fn comma(index: usize) -> &'static str {
    if index == 0 { "" } else { ", " }
}

fn write_inputs(out: &mut fmt::Formatter<'_>, map: AffineMap) -> fmt::Result {
    out.write_str("(")?;
    (0..map.dims()).try_for_each(|position| write!(out, "{}d{position}", comma(position)))?;
    if map.symbols() == 0 {
        return out.write_str(")");
    }
    out.write_str(")[")?;
    (0..map.symbols()).try_for_each(|position| write!(out, "{}s{position}", comma(position)))?;
    out.write_str("]")
}

/// `(d0)[s0] -> (d0 + s0)`, without `affine_map<>` around it.
impl fmt::Display for AffineMap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_inputs(out, *self)?;
        out.write_str(" -> (")?;
        self.results().iter().enumerate().try_for_each(|(index, result)| write!(out, "{}{result}", comma(index)))?;
        out.write_str(")")
    }
}

/// `(d0) : (d0 - 1 >= 0)`, without `affine_set<>` around it.
impl fmt::Display for IntegerSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_inputs(out, self.constraints)?;
        out.write_str(" : (")?;
        for (index, (constraint, &equality)) in self.constraints.results().iter().zip(&self.equalities).enumerate() {
            write!(out, "{}{constraint} {} 0", comma(index), if equality { "==" } else { ">=" })?;
        }
        out.write_str(")")
    }
}
