//! The bodies that named ops imply.

use handhold_ir::attributes::codec::AttrCodec;
use handhold_ir::{
    Arity, Attr, Diagnostic, Dict, FieldKind, Op, OpDef, OpState, Point, RegionId, Result, Rewriter, Type, ValueId,
};
use handhold_ir::{bail, ensure, enum_attr};
use smallvec::SmallVec;

use crate::{arith, complex, math};

enum_attr! {
    pub enum TypeFn: "linalg.type_fn" { Signed => "cast_signed", Unsigned => "cast_unsigned" }
}

/// Declares the three families of scalar functions, and their union.
macro_rules! scalar_functions {
    ($($family:ident: $name:tt, $arity:literal { $($case:ident => $keyword:literal),* })*) => {
        $(enum_attr! { pub enum $family: $name { $($case => $keyword),* } })*
        enum_attr! { pub enum ElementwiseKind: "linalg.elementwise_kind" { $($($case => $keyword),*),* } }

        impl ElementwiseKind {
            pub fn arity(self) -> usize {
                match self { $($(ElementwiseKind::$case)|* => $arity),* }
            }
        }
    };
}

scalar_functions! {
    UnaryFn: "linalg.unary_fn", 1 {
        Exp => "exp", Log => "log", Abs => "abs", Ceil => "ceil", Floor => "floor", NegF => "negf",
        Reciprocal => "reciprocal", Round => "round", Sqrt => "sqrt", Rsqrt => "rsqrt", Square => "square",
        Tanh => "tanh", Erf => "erf"
    }
    BinaryFn: "linalg.binary_fn", 2 {
        Add => "add", Sub => "sub", Mul => "mul", Div => "div", DivUnsigned => "div_unsigned",
        MaxSigned => "max_signed", MinSigned => "min_signed", MaxUnsigned => "max_unsigned",
        MinUnsigned => "min_unsigned", PowF => "powf"
    }
    TernaryFn: "linalg.ternary_fn", 3 { Select => "select" }
}

impl ElementwiseKind {
    /// The op that computes the function on `ty`, if there is one.
    fn scalar_op(self, ty: Type) -> Option<&'static OpDef> {
        use ElementwiseKind::*;
        Some(match self {
            Select => arith::Select::def(),
            _ if ty.is_float() => match self {
                Add => arith::AddF::def(),
                Sub => arith::SubF::def(),
                Mul | Square => arith::MulF::def(),
                Div | Reciprocal => arith::DivF::def(),
                MaxSigned => arith::MaximumF::def(),
                MinSigned => arith::MinimumF::def(),
                NegF => arith::NegF::def(),
                PowF => math::PowF::def(),
                Exp => math::Exp::def(),
                Log => math::Log::def(),
                Abs => math::AbsF::def(),
                Ceil => math::Ceil::def(),
                Floor => math::Floor::def(),
                Round => math::Round::def(),
                Sqrt => math::Sqrt::def(),
                Rsqrt => math::Rsqrt::def(),
                Tanh => math::Tanh::def(),
                Erf => math::Erf::def(),
                Select | DivUnsigned | MaxUnsigned | MinUnsigned => return None,
            },
            Add if ty.is_complex() => complex::Add::def(),
            Sub if ty.is_complex() => complex::Sub::def(),
            Mul if ty.is_complex() => complex::Mul::def(),
            Div if ty.is_complex() => complex::Div::def(),
            Add if ty.is_bool() => arith::OrI::def(),
            Mul if ty.is_bool() => arith::AndI::def(),
            Sub | Div | DivUnsigned if ty.is_bool() => return None,
            _ if !ty.is_int() => return None,
            Add => arith::AddI::def(),
            Sub => arith::SubI::def(),
            Mul => arith::MulI::def(),
            Div => arith::DivSI::def(),
            DivUnsigned => arith::DivUI::def(),
            MaxSigned => arith::MaxSI::def(),
            MinSigned => arith::MinSI::def(),
            MaxUnsigned => arith::MaxUI::def(),
            MinUnsigned => arith::MinUI::def(),
            _ => return None,
        })
    }
}

/// What a named op computes at one point. Unless a variant says otherwise, inputs are first cast to the init's type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Body {
    /// The input.
    Copy,
    /// A function of the inputs, as they are.
    Apply(ElementwiseKind),
    /// As `Apply`, with the function that the op's `kind` names.
    ApplyKind,
    /// `init + a * b`
    MultiplyAdd,
    /// `init + (a - a_zero) * (b - b_zero)`
    Quantized,
    /// A function of the init and the first input. The second input only gives the window's shape.
    Pool(ElementwiseKind),
    /// A number between the first two inputs, from a linear congruential generator that the third seeds.
    Random,
}

/// The type of an operand's block argument.
pub(super) fn element_type(operand: Type) -> Type {
    if operand.is_vector() { operand } else { operand.element() }
}

