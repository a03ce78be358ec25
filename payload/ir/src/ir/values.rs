//! How values are stored. Nothing here is journaled.

use slotmap::{Key, KeyData};

use super::{Ir, List, UseId, ValueDef, ValueId};
use crate::{Loc, Type};

#[repr(Rust, packed(4))]
pub(super) struct ValueData {
    pub(super) ty: Type,
    pub(super) first_use: Option<UseId>,
    pub(super) erased: bool,
    /// With `owner` and `index`, a [`ValueDef`] in less room.
    role: Role,
    owner: KeyData,
    index: u32,
    /// Where its location is in the pool, if it `has_loc`. A result has its op's instead.
    loc: u32,
    has_loc: bool,
}

#[derive(Clone, Copy)]
enum Role {
    Result,
    Argument,
    Missing,
}

impl ValueData {
    pub(super) fn new(ty: Type, def: ValueDef) -> ValueData {
        let (role, owner, index) = pack(def);
        ValueData { ty, first_use: None, erased: false, role, owner, index, loc: 0, has_loc: false }
    }

    pub(super) fn def(&self) -> ValueDef {
        match self.role {
            Role::Result => ValueDef::Result(self.owner.into(), self.index as usize),
            Role::Argument => ValueDef::Argument(self.owner.into(), self.index as usize),
            Role::Missing => ValueDef::Missing,
        }
    }

    pub(super) fn set_def(&mut self, def: ValueDef) {
        (self.role, self.owner, self.index) = pack(def);
    }

    fn locs(&self) -> List {
        List { start: self.loc, len: self.has_loc.into() }
    }
}

fn pack(def: ValueDef) -> (Role, KeyData, u32) {
    match def {
        ValueDef::Result(op, index) => (Role::Result, op.data(), index as u32),
        ValueDef::Argument(block, index) => (Role::Argument, block.data(), index as u32),
        ValueDef::Missing => (Role::Missing, KeyData::default(), 0),
    }
}

impl Ir {
    /// A value that nothing defines yet.
    pub(super) fn create_value(&mut self, ty: Type, loc: Loc) -> ValueId {
        let value = self.values.insert(ValueData::new(ty, ValueDef::Missing));
        self.set_own_loc(value, loc);
        value
    }

    pub(super) fn free_value(&mut self, value: ValueId) {
        if let Some(data) = self.values.remove(value) {
            self.value_locs.free(data.locs());
        }
    }

    pub(super) fn own_loc(&self, value: ValueId) -> Loc {
        self.value_locs[self.values[value].locs()].first().copied().unwrap_or(Loc::UNKNOWN)
    }

    /// Only for a value that is newer than any transaction, so that a rollback removes it whole.
    pub(crate) fn set_own_loc(&mut self, value: ValueId, loc: Loc) {
        let data = &mut self.values[value];
        self.value_locs.free(data.locs());
        data.has_loc = loc != Loc::UNKNOWN;
        if data.has_loc {
            data.loc = self.value_locs.store(&[loc]).start;
        }
    }
}
