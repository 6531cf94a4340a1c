use std::f64::consts::PI;

use drawmill_model::distributions::{
    Categorical, Dirichlet, DirichletMultinomial, Lkj, MultiNormal, MultiStudentT, Multinomial,
    Normal, Ordinal, Wishart,
};
use drawmill_model::{Constraint, Distribution, Generator, LogDensity, Model, evaluate};
use rand::SeedableRng;

use super::*;

fn scale() -> Matrix {
    Matrix::from_rows([[4.0, 1.0, -1.0], [1.0, 2.0, 0.5], [-1.0, 0.5, 3.0]])
}

#[track_caller]
fn assert_density(distribution: impl Distribution, variate: impl Into<Expr>, expected: &[f64]) {
    assert_close(
        &numbers(&distribution.log_density(&variate.into())),
        expected,
        1e-13,
    );
}

/// The references are from SciPy, and from Stan for the factors and the LKJ distribution.
#[test]
fn densities_keep_every_constant() {
    let (mean, y) = ([1.0, -2.0, 0.5], [0, 0, 0, 3, -1, 2]);
    let (normal, student) = (
        [-6.34989285987742, -5.401363448112715],
        [-6.619049688604389, -5.720396180080009],
    );
    assert_density(MultiNormal::new(mean, scale()), y, &normal);
    assert_density(MultiNormal::cholesky(mean, scale().cholesky()), y, &normal);
    assert_density(
        MultiNormal::precision(Matrix::new(3, 2, y), scale().inverse_spd()),
        mean,
        &normal,
    );
    assert_density(MultiStudentT::new(3.5, mean, scale()), y, &student);
    assert_density(
        MultiStudentT::cholesky(3.5, mean, scale().cholesky()),
        y,
        &student,
    );
    assert_density(MultiStudentT::new(1e16, mean, scale()), y, &normal);

    let (shares, alpha) = (Expr::from([0.2, 0.3, 0.5]), [2.0, 0.5, 5.0]);
    assert_density(Dirichlet::new(alpha), &shares, &[0.0039052309751745895]);
    assert_density(
        Multinomial::new(&shares, 9),
        [4, 0, 5],
        &[-5.067205645584652],
    );
    assert_density(
        Multinomial::logit(shares.ln() + 7.0, 9),
        [4, 0, 5],
        &[-5.067205645584652],
    );
    assert_density(
        DirichletMultinomial::new(alpha, 9),
        [4, 0, 5],
        &[-2.495842978815034],
    );
    assert_density(
        Categorical::new(&shares),
        [3, 1],
        &[0.5f64.ln(), 0.2f64.ln()],
    );
    let logits = Matrix::from_columns([shares.ln(), shares.reverse().ln() - 3.0]);
    assert_density(
        Categorical::logit(logits),
        [3, 3],
        &[0.5f64.ln(), 0.2f64.ln()],
    );
    let logistic = [-1.501929081345373, -1.0803509601496704, -0.8259394198788435];
    assert_density(Ordinal::logistic(0.25, [-1.0, 0.5]), [1, 2, 3], &logistic);
    let probit = [-2.2476256772143173, -0.7071314015463915, -0.913061764811135];
    assert_density(Ordinal::probit(0.25, [-1.0, 0.5]), [1, 2, 3], &probit);

    let w = Matrix::from_rows([[2.0, 0.5, 0.0], [0.5, 1.0, 0.25], [0.0, 0.25, 3.0]]);
    assert_density(
        Wishart::new(4.5, scale()),
        w.entries(),
        &[-13.436587389050668],
    );
    assert_density(
        Wishart::inverse(4.5, scale()),
        w.entries(),
        &[-9.371776396377689],
    );
    assert_density(
        Wishart::cholesky(4.5, scale().cholesky()),
        w.cholesky().entries(),
        &[-9.913699100610911],
    );
    assert_density(
        Wishart::inverse_cholesky(4.5, scale().cholesky()),
        w.cholesky().entries(),
        &[-5.848888107937934],
    );
    let r = Matrix::from_rows([[1.0, 0.5, -0.25], [0.5, 1.0, 0.0], [-0.25, 0.0, 1.0]]);
    assert_density(Lkj::new(3, 2.5), r.entries(), &[-0.8550178492749322]);
    assert_density(
        Lkj::cholesky(3, 2.5),
        r.cholesky().entries(),
        &[-0.9988588855008229],
    );
    // The correlation matrices of three rows fill a volume of π² / 2.
    assert_density(Lkj::new(3, 1), r.entries(), &[-(PI * PI / 2.0).ln()]);
}

