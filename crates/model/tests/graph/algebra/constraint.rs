use std::f64::consts::PI;

use drawmill_model::{Constraint, Layout, Parameter, evaluate, gradient};
use nalgebra::DMatrix;

use super::*;

const INFINITY: f64 = f64::INFINITY;

/// Each constraint, with shapes of elements down to the least that it allows.
fn cases() -> Vec<(Constraint, Vec<usize>)> {
    use Constraint::*;
    let affine = Affine {
        offset: 2.0.into(),
        multiplier: 3.0.into(),
    };
    let bounds = [
        (-1.0, 3.0),
        (0.0, 2.0),
        (-2.0, 0.0),
        (-0.1, 0.2),
        (1.0, INFINITY),
        (-INFINITY, 2.0),
    ];
    let mut cases: Vec<_> = bounds
        .map(|(lower, upper)| (Constraint::between(lower, upper), vec![2]))
        .into();
    cases.extend([
        (Real, vec![]),
        (affine, vec![2]),
        (CholeskyCovariance, vec![5, 2]),
    ]);
    for size in [1, 2, 5] {
        cases.extend(
            [Ordered, PositiveOrdered, Simplex, SumToZeroVector].map(|kind| (kind, vec![size])),
        );
        for shape in [vec![size, 3], vec![3, size]] {
            cases.extend(
                [SumToZeroMatrix, RowStochastic, ColumnStochastic]
                    .map(|kind| (kind, shape.clone())),
            );
        }
        let square = [
            CholeskyCorrelation,
            CholeskyCovariance,
            Correlation,
            Covariance,
        ];
        cases.extend(square.map(|kind| (kind, vec![size, size])));
    }
    let in_arrays =
        |(kind, shape): &(Constraint, Vec<usize>)| (kind.clone(), [&[2], &shape[..]].concat());
    cases
        .iter()
        .map(in_arrays)
        .chain(cases.iter().cloned())
        .collect()
}

/// Whether a density is over the entry at `place`, which the others do not settle.
fn is_measured(constraint: &Constraint, shape: &[usize], place: usize) -> bool {
    let element = &shape[shape.len() - constraint.rank()..];
    let [rows, columns] = [0, 1].map(|axis| element.get(axis).copied().unwrap_or(1));
    let (row, column) = (place % rows, place / rows % columns);
    match constraint {
        Constraint::Simplex | Constraint::ColumnStochastic => row + 1 < rows,
        Constraint::RowStochastic => column + 1 < columns,
        Constraint::CholeskyCorrelation | Constraint::Correlation => row > column,
        Constraint::CholeskyCovariance | Constraint::Covariance => row >= column,
        _ => true,
    }
}

#[test]
fn each_log_jacobian_is_that_of_the_determinant() {
    for (constraint, shape) in cases() {
        let free = [Expr::variable(constraint.free_len(&shape))];
        let (value, log_jacobian) = constraint.constrain(&free[0], &shape);
        let point = ragged(free[0].len());
        let at = |outputs: &[Expr]| evaluate(outputs, &[(&free[0], &point)]).unwrap().concat();
        let measured = (0..value.len()).filter(|&place| is_measured(&constraint, &shape, place));
        let rows: Vec<Expr> = measured
            .map(|place| gradient(&value.at(place), &free).remove(0))
            .collect();
        let jacobian = DMatrix::from_vec(point.len(), rows.len(), at(&rows));
        let expected = 0.5 * (&jacobian * jacobian.transpose()).determinant().ln();
        let got = at(&[log_jacobian])[0];
        assert!(
            (got - expected).abs() < 1e-9,
            "{constraint:?} {shape:?}: {got}, not {expected}"
        );
    }
}

