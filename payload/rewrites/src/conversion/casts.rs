//! The casts that stand between converted values and those that are not.

use handhold_dialects::builtin::UnrealizedConversionCast as Cast;
use handhold_ir::{Attr, Dict, Ir, NewOp, OpId, Rewriter, Type, ValueId};

use super::{Converter, Refusal};

impl Converter<'_, '_> {
    pub fn converted_type(&self, value: ValueId) -> Result<Type, Refusal> {
        (self.types.convert)(self.ty(value))
    }

    fn new_cast(&mut self, value: ValueId, ty: Type) -> Cast {
        let point = self.point;
        self.set_after_value(value);
        let cast = Cast::build().inputs(&[value]).outputs(&[ty]).create(self);
        self.point = point;
        self.casts.push(cast.0);
        cast
    }

    fn as_type(&mut self, value: ValueId, ty: Type) -> ValueId {
        let sole = |values: &[ValueId]| Some(*values.first()?).filter(|&only| values.len() == 1 && self.ty(only) == ty);
        let source = self.defined_by::<Cast>(value).and_then(|cast| sole(cast.inputs(self)));
        // Ours come right after the value, so they reach every use of it.
        let next =
            self.defining_op(value).map_or_else(|| self.first_op(self.value_block(value)?), |op| self.next_op(op));
        let casts = std::iter::successors(next, |&op| self.next_op(op)).map_while(|op| self.cast::<Cast>(op));
        let existing = || casts.filter(|cast| cast.inputs(self) == [value]).find_map(|cast| sole(cast.outputs(self)));
        sole(&[value]).or(source).or_else(existing).unwrap_or_else(|| self.new_cast(value, ty).outputs(self)[0])
    }

    /// The values, each in its converted type.
    pub fn converted(&mut self, values: &[ValueId]) -> Result<Vec<ValueId>, Refusal> {
        values.iter().map(|&value| self.converted_type(value).map(|ty| self.as_type(value, ty))).collect()
    }

    /// Gives a result or an argument its converted type. Its users go on seeing the old one.
    pub fn retype(&mut self, value: ValueId) -> Result<(), Refusal> {
        let (old, new) = (self.ty(value), self.converted_type(value)?);
        if old != new {
            self.set_type(value, new);
            let cast = self.new_cast(value, old);
            let seen = cast.outputs(self)[0];
            self.replace_uses_if(value, seen, |_, at| at.op != cast.0);
        }
        Ok(())
    }

    /// Puts `values`, of converted types, in the place of the op's results.
    pub fn replace(&mut self, op: OpId, values: &[ValueId]) {
        let old_types = self.types(self.results(op));
        let seen: Vec<ValueId> = values.iter().zip(old_types).map(|(&value, ty)| self.as_type(value, ty)).collect();
        self.replace_op(op, &seen);
    }

    /// Replaces the op by one called `name`, with the same successors and with converted operands and results.
    pub fn rename(&mut self, op: OpId, name: &str, properties: Dict) -> Result<(), Refusal> {
        let (def, old) = (self.registry().op_or_unregistered(name), self.parts(op));
        let attrs = match def.is_registered() || properties == Dict::EMPTY {
            true => properties,
            false => [(handhold_ir::syntax::PROPERTIES.into(), Attr::dict(properties))].into_iter().collect(),
        };
        let operands = self.converted(&old.operands)?.into();
        let result_types =
            self.results(op).iter().map(|&result| self.converted_type(result)).collect::<Result<_, _>>()?;
        let new = self.create(NewOp {
            def,
            operands,
            result_types,
            attrs,
            successors: old.successors,
            ..NewOp::new(def, old.loc)
        });
        handhold_ir::verify_ops(self, &[new]).map_err(|error| Refusal::Because(error.message.clone()))?;
        self.name_heir(op, new);
        for (old, new) in self.results(op).to_vec().into_iter().zip(self.results(new).to_vec()) {
            let seen = self.as_type(new, self.ty(old));
            self.replace_uses(old, seen);
        }
        self.erase_op(op);
        Ok(())
    }
}

/// The values that a chain of casts ending in `cast` starts from, if they have the types that it ends in.
fn round_trip(ir: &Ir, cast: Cast, most_links: usize) -> Option<Vec<ValueId>> {
    let earlier =
        |link: &Cast| ir.defined_by::<Cast>(*link.inputs(ir).first()?).filter(|it| it.outputs(ir) == link.inputs(ir));
    let chain = std::iter::successors(Some(cast), earlier).take(most_links).map(|link| link.inputs(ir));
    chain
        .into_iter()
        .find(|&inputs| inputs != cast.outputs(ir) && ir.types(inputs) == ir.types(cast.outputs(ir)))
        .map(<[_]>::to_vec)
}

/// Of `ops`, erases the casts that cancel out or are unused.
pub(super) fn reconcile(rewriter: &mut Rewriter, ops: &[OpId]) {
    let mut casts: Vec<Cast> =
        ops.iter().filter(|&&op| rewriter.contains_op(op)).filter_map(|&op| rewriter.cast(op)).collect();
    for &cast in &casts {
        round_trip(rewriter, cast, casts.len() + 1).into_iter().for_each(|values| rewriter.replace_op(cast, &values));
    }
    let ours: rustc_hash::FxHashSet<OpId> = casts.iter().map(|cast| cast.0).collect();
    while let Some(cast) = casts.pop() {
        if rewriter.contains_op(cast.0) && rewriter.is_unused(cast.0) {
            let sources = cast.inputs(rewriter).iter().filter_map(|&input| rewriter.defined_by::<Cast>(input));
            casts.extend(sources.filter(|source| ours.contains(&source.0)));
            rewriter.erase_op(cast);
        }
    }
}
