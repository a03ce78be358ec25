//! Regions and blocks, and the names of the values and blocks in them.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::operands::WrittenLoc;
use super::{Argument, Draft, OpParser, Operand};
use crate::{BlockId, Blocks, Diagnostic, FieldKind, OpId, OpState, Point, RegionId, Result, Traits, Type, ValueId};
use crate::{Name, TypeKind, bail, ensure};

/// What `%name` stands for.
#[derive(Clone, Copy)]
pub(super) enum Named {
    One(ValueId),
    Results { op: OpId, first: u32, count: u32 },
}

struct Definition<'a> {
    name: &'a str,
    hash: u32,
    named: Named,
}

fn hash_of(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

/// The table takes its tags from the top of a hash, and its positions from the bottom.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    /// Oldest first, so that a region can take its own away.
    defined: Vec<Definition<'a>>,
    /// Positions in `defined`, by name.
    positions: HashTable<u32>,
    /// Placeholders for values that were used before their definition, with the first such use.
    awaited: FxHashMap<(&'a str, u32), (ValueId, Operand)>,
    /// The blocks of the innermost region, each with its first use if it is not defined yet.
    blocks: FxHashMap<&'a str, (BlockId, Option<Operand>)>,
}

/// The names that were known at some point.
pub(super) struct Checkpoint<'a>(usize, FxHashMap<&'a str, (BlockId, Option<Operand>)>);

impl<'a> Scopes<'a> {
    pub(super) fn checkpoint(&self) -> Checkpoint<'a> {
        Checkpoint(self.defined.len(), self.blocks.clone())
    }

    pub(super) fn restore(&mut self, Checkpoint(values, blocks): Checkpoint<'a>) {
        self.forget_from(values);
        self.blocks = blocks;
    }

    fn find(&self, name: &str) -> Option<Named> {
        let position = self.positions.find(widened(hash_of(name)), |&at| self.defined[at as usize].name == name)?;
        Some(self.defined[*position as usize].named)
    }

    /// Returns false if the name is taken.
    fn add(&mut self, name: &'a str, named: Named) -> bool {
        let (hash, defined) = (hash_of(name), &self.defined);
        let rehash = |&at: &u32| widened(defined[at as usize].hash);
        let Entry::Vacant(free) = self.positions.entry(widened(hash), |&at| defined[at as usize].name == name, rehash)
        else {
            return false;
        };
        free.insert(defined.len() as u32);
        self.defined.push(Definition { name, hash, named });
        true
    }

    /// Takes away all but the first `kept` names.
    fn forget_from(&mut self, kept: usize) {
        // Clearing costs as much as the table is large, whatever it holds.
        if kept == 0 && self.positions.len() >= self.positions.capacity() / 16 {
            self.positions.clear();
            self.defined.clear();
        }
        for (definition, position) in self.defined.drain(kept..).zip(kept as u32..) {
            self.positions
                .find_entry(widened(definition.hash), |&at| at == position)
                .into_iter()
                .for_each(|entry| _ = entry.remove());
        }
    }
}

fn earliest(uses: impl Iterator<Item = Operand>) -> Option<Operand> {
    uses.min_by_key(|operand| (operand.line, operand.column))
}

