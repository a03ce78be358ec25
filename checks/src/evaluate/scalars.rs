//! Constants, and the `arith` and `math` ops, lane by lane.

use handhold_dialects::arith::{CmpF, CmpI};
use handhold_ir::{Attr, AttrKind, OpId, Type};
use smallvec::SmallVec;

use super::data::{Datum, Scalar};
use super::{Eval, Machine, fault, unsupported};

fn width(ty: Type) -> u32 {
    ty.storage_width().unwrap_or(64).clamp(1, 64)
}

/// Wraps to the width of `ty`.
pub(super) fn int(value: i64, ty: Type) -> Scalar {
    Scalar::Int((value << (64 - width(ty))) >> (64 - width(ty)))
}

/// Rounds to the precision of `ty`.
pub(super) fn float(value: f64, ty: Type) -> Scalar {
    Scalar::Float(match ty.width() {
        Some(64) => value,
        Some(32) => f64::from(value as f32),
        _ => Attr::float(value, ty).as_float().unwrap_or(value),
    })
}

fn of_attr(attr: Attr) -> Eval<Scalar> {
    let ty = attr.ty().filter(|ty| ty.width() <= Some(64));
    let scalar = attr.as_float().map(Scalar::Float).or(attr.as_int().zip(ty).map(|(value, ty)| int(value, ty)));
    scalar.map_or_else(|| unsupported(format_args!("it has the constant {attr}")), Ok)
}

/// What the `arith` or `math` op with this name, less its dialect, gives for scalars of type `from`.
pub(super) fn compute(name: &str, inputs: &[Scalar], from: Type, to: Type) -> Eval<Scalar> {
    let result = match *inputs {
        [Scalar::Int(condition), chosen, other] if name == "select" => {
            Some(if condition != 0 { chosen } else { other })
        }
        _ if inputs.contains(&Scalar::Undefined) => Some(Scalar::Undefined),
        _ if from.width() > Some(64) || to.width() > Some(64) => None,
        [Scalar::Int(_), Scalar::Int(0)] if name.contains("div") || name.starts_with("rem") => {
            return fault("it divides by zero");
        }
        [Scalar::Int(a), Scalar::Int(b)] => on_two_ints(name, a, b, from).map(|value| int(value, to)),
        [Scalar::Int(a)] => match name {
            "extsi" | "trunci" | "index_cast" => Some(int(a, to)),
            "extui" | "index_castui" => Some(int(unsigned(a, from) as i64, to)),
            "absi" => Some(int(a.wrapping_abs(), to)),
            "sitofp" => Some(float(a as f64, to)),
            "uitofp" => Some(float(unsigned(a, from) as f64, to)),
            _ => None,
        },
        [Scalar::Float(a)] if name == "fptosi" || name == "fptoui" => Some(int(a as i64, to)),
        [Scalar::Float(a)] => on_float(name, a).map(|value| float(value, to)),
        [Scalar::Float(a), Scalar::Float(b)] => on_two_floats(name, a, b).map(|value| float(value, to)),
        [Scalar::Float(a), Scalar::Float(b), Scalar::Float(c)] if name == "fma" => Some(float(a.mul_add(b, c), to)),
        _ => None,
    };
    result.map_or_else(|| unsupported(format_args!("it has `{name}` on '{from}'")), Ok)
}

fn unsigned(value: i64, ty: Type) -> u64 {
    value as u64 & (u64::MAX >> (64 - width(ty)))
}

fn on_two_ints(name: &str, a: i64, b: i64, ty: Type) -> Option<i64> {
    let (ua, ub, floor) = (unsigned(a, ty), unsigned(b, ty), |a: i64| {
        (a.wrapping_sub(a.wrapping_rem(b)) / b) - i64::from(a.wrapping_rem(b) != 0 && (a < 0) != (b < 0))
    });
    Some(match name {
        "addi" => a.wrapping_add(b),
        "subi" => a.wrapping_sub(b),
        "muli" => a.wrapping_mul(b),
        "divsi" => a.wrapping_div(b),
        "remsi" => a.wrapping_rem(b),
        "floordivsi" if a != i64::MIN => floor(a),
        "ceildivsi" if a != i64::MIN => -floor(-a),
        "divui" => (ua / ub) as i64,
        "remui" => (ua % ub) as i64,
        "ceildivui" => ua.div_ceil(ub) as i64,
        "andi" => a & b,
        "ori" => a | b,
        "xori" => a ^ b,
        "shli" => a.wrapping_shl(b as u32),
        "shrsi" => a.wrapping_shr(b as u32),
        "shrui" => ua.wrapping_shr(b as u32) as i64,
        "minsi" => a.min(b),
        "maxsi" => a.max(b),
        "minui" => ua.min(ub) as i64,
        "maxui" => ua.max(ub) as i64,
        _ => return None,
    })
}

