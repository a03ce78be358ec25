//! Rewrites of structured ops, other than tiling.

pub mod classify;
mod combiners;
mod convolutions;
mod copies;
mod destinations;
mod flatten;
mod generalize;
mod hoist_pad;
mod lower_pack;
mod neutral_padding;
pub mod one_tile;
mod pack;
mod pad;
pub mod patterns;
mod promote;
mod specialize;
mod split_reduction;
mod unit_dims;
mod winograd;

pub use combiners::{combiner, neutral_element};
pub use convolutions::{downscale, img2col, transpose_conv2d, transpose_matmul};
pub use copies::{copy, copy_before_inserting, to_memref_copy};
pub use destinations::{fill_by_index, fill_with_padding, insert_elements, rewrite_in_destination_passing_style};
pub use flatten::flatten_elementwise;
pub(crate) use generalize::PASSES;
pub use generalize::{generalize, interchange};
pub use hoist_pad::{PackedTiles, build_packing_loops, hoist_pad};
pub use lower_pack::{lower_pack, lower_unpack};
pub use pack::{pack, pack_matmul, transpose_packing};
pub use pad::{CopyBack, PadOptions, Padded, pad, pad_loops};
pub use promote::{PromoteOptions, promote, promote_tensor};
pub use specialize::specialize;
pub use split_reduction::{SplitReductionOptions, split_reduction};
pub use winograd::winograd_conv2d;
