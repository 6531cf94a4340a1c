//! A family of distributions as data, and the macro that states one.

use drawmill_math::special::Tail;

use super::{STAN_FAMILIES, Univariate};
use crate::distributions::PlainUse;
use crate::{Domain, Expr, ExprError, Generator};

/// The least and the greatest value, from the arguments.
type Limits = fn(&[Expr]) -> [Expr; 2];

/// The formulas of a family such as the normal, with Stan's name and arguments for it.
#[derive(Debug)]
pub struct Family {
    pub(super) name: &'static str,
    pub(super) parameters: &'static [(&'static str, Domain)],
    /// What messages call each parameter, and the variate.
    pub(super) parameter_names: &'static [&'static str],
    pub(super) variate_name: &'static str,
    /// What a variate may be, whatever the arguments are.
    pub(super) variate: Domain,
    /// The ends of the support, if they depend on the arguments.
    pub(super) limits: Option<Limits>,
    /// Whether its last two parameters are a centre about which it is symmetric, and a scale.
    pub(super) is_symmetric: bool,
    pub(super) plain_uses: &'static [PlainUse],
    pub(super) log_density: fn(&Expr, &[Expr]) -> Expr,
    /// Need only be right inside the support.
    pub(super) log_tail: fn(Tail, &Expr, &[Expr]) -> Expr,
    /// NaN if the arguments do not fit together.
    pub(super) draw: fn(&[f64], &mut Generator) -> f64,
}

impl Family {
    /// The family that Stan calls `name`.
    pub fn named(name: &str) -> Option<&'static Self> {
        STAN_FAMILIES
            .iter()
            .copied()
            .find(|family| family.name == name)
    }

    /// Its name in Stan.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether its values are whole numbers.
    pub fn is_discrete(&self) -> bool {
        self.variate.whole
    }

    /// The name and the domain of each argument.
    pub fn parameters(&self) -> &'static [(&'static str, Domain)] {
        self.parameters
    }

    /// `variate`, checked as the density checks it.
    pub fn check_variate(&self, variate: &Expr) -> Expr {
        variate.require(self.variate, self.variate_name)
    }

    /// Whether the support depends on the arguments, which must then also fit together.
    pub fn has_limits(&self) -> bool {
        self.limits.is_some()
    }

    /// The centre and the scale, if it is symmetric and `arguments` are just its own.
    pub(crate) fn centre_and_scale<'a>(&self, arguments: &'a [Expr]) -> Option<&'a [Expr; 2]> {
        let applies = self.is_symmetric && arguments.len() == self.parameters.len();
        arguments.last_chunk().filter(|_| applies)
    }

    /// The distribution with these arguments.
    ///
    /// # Panics
    ///
    /// If there is not one for each of the [`parameters`](Self::parameters).
    pub fn with(&'static self, arguments: &[Expr]) -> Univariate {
        assert_eq!(
            arguments.len(),
            self.parameters.len(),
            "the arguments of {}",
            self.name
        );
        let checks = self.parameters.iter().zip(self.parameter_names);
        let arguments = arguments
            .iter()
            .zip(checks)
            .map(|(argument, ((_, domain), &what))| argument.require(*domain, what));
        Univariate {
            family: self,
            arguments: arguments.collect(),
        }
    }

    /// Checks the values of the arguments for a draw of `rows` rows.
    pub(super) fn check(&self, arguments: &[&[f64]], rows: usize) -> Result<(), ExprError> {
        if let Some(column) = arguments
            .iter()
            .find(|column| column.len() != 1 && column.len() != rows)
        {
            return Err(ExprError::Lengths {
                left: rows,
                right: column.len(),
            });
        }
        for ((column, &(_, domain)), &what) in arguments
            .iter()
            .zip(self.parameters)
            .zip(self.parameter_names)
        {
            if let Some(row) = column.iter().position(|&value| !domain.contains(value)) {
                let (value, row) = (column[row], (column.len() > 1).then_some(row));
                return Err(ExprError::Domain {
                    what: what.into(),
                    value,
                    row,
                    domain,
                });
            }
        }
        Ok(())
    }

    pub(super) fn draw(
        &self,
        arguments: &[f64],
        generator: &mut Generator,
    ) -> Result<f64, ExprError> {
        match (self.draw)(arguments, generator) {
            value if value.is_nan() => Err(ExprError::Other(format!(
                "{} has no draws with the arguments {arguments:?}",
                self.name
            ))),
            value => Ok(value),
        }
    }
}

/// States a family and its constructor. The parameters are `&Expr` in the formulas and `f64` in the
/// draw. The lines `limits`, `symmetric` and `plain` are optional, and set those fields of [`Family`].
macro_rules! family {
    (
        $(#[$doc:meta])*
        $type:ident($($parameter:ident: $domain:ident),*) as $name:literal on $variate:expr;
        $(limits = $limits:expr;)?
        $(symmetric = $is_symmetric:literal;)?
        $(plain = $($plain_use:ident),+;)?
        density($x:ident) = $density:expr;
        tail($tail:ident, $at:ident) = $log_tail:expr;
        draw($generator:ident) = $draw:expr;
    ) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub enum $type {}

        #[allow(unused_variables, reason = "not every formula uses every parameter")]
        impl $type {
            /// Its formulas.
            pub const FAMILY: &'static Family = &Family {
                name: $name,
                parameters: &[$((stringify!($parameter), Domain::$domain)),*],
                parameter_names: &[$(concat!("the ", stringify!($parameter), " of ", $name)),*],
                variate_name: concat!("the outcome of ", $name),
                variate: $variate,
                limits: family!(@limits [$($parameter),*] $($limits)?),
                is_symmetric: false $(|| $is_symmetric)?,
                plain_uses: &[$($(crate::distributions::PlainUse::$plain_use),+)?],
                log_density: |$x, arguments| family!(@bind arguments, [$($parameter),*], $density),
                log_tail: |$tail, $at, arguments| family!(@bind arguments, [$($parameter),*], $log_tail),
                draw: |arguments, $generator| family!(@bind *arguments, [$($parameter),*], $draw),
            };

            /// The distribution with these arguments.
            #[allow(clippy::new_ret_no_self, reason = "all families share one type")]
            pub fn new($($parameter: impl Into<Expr>),*) -> Univariate {
                Self::FAMILY.with(&[$($parameter.into()),*])
            }
        }
    };
    (@limits $parameters:tt) => { None };
    (@limits $parameters:tt $limits:expr) => { Some(|arguments| family!(@bind arguments, $parameters, $limits)) };
    (@bind $arguments:expr, [$($parameter:ident),*], $formula:expr) => {{
        let [$($parameter),*] = $arguments else { unreachable!("`Family::with` counts the arguments") };
        $formula
    }};
}