#[test]
fn values_satisfy_their_constraint_map_back_and_have_right_gradients() {
    for (constraint, shape) in cases() {
        let point = ragged(constraint.free_len(&shape));
        let value = constraint.constrain(&(&point).into(), &shape).0;
        assert_eq!(value.len(), shape.iter().product::<usize>());
        assert_eq!(numbers(&constraint.check(&value, &shape, "x")), [0.0]);
        assert_close(
            &numbers(&constraint.unconstrain(&value, &shape)),
            &point,
            1e-11,
        );
        let with = |free: &Expr| {
            let (value, log_jacobian) = constraint.constrain(free, &shape);
            fingerprint(&value) + log_jacobian + constraint.check(&value, &shape, "x")
        };
        if !point.is_empty() {
            check(&with, &point);
        }
    }
}

#[test]
fn exactly_the_fixed_entries_are_constants() {
    for (constraint, shape) in cases() {
        let parameter = Parameter::new(Layout::new("x", &[], &shape), constraint);
        let constant =
            (0..parameter.value.len()).filter(|&place| parameter.value.at(place).is_constant());
        assert_eq!(
            constant.collect::<Vec<_>>(),
            parameter.fixed_entries(),
            "{parameter:?}"
        );
    }
}

/// The log Jacobians and the fingerprints of arrays of two elements, from stanli 0.24 (Stan 2.39).
#[test]
fn coordinates_are_stans() {
    use Constraint::*;
    let affine = Affine {
        offset: 2.0.into(),
        multiplier: 3.0.into(),
    };
    // Stan leaves out the constant of the density of a unit vector's length, here chi with 3 degrees.
    let unit = -1.2673478403467338 - (PI / 2.0).ln();
    let cases: [(Constraint, &[usize], [f64; 2]); 13] = [
        (
            Constraint::between(-1, 3),
            &[2, 3],
            [-0.6155586578413719, 8.193421948801458],
        ),
        (
            Constraint::at_most(2),
            &[2, 3],
            [-0.9152469454642292, 11.69785645511765],
        ),
        (affine, &[2, 3], [6.591673732008658, 13.215327725373925]),
        (Ordered, &[2, 4], [-1.658092794737034, 25.52250891349199]),
        (
            PositiveOrdered,
            &[2, 3],
            [-0.9152469454642294, 23.736259337764533],
        ),
        (Simplex, &[2, 4], [-10.989282490788561, 4.16022451270233]),
        (UnitVector, &[2, 3], [unit, -2.767901248569097]),
        (SumToZeroVector, &[2, 4], [0.0, 0.2639530408576989]),
        (SumToZeroMatrix, &[2, 3, 4], [0.0, -0.14202337639179968]),
        (
            CholeskyCorrelation,
            &[2, 4, 4],
            [-6.952147103602719, 15.98254917343666],
        ),
        (
            CholeskyCovariance,
            &[2, 4, 3],
            [-1.6656714964062163, 9.909935715348567],
        ),
        (
            Correlation,
            &[2, 4, 4],
            [-9.39887177198946, 12.199974834076832],
        ),
        (
            Covariance,
            &[2, 3, 3],
            [0.09084698977210781, 16.786006773446232],
        ),
    ];
    for (constraint, shape, expected) in cases {
        let (value, log_jacobian) =
            constraint.constrain(&ragged(constraint.free_len(shape)).into(), shape);
        assert_close(
            &numbers(&Expr::concat([log_jacobian, fingerprint(&value)])),
            &expected,
            1e-13,
        );
    }
}

#[test]
fn a_stochastic_matrix_takes_a_simplex_from_each_row_or_column_of_its_coordinates() {
    let free = Matrix::new(3, 2, ragged(6));
    let simplex = |free: Expr| Constraint::Simplex.constrain(&free, &[free.len() + 1]).0;
    let by_rows = Matrix::from_rows((0..3).map(|row| simplex(free.row(row))));
    let by_columns = Matrix::from_columns((0..2).map(|column| simplex(free.column(column))));
    for (constraint, expected) in [
        (Constraint::RowStochastic, by_rows),
        (Constraint::ColumnStochastic, by_columns),
    ] {
        let value = constraint
            .constrain(free.entries(), &[expected.rows(), expected.columns()])
            .0;
        assert_eq!(numbers(&value), numbers(expected.entries()));
    }
}

