//! The casts that stand between converted values and those that are not.

use handhold_dialects::builtin::UnrealizedConversionCast as Cast;
use handhold_dialects::cf;
use handhold_ir::{Arity, Attr, Dict, Ir, NewOp, OpId, Rewriter, Type, ValueId};

use super::{Converter, Refusal};

impl Converter<'_, '_> {
    pub(crate) fn converted_type(&self, value: ValueId) -> Result<Type, Refusal> {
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
    pub(crate) fn converted(&mut self, values: &[ValueId]) -> Result<Vec<ValueId>, Refusal> {
        values.iter().map(|&value| self.converted_type(value).map(|ty| self.as_type(value, ty))).collect()
    }

    /// Gives a result or an argument its converted type. Its users go on seeing the old one.
    pub(crate) fn retype(&mut self, value: ValueId) -> Result<(), Refusal> {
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
    pub(crate) fn replace(&mut self, op: OpId, values: &[ValueId]) {
        let old_types = self.types(self.results(op));
        let seen: Vec<ValueId> = values.iter().zip(old_types).map(|(&value, ty)| self.as_type(value, ty)).collect();
        self.replace_op(op, &seen);
    }

    /// As [`Converter::replace`], and handles to the op go to `heir`.
    pub(crate) fn replace_by(&mut self, op: OpId, heir: OpId, values: &[ValueId]) {
        self.name_heir(op, heir);
        for (old, &new) in self.results(op).to_vec().into_iter().zip(values) {
            let seen = self.as_type(new, self.ty(old));
            self.replace_uses(old, seen);
        }
        self.erase_op(op);
    }

    /// After the successors of `branch` were retyped: has the other branches to them pass the new types.
    pub(super) fn retype_other_branches(&mut self, branch: OpId) {
        let others = self.successors(branch).iter().flat_map(|&block| self.branches_to(block));
        for other in Vec::from_iter(others.filter(|&other| other != branch)) {
            let Some(mut edges) = cf::edges(self, other) else { continue };
            for (block, values) in &mut edges {
                let types = self.types(self.arguments(*block));
                values.iter_mut().zip(types).for_each(|(value, ty)| *value = self.as_type(*value, ty));
            }
            cf::set_edges(self, other, &edges);
        }
    }

    /// The start of an op called `name`, declared or not.
    pub(crate) fn new_op(&self, name: &str, properties: Dict) -> NewOp {
        let def = self.registry().op_or_unregistered(name);
        let defaults = def.fields.iter().filter(|field| field.arity == Arity::One);
        let defaults = defaults.filter_map(|field| Some((field.key.into(), field.default_attr()?)));
        let attrs = match def.is_registered() || properties == Dict::EMPTY {
            true => defaults.chain(properties.entries().iter().copied()).collect(),
            false => Dict::EMPTY.with(handhold_ir::syntax::PROPERTIES, Attr::dict(properties)),
        };
        NewOp { attrs, ..NewOp::new(def, self.new_loc) }
    }

    /// Makes an op called `name` that has one result.
    pub(crate) fn make(&mut self, name: &str, properties: Dict, operands: &[ValueId], ty: Type) -> ValueId {
        let new = NewOp { operands: operands.into(), result_types: [ty][..].into(), ..self.new_op(name, properties) };
        let op = self.create(new);
        self.results(op)[0]
    }

    /// Replaces the op by one called `name`, with the same successors and with converted operands and results.
    pub fn rename(&mut self, op: OpId, name: &str, properties: Dict) -> Result<(), Refusal> {
        let old = self.parts(op);
        let operands = self.converted(&old.operands)?.into();
        let result_types =
            self.results(op).iter().map(|&result| self.converted_type(result)).collect::<Result<_, _>>()?;
        let new = NewOp { operands, result_types, successors: old.successors, ..self.new_op(name, properties) };
        let new = self.create(new);
        self.replace_by(op, new, &self.results(new).to_vec());
        // Not the whole verifier, whose check of dominance costs as much as the region has blocks.
        handhold_ir::verify_fields(self, new).into_iter().next().map_or(Ok(()), Err)?;
        Ok(self.def(new).verify.map_or(Ok(()), |verify| verify(self, new))?)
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