#[test]
fn densities_are_right_at_their_edges() {
    let zero_count = |p: &Expr| Multinomial::new(p, 3).log_density(&[0, 3].into());
    assert_eq!(compiled(&zero_count, &[0.0, 1.0]), [0.0, 0.0, 3.0]);
    let unseen = |p: &Expr| Categorical::new(p).log_density(&[2, 3, 2, 2, 3, 2, 2, 2].into());
    assert_close(
        &compiled(&unseen, &[0.0, 0.5, 0.5]),
        &[8.0 * 0.5f64.ln(), 0.0, 12.0, 4.0],
        1e-15,
    );
    assert_density(Dirichlet::new([1, 2]), [0, 1], &[2f64.ln()]);
    assert_density(
        DirichletMultinomial::new([1e15, 1e15], 2),
        [1, 1],
        &[0.5f64.ln()],
    );
    let far = |x: &Expr| Ordinal::logistic(x, [0.0, 2f64.ln()]).log_density(&[1, 2, 3].into());
    assert_close(&compiled(&far, &[900.0]), &[-1800.0, -2.0], 1e-15);
    let far = |x: &Expr| Ordinal::probit(x, [0, 20]).log_density(&[1, 2, 2].into());
    assert_close(
        &compiled(&far, &[45.0, 65.0, -45.0])[..1],
        &[-3.0 * 1017.226094241952],
        1e-14,
    );
}

/// Each distribution of vectors or matrices of `size` rows, with arguments made from `x` for `count`
/// observations.
fn all(x: &Expr, size: usize, count: usize) -> Vec<Box<dyn Distribution>> {
    let vectors = Matrix::new(size, count, x.slice(0..size * count));
    let positive = vectors.map(|entries| 3.0 * entries.exp());
    let shares = vectors.column_log_softmax().map(Expr::exp);
    let cutpoints = vectors.map(|entries| Constraint::Ordered.constrain(entries, &[count, size]).0);
    let (matrix, degrees) = (covariance(x, size), size as f64 + 3.0 + x.at(0));
    vec![
        Box::new(MultiNormal::new(&vectors, &matrix)),
        Box::new(MultiNormal::cholesky(&vectors, matrix.cholesky())),
        Box::new(MultiNormal::precision(&vectors, &matrix)),
        Box::new(MultiStudentT::new(&degrees, &vectors, &matrix)),
        Box::new(MultiStudentT::cholesky(
            &degrees,
            &vectors,
            matrix.cholesky(),
        )),
        Box::new(Dirichlet::new(&positive)),
        Box::new(Multinomial::new(&shares, 7)),
        Box::new(Multinomial::logit(&vectors, 7)),
        Box::new(DirichletMultinomial::new(&positive, 7)),
        Box::new(Categorical::new(&shares)),
        Box::new(Categorical::logit(&vectors)),
        Box::new(Ordinal::logistic(x.slice(0..count).square(), &cutpoints)),
        Box::new(Ordinal::probit(x.slice(0..count).square(), &cutpoints)),
        Box::new(Lkj::new(size, (2.0 * x.at(0)).exp())),
        Box::new(Lkj::cholesky(size, (2.0 * x.at(0)).exp())),
        Box::new(Wishart::new(&degrees, &matrix)),
        Box::new(Wishart::cholesky(&degrees, matrix.cholesky())),
        Box::new(Wishart::inverse(&degrees, &matrix)),
        Box::new(Wishart::inverse_cholesky(&degrees, matrix.cholesky())),
    ]
}

fn draw(distribution: &dyn Distribution, len: usize) -> Vec<f64> {
    let arguments: Vec<Vec<f64>> = distribution.arguments().iter().map(numbers).collect();
    let mut variate = vec![0.0; len];
    let arguments: Vec<&[f64]> = arguments.iter().map(Vec::as_slice).collect();
    distribution
        .draw(&arguments, &mut Generator::seed_from_u64(1), &mut variate)
        .unwrap();
    variate
}

