//! Rust enums and flag sets that are their own attribute codecs.

use crate::syntax::{Parser, Printer};
use crate::{Attr, Result, bail};

/// The keyword and value of each case.
pub type Cases = &'static [(&'static str, i64)];

/// Reads one case, bare or quoted.
pub fn parse_case(parser: &mut Parser, cases: Cases) -> Result<i64> {
    let loc = parser.loc();
    let word = parser.keyword_or_string()?;
    match cases.iter().find(|(keyword, _)| *keyword == word.as_str()) {
        Some(&(_, value)) => Ok(value),
        None => bail!(loc, "expected one of: {}", cases.iter().map(|case| case.0).collect::<Vec<_>>().join(", ")),
    }
}

/// Reads `<a, b>`.
pub fn parse_flags(parser: &mut Parser, cases: Cases) -> Result<Attr> {
    let flags = parser.enclosed("<", ">", |parser| parser.list(|parser| parse_case(parser, cases)))?;
    Ok(Attr::i64(flags.iter().fold(0, |all, flag| all | flag)))
}

/// Writes `<a, b>`, or the one case that stands for all the bits.
pub fn print_flags(printer: &mut Printer, bits: i64, cases: Cases, separator: &str) {
    let names: Vec<&str> = match cases.iter().find(|&&(_, value)| value == bits) {
        Some(&(keyword, _)) => vec![keyword],
        None => cases.iter().filter(|(_, value)| value.count_ones() == 1 && bits & value != 0).map(|c| c.0).collect(),
    };
    printer.display(format_args!("<{}>", names.join(separator)));
}

/// Declares an enum that is its own codec. Cases count from 0 unless they say `= 1 => "keyword"`.
///
/// `pub enum Predicate: i64 { Eq => "eq", … }` is stored as an integer attribute and written as a bare keyword.
/// `pub enum Kind: "vector.kind" { … }` is `#vector.kind<add>`, `<add>` for short; its dialect lists `Kind::DEF`.
#[macro_export]
macro_rules! enum_attr {
    ($(#[$doc:meta])* $vis:vis enum $name:ident: $storage:tt { $($case:ident $(= $value:literal)? => $keyword:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        $vis enum $name { $($case $(= $value)?),* }

        impl $name {
            pub const CASES: $crate::attributes::enums::Cases = &[$(($keyword, $name::$case as i64)),*];

            pub fn keyword(self) -> &'static str {
                match self { $($name::$case => $keyword),* }
            }

            pub fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword { $($keyword => Some($name::$case),)* _ => None }
            }

            pub fn from_value(value: i64) -> Option<Self> {
                [$($name::$case),*].into_iter().find(|&case| case as i64 == value)
            }
        }

        $crate::enum_attr!(@codec $name $storage concat!("one of:" $(, " ", $keyword)*));
    };
    (@codec $name:ident $int:ident $summary:expr) => {
        impl $crate::attributes::codec::AttrCodec for $name {
            type Value = Self;
            type Input<'a> = Self;
            const SUMMARY: &'static str = $summary;

            fn decode(attr: $crate::Attr) -> Option<Self> {
                Self::from_value(attr.as_int().filter(|_| attr.ty() == Some($crate::Type::$int()))?)
            }

            fn encode(case: Self) -> $crate::Attr {
                $crate::Attr::int(case as i64, $crate::Type::$int())
            }

            fn parse(parser: &mut $crate::syntax::Parser) -> $crate::Result<$crate::Attr> {
                Ok($crate::Attr::int($crate::attributes::enums::parse_case(parser, Self::CASES)?, $crate::Type::$int()))
            }

            fn starts(parser: &$crate::syntax::Parser) -> bool {
                Self::from_keyword(parser.peek_keyword()).is_some()
            }

            fn print(attr: $crate::Attr, printer: &mut $crate::syntax::Printer) {
                printer.keyword_or_string(Self::decode(attr).map_or("", Self::keyword));
            }
        }
    };
    (@codec $name:ident $def:literal $summary:expr) => {
        impl $name {
            pub const DEF: &'static $crate::attributes::AttrDef = &$crate::attributes::AttrDef::new(
                $def,
                |parser| {
                    let case = parser.enclosed("<", ">", |p| $crate::attributes::enums::parse_case(p, Self::CASES))?;
                    Ok(vec![$crate::Attr::i64(case)])
                },
                |params, printer| {
                    let case = params.first().and_then(|param| Self::from_value(param.as_int()?));
                    printer.list_in("<", case, ">", |printer, case| printer.text(case.keyword()));
                },
            );
        }

        $crate::enum_attr!(@dialect $name $summary, Self::from_value, |case| case as i64);
    };
    (@dialect $name:ident $summary:expr, $from_value:expr, $to_value:expr) => {
        impl $crate::attributes::codec::AttrCodec for $name {
            type Value = Self;
            type Input<'a> = Self;
            const SUMMARY: &'static str = $summary;

            fn decode(attr: $crate::Attr) -> Option<Self> {
                attr.params_of(Self::DEF)?.first()?.as_int().and_then($from_value)
            }

            fn encode(value: Self) -> $crate::Attr {
                let to_value: fn(Self) -> i64 = $to_value;
                $crate::Attr::dialect(Self::DEF, [$crate::Attr::i64(to_value(value))])
            }

            fn parse(parser: &mut $crate::syntax::Parser) -> $crate::Result<$crate::Attr> {
                if parser.at("#") { parser.attr() } else { Ok($crate::Attr::dialect(Self::DEF, (Self::DEF.parse)(parser)?)) }
            }

            fn starts(parser: &$crate::syntax::Parser) -> bool {
                parser.at("<") || parser.at("#")
            }

            fn print(attr: $crate::Attr, printer: &mut $crate::syntax::Printer) {
                (Self::DEF.print)(attr.params_of(Self::DEF).unwrap_or_default(), printer);
            }
        }
    };
}

/// Declares a set of flags that is its own codec, written `#dialect.name<a, b>` or `<a, b>` for short:
/// `pub struct Overflow: "arith.overflow", ", " { NONE = 0 => "none", NSW = 1 => "nsw", … }`.
#[macro_export]
macro_rules! flags_attr {
    ($(#[$doc:meta])* $vis:vis struct $name:ident: $def:literal, $separator:literal
        { $($flag:ident = $bits:literal => $keyword:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
        $vis struct $name(pub i64);

        impl $name {
            $(pub const $flag: Self = Self($bits);)*
            pub const CASES: $crate::attributes::enums::Cases = &[$(($keyword, $bits)),*];
            pub const DEF: &'static $crate::attributes::AttrDef = &$crate::attributes::AttrDef::new(
                $def,
                |parser| Ok(vec![$crate::attributes::enums::parse_flags(parser, Self::CASES)?]),
                |params, printer| {
                    let bits = params.first().and_then(|param| param.as_int()).unwrap_or(0);
                    $crate::attributes::enums::print_flags(printer, bits, Self::CASES, $separator);
                },
            );

            pub fn contains(self, flags: Self) -> bool {
                self.0 & flags.0 == flags.0
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = Self;

            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        $crate::enum_attr!(@dialect $name concat!("a #", $def, " attribute"), |bits| Some(Self(bits)), |flags| flags.0);
    };
}
