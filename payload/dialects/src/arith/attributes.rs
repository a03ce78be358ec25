//! The enumerations and flags of `arith`.

use std::cmp::Ordering;

use handhold_ir::{Type, enum_attr, flags_attr};

flags_attr! {
    pub struct FastMath: "arith.fastmath", "," {
        NONE = 0 => "none", REASSOC = 1 => "reassoc", NNAN = 2 => "nnan", NINF = 4 => "ninf", NSZ = 8 => "nsz",
        ARCP = 16 => "arcp", CONTRACT = 32 => "contract", AFN = 64 => "afn", FAST = 127 => "fast",
    }
}

flags_attr! {
    pub struct Overflow: "arith.overflow", ", " { NONE = 0 => "none", NSW = 1 => "nsw", NUW = 2 => "nuw" }
}

enum_attr! {
    pub enum IntPredicate: i64 {
        Eq => "eq", Ne => "ne", Slt => "slt", Sle => "sle", Sgt => "sgt", Sge => "sge",
        Ult => "ult", Ule => "ule", Ugt => "ugt", Uge => "uge",
    }
}

enum_attr! {
    pub enum FloatPredicate: i64 {
        False => "false", Oeq => "oeq", Ogt => "ogt", Oge => "oge", Olt => "olt", Ole => "ole", One => "one",
        Ord => "ord", Ueq => "ueq", Ugt => "ugt", Uge => "uge", Ult => "ult", Ule => "ule", Une => "une",
        Uno => "uno", True => "true",
    }
}

enum_attr! {
    pub enum RoundingMode: i32 {
        ToNearestEven => "to_nearest_even", Downward => "downward", Upward => "upward",
        TowardZero => "toward_zero", ToNearestAway => "to_nearest_away",
    }
}

enum_attr! {
    /// How an atomic update or a parallel reduction combines two values.
    pub enum AtomicKind: i64 {
        AddF => "addf", AddI => "addi", AndI => "andi", Assign => "assign", MaximumF => "maximumf",
        MaxNumF => "maxnumf", MaxS => "maxs", MaxU => "maxu", MinimumF => "minimumf", MinNumF => "minnumf",
        MinS => "mins", MinU => "minu", MulF => "mulf", MulI => "muli", OrI => "ori", XOrI => "xori",
    }
}

impl IntPredicate {
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle | Self::Sgt | Self::Sge)
    }

    /// Whether it holds of two numbers that compare so, read with its own signedness.
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Slt | Self::Ult => order.is_lt(),
            Self::Sle | Self::Ule => order.is_le(),
            Self::Sgt | Self::Ugt => order.is_gt(),
            Self::Sge | Self::Uge => order.is_ge(),
        }
    }

    /// The predicate that gives the same answer with its operands swapped.
    pub(crate) fn mirrored(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    pub fn inverse(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }
}

impl FloatPredicate {
    /// Whether it holds of two numbers that compare so; `None` is for a NaN.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        use FloatPredicate::*;
        let Some(order) = order else { return self as i64 >= Ueq as i64 };
        match self {
            False | Uno => false,
            True | Ord => true,
            Oeq | Ueq => order.is_eq(),
            One | Une => order.is_ne(),
            Ogt | Ugt => order.is_gt(),
            Oge | Uge => order.is_ge(),
            Olt | Ult => order.is_lt(),
            Ole | Ule => order.is_le(),
        }
    }
}

impl AtomicKind {
    /// Whether it can combine values of the scalar type `ty`.
    pub(crate) fn accepts(self, ty: Type) -> bool {
        use AtomicKind::{AddF, Assign, MaxNumF, MaximumF, MinNumF, MinimumF, MulF};
        match self {
            Assign => true,
            AddF | MulF | MaximumF | MaxNumF | MinimumF | MinNumF => ty.is_float(),
            _ => ty.is_int(),
        }
    }
}
