//! Files and ops: result names, the generic form, and the choice of a custom form.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::operands::WrittenLoc;
use super::scopes::{Named, Scopes};
use super::{Draft, Operand, Parser, Source};
use crate::builtin::Module;
use crate::op::OPERAND_SEGMENTS;
use crate::syntax::upstream::is_upstream_dialect;
use crate::syntax::{Format, PROPERTIES, default_dialect};
use crate::{
    Arity, Attr, BlockId, Diagnostic, Dict, Ir, Loc, Name, NewOp, Op, OpDef, OpId, Point, Result, Traits, ValueId,
};
use crate::{bail, ensure};

#[derive(Clone, Copy, Default, Debug)]
pub struct ParseOptions {
    /// Accept, in generic form, dialects that neither we nor `mlir-opt` know.
    pub allow_unregistered: bool,
}

/// A [`Parser`] that also reads regions, and knows the values in scope.
pub struct OpParser<'a> {
    pub(super) parser: Parser<'a>,
    pub ir: &'a mut Ir,
    pub(super) scopes: Scopes<'a>,
    pub(super) default_dialect: &'static str,
    /// While skimming: the errors that reading went on after.
    pub(super) recovered: Option<Vec<Diagnostic>>,
    pub(super) skimmed_dialect: &'static str,
    /// Room to put the default dialect before a name.
    full_name: String,
    /// Locations that name an alias which is defined further down.
    late_op_locs: Vec<(OpId, Operand)>,
    pub(super) late_argument_locs: Vec<(ValueId, Operand)>,
}

impl<'a> Deref for OpParser<'a> {
    type Target = Parser<'a>;

    fn deref(&self) -> &Parser<'a> {
        &self.parser
    }
}

impl DerefMut for OpParser<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.parser
    }
}

/// Reads a file into a new module, or gives the module that is all of it. The result is not verified.
pub fn parse(ir: &mut Ir, source: Source, options: &ParseOptions) -> Result<OpId> {
    // Growing the arenas step by step would copy them, and hold both copies for a while.
    ir.reserve(
        (memchr::memchr_iter(b'=', source.text.as_bytes()).count() * OPS_RESERVED_PER_RESULT).min(MOST_OPS_RESERVED),
    );
    OpParser::new(ir, source, options.allow_unregistered).file()
}

/// Implied ops come on top of the written ones, and scripts multiply them.
const OPS_RESERVED_PER_RESULT: usize = 16;
const MOST_OPS_RESERVED: usize = 1 << 21;

const GENERIC_FORM_HELP: &str = "print the file with `--mlir-print-op-generic` in a tool that knows this op: in generic form, any op passes through";

