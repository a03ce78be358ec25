//! The `ops!` macro.

/// Declares ops: for each a definition, a typed view and a builder, and `OPS`, the list that a dialect registers.
///
/// ```
/// use handhold_ir::attributes::codec::I64;
/// use handhold_ir::{ANY, Traits, ops};
///
/// ops! {
///     /// Ops that differ in name alone share a declaration; brackets hold what is particular to one.
///     Add = "demo.add" [.traits(Traits::COMMUTATIVE)], Sub = "demo.sub" {
///         lhs: operand(ANY.same_as("result")),
///         rhs: operand(ANY.same_as("result")),
///         bit_width as "bitWidth": optional_attr(I64),
///         result: result(ANY),
///     } [.traits(Traits::PURE).format(" $lhs, $rhs attrs : type($result)")]
/// }
/// ```
///
/// `ir.cast::<Add>(op)` gives the view, whose `.0` is the ID. It reads each field (`add.lhs(ir)`), and
/// `Add::build().lhs(a).rhs(b).result(ty).create(rewriter)` makes one; result types that follow from the rules may be
/// left out. `add.edit(ir)` is a builder that starts from the op's fields, and ends in `create` or, to change the op in
/// place, `update`. The second brackets hold calls on the [`OpDef`](crate::OpDef).
///
/// | Field | Reads as | Built from |
/// |---|---|---|
/// | `operand(rule)`, `optional_operand(rule)`, `operands(rule)` | `ValueId`, `Option`, slice | the same |
/// | `result(rule)`, `optional_result(rule)`, `results(rule)` | `ValueId`, `Option`, slice | types |
/// | `attr(Codec)`, `optional_attr(Codec)` | the codec's value, `Option` | its input, or an `Option` of that |
/// | `default_attr(Codec, input)`, `implied_attr(Codec, input)` | the value; only the first stores its default | its input |
/// | `flag()` | `bool` | `bool` |
/// | `region(blocks)`, `regions(blocks)` | `RegionId`, slice | made empty; detached regions |
/// | `block()`, a region of one block | `BlockId` | made with no block |
/// | `successor()`, `successors()` | `BlockId`, slice | the same |
#[macro_export]
macro_rules! ops {
    ($($($(#[$doc:meta])* $view:ident = $name:literal $([$($own:tt)*])?),+ { $($fields:tt)* } [$($shared:tt)*])*) => {
        $($crate::__op_family! { { $($fields)* } [$($shared)*] $([$(#[$doc])* $view $name [$($($own)*)?]])+ })*

        /// The ops of this module, for a dialect to register.
        pub const OPS: &[fn() -> &'static $crate::OpDef] = &[$($(<$view as $crate::Op>::def),+),*];
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __op_family {
    ($fields:tt $shared:tt $([$(#[$doc:meta])* $view:ident $name:literal $own:tt])+) => {
        $($crate::__op! { $(#[$doc])* $view $name $fields $shared $own })+
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __op {
    (
        $(#[$doc:meta])* $view:ident $name:literal
        { $($field:ident $(as $key:literal)?: $kind:ident $arguments:tt),* $(,)? } [$($shared:tt)*] [$($own:tt)*]
    ) => {
        #[doc = concat!("`", $name, "`.")]
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub struct $view(pub $crate::OpId);

        // No one op's code uses every accessor, and fields keep the names that MLIR gives them.
        #[allow(unused, non_camel_case_types, clippy::wrong_self_convention, clippy::should_implement_trait)]
        const _: () = {
            enum FieldIndex { $($field),* }
            const FIELDS: &[$crate::Field] = &$crate::Field::linked([$({
                let (arity, kind) = $crate::__field!($kind $arguments);
                $crate::Field { name: stringify!($field), key: [$($key,)? stringify!($field)][0], arity, kind, ordinal: 0, source: None }
            }),*]);
            static DEF: $crate::OpDef = $crate::OpDef::new($name, FIELDS) $($shared)* $($own)*;

            pub struct OpBuilder(pub $crate::OpState, Option<$crate::OpId>);

            impl $crate::Op for $view {
                #[inline]
                fn def() -> &'static $crate::OpDef { &DEF }
                #[inline]
                fn from_id(op: $crate::OpId) -> Self { $view(op) }
            }

            impl From<$view> for $crate::OpId {
                #[inline]
                fn from(view: $view) -> Self { view.0 }
            }

            impl $view {
                #[inline]
                pub fn build() -> OpBuilder { OpBuilder($crate::OpState::new(&DEF, $crate::Loc::UNKNOWN), None) }
                #[inline]
                pub fn edit(self, ir: &$crate::Ir) -> OpBuilder { OpBuilder($crate::OpState::of(ir, self.0), Some(self.0)) }
                $($crate::__getter! { $field (FieldIndex::$field as usize) $kind $arguments })*
            }

            impl OpBuilder {
                #[inline]
                pub fn create(mut self, rewriter: &mut $crate::Rewriter) -> $view {
                    $view(self.0.create(rewriter).expect("a builder is given every type that cannot be inferred"))
                }
                #[inline]
                pub fn update(mut self, ir: &mut $crate::Ir) {
                    let op = self.1.expect("`update` ends a builder that `edit` began");
                    self.0.update(ir, op).expect("an edited op keeps its result types")
                }
                $($crate::__setter! { $field (FieldIndex::$field as usize) $kind $arguments })*
            }
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __field {
    (@attr $arity:ident $codec:ty $(, $default:expr)?) => {{
        let default: Option<fn() -> $crate::Attr> =
            [$(Some((|| <$codec as $crate::attributes::codec::AttrCodec>::encode($default)) as fn() -> _),)? None][0];
        let rule = $crate::attributes::codec::AttrRule::of::<$codec>();
        ($crate::Arity::$arity, $crate::FieldKind::Attr { rule, default })
    }};
    (operand($rule:expr)) => { ($crate::Arity::One, $crate::FieldKind::Operand($rule)) };
    (optional_operand($rule:expr)) => { ($crate::Arity::Optional, $crate::FieldKind::Operand($rule)) };
    (operands($rule:expr)) => { ($crate::Arity::Many, $crate::FieldKind::Operand($rule)) };
    (result($rule:expr)) => { ($crate::Arity::One, $crate::FieldKind::Result($rule)) };
    (optional_result($rule:expr)) => { ($crate::Arity::Optional, $crate::FieldKind::Result($rule)) };
    (results($rule:expr)) => { ($crate::Arity::Many, $crate::FieldKind::Result($rule)) };
    (attr($codec:ty)) => { $crate::__field!(@attr One $codec) };
    (optional_attr($codec:ty)) => { $crate::__field!(@attr Optional $codec) };
    (default_attr($codec:ty, $default:expr)) => { $crate::__field!(@attr One $codec, $default) };
    (implied_attr($codec:ty, $default:expr)) => { $crate::__field!(@attr Optional $codec, $default) };
    (flag()) => { $crate::__field!(@attr Optional $crate::attributes::codec::Unit) };
    (region($blocks:expr)) => { ($crate::Arity::One, $crate::FieldKind::Region($blocks)) };
    (regions($blocks:expr)) => { ($crate::Arity::Many, $crate::FieldKind::Region($blocks)) };
    (block()) => { ($crate::Arity::One, $crate::FieldKind::Region($crate::Blocks::One)) };
    (successor()) => { ($crate::Arity::One, $crate::FieldKind::Successor) };
    (successors()) => { ($crate::Arity::Many, $crate::FieldKind::Successor) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __getter {
    (@part $field:ident $index:tt -> $ty:ty, |$ir:ident, $op:ident, $ordinal:ident| $read:expr) => {
        #[inline]
        pub fn $field(self, $ir: &$crate::Ir) -> $ty {
            let ($op, $ordinal) = (self.0, const { FIELDS[$index].ordinal });
            $read
        }
    };
    ($field:ident $index:tt operand $_:tt) => {
        $crate::__getter! { @part $field $index -> $crate::ValueId, |ir, op, n| ir.operand_group(op, n)[0] }
    };
    ($field:ident $index:tt optional_operand $_:tt) => {
        $crate::__getter! { @part $field $index -> Option<$crate::ValueId>, |ir, op, n| ir.operand_group(op, n).first().copied() }
    };
    ($field:ident $index:tt operands $_:tt) => {
        $crate::__getter! { @part $field $index -> &[$crate::ValueId], |ir, op, n| ir.operand_group(op, n) }
    };
    ($field:ident $index:tt result $_:tt) => {
        $crate::__getter! { @part $field $index -> $crate::ValueId, |ir, op, n| ir.result_group(op, n)[0] }
    };
    ($field:ident $index:tt optional_result $_:tt) => {
        $crate::__getter! { @part $field $index -> Option<$crate::ValueId>, |ir, op, n| ir.result_group(op, n).first().copied() }
    };
    ($field:ident $index:tt results $_:tt) => {
        $crate::__getter! { @part $field $index -> &[$crate::ValueId], |ir, op, n| ir.result_group(op, n) }
    };
    ($field:ident $index:tt region $_:tt) => {
        $crate::__getter! { @part $field $index -> $crate::RegionId, |ir, op, n| ir.regions(op)[n] }
    };
    ($field:ident $index:tt regions $_:tt) => {
        $crate::__getter! { @part $field $index -> &[$crate::RegionId], |ir, op, n| &ir.regions(op)[n..] }
    };
    ($field:ident $index:tt block $_:tt) => {
        $crate::__getter! { @part $field $index -> $crate::BlockId, |ir, op, n| ir.blocks(ir.regions(op)[n])[0] }
    };
    ($field:ident $index:tt successor $_:tt) => {
        $crate::__getter! { @part $field $index -> $crate::BlockId, |ir, op, n| ir.successors(op)[n] }
    };
    ($field:ident $index:tt successors $_:tt) => {
        $crate::__getter! { @part $field $index -> &[$crate::BlockId], |ir, op, n| &ir.successors(op)[n..] }
    };
    ($field:ident $index:tt flag $_:tt) => {
        $crate::__getter! { @part $field $index -> bool, |ir, op, _n| ir.attrs(op).get_named(DEF.key($index).name).is_some() }
    };
    ($field:ident $index:tt optional_attr($codec:ty)) => {
        #[inline]
        pub fn $field(self, ir: &$crate::Ir) -> Option<<$codec as $crate::attributes::codec::AttrCodec>::Value> {
            ir.attrs(self.0).get_named(DEF.key($index).name).and_then(<$codec as $crate::attributes::codec::AttrCodec>::decode)
        }
    };
    ($field:ident $index:tt $always_there:ident($codec:ty $(, $default:expr)?)) => {
        #[inline]
        pub fn $field(self, ir: &$crate::Ir) -> <$codec as $crate::attributes::codec::AttrCodec>::Value {
            let key = DEF.key($index);
            let attr = ir.attrs(self.0).get_named(key.name).or(key.default);
            attr.and_then(<$codec as $crate::attributes::codec::AttrCodec>::decode).expect("fields are verified first")
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __setter {
    (@part $field:ident($input:ident: $ty:ty), |$state:ident| $set:expr) => {
        #[inline]
        pub fn $field(mut self, $input: $ty) -> Self {
            let $state = &mut self.0;
            $set;
            self
        }
    };
    ($field:ident $index:tt operand $_:tt) => {
        $crate::__setter! { @part $field(value: $crate::ValueId), |state| state.set_operands($index, &[value]) }
    };
    ($field:ident $index:tt optional_operand $_:tt) => {
        $crate::__setter! { @part $field(value: Option<$crate::ValueId>), |state| state.set_operands($index, value.as_slice()) }
    };
    ($field:ident $index:tt operands $_:tt) => {
        $crate::__setter! { @part $field(values: &[$crate::ValueId]), |state| state.set_operands($index, values) }
    };
    ($field:ident $index:tt result $_:tt) => {
        $crate::__setter! { @part $field(ty: $crate::Type), |state| state.set_result_types($index, &[ty]) }
    };
    ($field:ident $index:tt optional_result $_:tt) => {
        $crate::__setter! { @part $field(ty: Option<$crate::Type>), |state| state.set_result_types($index, ty.as_slice()) }
    };
    ($field:ident $index:tt results $_:tt) => {
        $crate::__setter! { @part $field(types: &[$crate::Type]), |state| state.set_result_types($index, types) }
    };
    ($field:ident $index:tt region $_:tt) => {};
    ($field:ident $index:tt block $_:tt) => {};
    ($field:ident $index:tt regions $_:tt) => {
        /// All of the op's regions, those of earlier fields included.
        #[inline]
        pub fn $field(mut self, regions: &[$crate::RegionId]) -> Self {
            self.0.regions = regions.into();
            self
        }
    };
    ($field:ident $index:tt successor $_:tt) => {
        $crate::__setter! { @part $field(block: $crate::BlockId), |state| state.set_successors($index, &[block]) }
    };
    ($field:ident $index:tt successors $_:tt) => {
        $crate::__setter! { @part $field(blocks: &[$crate::BlockId]), |state| state.set_successors($index, blocks) }
    };
    ($field:ident $index:tt flag $_:tt) => {
        $crate::__setter! { @part $field(on: bool), |state| state.set_field_attr($index, on.then($crate::Attr::unit)) }
    };
    ($field:ident $index:tt optional_attr($codec:ty)) => {
        $crate::__setter! {
            @part $field(input: Option<<$codec as $crate::attributes::codec::AttrCodec>::Input<'_>>),
            |state| state.set_field_attr($index, input.map(<$codec as $crate::attributes::codec::AttrCodec>::encode))
        }
    };
    ($field:ident $index:tt $always_there:ident($codec:ty $(, $default:expr)?)) => {
        $crate::__setter! {
            @part $field(input: <$codec as $crate::attributes::codec::AttrCodec>::Input<'_>),
            |state| state.set_field_attr($index, Some(<$codec as $crate::attributes::codec::AttrCodec>::encode(input)))
        }
    };
}
