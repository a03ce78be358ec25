//! Properties of the text syntax that hold for every op and every input.

use std::collections::BTreeSet;
use std::path::Path;

use handhold_ir::syntax::{self, Hook, MAX_NESTING, ParseOptions, PrintOptions, Source};
use handhold_ir::{Arity, Attr, FieldKind, Ir, Loc, OpDef, OpId, OpState, Point, Registry, Result, Type, TypeOrigin};

const CUSTOM: PrintOptions =
    PrintOptions { generic: false, debug_info: false, local_scope: false, skip_regions: false };
const GENERIC: PrintOptions = PrintOptions { generic: true, ..CUSTOM };

fn registry() -> Registry {
    handhold::registry().build()
}

fn parse(registry: &Registry, text: &str) -> Result<(Ir, OpId)> {
    let mut ir = Ir::new(registry);
    let source = Source { name: "test.mlir", text, first_line: 1 };
    syntax::parse(&mut ir, source, &ParseOptions { allow_unregistered: true }).map(|module| (ir, module))
}

fn parse_and_verify(registry: &Registry, text: &str) -> Result<(Ir, OpId)> {
    let (ir, module) = parse(registry, text)?;
    handhold_ir::verify(&ir, module).into_iter().next().map_or(Ok((ir, module)), Err)
}

/// The valid files in `files/syntax`.
fn samples() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/syntax");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let texts =
        paths.filter(|path| path.extension().unwrap() == "mlir").map(|path| std::fs::read_to_string(path).unwrap());
    texts.filter(|text| !text.contains("expected-error")).collect()
}

