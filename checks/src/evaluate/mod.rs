//! A small evaluator of payloads: scalars, tensors, buffers, vectors, loops and structured ops.
//!
//! It is there to tell whether a rewrite kept a function's meaning, so it is plain and slow, and shares no code with
//! the rewrites or the folders. An op says what it computes through the [`Evaluate`] interface.

/// Gives each of the listed ops an [`Evaluate`], whose body sees the op through its typed view, may use `?`, and gives
/// any [`Results`].
macro_rules! evaluate {
    ($builder:ident, |$machine:ident, $ir:ident, $op:ident| { $($($view:path)|+ => $body:expr,)+ }) => {$($(
        #[allow(unused_variables)]
        $builder.attach::<$view>(&super::Evaluate(|$machine, id| {
            let ($ir, $op): (_, $view) = ($machine.ir, handhold_ir::Op::from_id(id));
            let results = $body;
            Ok(super::Results::into_data(results))
        }));
    )+)+};
}

mod affine;
mod buffers;
mod control;
mod data;
mod lanes;
mod reductions;
mod scalars;
mod structured;
mod tensors;
mod transfers;

use handhold_dialects::common::Index;
use handhold_dialects::func::Func;
use handhold_dialects::linalg::Structured;
use handhold_ir::{DYNAMIC, Ir, OpId, RegistryBuilder, Traits, ValueId};
use rustc_hash::FxHashMap;

use data::Memory;
pub use data::{Array, Datum, Scalar, View};

/// Ops and elements that one evaluation may go through.
const FUEL: usize = 30_000_000;

/// The interface of an op that can be evaluated: it gives what each result holds. Constants and structured ops need
/// none.
///
/// ```
/// use handhold_checks::evaluate::Evaluate;
/// use handhold_ir::{ANY, ops};
///
/// ops! {
///     Identity = "demo.identity" { input: operand(ANY), output: result(ANY.same_as("input")) }
///     [.with(&Evaluate(|machine, op| Ok(vec![machine.get(Identity(op).input(machine.ir))?])))]
/// }
/// ```
pub struct Evaluate(pub fn(&mut Machine, OpId) -> Eval<Vec<Datum>>);

/// Says what the ops of the built-in dialects compute.
pub(crate) fn register(builder: &mut RegistryBuilder) {
    affine::register(builder);
    buffers::register(builder);
    control::register(builder);
    lanes::register(builder);
    reductions::register(builder);
    scalars::register(builder);
    structured::register(builder);
    tensors::register(builder);
    transfers::register(builder);
}

/// Why there is no result.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Stuck {
    /// The evaluator cannot say what the function does.
    Unsupported(String),
    /// The function does something that has no meaning, such as reading out of bounds.
    Fault(String),
}

pub type Eval<T> = Result<T, Stuck>;

fn fault<T>(what: impl Into<String>) -> Eval<T> {
    Err(Stuck::Fault(what.into()))
}

fn unsupported<T>(what: impl std::fmt::Display) -> Eval<T> {
    Err(Stuck::Unsupported(what.to_string()))
}

/// What an op with no result, one or several gives.
trait Results {
    fn into_data(self) -> Vec<Datum>;
}

impl Results for () {
    fn into_data(self) -> Vec<Datum> {
        Vec::new()
    }
}

impl<T: Into<Datum>> Results for T {
    fn into_data(self) -> Vec<Datum> {
        vec![self.into()]
    }
}

impl Results for Vec<Datum> {
    fn into_data(self) -> Vec<Datum> {
        self
    }
}

/// All that a call can be seen to do. Scalars are arrays without dimensions.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub results: Vec<Array>,
    /// What each argument that is a buffer holds afterwards.
    pub buffers: Vec<Option<Array>>,
}