#[test]
fn a_unit_vectors_length_has_a_normalised_density() {
    let grid = (-80..=80)
        .flat_map(|x| (-80..=80).map(move |y| [x, y].map(|step| 0.1 * f64::from(step) + 0.05)));
    let density = |point: [f64; 2]| {
        numbers(
            &Constraint::UnitVector
                .constrain(&point.into(), &[2])
                .1
                .exp(),
        )[0]
    };
    assert_close(&[0.01 * grid.map(density).sum::<f64>()], &[2.0 * PI], 1e-10);
    let direction = |free: &Expr| fingerprint(&Constraint::UnitVector.constrain(free, &[2, 3]).0);
    check(&direction, &ragged(6));
}

#[test]
fn logarithms_stay_exact_where_values_round_to_their_bounds() {
    let unit = |free: &Expr| Constraint::between(0, 1).constrain(free, &[]);
    assert_eq!(compiled(&|free| unit(free).1, &[800.0]), [-800.0, -1.0]);
    assert_eq!(compiled(&|free| unit(free).1, &[-800.0]), [-800.0, 1.0]);
    assert_eq!(
        compiled(&|free| unit(free).0.ln(), &[-800.0]),
        [-800.0, 1.0]
    );
    assert_eq!(
        compiled(&|free| unit(free).0.ln_1m(), &[800.0]),
        [-800.0, -1.0]
    );
    let entry = |constraint: Constraint, shape: &[usize], place: usize, point: &[f64]| {
        compiled(
            &|free| constraint.constrain(free, shape).0.at(place).ln(),
            point,
        )[0]
    };
    let got = [
        entry(Constraint::at_least(0), &[1], 0, &[-800.0]),
        entry(Constraint::Simplex, &[2], 1, &[800.0]),
        entry(Constraint::RowStochastic, &[2, 2], 2, &[800.0, 0.0]),
        entry(Constraint::CholeskyCorrelation, &[2, 2], 3, &[800.0]),
        entry(
            Constraint::CholeskyCovariance,
            &[2, 2],
            3,
            &[0.0, 0.0, -800.0],
        ),
    ];
    let diagonal = -800.0 * 2f64.sqrt();
    assert_close(
        &got,
        &[-800.0, diagonal, diagonal, 2f64.ln() - 800.0, -800.0],
        1e-15,
    );
}

#[test]
fn a_value_never_rounds_past_its_bound() {
    for (lower, upper) in [(-0.1, 0.2), (0.1, 0.3), (-1e17, 3.0), (-1.0, 0.0)] {
        let values = numbers(
            &Constraint::between(lower, upper)
                .constrain(&[-800, 800].into(), &[2])
                .0,
        );
        assert!(lower <= values[0] && values[1] <= upper, "{values:?}");
    }
}

#[test]
fn each_entry_may_have_its_own_bounds_that_are_infinite_or_depend_on_parameters() {
    let with = |x: &Expr| {
        let lower = Expr::concat([x.at(4), x.at(4), [-INFINITY, -INFINITY].into()]);
        let upper = Expr::concat([x.at(4) + 2.0, INFINITY.into(), x.at(4), INFINITY.into()]);
        Constraint::between(lower, upper).constrain(&x.slice(0..4), &[4])
    };
    let (value, log_jacobian) = with(&[0, 0, 0, 0, 5].into());
    assert_close(
        &numbers(&Expr::concat([value, log_jacobian])),
        &[6.0, 6.0, 4.0, 0.0, 0.5f64.ln()],
        1e-15,
    );
    check(&|x| fingerprint(&with(x).0) + with(x).1, &ragged(5));
    let crossed = |x: &Expr| Constraint::between(x.at(0), 0).constrain(&x.at(1), &[]).1;
    assert!(evaluate_at(&crossed, &[1.0, 0.0]).is_nan());
}

fn evaluate_at(function: &dyn Fn(&Expr) -> Expr, point: &[f64]) -> f64 {
    let x = Expr::variable(point.len());
    evaluate(&[function(&x)], &[(&x, point)]).unwrap()[0][0]
}