#[test]
fn gradients_are_right_and_a_batch_is_its_observations() {
    for (size, sets, count) in [(1, 1, 1), (2, 1, 3), (3, 17, 17), (9, 1, 1), (9, 2, 2)] {
        let point = ragged(size * size.max(sets));
        for (index, single) in all(&(&point).into(), size, 1).into_iter().enumerate() {
            let at = |x: &Expr| all(x, size, sets).swap_remove(index);
            let width: usize = single.shape().iter().product();
            let variate = Expr::from(draw(&*at(&(&point).into()), width * count));
            let terms = at(&(&point).into()).log_density(&variate);
            assert_eq!(terms.len(), count, "{}", single.name());
            assert_close(
                &numbers(&terms.at(0)),
                &numbers(&single.log_density(&variate.slice(0..width))),
                1e-12,
            );
            check(&|x| fingerprint(&at(x).log_density(&variate)), &point);
            if let Some(support) = single.support() {
                let shape = [vec![count], single.shape()].concat();
                let free = numbers(&support.unconstrain(&variate, &shape));
                let density = at(&(&point).into());
                if !free.is_empty() {
                    check(
                        &|free| {
                            fingerprint(&density.log_density(&support.constrain(free, &shape).0))
                        },
                        &free,
                    );
                }
            }
        }
    }
}

/// Under its own draws, a density's derivative in any of its arguments has mean zero.
#[test]
fn draws_follow_their_densities() {
    const COUNT: usize = 4000;
    let point = ragged(9);
    for (index, distribution) in all(&(&point).into(), 3, 1).into_iter().enumerate() {
        let variate = draw(
            &*distribution,
            COUNT * distribution.shape().iter().product::<usize>(),
        )
        .into();
        for coordinate in [0, 1, 5, 8] {
            let moved = |step: f64| {
                let mut point = point.clone();
                point[coordinate] += step;
                all(&point.into(), 3, 1)[index].log_density(&variate)
            };
            let scores = moved(1e-4) - moved(-1e-4);
            let [mean, sd] = [scores.mean(), scores.sd()].map(|moment| numbers(&moment)[0]);
            assert!(
                mean.abs() <= 5.0 * sd / (COUNT as f64).sqrt(),
                "{} in {coordinate}",
                distribution.name()
            );
        }
    }
}

#[test]
fn draws_with_tiny_concentrations_or_impossible_categories_are_valid() {
    let shares = draw(&Dirichlet::new([1e-5; 3]), 300).into();
    assert_eq!(
        numbers(&Constraint::Simplex.check(&shares, &[100, 3], "p")),
        [0.0]
    );
    assert_eq!(draw(&Categorical::new([0, 1, 0]), 100), [2.0; 100]);
    assert_eq!(
        draw(&Multinomial::new([0, 1, 0], [5, 0]), 6),
        [0.0, 5.0, 0.0, 0.0, 0.0, 0.0]
    );
}

/// The integral of a model's density over two free coordinates, and the means of its entries.
fn integrate(model: &Model) -> (f64, Vec<f64>) {
    const STEP: f64 = 0.125;
    assert_eq!(model.dimension(), 2);
    let (mut density, parameter) = (model.density(), &model.parts().parameters[0]);
    let (mut mass, mut moments) = (0.0, Expr::from(0.0));
    for point in (-64..=64)
        .flat_map(|x| (-160..=64).map(move |y| [x, y].map(|index| STEP * f64::from(index))))
    {
        let weight = STEP * STEP * density.log_density(&point).exp();
        mass += weight;
        moments += weight
            * parameter
                .constraint
                .constrain(&point.into(), &parameter.layout.shape)
                .0;
    }
    (mass, numbers(&(moments / mass)))
}

#[test]
fn a_dirichlet_prior_integrates_to_one_over_two_coordinates() {
    let (mass, means) =
        integrate(&Model::build(|m| drop(m.param("p", Dirichlet::new([2, 3, 5])))).unwrap());
    assert_close(&[&[mass][..], &means].concat(), &[1.0, 0.2, 0.3, 0.5], 1e-6);
}

