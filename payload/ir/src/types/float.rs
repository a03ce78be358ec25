//! The floating-point formats, and conversions between their bits, `f64` and text.

use rustc_apfloat::ieee::{BFloat, Double, Half, IeeeFloat, Quad, Semantics, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

/// Which bit patterns of a tiny format are not numbers.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    Ieee,
    NanIsAllOnes,
    NanIsNegativeZero,
    None,
}

/// A format of at most 8 bits: few enough values to search them all.
#[derive(Clone, Copy)]
struct Tiny {
    exponent: u32,
    mantissa: u32,
    bias: i32,
    specials: Specials,
}

#[derive(Clone, Copy, Debug)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// With the sign of the dividend.
    Rem,
}

struct Tf32Semantics;

impl Semantics for Tf32Semantics {
    const BITS: usize = 19;
    const EXP_BITS: usize = 8;
}

macro_rules! float_kinds {
    ($($kind:ident $name:literal $width:literal $(($exponent:literal $mantissa:literal $bias:literal $specials:ident))?,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum FloatKind { $($kind),* }

        impl FloatKind {
            pub(crate) fn from_name(name: &str) -> Option<FloatKind> {
                match name { $($name => Some(FloatKind::$kind),)* _ => None }
            }

            pub fn name(self) -> &'static str {
                match self { $(FloatKind::$kind => $name),* }
            }

            pub fn width(self) -> u32 {
                match self { $(FloatKind::$kind => $width),* }
            }

            fn tiny(self) -> Option<Tiny> {
                match self {
                    $($(FloatKind::$kind => Some(Tiny {
                        exponent: $exponent, mantissa: $mantissa, bias: $bias, specials: Specials::$specials,
                    }),)?)*
                    _ => None,
                }
            }
        }
    };
}

float_kinds! {
    F32 "f32" 32,
    F64 "f64" 64,
    F16 "f16" 16,
    BF16 "bf16" 16,
    TF32 "tf32" 19,
    F80 "f80" 80,
    F128 "f128" 128,
    F8E5M2 "f8E5M2" 8 (5 2 15 Ieee),
    F8E4M3 "f8E4M3" 8 (4 3 7 Ieee),
    F8E3M4 "f8E3M4" 8 (3 4 3 Ieee),
    F8E4M3FN "f8E4M3FN" 8 (4 3 7 NanIsAllOnes),
    F8E8M0FNU "f8E8M0FNU" 8 (8 0 127 NanIsAllOnes),
    F8E5M2FNUZ "f8E5M2FNUZ" 8 (5 2 16 NanIsNegativeZero),
    F8E4M3FNUZ "f8E4M3FNUZ" 8 (4 3 8 NanIsNegativeZero),
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8 (4 3 11 NanIsNegativeZero),
    F6E2M3FN "f6E2M3FN" 6 (2 3 1 None),
    F6E3M2FN "f6E3M2FN" 6 (3 2 3 None),
    F4E2M1FN "f4E2M1FN" 4 (2 1 1 None),
}

/// Evaluates `$body` with `$format` standing for the software float of a kind that is not tiny.
macro_rules! with_format {
    ($kind:expr, $format:ident => $body:expr) => {
        with_format!($kind, $format => $body, F32 Single, F16 Half, BF16 BFloat, TF32 IeeeFloat<Tf32Semantics>,
            F80 X87DoubleExtended, F128 Quad)
    };
    ($kind:expr, $format:ident => $body:expr, $($case:ident $float:ty),*) => {
        match $kind {
            $(FloatKind::$case => { type $format = $float; $body })*
            _ => { type $format = Double; $body }
        }
    };
}

impl FloatKind {
    /// The bits of the value nearest to `value`.
    pub fn encode(self, value: f64) -> u128 {
        match (self, self.tiny()) {
            (FloatKind::F64, _) => value.to_bits().into(),
            (FloatKind::F32, _) => (value as f32).to_bits().into(),
            (_, Some(tiny)) => tiny.encode(value).into(),
            _ => with_format!(self, F => convert::<Double, F>(value.to_bits().into())),
        }
    }

    /// The value of `bits`: exact for every kind but `f80` and `f128`.
    pub fn decode(self, bits: u128) -> f64 {
        match self.tiny() {
            Some(tiny) => tiny.decode(bits as u32),
            None => f64::from_bits(with_format!(self, F => convert::<F, Double>(bits)) as u64),
        }
    }

    /// The bits of the value nearest to the integer.
    pub fn nearest_to_int(self, value: i128) -> u128 {
        match self.tiny() {
            Some(_) => self.encode(value as f64),
            None => with_format!(self, F => F::from_i128(value).value.to_bits()),
        }
    }