/// As [`create_from_operands`], for the op called `name`.
pub fn create_scalar_op(
    rewriter: &mut Rewriter,
    name: &str,
    operands: &[ValueId],
    ty: Type,
    attrs: Dict,
) -> Result<ValueId> {
    let unknown = || Diagnostic::unsupported(rewriter.new_loc, format_args!("the op `{name}` as a body"));
    let def = rewriter.registry().op(name).ok_or_else(unknown)?;
    create_from_operands(rewriter, def, operands, ty, attrs)
}

/// Makes an op of the kind `def`, with one result, from its operands in order.
pub fn create_from_operands(
    rewriter: &mut Rewriter,
    def: &'static OpDef,
    mut operands: &[ValueId],
    ty: Type,
    attrs: Dict,
) -> Result<ValueId> {
    let (name, loc) = (def.name, rewriter.new_loc);
    let mut state = OpState::new(def, loc);
    state.attrs.extend_from_slice(attrs.entries());
    for (index, field) in def.fields.iter().enumerate() {
        match field.kind {
            FieldKind::Operand(_) => {
                let count = if field.arity == Arity::Many { operands.len() } else { operands.len().min(1) };
                state.set_operands(index, operands.split_off(..count).unwrap_or_default());
            }
            FieldKind::Result(_) => state.set_result_types(index, &[ty]),
            _ => {}
        }
    }
    ensure!(operands.is_empty() && def.result_groups.count == 1, loc, "'{name}' does not fit the operands of this op");
    let op = state.create(rewriter)?;
    Ok(rewriter.results(op)[0])
}

struct Scalars<'a, 'ir> {
    rewriter: &'a mut Rewriter<'ir>,
    cast: TypeFn,
}

impl Scalars<'_, '_> {
    fn op(&mut self, def: &'static OpDef, operands: &[ValueId], ty: Type) -> Result<ValueId> {
        create_from_operands(self.rewriter, def, operands, ty, Dict::EMPTY)
    }

    fn constant(&mut self, value: Attr, ty: Type) -> Result<ValueId> {
        create_from_operands(self.rewriter, arith::Constant::def(), &[], ty, Dict::EMPTY.with("value", value))
    }

    fn apply(&mut self, kind: ElementwiseKind, operands: &[ValueId]) -> Result<ValueId> {
        let (types, loc) = (self.rewriter.types(operands), self.rewriter.new_loc);
        let ty = types[types.len() - 1];
        let fits = |&def: &&OpDef| types.iter().all(|&other| kind.scalar_op(other) == Some(def));
        let Some(def) = kind.scalar_op(ty).filter(fits) else {
            bail!(loc, "cannot compute `{}` on '{}' and '{ty}'", kind.keyword(), types[0])
        };
        let first = match kind {
            ElementwiseKind::Reciprocal => self.constant(Attr::float(1.0, ty), ty)?,
            ElementwiseKind::Square => operands[0],
            _ => return self.op(def, operands, ty),
        };
        self.op(def, &[first, operands[0]], ty)
    }

    /// A value that no cast turns into a `to` stays as it is, for the verifier to refuse.
    fn convert(&mut self, value: ValueId, to: Type) -> Result<ValueId> {
        let from = self.rewriter.ty(value);
        if let Some(part) = to.complex_part().filter(|part| from != to && part.is_float()) {
            let parts = match from.complex_part() {
                Some(own) => [self.op(complex::Re::def(), &[value], own)?, self.op(complex::Im::def(), &[value], own)?],
                None => [self.convert(value, part)?, self.constant(Attr::float(0.0, part), part)?],
            };
            let parts = [self.convert(parts[0], part)?, self.convert(parts[1], part)?];
            return self.op(complex::Create::def(), &parts, to);
        }
        let signed = |signed, unsigned| if self.cast == TypeFn::Signed { signed } else { unsigned };
        let def = match () {
            _ if from.is_float() && to.is_int() => signed(arith::FpToSI::def(), arith::FpToUI::def()),
            _ if from.is_index() && to.is_int() => arith::IndexCast::def(),
            _ if from.is_int() && to.is_float() => signed(arith::SIToFp::def(), arith::UIToFp::def()),
            _ if !from.is_int_or_float() || !to.is_int_or_float() || from.width() == to.width() => return Ok(value),
            _ if from.width() < to.width() && to.is_int() => signed(arith::ExtSI::def(), arith::ExtUI::def()),
            _ if from.width() < to.width() => arith::ExtF::def(),
            _ if to.is_int() => arith::TruncI::def(),
            _ => arith::TruncF::def(),
        };
        self.op(def, &[value], to)
    }