impl<'a> OpParser<'a> {
    pub(super) fn new(ir: &'a mut Ir, source: Source<'a>, allow_unregistered: bool) -> OpParser<'a> {
        let parser = Parser::new(ir.registry(), source, allow_unregistered);
        let (scopes, full_name, late_op_locs, late_argument_locs, recovered) = Default::default();
        OpParser {
            parser,
            ir,
            scopes,
            default_dialect: "builtin",
            full_name,
            late_op_locs,
            late_argument_locs,
            recovered,
            skimmed_dialect: "",
        }
    }

    fn file(mut self) -> Result<OpId> {
        let block = self.ir.create_block();
        while !self.at_end() {
            let outcome = match self.byte(0) {
                b'#' | b'!' => self.alias_definition(),
                b'{' if self.at("{-#") => self.file_metadata(),
                _ => self.operation(block),
            };
            outcome.map_err(|error| match self.at_end() && error.loc == self.loc() {
                true => error.with_help("the text ends here: it may be cut off, or lack a closing bracket"),
                false => error,
            })?;
        }
        self.check_all_defined()?;
        self.check_blocks_defined()?;
        self.resolve_late_locations()?;
        self.ir.external_resources.append(&mut self.parser.external_resources);
        let only = self.ir.first_op(block).filter(|&first| Some(first) == self.ir.last_op(block));
        if let Some(module) = only.filter(|&op| self.ir.is::<Module>(op)) {
            self.ir.detach_op(module);
            return Ok(module);
        }
        let region = self.ir.create_region();
        self.ir.append_block(region, block);
        let module = NewOp { regions: [region][..].into(), ..NewOp::new(Module::def(), self.file) };
        Ok(self.ir.create_op(module))
    }

    fn late_location(&self, alias: Operand) -> Result<Loc> {
        match self.aliases.get(self.name_of(alias)).map(|found| (found.value, found.value.as_loc())) {
            Some((_, Some(loc))) => Ok(loc),
            Some((other, None)) => bail!(self.loc_of(alias), "expected location, but found '{other}'"),
            None => bail!(self.loc_of(alias), "operation location alias was never defined"),
        }
    }

    fn resolve_late_locations(&mut self) -> Result {
        for (op, alias) in std::mem::take(&mut self.late_op_locs) {
            self.ir.set_loc(op, self.late_location(alias)?);
        }
        for (argument, alias) in std::mem::take(&mut self.late_argument_locs) {
            self.ir.set_own_loc(argument, self.late_location(alias)?);
        }
        Ok(())
    }

    /// Reads `%a, %b:2 =`, if it is next.
    pub(super) fn result_names(&mut self) -> Result<SmallVec<[(Operand, u32); 2]>> {
        let mut names = SmallVec::new();
        while if names.is_empty() { self.at("%") } else { self.eat(",") } {
            let name = self.value_name()?;
            let count = self.parser.after(":", Parser::unsigned)?.unwrap_or(1);
            ensure!(count > 0, self.loc_of(name), "expected named operation to have at least 1 result");
            names.push((name, count));
        }
        if !names.is_empty() {
            self.expect("=")?;
        }
        Ok(names)
    }

    /// Reads one op and puts it at the end of `block`.
    pub fn operation(&mut self, block: BlockId) -> Result {
        if self.recovered.is_none() || self.at_end() {
            return self.strict_operation(block);
        }
        self.recovering_operation(block);
        Ok(())
    }

    pub(super) fn strict_operation(&mut self, block: BlockId) -> Result {
        let start = self.loc();
        let names = self.result_names()?;
        let mut new = if self.at("\"") { self.generic_op()? } else { self.custom_op()? };
        let written = self.trailing_location()?;
        if let Some(WrittenLoc::Known(loc)) = written {
            new.loc = loc;
        }
        let (defined, bound) = (new.result_types.len(), names.iter().map(|&(_, count)| count as usize).sum::<usize>());
        ensure!(bound == 0 || defined > 0, start, "cannot name an operation with no results");
        ensure!(
            bound == 0 || bound == defined,
            start,
            "operation defines {defined} results but was provided {bound} to bind"
        );
        let op = self.ir.create_op(new);
        self.ir.move_op(op, Point::End(block));
        if let Some(WrittenLoc::Later(alias)) = written {
            self.late_op_locs.push((op, alias));
        }
        self.define_results(op, &names)
    }

    pub(super) fn define_results(&mut self, op: OpId, names: &[(Operand, u32)]) -> Result {
        let mut first = 0;
        for &(name, count) in names {
            let value = self.ir.results(op)[first as usize];
            self.define(name, if count == 1 { Named::One(value) } else { Named::Results { op, first, count } })?;
            first += count;
        }
        Ok(())
    }

    /// Whether `name` may be an op that `mlir-opt` has and we lack.
    fn is_lacking(&self, name: &str) -> bool {
        let dialect = name.split_once('.').map_or("", |(dialect, _)| dialect);
        self.registry.lacks_op(name) || is_upstream_dialect(dialect) && !self.registry.has_dialect(dialect)
    }

    pub(super) fn custom_def(&mut self, word: &str) -> Option<&'static OpDef> {
        if word.bytes().any(|byte| byte == b'.') {
            return self.parser.registry.op(word);
        }
        self.full_name.clear();
        self.full_name.extend([self.default_dialect, ".", word]);
        self.parser.registry.op(&self.full_name)
    }

    fn custom_op(&mut self) -> Result<NewOp> {
        let (loc, word) = (self.loc(), self.peek_keyword());
        if word.is_empty() {
            return Err(self.expected("operation name in quotes"));
        }
        self.advance(word.len());
        let Some(def) = self.custom_def(word) else {
            let error = match self.is_lacking(word) {
                true => Diagnostic::unsupported(loc, format_args!("the custom syntax of the op `{word}`")),
                false => Diagnostic::error(loc, format!("custom op '{word}' is unknown")).with_code("unknown-op-name"),
            };
            return Err(error.with_help(GENERIC_FORM_HELP));
        };
        let Some(format) = Format::of(def) else { bail!(loc, "custom op '{word}' has no custom assembly form") };
        let mut draft = Draft::new(def, loc);
        for slot in format.defaults.iter().filter(|slot| slot.field.arity == Arity::One) {
            draft.state.attrs.extend(slot.default.map(|value| (slot.key, value)));
        }
        let outer = std::mem::replace(&mut self.default_dialect, default_dialect(def));
        self.elements(&format.elements, &mut draft)?;
        self.default_dialect = outer;
        draft.finish(self)
    }

    fn generic_def(&mut self) -> Result<&'static OpDef> {
        let (loc, bytes) = (self.loc(), self.string()?);
        let name = String::from_utf8_lossy(&bytes);
        if let Some(def) = self.registry.op(&name) {
            return Ok(def);
        }
        ensure!(!name.is_empty(), loc, "empty operation name is invalid");
        ensure!(!name.contains('\0'), loc, "null character not allowed in operation name");
        let def = OpDef::unregistered(&name);
        let dialect = def.dialect();
        match () {
            () if self.is_lacking(&name) => Ok(def),
            () if self.registry.has_dialect(dialect) && name.contains('.') => bail!(
                loc,
                "unregistered operation '{name}' found in dialect ('{dialect}') that does not allow unknown operations"
            ),
            () if self.allow_unregistered => Ok(def),
            () => Err(Diagnostic::error(loc, format!("operation '{name}' being parsed with an unregistered dialect"))
                .with_help("pass --allow-unregistered-dialect to keep it as it is")),
        }
    }

    fn generic_op(&mut self) -> Result<NewOp> {
        let loc = self.loc();
        let mut new = NewOp::new(self.generic_def()?, loc);
        let operands = self.operands_in("(", ")")?;
        if self.at("[") {
            let may_branch = new.def.traits.intersects(Traits::TERMINATOR | Traits::UNREGISTERED);
            ensure!(may_branch, self.loc(), "successors in non-terminator");
            new.successors = self.enclosed("[", "]", |parser| parser.list(OpParser::successor))?;
        }
        let properties = self.at("<").then(|| self.parser.enclosed("<", ">", Parser::attr)).transpose()?;
        if self.at("(") {
            new.regions = self.enclosed("(", ")", |parser| parser.list(|parser| parser.region(&[])))?.into();
        }
        if new.def.is_registered()
            && properties.is_some_and(|all| !self.registry.has_dialect(new.def.dialect()) && !covers(new.def, all))
        {
            new.def = OpDef::unregistered(new.def.name);
        }
        new.attrs = with_properties(new.def, self.optional_dict()?, properties, loc)?;
        self.expect(":")?;
        let loc = self.loc();
        let (inputs, results) = match self.at("(") {
            true => self.signature()?,
            false => match self.ty()?.as_function() {
                Some((inputs, results)) => (inputs.to_vec(), results.to_vec()),
                None => bail!(loc, "expected function type"),
            },
        };
        ensure!(
            inputs.len() == operands.len(),
            loc,
            "expected {} operand types but had {}",
            operands.len(),
            inputs.len()
        );
        for (operand, ty) in operands.into_iter().zip(inputs) {
            new.operands.push(self.resolve(operand, ty)?);
        }
        new.result_types = results.into();
        Ok(new)
    }
}

