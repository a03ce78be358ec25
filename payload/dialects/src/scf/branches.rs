//! Regions that run at most once, and `scf.yield`.

use handhold_ir::attributes::codec::DenseI64;
use handhold_ir::syntax::{Hook, RegionStyle};
use handhold_ir::{ANY, Attr, BOOL, BlockId, Blocks, INDEX, Ir, OpId, Result, Traits, ops, require};

use crate::common::loops::{BRANCHES, parse_body, verify_branches, verify_edge, verify_no_region_arguments};

ops! {
    Yield = "scf.yield" { values: operands(ANY) }
    [.traits(Traits::PURE.union(Traits::TERMINATOR).union(Traits::RETURN_LIKE))
        .parents(&["scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while"])
        .format(" attrs {?$values : type($values)?}")]

    If = "scf.if" {
        condition: operand(BOOL),
        results: results(ANY),
        then_block: block(),
        else_region: region(Blocks::AtMostOne),
    } [.traits(Traits::RECURSIVE_EFFECTS.union(Traits::SPECULATABLE)).terminator("scf.yield")
        .format(" $condition@branches attrs").with(&BRANCHES).verify(verify_branches).verify_regions(verify_yields)
        .traits(Traits::ANY_BODY)]

    ExecuteRegion = "scf.execute_region" { no_inline: flag(), results: results(ANY), body: region(Blocks::Any) }
    [.traits(Traits::RECURSIVE_EFFECTS).format("@arrow {?no_inline$no_inline?} $body attrs").with(&ARROW)
        .verify(|ir, op| {
            let has_blocks = !ir.blocks(ExecuteRegion(op).body(ir)).is_empty();
            require!(has_blocks, ir, op, "region needs to have at least one block");
            verify_no_region_arguments(ir, op)
        })
        .verify_regions(verify_yields)]

    IndexSwitch = "scf.index_switch" {
        arg: operand(INDEX),
        cases: attr(DenseI64),
        results: results(ANY),
        default_block: block(),
        case_regions: regions(Blocks::One),
    } [.traits(Traits::RECURSIVE_EFFECTS).terminator("scf.yield")
        .format(" $arg attrs {?-> type($results)?}@cases($cases) $default_block").with(&CASES)
        .verify(|ir, op| IndexSwitch(op).verify(ir)).verify_regions(verify_yields)]
}

const ARROW: Hook = Hook {
    name: "arrow",
    parse: |parser, draft| parser.optional_arrow_types().map(|types| draft.add_types("results", types)),
    print: |printer, op| {
        let ir = printer.ir;
        printer.optional_arrow_types(ir.types(ir.results(op)));
    },
};

const CASES: Hook = Hook {
    name: "cases",
    parse: |parser, draft| {
        let mut cases = Vec::new();
        while parser.eat("case") {
            cases.push(parser.integer()?);
            parse_body(parser, draft, "case_regions", &[])?;
        }
        draft.set_attr("cases", Attr::i64_array(&cases));
        parser.expect("default")
    },
    print: |printer, op| {
        let (ir, switch) = (printer.ir, IndexSwitch(op));
        printer.text(" ");
        for (case, &region) in switch.cases(ir).iter().zip(switch.case_regions(ir)) {
            printer.newline();
            printer.display(format_args!("case {case} "));
            printer.region(region, RegionStyle { entry_arguments: false, terminator: true });
        }
        printer.newline();
        printer.text("default");
    },
};

/// Checks that each `scf.yield` directly in the op gives its results.
pub(super) fn verify_yields(ir: &Ir, op: OpId) -> Result {
    let mut yields = ir.child_blocks(op).filter_map(|block| ir.cast::<Yield>(ir.last_op(block)?));
    yields.try_for_each(|end| verify_edge(ir, op, "from 'scf.yield' to its results", end.values(ir), ir.results(op)))
}

impl If {
    pub fn else_block(self, ir: &Ir) -> Option<BlockId> {
        ir.entry_block(self.else_region(ir))
    }
}

impl IndexSwitch {
    fn verify(self, ir: &Ir) -> Result {
        let (mut cases, regions) = (self.cases(ir).to_vec(), self.case_regions(ir).len());
        require!(cases.len() == regions, ir, self, "has {regions} case regions but {} case values", cases.len());
        cases.sort_unstable();
        match cases.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(ir.op_error(self, format_args!("has duplicate case value: {}", pair[0]))),
            None => verify_no_region_arguments(ir, self.0),
        }
    }
}