#[test]
fn two_ordered_normals_hold_half_the_mass_and_have_the_means_of_order_statistics() {
    let prior = (Normal::new(0, 1), Constraint::Ordered);
    let (mass, means) = integrate(&Model::build(|m| drop(m.vector("x", 2, prior))).unwrap());
    assert_close(
        &[&[mass][..], &means].concat(),
        &[0.5, -0.5641896, 0.5641896],
        1e-7,
    );
}

#[test]
fn bad_arguments_and_impossible_data_are_named() {
    let at = |distribution: &dyn Distribution, variate: &[f64]| {
        message(&distribution.log_density(&variate.into()))
    };
    let indefinite = Matrix::new(2, 2, [1, 2, 2, 1]);
    let cases = [
        (
            at(&MultiNormal::new(0, &indefinite), &[0.0; 2]),
            "the matrix of multi_normal must be a covariance matrix, but it is not positive definite",
        ),
        (
            at(&MultiNormal::new([0, 0], scale()), &[0.0; 3]),
            "the location of multi_normal has 2 entries, but its matrix has 3 rows",
        ),
        (
            at(&MultiNormal::new(0, scale()), &[0.0; 4]),
            "each observation of multi_normal has 3 entries, but there are 4 in all",
        ),
        (
            at(&MultiStudentT::new(0, 0, scale()), &[0.0; 3]),
            "the degrees of freedom of multi_student_t is 0, but must be positive and finite",
        ),
        (
            at(&Dirichlet::new([1, 1]), &[0.5, 0.75]),
            "the value of dirichlet must be a simplex, but a sum is not 1: it is 1.25",
        ),
        (
            at(&Multinomial::new([0.5, 0.5], 3), &[1.0, 2.0, 2.0, 2.0]),
            "the counts of multinomial sum to 4 in row 2, but there are 3 trials",
        ),
        (
            at(&Multinomial::new([0.5, 0.5], 3), &[0.5, 2.5]),
            "a count of multinomial is 0.5 in row 1, but must be a whole number, at least 0",
        ),
        (
            at(&Categorical::new([0.5, 0.5]), &[1.0, 0.0]),
            "the outcome of categorical is 0 in row 2, but must be a whole number from 1 to 2",
        ),
        (
            at(&Ordinal::logistic([0, 0], [1, 2]), &[1.0; 3]),
            "3 observations cannot be combined with arguments for 2",
        ),
        (
            at(&Wishart::new(2, scale()), &[0.0; 9]),
            "the excess of the degrees of freedom of wishart over 2 is 0, but must be positive and finite",
        ),
        (
            at(&Lkj::new(1, -1), &[1.0]),
            "the concentration of lkj_corr is -1, but must be positive and finite",
        ),
    ];
    for (got, expected) in cases {
        assert_eq!(got, expected);
    }
}

#[test]
fn arguments_that_leave_their_domain_reject_the_point_and_refuse_to_draw() {
    let x = Expr::variable(4);
    let square = Matrix::new(2, 2, &x);
    let cases: [(&dyn Distribution, &[f64]); 6] = [
        (&MultiNormal::new(0, &square), &[0.0, 0.0]),
        (&MultiNormal::cholesky(0, &square), &[0.0, 0.0]),
        (
            &Wishart::inverse_cholesky(3, &square),
            &[1.0, 0.0, 0.0, 1.0],
        ),
        (&Categorical::new(&x), &[1.0]),
        (&Multinomial::new(&x, 1), &[1.0, 0.0, 0.0, 0.0]),
        (&Ordinal::logistic(0, &x), &[1.0]),
    ];
    for (distribution, variate) in cases {
        let outputs = [
            vec![distribution.log_density(&variate.into())],
            distribution.arguments(),
        ]
        .concat();
        let values = evaluate(&outputs, &[(&x, &[1.0, 2.0, 2.0, 1.0])]).unwrap();
        assert!(values[0][0].is_nan(), "{}", distribution.name());
        let arguments: Vec<&[f64]> = values[1..].iter().map(Vec::as_slice).collect();
        assert!(
            distribution
                .draw(
                    &arguments,
                    &mut Generator::seed_from_u64(1),
                    &mut variate.to_vec()
                )
                .is_err()
        );
    }
}