fn on_float(name: &str, a: f64) -> Option<f64> {
    Some(match name {
        "extf" | "truncf" => a,
        "negf" => -a,
        "absf" => a.abs(),
        "ceil" => a.ceil(),
        "floor" => a.floor(),
        "round" => a.round(),
        "sqrt" => a.sqrt(),
        "rsqrt" => a.sqrt().recip(),
        "exp" => a.exp(),
        "exp2" => a.exp2(),
        "log" => a.ln(),
        "log2" => a.log2(),
        "sin" => a.sin(),
        "cos" => a.cos(),
        "tanh" => a.tanh(),
        _ => return None,
    })
}

fn on_two_floats(name: &str, a: f64, b: f64) -> Option<f64> {
    Some(match name {
        "addf" => a + b,
        "subf" => a - b,
        "mulf" => a * b,
        "divf" => a / b,
        "remf" => a % b,
        "powf" => a.powf(b),
        "maximumf" | "minimumf" if a.is_nan() || b.is_nan() => f64::NAN,
        "maximumf" | "maxnumf" => a.max(b),
        "minimumf" | "minnumf" => a.min(b),
        _ => return None,
    })
}

/// `predicate` is such as `slt`, `oge` or `uno`.
fn compare(predicate: &str, inputs: &[Scalar], ty: Type) -> Scalar {
    let (order, unordered_passes) = match *inputs {
        [Scalar::Int(a), Scalar::Int(b)] if predicate.starts_with('u') => {
            (Some(unsigned(a, ty).cmp(&unsigned(b, ty))), false)
        }
        [Scalar::Int(a), Scalar::Int(b)] => (Some(a.cmp(&b)), false),
        [Scalar::Float(a), Scalar::Float(b)] => (a.partial_cmp(&b), predicate.starts_with('u') || predicate == "true"),
        _ => return Scalar::Undefined,
    };
    let holds = order.map_or(unordered_passes, |order| match &predicate[predicate.len() - 2..] {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        _ => predicate == "ord" || predicate == "true",
    });
    int(holds.into(), Type::i1())
}

impl Machine<'_> {
    pub(super) fn constant(&mut self, op: OpId) -> Eval<Datum> {
        let value = self.ir.attr(op, "value").filter(|_| self.ir.def(op).dialect() != "ub");
        self.constant_of(value, self.ir.ty(self.ir.results(op)[0]))
    }

    /// With no value, poison.
    pub(super) fn constant_of(&mut self, value: Option<Attr>, ty: Type) -> Eval<Datum> {
        match value.map(|value| (value, value.kind())) {
            Some((_, AttrKind::Dense(dense))) if !ty.is_scalable() => {
                let mut position = 0..;
                let mut next = || dense.splat_value().or_else(|| dense.get(position.next()?));
                self.tabulate(ty.shape(), |_, _| next().map_or(Ok(Scalar::Undefined), of_attr))
            }
            Some((value, _)) => of_attr(value).map(Datum::Scalar),
            None if ty.is_shaped() => self.allocate(ty, ty.shape()),
            None => Ok(Datum::Scalar(Scalar::Undefined)),
        }
    }

    pub(super) fn elementwise(&mut self, op: OpId) -> Eval<Datum> {
        let ir = self.ir;
        let (&[.., last], &[result]) = (ir.operands(op), ir.results(op)) else { return self.unknown(op) };
        let (operands, from, to) = (self.all(ir.operands(op))?, ir.ty(last).element(), ir.ty(result).element());
        let name = ir.name(op).split_once('.').map_or("", |(_, name)| name);
        if let ("select", [Datum::Scalar(Scalar::Int(condition)), yes, no]) = (name, &operands[..]) {
            // A buffer is chosen, not copied.
            return Ok(if *condition != 0 { yes } else { no }.clone());
        }
        let predicate = ir
            .cast::<CmpI>(op)
            .map(|op| op.predicate(ir).keyword())
            .or(ir.cast::<CmpF>(op).map(|op| op.predicate(ir).keyword()));
        let lane = |machine: &mut Self, index: &[i64]| {
            let inputs: SmallVec<[Scalar; 3]> =
                operands.iter().map(|operand| machine.read(operand, index)).collect::<Eval<_>>()?;
            predicate
                .map_or_else(|| compute(name, &inputs, from, to), |predicate| Ok(compare(predicate, &inputs, from)))
        };
        match ir.ty(result).is_shaped() {
            true => self.tabulate(self.get(last)?.shape(), lane),
            false => lane(self, &[]).map(Datum::Scalar),
        }
    }
}
