//! A small evaluator of payloads: scalars, tensors, buffers, vectors, loops and structured ops.
//!
//! It is there to tell whether a rewrite kept a function's meaning, so it is plain and slow, and shares no code with
//! the rewrites or the folders.

mod control;
mod data;
mod scalars;
mod shaped;
mod structured;
mod vectors;

use handhold_dialects::common::Index;
use handhold_dialects::func::Func;
use handhold_ir::{DYNAMIC, Ir, OpId, Traits, ValueId};
use rustc_hash::FxHashMap;

pub use data::{Array, Scalar};
use data::{Datum, Memory};

/// Ops and elements that one evaluation may go through.
const FUEL: usize = 30_000_000;

/// Why there is no result.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Stuck {
    /// The evaluator cannot say what the function does.
    Unsupported(String),
    /// The function does something that has no meaning, such as reading out of bounds.
    Fault(String),
}

type Eval<T> = Result<T, Stuck>;

fn fault<T>(what: impl Into<String>) -> Eval<T> {
    Err(Stuck::Fault(what.into()))
}

fn unsupported<T>(what: impl std::fmt::Display) -> Eval<T> {
    Err(Stuck::Unsupported(what.to_string()))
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
        mask: None,
    };
    let input = |(position, &ty): (u64, _)| machine.seeded(ty, seed.wrapping_mul(1000).wrapping_add(position));
    let inputs: Vec<Datum> = (0..).zip(function.signature(ir).0).map(input).collect::<Eval<_>>()?;
    let results = machine.call(function.0, inputs.clone())?;
    let results = results.iter().map(|result| machine.contents(result)).collect::<Eval<_>>()?;
    let buffer = |input: &Datum| matches!(input, Datum::Buffer(_)).then(|| machine.contents(input)).transpose();
    Ok(Outcome { results, buffers: inputs.iter().map(buffer).collect::<Eval<_>>()? })
}

struct Machine<'a> {
    ir: &'a Ir,
    values: FxHashMap<ValueId, Datum>,
    memory: Memory,
    fuel: usize,
    /// Of calls.
    depth: usize,
    /// The iteration of the innermost structured op.
    point: Vec<i64>,
    /// Of the `vector.mask` around the running op.
    mask: Option<Datum>,
}

impl Machine<'_> {
    fn spend(&mut self, amount: usize) -> Eval<()> {
        self.fuel = self.fuel.checked_sub(amount).map_or_else(|| unsupported("it is too large"), Ok)?;
        Ok(())
    }

    fn get(&self, value: ValueId) -> Eval<Datum> {
        self.values.get(&value).cloned().map_or_else(|| unsupported("it uses a value before its definition"), Ok)
    }

    fn all(&self, values: &[ValueId]) -> Eval<Vec<Datum>> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn operand(&self, op: OpId, position: usize) -> Eval<Datum> {
        self.get(self.ir.operands(op)[position])
    }

    fn int(&self, value: ValueId) -> Eval<i64> {
        self.get(value)?.scalar()?.int()
    }

    fn ints(&self, values: &[ValueId]) -> Eval<Vec<i64>> {
        values.iter().map(|&value| self.int(value)).collect()
    }

    fn indices(&self, list: &[Index]) -> Eval<Vec<i64>> {
        list.iter()
            .map(|index| index.as_value().map_or(Ok(index.as_static().unwrap_or(0)), |value| self.int(value)))
            .collect()
    }

    fn execute(&mut self, op: OpId) -> Eval<()> {
        self.spend(1)?;
        let ir = self.ir;
        let results = match ir.def(op).dialect() {
            _ if ir.has(op, Traits::CONSTANT) => vec![self.constant(op)?],
            "arith" | "math" => vec![self.elementwise(op)?],
            "cf" if ir.name(op) == "cf.assert" => match self.int(ir.operands(op)[0])? {
                0 => return fault("an assertion fails"),
                _ => Vec::new(),
            },
            "func" | "scf" | "affine" => handhold_ir::recurse(|| self.control(op))?,
            "tensor" | "memref" | "bufferization" => self.shaped(op)?,
            "linalg" => self.linalg(op)?,
            "vector" => self.vector(op)?,
            _ => return self.unknown(op),
        };
        for (&result, datum) in ir.results(op).iter().zip(results) {
            let (ty, shape) = (ir.ty(result), datum.shape());
            let agrees = |(&stated, &size): (&i64, &i64)| stated == DYNAMIC || stated == size;
            if ty.is_ranked()
                && !ty.is_vector()
                && !(ty.rank() == shape.len() && ty.shape().iter().zip(shape).all(agrees))
            {
                return fault(format!("`{}` gives the shape {shape:?} for a '{ty}'", ir.name(op)));
            }
            self.values.insert(result, datum);
        }
        Ok(())
    }

    fn unknown<T>(&self, op: OpId) -> Eval<T> {
        unsupported(format_args!("it has `{}`", self.ir.name(op)))
    }
}
