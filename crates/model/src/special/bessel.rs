//! Bessel functions, and the von Mises distribution function that rests on them.

use drawmill_math::special::{self, LN_SQRT_2PI};

use super::no_second_derivative;
use crate::{Domain, Expr, ExprError, Special};

/// The recurrences take a step for each unit of the order, so it is bounded.
const WHOLE_ORDER: Domain = Domain::between(-1e5, 1e5).whole_numbers();

static BESSEL_J: Special = Special {
    name: "bessel_first_kind",
    evaluate: |x, order, _| libm::jn(order as i32, x),
    partial: |x, _, _| half_difference(&BESSEL_J, &x[0], &x[1]),
};

static BESSEL_Y: Special = Special {
    name: "bessel_second_kind",
    evaluate: |x, order, _| libm::yn(order as i32, x),
    partial: |x, _, _| half_difference(&BESSEL_Y, &x[0], &x[1]),
};

static BESSEL_I: Special = Special {
    name: "modified_bessel_first_kind",
    evaluate: |x, order, _| {
        let size = libm::exp(special::ln_bessel_i(order.abs(), x.abs()));
        if x < 0.0 && order % 2.0 != 0.0 {
            -size
        } else {
            size
        }
    },
    partial: |x, _, _| {
        let [below, above] = neighbours(&BESSEL_I, &x[0], &x[1]);
        0.5 * (below + above)
    },
};

static BESSEL_K: Special = Special {
    name: "modified_bessel_second_kind",
    evaluate: |x, order, _| libm::exp(special::ln_bessel_k(order, x)),
    partial: |x, _, _| {
        let [below, above] = neighbours(&BESSEL_K, &x[0], &x[1]);
        -0.5 * (below + above)
    },
};

static LN_BESSEL_I: Special = Special {
    name: "log_modified_bessel_first_kind",
    evaluate: |x, order, _| special::ln_bessel_i(order, x),
    partial: |x, _, _| {
        BESSEL_I_RATIO.apply([x[0].clone(), x[1].clone()]) + x[1].weight(1.0 / &x[0])
    },
};

static BESSEL_I_RATIO: Special = Special {
    name: "log_modified_bessel_first_kind",
    evaluate: |x, order, _| special::bessel_i_ratio(order, x),
    partial: |x, ratio, _| 1.0 - ratio.square() - (2.0 * &x[1] + 1.0) * ratio / &x[0],
};

static LN_BESSEL_I0_SCALED: Special = Special {
    name: "log_modified_bessel_first_kind",
    evaluate: |x, _, _| special::ln_bessel_i_scaled(0.0, x),
    partial: |x, _, _| BESSEL_I_RATIO.apply([x[0].clone(), 0.0.into()]) - 1.0,
};

static LN_VON_MISES_CDF: Special = Special {
    name: "von_mises_lcdf",
    evaluate: |angle, concentration, _| special::ln_von_mises_cdf(angle, concentration),
    partial: |x, value, index| match index {
        0 => (x[0].ln_von_mises_density(&x[1]) - value).exp(),
        _ => CONCENTRATION_SLOPE.apply([x[0].clone(), x[1].clone()]),
    },
};

static CONCENTRATION_SLOPE: Special = Special {
    name: "von_mises_lcdf",
    evaluate: |angle, concentration, _| {
        special::ln_von_mises_cdf_concentration_slope(angle, concentration)
    },
    partial: no_second_derivative,
};

/// A Bessel function at the orders one below and one above.
fn neighbours(function: &'static Special, x: &Expr, order: &Expr) -> [Expr; 2] {
    [-1.0, 1.0].map(|step| function.apply([x.clone(), order + step]))
}

fn half_difference(function: &'static Special, x: &Expr, order: &Expr) -> Expr {
    let [below, above] = neighbours(function, x, order);
    0.5 * (below - above)
}

fn of_order(function: &'static Special, x: &Expr, order: Expr, domain: Domain) -> Expr {
    let what = format!("the order of {}", function.name);
    if !order.is_constant() && order.error().is_none() {
        return Expr::invalid(ExprError::Other(format!(
            "{what} must not depend on a parameter"
        )));
    }
    function.apply([x.clone(), order.require(domain, what)])
}

impl Expr {
    /// Jₙ(x), the Bessel function of the first kind, for a constant whole order.
    pub fn bessel_j(&self, order: impl Into<Self>) -> Self {
        of_order(&BESSEL_J, self, order.into(), WHOLE_ORDER)
    }

    /// Yₙ(x), the Bessel function of the second kind, for a constant whole order.
    pub fn bessel_y(&self, order: impl Into<Self>) -> Self {
        of_order(&BESSEL_Y, self, order.into(), WHOLE_ORDER)
    }

    /// Iₙ(x), the modified Bessel function of the first kind, for a constant whole order.
    pub fn bessel_i(&self, order: impl Into<Self>) -> Self {
        of_order(&BESSEL_I, self, order.into(), WHOLE_ORDER)
    }

    /// Kᵥ(x), the modified Bessel function of the second kind, for a constant order.
    pub fn bessel_k(&self, order: impl Into<Self>) -> Self {
        of_order(&BESSEL_K, self, order.into(), Domain::FINITE)
    }

    /// ln Iᵥ(x) for x ≥ 0 and a constant order ≥ 0, also where Iᵥ overflows.
    pub fn ln_bessel_i(&self, order: impl Into<Self>) -> Self {
        of_order(&LN_BESSEL_I, self, order.into(), Domain::NON_NEGATIVE)
    }

    /// The von Mises log density at this angle from the centre. The cosine is written as a squared
    /// sine, which does not cancel against the normaliser at a high concentration.
    pub(crate) fn ln_von_mises_density(&self, concentration: &Self) -> Self {
        let normaliser = LN_BESSEL_I0_SCALED.apply([concentration.clone()]) + 2.0 * LN_SQRT_2PI;
        -2.0 * concentration * (0.5 * self).sin().square() - normaliser
    }

    /// The von Mises log cdf at this angle from the centre.
    pub(crate) fn ln_von_mises_cdf(&self, concentration: &Self) -> Self {
        LN_VON_MISES_CDF.apply([self.clone(), concentration.clone()])
    }
}
