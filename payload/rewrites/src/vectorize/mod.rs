//! Turns structured ops, pads, packs and slice insertions into ops on vectors.

mod convolution;
mod extents;
mod extract;
mod generic;
pub mod padding;
mod relayout;

use handhold_dialects::common::Index;
use handhold_dialects::linalg::{Pack, Structured, Unpack};
use handhold_dialects::tensor::{InsertSlice, Pad};
use handhold_dialects::vector::{CreateMask, Extent, with_dims};
use handhold_dialects::{arith, memref};
use handhold_ir::{DYNAMIC, Ir, Op, OpDef, OpId, Rewriter, Traits, Type, ValueId};

pub use extents::uncovered_extent;

use crate::Pattern;
use crate::build::Build;
use crate::edit::{replace, replace_with, when};
use crate::vector::build::{Access, BuildVector};

#[derive(Clone, Default, Debug)]
pub struct Options {
    /// If empty, they are the op's own static sizes.
    pub sizes: Vec<Extent>,
    /// Allow a `tensor.extract` with more than one index in the body.
    pub gathers_any_rank: bool,
    /// Work on the width and channels of a depthwise convolution as one dimension.
    pub flattens_depthwise: bool,
    /// Dynamic sizes are known to equal the vector sizes, and need no mask.
    pub dynamic_sizes_match: bool,
    /// Make one `vector.contract` of a contraction.
    pub keeps_contractions: bool,
}

pub fn has_vectorization(def: &'static OpDef) -> bool {
    Structured::includes(def) || [Pad::def(), Pack::def(), Unpack::def(), InsertSlice::def()].contains(&def)
}

/// Replaces `op` by ops on vectors. If it cannot, nothing changes.
pub fn vectorize(rewriter: &mut Rewriter, op: OpId, options: &Options) -> Option<()> {
    when(uncovered_extent(rewriter, op, &options.sizes).is_none())?;
    rewriter.focus(op);
    let attempt = |rewriter: &mut Rewriter| {
        let is_scalable = options.sizes.iter().any(|&(_, scalable)| scalable);
        let results = match Structured::of(rewriter, op) {
            Some(structured) => generic::vectorize(rewriter, structured, options)?,
            None if rewriter.is::<Unpack>(op) => vec![relayout::unpack(rewriter, op, &options.sizes)?],
            None if rewriter.is::<Pack>(op) => vec![relayout::pack(rewriter, op, &options.sizes)?],
            None if is_scalable => return None,
            None if rewriter.is::<Pad>(op) => vec![padding::pad(rewriter, Pad(op), &options.sizes)?],
            None => vec![padding::insert_slice(rewriter, rewriter.cast(op)?, &options.sizes)?],
        };
        replace(rewriter, op, &results)
    };
    rewriter.attempt(|rewriter| attempt(rewriter).ok_or(())).ok()
}

/// The patterns that vectorize every op that can be, by its static sizes.
pub fn patterns(gathers_any_rank: bool, flattens_depthwise: bool) -> &'static [Pattern] {
    const fn with<const GATHERS: bool, const FLATTENS: bool>() -> [Pattern; 2] {
        let own = Pattern::on_any("vectorize", has_vectorization, |rewriter, op| {
            vectorize(
                rewriter,
                op,
                &Options { gathers_any_rank: GATHERS, flattens_depthwise: FLATTENS, ..Options::default() },
            )
        });
        [own, Pattern::on::<memref::Copy>("vectorize-copy", copy)]
    }
    static ALL: [[[Pattern; 2]; 2]; 2] =
        [[with::<false, false>(), with::<false, true>()], [with::<true, false>(), with::<true, true>()]];
    &ALL[usize::from(gathers_any_rank)][usize::from(flattens_depthwise)]
}

fn copy(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (source, target) = (memref::Copy(op).source(rewriter), memref::Copy(op).target(rewriter));
    when(rewriter.ty(target).has_static_shape())?;
    let ty = vector_of(&static_sizes(rewriter.ty(source))?, rewriter.ty(source).element())?;
    let (from, padding) = (rewriter.at_origin(source, ty.rank(), false), rewriter.poison(ty.element()));
    let read = rewriter.read(&from, ty, padding);
    let mut vector = rewriter.results(read)[0];
    if ty.rank() == 0 {
        let scalar = rewriter.extract(vector, &[]);
        vector = rewriter.broadcast(scalar, ty);
    }
    let write = rewriter.write(&Access { base: target, ..from }, vector);
    replace_with(rewriter, op, write)
}

