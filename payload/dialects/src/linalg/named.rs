//! The named structured ops, as a table: each has a [`Layout`] and a [`Body`].

use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::attributes::codec::{AttrCodec, MapList};
use handhold_ir::syntax::Hook;
use handhold_ir::{
    ANY, Attr, Dict, Ir, Op, OpDef, OpId, OpState, Result, Rewriter, Type, ValueId, codecs, ops, require,
};

use super::Body::{Apply, MultiplyAdd, Pool, Quantized};
use super::body::implied_region;
use super::contraction::{verify_contract, verify_matmul};
use super::structured::{Indexing, STRUCTURED};
use super::syntax::NAMED;
use super::{Body, ElementwiseKind as Kind, Maps, Structured, TypeFn};
use crate::common::rules::{RANKED_TENSOR, SHAPED};

/// The maps of a named op: `loops: operand,operand,init`, with one letter for each loop and dimension.
///
/// In the first operand, a letter whose capital is a loop too stands for a sliding window: `h * stride + H * dilation`.
/// An op without a layout takes operands of any one rank, element by element.
pub struct Layout(pub &'static str);

codecs! {
    WindowSteps("64-bit signless int elements attribute"): Vec<i64>, &'a [i64] =
        |attr| {
            let is_short_list = |ty: Type| ty.element() == Type::i64() && matches!(ty.shape(), [1..=3]);
            attr.as_dense().filter(|dense| is_short_list(dense.ty()))?.elements().map(Attr::as_int).collect()
        },
        |steps| Attr::dense(Type::tensor(&[steps.len() as i64], Type::i64()), steps.iter().copied().map(Attr::i64));
}

static NAMED_OP: OpDef =
    OpDef::new("", &[]).like(&STRUCTURED).with(&Indexing(maps)).format("@named").with(&NAMED).verify(verify);

/// Declares families of named ops: the attributes of each, then its members.
macro_rules! named_ops {
    ($({ $($attrs:tt)* }
        { $($view:ident = $name:literal, $body:expr $(, $layout:literal)? $(, [$($more:tt)*])?;)+ })*) => {
        ops! {$(
            $($view = $name [.with(&$body) $(.with(&Layout($layout)))? $($($more)*)?]),+
            { inputs: operands(ANY), inits: operands(SHAPED), $($attrs)*
              results: results(RANKED_TENSOR), body: block() }
            [.like(&NAMED_OP)]
        )*}
    };
}

named_ops! {
    {} {
        Fill = "linalg.fill", Body::Copy, [.verify(verify_fill)];
        FillRng2d = "linalg.fill_rng_2d", Body::Random, "mn: ,,,mn";
        Exp = "linalg.exp", Apply(Kind::Exp);
        Log = "linalg.log", Apply(Kind::Log);
        Abs = "linalg.abs", Apply(Kind::Abs);
        Ceil = "linalg.ceil", Apply(Kind::Ceil);
        Floor = "linalg.floor", Apply(Kind::Floor);
        NegF = "linalg.negf", Apply(Kind::NegF);
        Reciprocal = "linalg.reciprocal", Apply(Kind::Reciprocal);
        Round = "linalg.round", Apply(Kind::Round);
        Sqrt = "linalg.sqrt", Apply(Kind::Sqrt);
        Rsqrt = "linalg.rsqrt", Apply(Kind::Rsqrt);
        Square = "linalg.square", Apply(Kind::Square);
        Tanh = "linalg.tanh", Apply(Kind::Tanh);
        Erf = "linalg.erf", Apply(Kind::Erf);
        Add = "linalg.add", Apply(Kind::Add);
        Sub = "linalg.sub", Apply(Kind::Sub);
        Mul = "linalg.mul", Apply(Kind::Mul);
        Div = "linalg.div", Apply(Kind::Div);
        DivUnsigned = "linalg.div_unsigned", Apply(Kind::DivUnsigned);
        Max = "linalg.max", Apply(Kind::MaxSigned);
        Min = "linalg.min", Apply(Kind::MinSigned);
        PowF = "linalg.powf", Apply(Kind::PowF);
        Select = "linalg.select", Apply(Kind::Select);
        Dot = "linalg.dot", MultiplyAdd, "k: k,k,";
        Matvec = "linalg.matvec", MultiplyAdd, "mk: mk,k,m";
        Vecmat = "linalg.vecmat", MultiplyAdd, "nk: k,kn,n";
        BatchMatvec = "linalg.batch_matvec", MultiplyAdd, "bmk: bmk,bk,bm";
        BatchVecmat = "linalg.batch_vecmat", MultiplyAdd, "bnk: bk,bkn,bn";
        Mmt4d = "linalg.mmt4d", MultiplyAdd, "mnkxyz: mkxz,nkyz,mnxy";
        BatchMmt4d = "linalg.batch_mmt4d", MultiplyAdd, "bmnkxyz: bmkxz,bnkyz,bmnxy";
        QuantizedMatmul = "linalg.quantized_matmul", Quantized, "mnk: mk,kn,,,mn";
        QuantizedBatchMatmul = "linalg.quantized_batch_matmul", Quantized, "bmnk: bmk,bkn,,,bmn";
        Conv1d = "linalg.conv_1d", MultiplyAdd, "wW: w,W,w";
        Conv2d = "linalg.conv_2d", MultiplyAdd, "hwHW: hw,HW,hw";
        Conv3d = "linalg.conv_3d", MultiplyAdd, "dhwDHW: dhw,DHW,dhw";
    }
    { cast: optional_attr(TypeFn), } {
        CopyOp = "linalg.copy", Body::Copy;
    }
    { kind: attr(Kind), indexing_maps: optional_attr(MapList), } {
        Elementwise = "linalg.elementwise", Body::ApplyKind,
            [.format(" kind=@kind@named").with(&KIND).verify(verify_elementwise)];
    }
    { indexing_maps: optional_attr(MapList), cast: optional_attr(TypeFn), } {
        Contract = "linalg.contract", MultiplyAdd, [.verify(verify_contract)];
        Matmul = "linalg.matmul", MultiplyAdd, "mnk: mk,kn,mn", [.verify(verify_matmul)];
        BatchMatmul = "linalg.batch_matmul", MultiplyAdd, "bmnk: bmk,bkn,bmn", [.verify(verify_matmul)];
        BatchReduceMatmul = "linalg.batch_reduce_matmul", MultiplyAdd, "bmnk: bmk,bkn,mn", [.verify(verify_matmul)];
    }
    { strides: optional_attr(WindowSteps), dilations: optional_attr(WindowSteps), } {
        Conv1dNcwFcw = "linalg.conv_1d_ncw_fcw", MultiplyAdd, "nfwcW: ncw,fcW,nfw";
        Conv1dNwcWcf = "linalg.conv_1d_nwc_wcf", MultiplyAdd, "nwfWc: nwc,Wcf,nwf";
        Conv2dNchwFchw = "linalg.conv_2d_nchw_fchw", MultiplyAdd, "nfhwcHW: nchw,fcHW,nfhw";
        Conv2dNchwFchwQ = "linalg.conv_2d_nchw_fchw_q", Quantized, "nfhwcHW: nchw,fcHW,,,nfhw";
        Conv2dNgchwFgchw = "linalg.conv_2d_ngchw_fgchw", MultiplyAdd, "ngfhwcHW: ngchw,fgcHW,ngfhw";
        Conv2dNgchwGfchw = "linalg.conv_2d_ngchw_gfchw", MultiplyAdd, "ngfhwcHW: ngchw,gfcHW,ngfhw";
        Conv2dNgchwGfchwQ = "linalg.conv_2d_ngchw_gfchw_q", Quantized, "ngfhwcHW: ngchw,gfcHW,,,ngfhw";
        Conv2dNhwcFhwc = "linalg.conv_2d_nhwc_fhwc", MultiplyAdd, "nhwfHWc: nhwc,fHWc,nhwf";
        Conv2dNhwcFhwcQ = "linalg.conv_2d_nhwc_fhwc_q", Quantized, "nhwfHWc: nhwc,fHWc,,,nhwf";
        Conv2dNhwcHwcf = "linalg.conv_2d_nhwc_hwcf", MultiplyAdd, "nhwfHWc: nhwc,HWcf,nhwf";
        Conv2dNhwcHwcfQ = "linalg.conv_2d_nhwc_hwcf_q", Quantized, "nhwfHWc: nhwc,HWcf,,,nhwf";
        Conv2dNhwgcGfhwc = "linalg.conv_2d_nhwgc_gfhwc", MultiplyAdd, "nhwgfHWc: nhwgc,gfHWc,nhwgf";
        Conv2dNhwgcGfhwcQ = "linalg.conv_2d_nhwgc_gfhwc_q", Quantized, "nhwgfHWc: nhwgc,gfHWc,,,nhwgf";
        Conv3dNcdhwFcdhw = "linalg.conv_3d_ncdhw_fcdhw", MultiplyAdd, "nfdhwcDHW: ncdhw,fcDHW,nfdhw";
        Conv3dNdhwcDhwcf = "linalg.conv_3d_ndhwc_dhwcf", MultiplyAdd, "ndhwfDHWc: ndhwc,DHWcf,ndhwf";
        Conv3dNdhwcDhwcfQ = "linalg.conv_3d_ndhwc_dhwcf_q", Quantized, "ndhwfDHWc: ndhwc,DHWcf,,,ndhwf";
        DepthwiseConv1dNcwCw = "linalg.depthwise_conv_1d_ncw_cw", MultiplyAdd, "nwcW: ncw,cW,ncw";
        DepthwiseConv1dNwcWc = "linalg.depthwise_conv_1d_nwc_wc", MultiplyAdd, "nwcW: nwc,Wc,nwc";
        DepthwiseConv1dNwcWcm = "linalg.depthwise_conv_1d_nwc_wcm", MultiplyAdd, "nwcmW: nwc,Wcm,nwcm";
        DepthwiseConv2dNchwChw = "linalg.depthwise_conv_2d_nchw_chw", MultiplyAdd, "nhwcHW: nchw,cHW,nchw";
        DepthwiseConv2dNhwcHwc = "linalg.depthwise_conv_2d_nhwc_hwc", MultiplyAdd, "nhwcHW: nhwc,HWc,nhwc";
        DepthwiseConv2dNhwcHwcQ = "linalg.depthwise_conv_2d_nhwc_hwc_q", Quantized, "nhwcHW: nhwc,HWc,,,nhwc";
        DepthwiseConv2dNhwcHwcm = "linalg.depthwise_conv_2d_nhwc_hwcm", MultiplyAdd, "nhwcmHW: nhwc,HWcm,nhwcm";
        DepthwiseConv2dNhwcHwcmQ = "linalg.depthwise_conv_2d_nhwc_hwcm_q", Quantized, "nhwcmHW: nhwc,HWcm,,,nhwcm";
        DepthwiseConv3dNcdhwCdhw = "linalg.depthwise_conv_3d_ncdhw_cdhw", MultiplyAdd, "ndhwDHWc: ncdhw,cDHW,ncdhw";
        DepthwiseConv3dNdhwcDhwc = "linalg.depthwise_conv_3d_ndhwc_dhwc", MultiplyAdd, "ndhwDHWc: ndhwc,DHWc,ndhwc";
        DepthwiseConv3dNdhwcDhwcm = "linalg.depthwise_conv_3d_ndhwc_dhwcm", MultiplyAdd,
            "ndhwmDHWc: ndhwc,DHWcm,ndhwcm";
        PoolingNcwMax = "linalg.pooling_ncw_max", Pool(Kind::MaxSigned), "ncwW: ncw,W,ncw";
        PoolingNcwSum = "linalg.pooling_ncw_sum", Pool(Kind::Add), "ncwW: ncw,W,ncw";
        PoolingNwcMax = "linalg.pooling_nwc_max", Pool(Kind::MaxSigned), "nwcW: nwc,W,nwc";
        PoolingNwcMaxUnsigned = "linalg.pooling_nwc_max_unsigned", Pool(Kind::MaxUnsigned), "nwcW: nwc,W,nwc";
        PoolingNwcMin = "linalg.pooling_nwc_min", Pool(Kind::MinSigned), "nwcW: nwc,W,nwc";
        PoolingNwcMinUnsigned = "linalg.pooling_nwc_min_unsigned", Pool(Kind::MinUnsigned), "nwcW: nwc,W,nwc";
        PoolingNwcSum = "linalg.pooling_nwc_sum", Pool(Kind::Add), "nwcW: nwc,W,nwc";
        PoolingNchwMax = "linalg.pooling_nchw_max", Pool(Kind::MaxSigned), "nchwHW: nchw,HW,nchw";
        PoolingNchwSum = "linalg.pooling_nchw_sum", Pool(Kind::Add), "nchwHW: nchw,HW,nchw";
        PoolingNhwcMax = "linalg.pooling_nhwc_max", Pool(Kind::MaxSigned), "nhwcHW: nhwc,HW,nhwc";
        PoolingNhwcMaxUnsigned = "linalg.pooling_nhwc_max_unsigned", Pool(Kind::MaxUnsigned), "nhwcHW: nhwc,HW,nhwc";
        PoolingNhwcMin = "linalg.pooling_nhwc_min", Pool(Kind::MinSigned), "nhwcHW: nhwc,HW,nhwc";
        PoolingNhwcMinUnsigned = "linalg.pooling_nhwc_min_unsigned", Pool(Kind::MinUnsigned), "nhwcHW: nhwc,HW,nhwc";
        PoolingNhwcSum = "linalg.pooling_nhwc_sum", Pool(Kind::Add), "nhwcHW: nhwc,HW,nhwc";
        PoolingNdhwcMax = "linalg.pooling_ndhwc_max", Pool(Kind::MaxSigned), "ndhwcDHW: ndhwc,DHW,ndhwc";
        PoolingNdhwcMin = "linalg.pooling_ndhwc_min", Pool(Kind::MinSigned), "ndhwcDHW: ndhwc,DHW,ndhwc";
        PoolingNdhwcSum = "linalg.pooling_ndhwc_sum", Pool(Kind::Add), "ndhwcDHW: ndhwc,DHW,ndhwc";
    }
}

/// The kind is written in full.
const KIND: Hook = Hook {
    name: "kind",
    parse: |parser, draft| parser.attr().map(|kind| draft.set_attr("kind", kind)),
    print: |printer, op| {
        let kind = Kind::encode(Elementwise(op).kind(printer.ir));
        printer.attr(kind);
    },
};

impl Layout {
    /// The letters of the loops, and those of each operand.
    pub fn parts(&self) -> (&'static str, std::str::Split<'static, char>) {
        let (loops, operands) = self.0.split_once(": ").unwrap_or_default();
        (loops, operands.split(','))
    }

    /// How many of its dimensions slide.
    pub fn window_rank(&self) -> usize {
        self.parts().0.bytes().filter(u8::is_ascii_uppercase).count()
    }

    /// Strides and dilations that are left out are 1.
    pub fn maps(&self, strides: &[i64], dilations: &[i64]) -> Maps {
        let (loops, operands) = self.parts();
        let dim = |letter: char| loops.bytes().position(|own| own == letter as u8).map(AffineExpr::dim);
        let mut steps = (0..).map(|window| {
            [strides, dilations].map(|steps: &[i64]| steps.get(window..).and_then(<[_]>::first).map_or(1, |&step| step))
        });
        let mut index = |operand: usize, letter: char| match dim(letter.to_ascii_uppercase()).filter(|_| operand == 0) {
            Some(offset) => {
                steps.next().zip(dim(letter)).map(|([stride, dilation], start)| start * stride + offset * dilation)
            }
            None => dim(letter),
        };
        let map = |(operand, letters): (usize, &str)| {
            AffineMap::new(loops.len(), 0, letters.chars().filter_map(|letter| index(operand, letter)))
        };
        operands.enumerate().map(map).collect()
    }
}

/// The maps of an op that may state its own, when it does not. Empty if it must.
pub fn default_maps(def: &OpDef, inputs: usize, rank: usize) -> Maps {
    match def.interface::<Layout>() {
        Some(layout) => layout.maps(&[], &[]),
        None if def == Contract::def() => Maps::new(),
        None => smallvec::smallvec![AffineMap::identity(rank); inputs + 1],
    }
}

/// The strides and the dilations of a named op: one for each sliding dimension.
pub fn window_steps(ir: &Ir, op: OpId) -> [Vec<i64>; 2] {
    let rank = ir.def(op).interface().map_or(0, Layout::window_rank);
    let stated = |key| ir.attr(op, key).filter(|_| ir.def(op).is_inherent(key)).and_then(WindowSteps::decode);
    ["strides", "dilations"].map(|key| stated(key).unwrap_or_else(|| vec![1; rank]))
}

fn maps(ir: &Ir, op: OpId) -> Maps {
    let def = ir.def(op);
    if let Some(stated) = ir.attr(op, "indexing_maps").filter(|_| def.is_inherent("indexing_maps")) {
        return stated.as_array().unwrap_or_default().iter().filter_map(|map| map.as_map()).collect();
    }
    if let Some(layout) = def.interface::<Layout>() {
        let [strides, dilations] = window_steps(ir, op);
        return layout.maps(&strides, &dilations);
    }
    let identity = AffineMap::identity(ir.operands(op).last().map_or(0, |&init| ir.ty(init).rank()));
    let map = |ty: Type| if ty.is_vector() || ty.rank() == 0 { identity.with_results([]) } else { identity };
    ir.operands(op).iter().map(|&operand| map(ir.ty(operand))).collect()
}

fn verify(ir: &Ir, op: OpId) -> Result {
    require!(ir.inits(op).len() == 1, ir, op, "expects one init");
    let rank = ir.def(op).interface().map_or(0, Layout::window_rank);
    let fits = window_steps(ir, op).iter().all(|steps| steps.len() == rank);
    require!(fits, ir, op, "expects {rank} strides and {rank} dilations");
    Ok(())
}

fn verify_fill(ir: &Ir, op: OpId) -> Result {
    verify(ir, op)?;
    let &[value] = Fill(op).inputs(ir) else { return Err(ir.op_error(op, "expected op with 1 input")) };
    let (found, element) = (ir.ty(value), ir.ty(Fill(op).init(ir)).element());
    require!(found.is_vector() || !found.is_shaped(), ir, op, "expected op with scalar input");
    require!(
        found == element,
        ir,
        op,
        "expected fill value type ('{found}') to match output element type ('{element}')"
    );
    Ok(())
}

/// Makes the named op `def`, with the body that it implies.
pub fn create_named(
    rewriter: &mut Rewriter,
    def: &'static OpDef,
    inputs: &[ValueId],
    init: ValueId,
    attrs: Dict,
) -> Result<Structured> {
    let mut state = OpState::new(def, rewriter.new_loc);
    let (mut types, init_type) = (rewriter.types(inputs), rewriter.ty(init));
    types.push(init_type);
    if def.is_inherent("indexing_maps") {
        state.set_attr("indexing_maps", Some(MapList::encode(&default_maps(def, inputs.len(), init_type.rank()))));
    }
    state.attrs.extend_from_slice(attrs.entries());
    state.set_operands(0, inputs);
    state.set_operands(1, &[init]);
    if let Some(results) = def.field_index("results").filter(|_| init_type.is_tensor()) {
        state.set_result_types(results, &[init_type]);
    }
    let region = implied_region(rewriter, &state, &types)?;
    state.regions.push(region);
    state.create(rewriter).map(Structured)
}

impl Fill {
    pub fn new(rewriter: &mut Rewriter, value: ValueId, init: ValueId) -> Result<Fill> {
        create_named(rewriter, Fill::def(), &[value], init, Dict::EMPTY).map(|fill| Fill(fill.0))
    }

    pub fn value(self, ir: &Ir) -> ValueId {
        self.inputs(ir)[0]
    }

    pub fn init(self, ir: &Ir) -> ValueId {
        self.inits(ir)[0]
    }
}

fn verify_elementwise(ir: &Ir, op: OpId) -> Result {
    let rank = ir.inits(op).first().map_or(0, |&init| ir.ty(init).rank());
    let fits = Structured(op).maps(ir).iter().all(|map| map.dims() == rank);
    require!(fits, ir, op, "expected indexing maps to have {rank} dim(s) to match the number of loops");
    Ok(())
}