/// Calls `function` on inputs that depend only on `seed` and on the shapes of its arguments.
pub fn evaluate(ir: &Ir, function: Func, seed: u64) -> Eval<Outcome> {
    let mut machine = Machine {
        ir,
        values: FxHashMap::default(),
        memory: Memory::default(),
        fuel: FUEL,
        depth: 0,
        point: Vec::new(),
    };
    let input = |(position, &ty): (u64, _)| machine.seeded(ty, seed.wrapping_mul(1000).wrapping_add(position));
    let inputs: Vec<Datum> = (0..).zip(function.signature(ir).0).map(input).collect::<Eval<_>>()?;
    let results = machine.call(function.0, inputs.clone())?;
    let results = results.iter().map(|result| machine.contents(result)).collect::<Eval<_>>()?;
    let buffer = |input: &Datum| matches!(input, Datum::Buffer(_)).then(|| machine.contents(input)).transpose();
    Ok(Outcome { results, buffers: inputs.iter().map(buffer).collect::<Eval<_>>()? })
}

/// The state of one evaluation.
pub struct Machine<'a> {
    pub ir: &'a Ir,
    values: FxHashMap<ValueId, Datum>,
    memory: Memory,
    fuel: usize,
    /// Of calls.
    depth: usize,
    /// The iteration of the innermost structured op.
    point: Vec<i64>,
}

impl Machine<'_> {
    fn spend(&mut self, amount: usize) -> Eval<()> {
        self.fuel = self.fuel.checked_sub(amount).map_or_else(|| unsupported("it is too large"), Ok)?;
        Ok(())
    }

    /// What `value` holds.
    pub fn get(&self, value: ValueId) -> Eval<Datum> {
        self.values.get(&value).cloned().map_or_else(|| unsupported("it uses a value before its definition"), Ok)
    }

    fn all(&self, values: &[ValueId]) -> Eval<Vec<Datum>> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn int(&self, value: ValueId) -> Eval<i64> {
        self.get(value)?.scalar()?.int()
    }

    fn ints(&self, values: &[ValueId]) -> Eval<Vec<i64>> {
        values.iter().map(|&value| self.int(value)).collect()
    }

    fn indices(&self, list: &[Index]) -> Eval<Vec<i64>> {
        let number = |&index| match index {
            Index::Static(number) => Ok(number),
            Index::Dynamic(value) => self.int(value),
        };
        list.iter().map(number).collect()
    }

    fn execute(&mut self, op: OpId) -> Eval<()> {
        self.spend(1)?;
        let ir = self.ir;
        if ir.results(op).iter().any(|&result| ir.ty(result).is_scalable()) {
            return unsupported("it has scalable vectors");
        }
        let results = if let Some(arithmetic) = ir.interface(op) {
            vec![self.arithmetic(op, arithmetic)?]
        } else if let Some(Evaluate(evaluate)) = ir.interface(op) {
            handhold_ir::recurse(|| evaluate(self, op))?
        } else if let Some(structured) = Structured::of(ir, op) {
            handhold_ir::recurse(|| self.structured(structured))?
        } else if ir.has(op, Traits::CONSTANT) {
            vec![self.constant(op)?]
        } else {
            return self.unknown(op);
        };
        ir.results(op).iter().zip(results).try_for_each(|(&result, datum)| self.define(op, result, datum))
    }

    fn define(&mut self, op: OpId, result: ValueId, datum: Datum) -> Eval<()> {
        let (ty, shape) = (self.ir.ty(result), datum.shape());
        let agrees = |(&stated, &size): (&i64, &i64)| stated == DYNAMIC || stated == size;
        if ty.is_ranked() && !ty.is_vector() && !(ty.rank() == shape.len() && ty.shape().iter().zip(shape).all(agrees))
        {
            return fault(format!("`{}` gives the shape {shape:?} for a '{ty}'", self.ir.name(op)));
        }
        self.values.insert(result, datum);
        Ok(())
    }

    fn unknown<T>(&self, op: impl Into<OpId>) -> Eval<T> {
        unsupported(format_args!("it has `{}`", self.ir.name(op.into())))
    }
}