/// Checks that reading either form of `module` gives the same ops again.
fn assert_round_trips(ir: &Ir, module: OpId) {
    let expected = syntax::print(ir, module, &GENERIC);
    for text in [syntax::print(ir, module, &CUSTOM), expected.clone()] {
        let (ir, module) = parse(ir.registry(), &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(syntax::print(&ir, module, &GENERIC), expected, "read from\n{text}");
    }
}

/// Makes ops from their declarations alone, with the first of these types and attributes that each field accepts.
struct Synthesizer {
    types: Vec<Type>,
    attrs: Vec<Attr>,
}

impl Synthesizer {
    fn new(registry: &Registry) -> Synthesizer {
        let handles = registry.ops().into_iter().map(|def| format!("!transform.op<\"{}\">", def.name));
        let types = include_str!("syntax/types.txt").lines().map(String::from).chain(handles);
        Synthesizer {
            types: types.map(|text| syntax::parse_type(registry, &text).unwrap()).collect(),
            attrs: include_str!("syntax/attributes.txt")
                .lines()
                .map(|text| syntax::parse_attribute(registry, text).unwrap())
                .collect(),
        }
    }

    fn field_type(&self, state: &OpState, field: usize) -> Option<Type> {
        let rule = state.def.fields[field].type_rule()?;
        let known = |source| self.field_type(state, source).into_iter().collect();
        match rule.origin {
            TypeOrigin::Free => self.types.iter().copied().find(|&ty| (rule.accepts)(ty)),
            _ => state.implied_types(field, &known).first().copied(),
        }
    }

    /// A module that holds one op, with one item in every field, or only in those that need one.
    fn module(&self, registry: &Registry, def: &'static OpDef, every_field: bool) -> Option<(Ir, OpId)> {
        let (mut ir, module) = parse(registry, "\"demo.holder\"() ({ ^entry: }) : () -> ()").ok()?;
        let holder = ir.children(module).next()?;
        let block = ir.child_blocks(holder).next()?;
        let mut state = OpState::new(def, Loc::UNKNOWN);
        let fields = def.fields.iter().enumerate().filter(|(_, field)| every_field || field.arity == Arity::One);
        for (_, field) in fields.clone() {
            if let FieldKind::Attr { rule, default } = field.kind {
                let fits = |&attr: &Attr| (rule.accepts)(attr) && Some(attr) != field.default_attr();
                let value = if default.is_some() && !every_field {
                    field.default_attr()
                } else {
                    self.attrs.iter().copied().find(fits)
                };
                state.set_attr(field.key, Some(value.or(field.default_attr())?));
            }
        }
        for (index, field) in fields {
            match field.kind {
                FieldKind::Operand(_) => {
                    let value = ir.add_argument(block, self.field_type(&state, index)?, Loc::UNKNOWN);
                    state.set_operands(index, &[value]);
                }
                FieldKind::Result(_) => state.set_result_types(index, &[self.field_type(&state, index)?]),
                _ => {}
            }
        }
        let new = state.finish(&mut ir).ok()?;
        let op = ir.create_op(new);
        ir.move_op(op, Point::End(block));
        Some((ir, module))
    }
}

/// Hooks and inference rely on a valid op, and regions and successors need a context: such an op needs a sample.
fn needs_sample(def: &OpDef) -> bool {
    let is_nested = |field: &handhold_ir::Field| matches!(field.kind, FieldKind::Region(_) | FieldKind::Successor);
    def.interface::<Hook>().is_some() || def.infer.is_some() || def.fields.iter().any(is_nested)
}

#[test]
fn every_registered_op_round_trips_in_both_syntaxes() {
    let (registry, mut covered) = (registry(), BTreeSet::new());
    for text in samples() {
        let (ir, module) = parse_and_verify(&registry, &text).unwrap_or_else(|error| panic!("{error}"));
        assert_round_trips(&ir, module);
        covered.extend(ir.pre_order(module).into_iter().map(|op| ir.name(op)));
    }
    let synthesizer = Synthesizer::new(&registry);
    let mut missing = Vec::new();
    for def in registry.ops().into_iter().filter(|def| !covered.contains(def.name)) {
        let modules = [true, false].map(|every_field| synthesizer.module(&registry, def, every_field));
        match modules {
            [Some(full), Some(bare)] if !needs_sample(def) => {
                [full, bare].iter().for_each(|(ir, module)| assert_round_trips(ir, *module))
            }
            _ => missing.push(def.name),
        }
    }
    assert!(missing.is_empty(), "add these ops to a file in tests/files/syntax: {missing:#?}");
}

#[test]
fn every_truncation_parses_or_gets_a_located_error() {
    let registry = registry();
    for text in samples() {
        // Every byte of a short file, and as many evenly spread ones of a long file.
        let cuts = text.char_indices().step_by(text.len().div_ceil(TRUNCATIONS));
        for (length, _) in cuts {
            if let Err(error) = parse_and_verify(&registry, &text[..length]) {
                assert!(error.loc.line() > 0 || text[..length].contains("loc("), "{error} at byte {length}");
            }
        }
    }
}

const TRUNCATIONS: usize = 1500;

fn attribute(text: &str) -> String {
    format!("\"demo.op\"() {{a = {text}}} : () -> ()")
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_beyond_it() {
    let registry = registry();
    let nest =
        |open: &str, core: &str, close: &str, depth| [open.repeat(depth), core.into(), close.repeat(depth)].concat();
    let kinds: [&dyn Fn(usize) -> String; 7] = [
        &|depth| nest("\"demo.op\"() ({", "", "}) : () -> ()", depth),
        &|depth| attribute(&nest("[", "1", "]", depth)),
        &|depth| attribute(&nest("tuple<", "i1", ">", depth)),
        &|depth| attribute(&format!("loc({})", nest("\"a\"(", "unknown", ")", depth))),
        &|depth| attribute(&format!("affine_map<(i) -> ({})>", nest("(", "i", ")", depth))),
        &|depth| attribute(&format!("affine_map<(i)[n] -> (i{})>", " floordiv n".repeat(depth))),
        &|depth| {
            (0..depth).fold("!t0 = i1\n".into(), |text: String, level| {
                text + &format!("!t{} = tuple<!t{level}>\n", level + 1)
            })
        },
    ];
    for kind in kinds {
        let (ir, module) = parse_and_verify(&registry, &kind(1000)).unwrap();
        assert_round_trips(&ir, module);
        let error = parse(&registry, &kind(10 * MAX_NESTING)).err().unwrap();
        assert!(error.message.contains("nesting is deeper"), "{error}");
    }
}

#[test]
fn absurd_sizes_cost_nothing() {
    let registry = registry();
    for text in [
        "dense<1.000000e+00> : tensor<9000000000000000000x9000000000000000000xf32>",
        "sparse<> : tensor<1000000000000xi8>",
        "-1 : i16777215",
        "vector<9223372036854775807xi16777215>",
    ] {
        assert_eq!(syntax::parse_attribute(&registry, text).unwrap().to_string(), text);
    }
    let doubling = |around: fn(usize) -> String| {
        (0..64).fold("#a0 = 1\n".into(), |text: String, n| {
            text + &format!("#a{} = [{}, {}]\n", n + 1, around(n), around(n))
        })
    };
    for (text, complaint) in [
        (attribute("i16777216"), "bitwidth is limited"),
        (attribute("tensor<99999999999999999999xf32>"), "invalid dimension"),
        (attribute("dense<\"0x0102\"> : tensor<1000000000000xi1>"), "size is invalid"),
        (attribute("dense<[1, 2]> : tensor<1000000000000xi8>"), "does not match"),
        ("%a:4000000000 = \"demo.op\"() : () -> i1".into(), "provided 4000000000"),
        ("%a = vector.to_elements %v : vector<1000000000000xi8>".into(), "no results"),
        (doubling(|n| format!("#a{n}")), "too much text"),
        (doubling(|n| format!("{{key = #a{n}}}")), "too much text"),
        (doubling(|n| format!("tensor<1xi1, #a{n}>")), "too much text"),
    ] {
        let error = parse(&registry, &text).err().unwrap();
        assert!(error.message.contains(complaint), "{error}");
    }
}

#[test]
fn an_upstream_op_that_we_lack_says_how_to_get_generic_form() {
    let error = parse(&registry(), "gpu.barrier").err().unwrap();
    assert_eq!(error.severity, handhold_ir::Severity::Unsupported);
    assert!(error.message.contains("gpu.barrier") && error.help[0].contains("--mlir-print-op-generic"));
}