/// Whether the body casts only as a `vector.contract` does: to a wider type, as signed.
fn only_promotes(ir: &Ir, op: Structured) -> bool {
    let mut casts = ir.ops_in(op.body(ir)).filter(|&inner| ir.has(inner, Traits::CAST));
    casts.all(|cast| ir.is::<arith::ExtSI>(cast) || ir.is::<arith::ExtF>(cast) || ir.is::<arith::SIToFp>(cast))
}

/// The vector type, if there is such a type.
fn vector_of(sizes: &[Extent], element: Type) -> Option<Type> {
    (element.is_scalar() && sizes.iter().all(|&(size, _)| size > 0)).then(|| with_dims(sizes.iter().copied(), element))
}

fn fixed(shape: &[i64]) -> Vec<Extent> {
    shape.iter().map(|&size| (size, false)).collect()
}

fn static_sizes(ty: Type) -> Option<Vec<Extent>> {
    ty.has_static_shape().then(|| fixed(ty.shape()))
}

/// Whether there is a size for each dimension of `shape`, that is at least as large.
fn covers(sizes: &[Extent], shape: &[i64]) -> bool {
    sizes.len() == shape.len() && sizes.iter().zip(shape).all(|(&(size, _), &extent)| size > 0 && extent <= size)
}

fn create_mask(rewriter: &mut Rewriter, sizes: &[Index], like: Type) -> ValueId {
    let sizes = rewriter.index_values(sizes);
    CreateMask::build().sizes(&sizes).result(like.with_element(Type::i1())).create(rewriter).result(rewriter)
}

/// How a transfer keeps within a base that may be smaller than its vector.
#[derive(Clone, Copy, PartialEq)]
enum Guard {
    Mask,
    Bounds,
}

/// Reads all of `source` into a vector of type `ty`, and pads it.
fn read_all(rewriter: &mut Rewriter, source: ValueId, ty: Type, padding: ValueId, guard: Guard) -> ValueId {
    let (mut access, shape) = (rewriter.at_origin(source, ty.rank(), true), rewriter.ty(source).shape());
    if guard == Guard::Bounds {
        access.in_bounds = shape.iter().zip(ty.shape()).map(|(extent, size)| extent == size).collect();
    }
    let mask = (guard == Guard::Mask && shape != ty.shape()).then(|| {
        let sizes = rewriter.dims(source);
        create_mask(rewriter, &sizes, ty)
    });
    let read = rewriter.read(&access, ty, padding);
    rewriter.masked_value(read, mask)
}

/// Writes what fits of `vector` into the tensor `dest`, at `indices` or at its origin.
fn write_all(
    rewriter: &mut Rewriter,
    vector: ValueId,
    dest: ValueId,
    indices: Option<Vec<ValueId>>,
    guard: Guard,
) -> ValueId {
    let (ty, shape) = (rewriter.ty(vector), rewriter.ty(dest).shape());
    let (mut access, outer) = (rewriter.at_origin(dest, ty.rank(), true), shape.len() - ty.rank());
    access.indices = indices.unwrap_or(access.indices);
    let extents = || shape[outer..].iter().zip(ty.shape());
    if guard == Guard::Bounds {
        access.in_bounds = extents().map(|(extent, size)| extent >= size).collect();
    }
    let fits = |((&extent, &size), &index): ((&i64, &i64), &ValueId)| {
        extent != DYNAMIC && rewriter.constant_int(index).is_some_and(|start| start <= extent - size)
    };
    let is_safe = shape[outer..] == *ty.shape() || extents().zip(&access.indices[outer..]).all(fits);
    let mask = (guard == Guard::Mask && !is_safe).then(|| {
        let sizes = rewriter.dims(dest);
        create_mask(rewriter, &sizes[outer..], ty)
    });
    let write = rewriter.write(&access, vector);
    rewriter.masked_value(write, mask)
}