    fn random(&mut self, low: ValueId, high: ValueId, seed: ValueId) -> Result<ValueId> {
        use ElementwiseKind::{Add, Mul, Sub};
        let (word, real) = (Type::i32(), Type::f64());
        let mut state = seed;
        for dim in 0..2 {
            let index = super::LoopIndex::build().dim(dim).create(self.rewriter).result(self.rewriter);
            let index = self.convert(index, word)?;
            state = self.apply(Add, &[index, state])?;
            for (kind, number) in [(Mul, 1_103_515_245), (Add, 12_345)] {
                let constant = self.constant(Attr::i32(number), word)?;
                state = self.apply(kind, &[state, constant])?;
            }
        }
        let (sample, half) = (self.convert(state, real)?, self.constant(Attr::float(i32::MAX.into(), real), real)?);
        let (sample, range) = (self.apply(Add, &[sample, half])?, self.apply(Sub, &[high, low])?);
        let inverse = self.constant(Attr::float(2.328_306_4e-10, real), real)?;
        let scale = self.apply(Mul, &[range, inverse])?;
        let scaled = self.apply(Mul, &[sample, scale])?;
        self.apply(Add, &[scaled, low])
    }

    fn compute(&mut self, body: Body, inputs: &[ValueId], init: ValueId) -> Result<ValueId> {
        let ty = self.rewriter.ty(init);
        let factors = match (body, inputs) {
            (Body::Copy, &[input]) => return self.convert(input, ty),
            (Body::Apply(kind), _) if inputs.len() == kind.arity() => return self.apply(kind, inputs),
            (Body::Random, &[low, high, seed]) => {
                return self.random(low, high, seed).and_then(|real| self.convert(real, ty));
            }
            (Body::Pool(kind), &[input, _]) => {
                if matches!(kind, ElementwiseKind::MaxUnsigned | ElementwiseKind::MinUnsigned) {
                    self.cast = TypeFn::Unsigned;
                }
                return self.convert(input, ty).and_then(|input| self.apply(kind, &[init, input]));
            }
            (Body::MultiplyAdd, &[a, b]) => [self.convert(a, ty)?, self.convert(b, ty)?],
            (Body::Quantized, &[a, b, a_zero, b_zero]) => {
                let mut centered = |value, zero| {
                    let operands = [self.convert(value, ty)?, self.convert(zero, ty)?];
                    self.apply(ElementwiseKind::Sub, &operands)
                };
                [centered(a, a_zero)?, centered(b, b_zero)?]
            }
            _ => bail!(self.rewriter.new_loc, "this op cannot take {} inputs", inputs.len()),
        };
        let product = self.apply(ElementwiseKind::Mul, &factors)?;
        self.apply(ElementwiseKind::Add, &[init, product])
    }
}

/// Makes a region that takes an element of each of `operands`, and yields what `compute` makes of them.
pub(super) fn build_region(
    rewriter: &mut Rewriter,
    operands: &[Type],
    compute: impl FnOnce(&mut Rewriter, &[ValueId]) -> Result<ValueId>,
) -> Result<RegionId> {
    let region = rewriter.create_region();
    let block = rewriter.add_block(region, &operands.iter().copied().map(element_type).collect::<SmallVec<[_; 4]>>());
    let arguments: SmallVec<[ValueId; 4]> = rewriter.arguments(block).into();
    rewriter.at(Point::End(block), |rewriter| {
        let value = compute(rewriter, &arguments)?;
        super::Yield::build().values(&[value]).create(rewriter);
        Ok(region)
    })
}

/// The region of the named op that `state` describes, whose operands have these types.
pub(super) fn implied_region(rewriter: &mut Rewriter, state: &OpState, operands: &[Type]) -> Result<RegionId> {
    let body = match state.def.interface::<Body>() {
        Some(Body::ApplyKind) => state.attr("kind").and_then(ElementwiseKind::decode).map(Body::Apply),
        body => body.copied(),
    };
    let cast = state.attr("cast").and_then(TypeFn::decode).unwrap_or(TypeFn::Signed);
    build_region(rewriter, operands, |rewriter, arguments| match (body, arguments.split_last()) {
        (Some(body), Some((&init, inputs))) => Scalars { rewriter, cast }.compute(body, inputs, init),
        _ => bail!(rewriter.new_loc, "'{}' op expected inputs and one init", state.def.name),
    })
}

/// `a * b + sum`, with `a` and `b` cast to the type of `sum`.
pub fn multiply_add(rewriter: &mut Rewriter, [a, b, sum]: [ValueId; 3]) -> Result<ValueId> {
    let (ty, mut scalars) = (rewriter.ty(sum), Scalars { rewriter, cast: TypeFn::Signed });
    let factors = [scalars.convert(a, ty)?, scalars.convert(b, ty)?];
    let product = scalars.apply(ElementwiseKind::Mul, &factors)?;
    scalars.apply(ElementwiseKind::Add, &[product, sum])
}