    /// The bits of the correctly rounded result.
    pub fn compute(self, op: FloatOp, a: u128, b: u128) -> u128 {
        match self.tiny() {
            Some(_) => {
                let [a, b] = [a, b].map(|bits| FloatKind::F64.encode(self.decode(bits)));
                self.encode(FloatKind::F64.decode(compute::<Double>(op, a, b)))
            }
            None => with_format!(self, F => compute::<F>(op, a, b)),
        }
    }

    pub fn is_normal(self, bits: u128) -> bool {
        match self.tiny() {
            Some(tiny) => {
                self.decode(bits).is_finite() && self.decode(bits).abs() >= tiny.magnitude(1 << tiny.mantissa)
            }
            None => with_format!(self, F => F::from_bits(bits).is_normal()),
        }
    }

    /// False if six digits cannot tell the value from its neighbours. The standard library knows that sooner.
    fn may_be_short(self, bits: u128) -> bool {
        let shortest = match self {
            FloatKind::F32 => format!("{:e}", f32::from_bits(bits as u32)),
            FloatKind::F64 => format!("{:e}", f64::from_bits(bits as u64)),
            _ => return true,
        };
        shortest.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count() <= 6
    }

    /// Decimal text that reads back as `bits`, if there is one with a point in it.
    pub(crate) fn decimal(self, bits: u128) -> Option<String> {
        match self.tiny() {
            Some(_) => {
                let value = Double::from_bits(self.decode(bits).to_bits().into());
                value.is_finite().then(|| six_digits(value))
            }
            None => with_format!(self, F => decimal(F::from_bits(bits), self.may_be_short(bits))),
        }
    }
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u128) -> u128 {
    From::from_bits(bits).convert(&mut false).value.to_bits()
}

fn compute<F: Float>(op: FloatOp, a: u128, b: u128) -> u128 {
    let (a, b) = (F::from_bits(a), F::from_bits(b));
    let result = match op {
        FloatOp::Add => a + b,
        FloatOp::Sub => a - b,
        FloatOp::Mul => a * b,
        FloatOp::Div => a / b,
        FloatOp::Rem => a.c_fmod(b),
    };
    result.value.to_bits()
}

fn six_digits(value: impl Float) -> String {
    format!("{value:#padding$.6}", padding = 0)
}

fn decimal<F: Float>(value: F, may_be_short: bool) -> Option<String> {
    if !value.is_finite() {
        return None;
    }
    let reads_back = |short: &String| short.parse::<F>().is_ok_and(|back| back.bitwise_eq(value));
    if let Some(short) = may_be_short.then(|| six_digits(value)).filter(reads_back) {
        return Some(short);
    }
    Some(value.to_string()).filter(|text| text.contains('.'))
}

impl Tiny {
    /// The sign bit, which lies outside the one format that has no mantissa.
    fn sign(self) -> u32 {
        1 << (self.exponent + self.mantissa)
    }

    /// The value that the bits below the sign would have if no pattern were special.
    fn magnitude(self, bits: u32) -> f64 {
        let (exponent, fraction) = (bits >> self.mantissa, bits & ((1 << self.mantissa) - 1));
        let fraction = f64::from(fraction) / f64::from(1 << self.mantissa);
        match exponent {
            0 if self.mantissa > 0 => fraction * 2f64.powi(1 - self.bias),
            _ => (1.0 + fraction) * 2f64.powi(exponent as i32 - self.bias),
        }
    }

    /// The first magnitude that is not a finite number.
    fn limit(self) -> u32 {
        match self.specials {
            Specials::Ieee => self.sign() - (1 << self.mantissa),
            Specials::NanIsAllOnes => self.sign() - 1,
            Specials::NanIsNegativeZero | Specials::None => self.sign(),
        }
    }

    fn decode(self, bits: u32) -> f64 {
        let low = bits & (self.sign() - 1);
        let magnitude = match self.specials {
            Specials::Ieee if low == self.limit() => f64::INFINITY,
            Specials::NanIsNegativeZero if bits == self.sign() => f64::NAN,
            _ if low >= self.limit() => f64::NAN,
            _ => self.magnitude(low),
        };
        if bits & self.sign() == 0 { magnitude } else { -magnitude }
    }

    fn encode(self, value: f64) -> u32 {
        let rounds_up = |&bits: &u32| {
            let middle = (self.magnitude(bits) + self.magnitude(bits + 1)) / 2.0;
            value.is_nan() || value.abs() > middle || value.abs() == middle && (bits % 2 == 1 || self.mantissa == 0)
        };
        let low = (0..self.limit()).take_while(rounds_up).count() as u32;
        let sign = if value.is_sign_negative() && self.mantissa > 0 { self.sign() } else { 0 };
        match self.specials {
            Specials::Ieee if value.is_nan() => sign | low | 1 << (self.mantissa - 1),
            Specials::NanIsNegativeZero if low == 0 || low == self.limit() => low,
            Specials::None => sign | low.min(self.limit() - 1),
            _ => sign | low,
        }
    }
}