#[test]
fn a_broken_constraint_is_named_in_data_and_rejects_the_point_otherwise() {
    use Constraint::*;
    let cases: [(Constraint, &[usize], &[f64], &str); 10] = [
        (
            Constraint::at_least(0),
            &[3],
            &[1.0, 0.0, -2.0],
            "is -2 in entry 3, but must be at least 0",
        ),
        (
            Ordered,
            &[2],
            &[1.0, 1.0],
            "must be an ordered vector, but an entry is not above the one before it: entry [2] is 1",
        ),
        (
            Simplex,
            &[2, 2],
            &[0.5, 0.5, 1.5, -0.5],
            "must be a simplex, but in element [2] an entry is not 0 or more: entry [2] is -0.5",
        ),
        (
            UnitVector,
            &[2],
            &[1.0, 1.0],
            "must be a unit vector, but a sum of squares is not 1: it is 2",
        ),
        (
            SumToZeroMatrix,
            &[2, 2],
            &[1.0, -1.0, 1.0, -1.0],
            "must be a sum-to-zero matrix, but a row's sum is not 0: it is 2",
        ),
        (
            RowStochastic,
            &[2, 2],
            &[1.0, 0.0, 1.0, 0.0],
            "must be a row stochastic matrix, but a sum is not 1: it is 2",
        ),
        (
            CholeskyCovariance,
            &[2, 2],
            &[1.0, 0.0, 3.0, 1.0],
            "must be a Cholesky factor, but an entry above the diagonal is not 0: entry [1,2] is 3",
        ),
        (
            Correlation,
            &[2, 2],
            &[1.0, 0.0, 0.0, 2.0],
            "must be a correlation matrix, but an entry on the diagonal is not 1: entry [2,2] is 2",
        ),
        (
            Covariance,
            &[2, 2],
            &[1.0, 2.0, 2.0, 1.0],
            "must be a covariance matrix, but it is not positive definite",
        ),
        (
            Covariance,
            &[2, 2],
            &[1.0, 0.5, 0.0, 1.0],
            "must be a covariance matrix, but it is not symmetric",
        ),
    ];
    for (constraint, shape, value, expected) in cases {
        assert_eq!(
            message(&constraint.check(&value.into(), shape, "`x`")),
            format!("`x` {expected}")
        );
        assert!(
            constraint
                .unconstrain(&value.into(), shape)
                .error()
                .is_some()
        );
        assert!(evaluate_at(&|x| constraint.check(x, shape, "`x`"), value).is_nan());
    }
    assert_eq!(
        Constraint::at_least(0)
            .check(&Expr::variable(3).exp(), &[3], "`x`")
            .value(),
        Some(0.0)
    );
}

#[test]
fn a_parameter_that_cannot_exist_is_refused() {
    let affine = Constraint::Affine {
        offset: 0.into(),
        multiplier: 0.into(),
    };
    let cases: [(Constraint, &[usize], &str); 7] = [
        (
            Constraint::between([0, 2], 2),
            &[2],
            "the lower bound 2 is not below the upper bound 2 in row 2",
        ),
        (
            Constraint::at_least([0, 1]),
            &[3],
            "a column of 2 values cannot be combined with one of 3",
        ),
        (
            affine,
            &[],
            "the multiplier is 0, but must be positive and finite",
        ),
        (
            Constraint::Simplex,
            &[0],
            "a simplex needs at least one entry, but its sizes are [0]",
        ),
        (
            Constraint::Simplex,
            &[],
            "a simplex needs a length, but its sizes are []",
        ),
        (
            Constraint::Correlation,
            &[2, 3],
            "a correlation matrix needs as many rows as columns, but its sizes are [2, 3]",
        ),
        (
            Constraint::Covariance,
            &[1 << 20, 1 << 20],
            "a column of 1099511627776 values is past the limit of 1073741824",
        ),
    ];
    for (constraint, shape, expected) in cases {
        assert_eq!(
            message(&Parameter::new(Layout::new("x", &[], shape), constraint).value),
            expected
        );
    }
}
