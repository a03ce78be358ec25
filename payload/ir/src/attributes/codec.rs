//! Typed readings of attributes. A codec says which attributes a field of an op accepts, what Rust value they stand
//! for, and how the op's custom syntax abbreviates them.

use std::marker::PhantomData;

use smallvec::SmallVec;

use crate::affine::{AffineMap, IntegerSet};
use crate::syntax::{Parser, Printer};
use crate::{Attr, AttrKind, Dict, Name, Result, Type};

pub trait AttrCodec {
    type Value;
    type Input<'a>;
    /// What a valid attribute is, for diagnostics.
    const SUMMARY: &'static str;

    fn decode(attr: Attr) -> Option<Self::Value>;

    fn encode(input: Self::Input<'_>) -> Attr;

    fn accepts(attr: Attr) -> bool {
        Self::decode(attr).is_some()
    }

    /// Reads the short form.
    fn parse(parser: &mut Parser) -> Result<Attr> {
        parser.attr()
    }

    /// Whether the short form is next in the input.
    fn starts(parser: &Parser) -> bool {
        parser.at_attr()
    }

    /// Writes the short form.
    fn print(attr: Attr, printer: &mut Printer) {
        printer.attr(attr);
    }
}

/// Reads the short form of `C`, and refuses an attribute of another kind.
pub fn parse_checked<C: AttrCodec>(parser: &mut Parser) -> Result<Attr> {
    let loc = parser.loc();
    let attr = C::parse(parser)?;
    crate::ensure!(C::accepts(attr), loc, "invalid kind of attribute specified: expected {}", C::SUMMARY);
    Ok(attr)
}

/// A codec with its types erased.
#[derive(Clone, Copy, Debug)]
pub struct AttrRule {
    pub summary: &'static str,
    pub accepts: fn(Attr) -> bool,
    pub parse: fn(&mut Parser) -> Result<Attr>,
    pub starts: fn(&Parser) -> bool,
    pub print: fn(Attr, &mut Printer),
}

impl AttrRule {
    pub const fn of<C: AttrCodec>() -> AttrRule {
        AttrRule { summary: C::SUMMARY, accepts: C::accepts, parse: C::parse, starts: C::starts, print: C::print }
    }
}

/// Declares codecs: `Name("summary"): Value, Input = decode, encode;`, with `, starts, parse, print` before the
/// semicolon if there is a short form.
#[macro_export]
macro_rules! codecs {
    ($($(#[$doc:meta])* $name:ident($summary:literal): $value:ty, $input:ty = $decode:expr, $encode:expr
        $(, $starts:expr, $parse:expr, $print:expr)?;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl $crate::attributes::codec::AttrCodec for $name {
            type Value = $value;
            type Input<'a> = $input;
            const SUMMARY: &'static str = $summary;

            fn decode(attr: $crate::Attr) -> Option<$value> {
                let decode: fn($crate::Attr) -> Option<$value> = $decode;
                decode(attr)
            }

            fn encode<'a>(input: Self::Input<'a>) -> $crate::Attr {
                let encode: fn(Self::Input<'a>) -> $crate::Attr = $encode;
                encode(input)
            }
            $(
                fn starts(parser: &$crate::syntax::Parser) -> bool {
                    let starts: fn(&$crate::syntax::Parser) -> bool = $starts;
                    starts(parser)
                }

                fn parse(parser: &mut $crate::syntax::Parser) -> $crate::Result<$crate::Attr> {
                    let parse: fn(&mut $crate::syntax::Parser) -> $crate::Result<$crate::Attr> = $parse;
                    parse(parser)
                }

                fn print(attr: $crate::Attr, printer: &mut $crate::syntax::Printer) {
                    let print: fn($crate::Attr, &mut $crate::syntax::Printer) = $print;
                    print(attr, printer)
                }
            )?
        }
    )*};
}

fn int_of(attr: Attr, ty: Type) -> Option<i64> {
    attr.as_int().filter(|_| attr.ty() == Some(ty))
}

fn ints_of(attr: Attr, ty: Type) -> Option<&'static [i64]> {
    match attr.kind() {
        AttrKind::IntArray { element, values } if *element == ty => Some(values),
        _ => None,
    }
}

fn at_list(parser: &Parser) -> bool {
    parser.at("[")
}

fn at_number(parser: &Parser) -> bool {
    parser.at_number()
}

fn untyped(attr: Attr, printer: &mut Printer) {
    printer.attr_without_type(attr);
}

fn parse_ints(parser: &mut Parser, element: Type) -> Result<Attr> {
    let values = parser.list_in("[", "]", |parser| parser.array_int(element))?;
    Ok(Attr::int_array(element, values))
}

fn print_ints(attr: Attr, printer: &mut Printer) {
    printer.ints(attr.as_int_array().unwrap_or_default());
}

codecs! {
    AnyAttr("any attribute"): Attr, Attr = Some, |attr| attr;
    /// An attribute that has a type, as constants do.
    TypedAttr("typed attribute"): Attr, Attr = |attr| attr.ty().map(|_| attr), |attr| attr;
    Elements("constant vector/tensor attribute"): Attr, Attr = |attr| attr.is_elements().then_some(attr), |attr| attr;
    Unit("unit attribute"): (), () = |attr| attr.is_unit().then_some(()), |()| Attr::unit();
    Bool("bool attribute"): bool, bool = Attr::as_bool, Attr::bool,
        |parser| parser.at("true") || parser.at("false"), |parser| parser.attr(), untyped;
    I32("32-bit signless integer attribute"): i64, i64 =
        |attr| int_of(attr, Type::i32()), |value| Attr::int(value, Type::i32()),
        at_number, |parser| parser.attr_of_type(Type::i32()), untyped;
    I64("64-bit signless integer attribute"): i64, i64 = |attr| int_of(attr, Type::i64()), Attr::i64,
        at_number, |parser| parser.attr_of_type(Type::i64()), untyped;
    IndexAttr("index attribute"): i64, i64 = |attr| int_of(attr, Type::index()), Attr::index,
        at_number, |parser| parser.attr_of_type(Type::index()), untyped;
    Str("string attribute"): &'static str, &'a str = Attr::as_str, Attr::string,
        |parser| parser.at("\""), |parser| parser.attr_of_type(Type::none()), untyped;
    /// The name that a symbol defines: a string, written `@name`.
    SymbolName("string attribute"): &'static str, &'a str = Attr::as_str, Attr::string,
        |parser| parser.at("@"), |parser| Ok(Attr::string(parser.symbol_name()?.as_str())),
        |attr, printer| printer.symbol_name(attr.as_str().unwrap_or_default());
    SymbolRef("symbol reference attribute"): &'static [Name], &'a [Name] =
        Attr::as_symbol_path, |path| Attr::new(AttrKind::SymbolRef(path.into())),
        |parser| parser.at("@"), |parser| parser.attr(), untyped;
    FlatSymbolRef("flat symbol reference attribute"): Name, &'a str = Attr::as_symbol, Attr::symbol,
        |parser| parser.at("@"), |parser| parser.attr(), untyped;
    TypeAttr("any type attribute"): Type, Type = Attr::as_type, Attr::of_type,
        |parser| parser.at_type(), |parser| parser.attr(), untyped;
    FunctionTypeAttr("type attribute of function type"): Type, Type =
        |attr| attr.as_type().filter(|ty| ty.as_function().is_some()), Attr::of_type;
    Array("array attribute"): &'static [Attr], &'a [Attr] = Attr::as_array, |items| Attr::array(items.iter().copied()),
        at_list, |parser| parser.attr(), untyped;
    Dictionary("dictionary of named attribute values"): Dict, Dict = Attr::as_dict, Attr::dict,
        |parser| parser.at("{"), |parser| parser.attr(), untyped;
    /// `array<i64: 1, 2>`, written `[1, 2]`.
    DenseI64("i64 dense array attribute"): &'static [i64], &'a [i64] =
        |attr| ints_of(attr, Type::i64()), Attr::i64_array,
        at_list, |parser| parse_ints(parser, Type::i64()), print_ints;
    DenseI32("i32 dense array attribute"): &'static [i64], &'a [i64] =
        |attr| ints_of(attr, Type::i32()), |values| Attr::int_array(Type::i32(), values.iter().copied()),
        at_list, |parser| parse_ints(parser, Type::i32()), print_ints;
    DenseBool("i1 dense array attribute"): Vec<bool>, &'a [bool] =
        |attr| Some(ints_of(attr, Type::i1())?.iter().map(|&value| value != 0).collect()),
        |values| Attr::int_array(Type::i1(), values.iter().map(|&value| value.into())),
        at_list, |parser| parse_ints(parser, Type::i1()),
        |attr, printer| printer.list_in("[", attr.as_int_array().unwrap_or_default(), "]", |printer, &value| {
            printer.display(value != 0)
        });
    Map("AffineMap attribute"): AffineMap, AffineMap = Attr::as_map, Attr::map;
    Set("IntegerSet attribute"): &'static IntegerSet, IntegerSet = Attr::as_set, Attr::set;
}

/// An array attribute whose items are all of codec `C`.
pub struct ListOf<C>(PhantomData<C>);

impl<C: AttrCodec + 'static> AttrCodec for ListOf<C>
where
    for<'a> C::Input<'a>: Clone,
{
    type Value = SmallVec<[C::Value; 4]>;
    type Input<'a> = &'a [C::Input<'a>];
    const SUMMARY: &'static str = "array attribute with items of the right kind";

    fn decode(attr: Attr) -> Option<Self::Value> {
        let mut values = SmallVec::new();
        attr.as_array()?.iter().try_for_each(|&item| C::decode(item).map(|value| values.push(value)))?;
        Some(values)
    }

    fn accepts(attr: Attr) -> bool {
        attr.as_array().is_some_and(|items| items.iter().all(|&item| C::accepts(item)))
    }

    fn encode(input: Self::Input<'_>) -> Attr {
        Attr::array(input.iter().cloned().map(C::encode))
    }

    fn starts(parser: &Parser) -> bool {
        parser.at("[")
    }
}

/// `[1, 2]`, as an array of integer attributes.
pub type I64List = ListOf<I64>;
pub type I32List = ListOf<I32>;
pub type BoolList = ListOf<Bool>;
pub type StrList = ListOf<Str>;
pub type MapList = ListOf<Map>;
pub type TypeList = ListOf<TypeAttr>;
pub type DictList = ListOf<Dictionary>;

/// An integer, or integers, of codec `C` that are all at least `MIN`.
pub struct AtLeast<C, const MIN: i64>(PhantomData<C>);

impl<C: AttrCodec, const MIN: i64> AttrCodec for AtLeast<C, MIN> {
    type Value = C::Value;
    type Input<'a> = C::Input<'a>;
    const SUMMARY: &'static str = match MIN {
        0 => "integer attribute whose value is non-negative",
        1 => "integer attribute whose value is positive",
        _ => "integer attribute whose value is in range",
    };

    fn decode(attr: Attr) -> Option<C::Value> {
        let scalars = attr.as_array().unwrap_or(std::slice::from_ref(&attr)).iter().filter_map(|item| item.as_int());
        let mut values = scalars.chain(attr.as_int_array().into_iter().flatten().copied());
        C::decode(attr).filter(|_| values.all(|value| value >= MIN))
    }

    fn encode(input: C::Input<'_>) -> Attr {
        C::encode(input)
    }

    fn parse(parser: &mut Parser) -> Result<Attr> {
        C::parse(parser)
    }

    fn starts(parser: &Parser) -> bool {
        C::starts(parser)
    }

    fn print(attr: Attr, printer: &mut Printer) {
        C::print(attr, printer);
    }
}

pub type NonNegative<C> = AtLeast<C, 0>;
pub type Positive<C> = AtLeast<C, 1>;