impl OpParser<'_> {
    fn value_of(&self, named: Named, result: u32) -> Option<ValueId> {
        match named {
            Named::One(value) => (result == 0).then_some(value),
            Named::Results { op, first, count } => {
                (result < count).then(|| self.ir.results(op)[(first + result) as usize])
            }
        }
    }

    pub(super) fn lookup(&self, operand: Operand) -> Option<ValueId> {
        self.value_of(self.scopes.find(self.name_of(operand))?, operand.result)
    }

    /// The value that `operand` names, which must be of type `ty`. It may be defined later.
    pub fn resolve(&mut self, operand: Operand, ty: Type) -> Result<ValueId> {
        let (name, loc) = (self.name_of(operand), self.loc_of(operand));
        let value = match self.scopes.find(name) {
            Some(named) => self.value_of(named, operand.result),
            None if self.recovered.is_some() => bail!(loc, "use of undeclared SSA value name"),
            None => {
                let awaited = self.scopes.awaited.entry((name, operand.result));
                Some(awaited.or_insert_with(|| (self.ir.create_placeholder(ty, loc), operand)).0)
            }
        };
        let Some(value) = value else { bail!(loc, "reference to invalid result number") };
        if self.recovered.is_some() && self.ir.ty(value) == Type::none() {
            // The result of an op that was skimmed has the type that its first use gives it.
            self.ir.set_type(value, ty);
        }
        let known = self.ir.ty(value);
        if known != ty {
            let message = format!("use of value '{name}' expects different type than prior uses: '{ty}' vs '{known}'");
            return Err(Diagnostic::error(loc, message).with_note(self.ir.value_loc(value), "prior use here"));
        }
        Ok(value)
    }

    pub(super) fn define(&mut self, operand: Operand, named: Named) -> Result {
        let (name, loc) = (self.name_of(operand), self.loc_of(operand));
        ensure!(self.scopes.add(name, named), loc, "redefinition of SSA value '{name}'");
        self.remember_handle_names(name, named);
        let mut result = 0;
        while let Some(value) = self.value_of(named, result).filter(|_| !self.scopes.awaited.is_empty()) {
            if let Some((placeholder, _)) = self.scopes.awaited.remove(&(name, result)) {
                let (ty, used) = (self.ir.ty(value), self.ir.ty(placeholder));
                if ty != used {
                    let error =
                        Diagnostic::error(loc, format!("definition of SSA value '{name}#{result}' has type '{ty}'"));
                    return Err(error.with_note(
                        self.ir.value_loc(placeholder),
                        format!("previously used here with type '{used}'"),
                    ));
                }
                self.ir.replace_uses(placeholder, value);
            }
            result += 1;
        }
        Ok(())
    }

    /// Diagnostics about handles call them by their names in the text. Only values of dialects' types can be handles.
    fn remember_handle_names(&mut self, name: &str, named: Named) {
        let mut result = 0;
        while let Some(value) = self.value_of(named, result) {
            if matches!(self.ir.ty(value).kind(), TypeKind::Dialect { .. } | TypeKind::Opaque(_) | TypeKind::None) {
                let name =
                    if let Named::One(_) = named { Name::new(name) } else { Name::new(&format!("{name}#{result}")) };
                self.ir.set_source_name(value, name);
            }
            result += 1;
        }
    }

    /// Fails if a value was used and never defined.
    pub(super) fn check_all_defined(&self) -> Result {
        match earliest(self.scopes.awaited.values().map(|&(_, first_use)| first_use)) {
            Some(operand) => bail!(self.loc_of(operand), "use of undeclared SSA value name"),
            None => Ok(()),
        }
    }

    pub(super) fn check_blocks_defined(&self) -> Result {
        match earliest(self.scopes.blocks.values().filter_map(|&(_, first_use)| first_use)) {
            Some(label) => bail!(self.loc_of(label), "reference to an undefined block"),
            None => Ok(()),
        }
    }

    /// Reads `^name`.
    pub fn successor(&mut self) -> Result<BlockId> {
        let label = self.prefixed_name(b'^', "block name")?;
        let name = self.name_of(label);
        Ok(self.scopes.blocks.entry(name).or_insert_with(|| (self.ir.create_block(), Some(label))).0)
    }

    fn add_argument(&mut self, block: BlockId, argument: &Argument) -> Result {
        let loc = match argument.loc {
            Some(WrittenLoc::Known(loc)) => loc,
            _ => self.loc_of(argument.name),
        };
        let value = self.ir.add_argument(block, argument.ty, loc);
        if let Some(WrittenLoc::Later(alias)) = argument.loc {
            self.late_argument_locs.push((value, alias));
        }
        self.define(argument.name, Named::One(value))
    }

    /// Reads `^name(arguments):`.
    fn label(&mut self) -> Result<BlockId> {
        let (loc, name) = (self.loc(), self.peek_prefixed()?);
        let block = self.successor()?;
        let first_use = self.scopes.blocks.insert(name, (block, None)).and_then(|(_, first_use)| first_use);
        ensure!(first_use.is_some(), loc, "redefinition of block '{name}'");
        if self.at("(") {
            self.list_in("(", ")", |parser| {
                parser.argument().and_then(|argument| parser.add_argument(block, &argument))
            })?;
        }
        self.expect(":")?;
        Ok(block)
    }

    /// Reads `{ … }`. If there are `arguments`, they are those of its entry block.
    pub fn region(&mut self, arguments: &[Argument]) -> Result<RegionId> {
        self.expect("{")?;
        let depth = self.depth + 1;
        self.reach_depth(depth)?;
        self.depth = depth;
        let outer = (self.scopes.defined.len(), std::mem::take(&mut self.scopes.blocks));
        let region = self.ir.create_region();
        crate::recurse(|| self.blocks(region, arguments))?;
        self.check_blocks_defined()?;
        self.depth -= 1;
        self.scopes.blocks = outer.1;
        self.scopes.forget_from(outer.0);
        Ok(region)
    }

    fn blocks(&mut self, region: RegionId, arguments: &[Argument]) -> Result {
        let mut current = None;
        if !arguments.is_empty() || !(self.at("^") || self.at("}")) {
            ensure!(!self.at("^"), self.loc(), "invalid block name in region with named arguments");
            for &Argument { name, .. } in arguments {
                let (loc, name) = (self.loc_of(name), self.name_of(name));
                let is_free = !self.scopes.awaited.contains_key(&(name, 0)) && self.scopes.find(name).is_none();
                ensure!(is_free, loc, "region entry argument '{name}' is already in use");
            }
            let entry = self.ensure_block(region);
            arguments.iter().try_for_each(|argument| self.add_argument(entry, argument))?;
            current = Some(entry);
        }
        while !self.eat("}") {
            match current.filter(|_| !self.at("^")) {
                Some(block) => self.operation(block)?,
                None => {
                    let block = self.label()?;
                    self.ir.append_block(region, block);
                    current = Some(block);
                }
            }
        }
        Ok(())
    }

    /// The last block of `region`, which gets one if it has none.
    pub fn ensure_block(&mut self, region: RegionId) -> BlockId {
        self.ir.blocks(region).last().copied().unwrap_or_else(|| {
            let block = self.ir.create_block();
            self.ir.append_block(region, block);
            block
        })
    }

    /// Ends `region` with the terminator that the op declares, unless it has a terminator or the op declares none.
    pub fn ensure_terminator(&mut self, region: RegionId, draft: &Draft) -> Result {
        let Some(def) = draft.state.def.terminator.and_then(|name| self.registry.op(name)) else { return Ok(()) };
        let block = self.ensure_block(region);
        if !self.ir.last_op(block).is_some_and(|last| self.ir.has(last, Traits::TERMINATOR)) {
            let new = OpState::new(def, draft.loc()).finish(self.ir)?;
            if def.fields.iter().any(|field| matches!(field.kind, FieldKind::Region(Blocks::One))) {
                new.regions.iter().for_each(|&inner| _ = self.ensure_block(inner));
            }
            let terminator = self.ir.create_op(new);
            self.ir.move_op(terminator, Point::End(block));
        }
        Ok(())
    }
}