/// Whether `def` declares each of the properties, and accepts its value.
fn covers(def: &OpDef, properties: Attr) -> bool {
    let is_accepted = |&(name, value): &(Name, Attr)| {
        def.fields.iter().find(|field| field.key == name.as_str()).map_or(
            def.is_inherent(&name),
            |field| matches!(field.kind, crate::FieldKind::Attr { rule, .. } if (rule.accepts)(value)),
        )
    };
    properties.as_dict().is_some_and(|all| all.entries().iter().all(is_accepted))
}

/// The attributes of an op in generic form, with its properties and the defaults that it stores.
fn with_properties(def: &OpDef, attrs: Dict, properties: Option<Attr>, loc: Loc) -> Result<Dict> {
    if !def.is_registered() {
        return Ok(properties.map_or(attrs, |properties| attrs.with(PROPERTIES, properties)));
    }
    let Some(properties) = properties.map_or(Some(Dict::EMPTY), Attr::as_dict) else {
        bail!(loc, "invalid properties for op {}: expected a dictionary", def.name);
    };
    let modern = |&(name, value): &(Name, Attr)| match name.as_str() {
        "operand_segment_sizes" if def.has_segments(false) => (Name::new(OPERAND_SEGMENTS), value),
        _ => (name, value),
    };
    let stored = def.fields.iter().filter(|field| field.arity == Arity::One);
    let defaults = stored.filter_map(|field| field.default_attr().map(|value| (Name::new(field.key), value)));
    let inherent = properties.entries().iter().map(modern).filter(|(name, _)| def.is_inherent(name));
    Ok(defaults.chain(attrs.entries().iter().map(modern)).chain(inherent).collect())
}
