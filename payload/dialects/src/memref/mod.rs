//! The `memref` dialect: allocating, reading, writing and viewing buffers.

mod access;
pub(crate) mod fold;
mod layout;
mod storage;
mod views;

pub(crate) use access::PREFETCH_CHOICE;
pub use access::{AtomicRmw, AtomicYield, Copy, DmaStart, DmaWait, GenericAtomicRmw, Load, Prefetch, Store};
pub use layout::{cast_is_valid, collapsed_type, expanded_type, subview_dropped_dims, subview_type, transposed_type};
pub use storage::{Alloc, Alloca, AllocaScope, AllocaScopeReturn, Dealloc, GetGlobal, Global, Realloc};
pub use views::{
    AssumeAlignment, Cast, CollapseShape, Dim, DistinctObjects, ExpandShape, ExtractAlignedPointerAsIndex,
};
pub use views::{ExtractStridedMetadata, MemorySpaceCast, Rank, ReinterpretCast, Reshape, SubView, Transpose, View};

use handhold_ir::Dialect;

pub(crate) static DIALECT: Dialect =
    Dialect { ops: &[access::OPS, storage::OPS, views::OPS], ..Dialect::new("memref") };
