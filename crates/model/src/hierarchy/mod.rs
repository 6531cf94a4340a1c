//! New coordinates for hierarchies, in which funnels are nearly normal.
//!
//! A *site* is a set of effects `θ ~ normal(μ, τ)` whose location or scale depends on other
//! parameters, however it is written. If the log likelihood of each were `-h θ² / 2 + b θ`, then in
//!
//! ```text
//! θ = μ + τ w,    w = τ (b - h μ) / (1 + h τ²) + z / √(1 + h τ²)
//! ```
//!
//! `z` would be standard normal and independent of `μ` and `τ`. This is the non-centred form where
//! `τ` is small and the centred one where it is large. It is a valid change of variables for any
//! `h ≥ 0` and `b`, so how well they fit bears on speed alone.
//!
//! The effects of a Markov chain, of a Gaussian process or of basis functions are mapped *jointly*:
//! the same holds with matrices for `τ` or `h`, and a Cholesky factor for the root.
//!
//! The coordinate of `τ` is then bent so that its own posterior is nearly normal too.

mod chain;
mod chart;
mod correlated;
mod dense;
mod fit;
mod guard;
mod mapped;
mod prior;
mod profile;
mod site;
mod spread;
mod tie;
mod tied;
mod uses;
mod warp;
mod whitening;

use serde::{Deserialize, Serialize};

pub use mapped::MappedDensity;

use crate::{Generator, LogDensity, Model};
use fit::Fitter;
use site::Site;
use warp::Warp;

/// Moves a position uphill, updates a guess at each coordinate's scale, and returns the gain in log
/// density, or `None` to give up.
pub type Ascend<'a> = dyn FnMut(&mut dyn LogDensity, &mut [f64], &mut [f64]) -> Option<f64> + 'a;

/// The sites of a model.
pub struct Hierarchy {
    model: Model,
    sites: Vec<Site>,
}

/// The fitted numbers of a change of variables. With the model, they are all that it takes to
/// make the same [`MappedDensity`] again. All of them are finite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HierarchyMap {
    /// `None` for a site that is left as written.
    sites: Vec<Option<SiteMap>>,
    warps: Vec<Warp>,
    /// For the coordinates of the parameters that have no site.
    bulk: Vec<Bulk>,
}

/// Where a coordinate's posterior peaks, and a guess at its scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Bulk {
    coordinate: usize,
    peak: f64,
    scale: f64,
}

/// `h` and `b` for each entry of a site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SiteMap {
    curvatures: Vec<f64>,
    pulls: Vec<f64>,
    /// The slope of `b` in the same entry of the partner site.
    links: Vec<f64>,
    cross: Vec<CrossTerm>,
    /// The rest of `h`, if the likelihood ties the entries together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    couplings: Vec<f64>,
}

/// How `b` changes as a coordinate of a parameter with no site moves from its anchor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct CrossTerm {
    coordinate: usize,
    anchor: f64,
    slopes: Vec<f64>,
}

impl Hierarchy {
    /// The sites of `model`, if it has any.
    pub fn of(model: &Model) -> Option<Self> {
        let sites = uses::find(model);
        (!sites.is_empty()).then(|| Self {
            model: model.clone(),
            sites,
        })
    }

    /// Fits a map, and counts the gradients that it took. There is none if no site would gain.
    ///
    /// The search begins at `start`, in the model's own coordinates.
    pub fn fit(
        &self,
        start: &[f64],
        generator: &mut Generator,
        ascend: &mut Ascend,
    ) -> (Option<HierarchyMap>, u64) {
        let (mut sites, mut evaluations) = (self.sites.clone(), 0);
        loop {
            let Some(mut fitter) = Fitter::new(&self.model, &sites, generator) else {
                return (None, evaluations);
            };
            let map = fitter.run(start, ascend);
            evaluations += fitter.evaluations();
            // Effects that turn out to be tangled are fitted again, with couplings.
            let tangled = fitter.tangled(self.model.gradient_cost());
            if tangled.is_empty() {
                return (map, evaluations);
            }
            tangled
                .into_iter()
                .for_each(|site| sites[site].is_mixed = true);
        }
    }

    /// Compiles the density under `map`, unless that was fitted to another model.
    pub fn density(&self, map: &HierarchyMap) -> Option<MappedDensity> {
        let mut sites = self.sites.clone();
        for (site, map) in sites.iter_mut().zip(&map.sites) {
            let has_couplings = map.as_ref().is_some_and(|map| !map.couplings.is_empty());
            site.is_mixed |= has_couplings && site.may_be_mixed(self.model.gradient_cost());
        }
        let mut is_free = vec![true; self.model.dimension()];
        for site in &self.sites {
            is_free[site::span(self.model.parts(), site.prior.parameter)].fill(false);
        }
        let fits = |(site, map): (&Site, &Option<SiteMap>)| {
            map.as_ref().is_none_or(|map| map.fits(site, &is_free))
        };
        let warp_fits =
            |warp: &Warp| warp.is_valid() && is_free.get(warp.coordinate) == Some(&true);
        let valid = map.sites.len() == self.sites.len()
            && sites.iter().zip(&map.sites).all(fits)
            && map
                .warps
                .is_sorted_by(|left, right| left.coordinate < right.coordinate)
            && map.warps.iter().all(warp_fits)
            && map.bulk.iter().all(|bulk| bulk.coordinate < is_free.len());
        if !valid {
            return None;
        }
        MappedDensity::new(&self.model, &sites, map)
    }

    /// The name of a parameter whose spread depends on the parameter called `name`, and the label
    /// of the statement that says so.
    pub fn scaled_by(&self, name: &str) -> Option<(&str, &str)> {
        let parts = self.model.parts();
        let mut parameters = parts.parameters.iter();
        let scale = parameters.position(|parameter| parameter.layout.name == name)?;
        let site = self
            .sites
            .iter()
            .find(|site| site.scales(parts).contains(&scale))?;
        let effect = &parts.parameters[site.prior.parameter].layout.name;
        Some((effect, &parts.terms[site.prior.terms[0]].label))
    }
}

impl SiteMap {
    fn fits(&self, site: &Site, is_free: &[bool]) -> bool {
        let len = site.len();
        let term_fits = |term: &CrossTerm| {
            term.slopes.len() == len && is_free.get(term.coordinate) == Some(&true)
        };
        [self.curvatures.len(), self.pulls.len(), self.links.len()] == [len; 3]
            && self.couplings.len() == site.coupling_len()
            && self.curvatures.iter().all(|&curvature| curvature >= 0.0)
            && self.cross.iter().all(term_fits)
    }
}
