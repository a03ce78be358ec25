//! The matrices of Winograd's algorithm, derived from the points at which it evaluates its polynomials.

use handhold_dialects::linalg::WinogradFmr;

pub(super) type Matrix = Vec<Vec<f64>>;

/// For a filter `g` and an input `d`, the output is `gain * output · ((filter · g) ⊙ (input · d))`.
pub(super) struct Matrices {
    pub(super) filter: Matrix,
    pub(super) input: Matrix,
    pub(super) output: Matrix,
    pub(super) gain: f64,
}

const INFINITY: f64 = f64::INFINITY;

/// Each point, with the factors of its row of the filter's matrix and of its column of the output's; and the gain. Any
/// factors are right, as the input's matrix makes up for them. These give the numbers that MLIR uses.
fn points(fmr: WinogradFmr) -> (&'static [[f64; 3]], f64) {
    match fmr {
        WinogradFmr::F2x3 => (&[[0., -1., 1.], [-1., 0.5, 1.], [1., 0.5, 1.], [INFINITY, 1., 1.]], 1.),
        WinogradFmr::F4x3 => (
            &[
                [0., 1., 0.125],
                [-1., -1. / 3., 0.25],
                [1., -1. / 3., 0.25],
                [-2., 1. / 12., 0.125],
                [2., 1. / 12., 0.125],
                [INFINITY, 1., 0.5],
            ],
            32.,
        ),
        WinogradFmr::F2x5 => (
            &[
                [0., 1., 0.5],
                [-1., 1. / 6., 1.],
                [1., -1. / 6., 1.],
                [-0.5, -4. / 15., 2.],
                [2., 1. / 60., 1.],
                [INFINITY, 1., 0.5],
            ],
            16.,
        ),
    }
}

pub(super) fn transposed(matrix: &Matrix) -> Matrix {
    (0..matrix[0].len()).map(|column| matrix.iter().map(|row| row[column]).collect()).collect()
}

/// What evaluates a polynomial of `count` coefficients at `point`, times `factor`.
fn powers(point: f64, count: i64, factor: f64) -> Vec<f64> {
    let power =
        |exponent| if point.is_finite() { point.powi(exponent as i32) } else { f64::from(exponent == count - 1) };
    (0..count).map(|exponent| factor * power(exponent)).collect()
}

impl Matrices {
    pub(super) fn of(fmr: WinogradFmr) -> Matrices {
        let ((points, gain), (m, r)) = (points(fmr), fmr.sizes());
        // Lagrange's polynomial, which vanishes at all other points.
        let interpolate = |&[point, of_filter, of_output]: &[f64; 3]| {
            let (mut coefficients, mut divisor) = (vec![0.; points.len()], of_filter * of_output * gain);
            coefficients[0] = 1.;
            for root in points.iter().map(|other| other[0]).filter(|&root| root != point && root.is_finite()) {
                let shifted = [0.].into_iter().chain(coefficients.iter().copied());
                coefficients = shifted.zip(&coefficients).map(|(lower, own)| lower - root * own).collect();
                divisor *= if point.is_finite() { point - root } else { 1. };
            }
            coefficients.into_iter().map(|coefficient| coefficient / divisor).collect()
        };
        Matrices {
            filter: points.iter().map(|&[point, factor, _]| powers(point, r, factor)).collect(),
            input: points.iter().map(interpolate).collect(),
            output: transposed(&points.iter().map(|&[point, _, factor]| powers(point, m, factor)).collect()),
            gain,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(matrix: &Matrix, vector: &[f64]) -> Vec<f64> {
        matrix.iter().map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum()).collect()
    }

    #[test]
    fn the_matrices_compute_a_correlation() {
        let (filter, input) = ([3., -1., 4., 1., -5.], [2., 7., -1., 8., 2., -8.]);
        for fmr in [WinogradFmr::F2x3, WinogradFmr::F4x3, WinogradFmr::F2x5] {
            let (matrices, filter) = (Matrices::of(fmr), &filter[..fmr.sizes().1 as usize]);
            let products = times(&matrices.filter, filter).into_iter().zip(times(&matrices.input, &input));
            let products: Vec<f64> = products.map(|(a, b)| a * b * matrices.gain).collect();
            for (start, found) in times(&matrices.output, &products).into_iter().enumerate() {
                let expected: f64 = filter.iter().zip(&input[start..]).map(|(a, b)| a * b).sum();
                assert!((found - expected).abs() < 1e-9, "{fmr:?}: {found} for {expected}");
            }
        }
    }
}
