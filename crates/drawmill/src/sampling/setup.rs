//! From the settings to a session: a new one, or one that goes on from a checkpoint.

use std::time::Instant;

use drawmill_formats::RunFolder;
use drawmill_model::{Hierarchy, LogDensity};
use drawmill_samplers::{self as samplers, Run, RunState, Settings};

use super::books::Books;
use super::clock::Clock;
use super::drive::Session;
use super::launch::{Approach, Launch};
use super::record::Recorder;
use super::saving::{Destination, chosen};
use super::stopping::{Length, Stopping};
use super::{Request, Sampling};
use crate::folder::{Keeper, Reopened, State};
use crate::{Error, Seconds, Source};

/// What a run is made from.
#[expect(
    clippy::large_enum_variant,
    reason = "a run makes one, and takes it apart at once"
)]
pub(super) enum Origin {
    Settings(Settings),
    State(RunState),
}

impl<'a, D: LogDensity + Clone + 'a> Sampling<'a, D> {
    pub(super) fn session(&mut self, began: Instant) -> Result<Session<'a>, Error> {
        let stan = self.provenance.stan.get().cloned();
        match std::mem::replace(&mut self.destination, Destination::Memory) {
            Destination::Memory => self.begin(None, began),
            Destination::New(path) => self.begin(
                Some((RunFolder::create(path)?, Source::of(stan.as_ref()))),
                began,
            ),
            Destination::Claimed(folder, source) => self.begin(Some((folder, source)), began),
            Destination::Saved(path) => self.go_on(Reopened::open(&path)?, 0.0, began),
            Destination::Reopened(reopened, seconds) => self.go_on(*reopened, seconds, began),
        }
    }

    fn begin(
        &mut self,
        folder: Option<(RunFolder, Source)>,
        began: Instant,
    ) -> Result<Session<'a>, Error> {
        self.settings.seed = self.seed.unwrap_or_else(crate::random_seed);
        let request = Request {
            settings: self.settings.clone(),
            length: Length::Sufficient,
            csv_variables: None,
        };
        let hierarchy = self.hierarchy();
        let run = self.make_run(Origin::Settings(self.settings.clone()))?;
        let mut session = self.assemble(
            Launch::new(run, hierarchy),
            request,
            folder.is_some(),
            began,
        )?;
        if let Some((folder, source)) = folder {
            let Session { books, request, .. } = &mut session;
            let outline = (&books.recorder.posterior, self.density.dimension());
            books.keeper = Some(Keeper::begin(
                folder,
                source,
                outline,
                request,
                self.interval,
            )?);
            books.clock.seconds.prepare += source.seconds;
        }
        Ok(session)
    }

    fn go_on(
        &mut self,
        mut reopened: Reopened,
        loading: f64,
        began: Instant,
    ) -> Result<Session<'a>, Error> {
        let request = reopened.request.clone();
        request.length.validate()?;
        self.check_settings(&request.settings)?;
        reopened.check_layout(self.empty_posterior().outline(), self.density.dimension())?;
        let state: Option<State> = reopened.writer.read_checkpoint()?;
        let ledger = state.as_ref().map(|state| state.ledger.clone());
        let mut launch = self.relaunch(state, &reopened)?;
        check_state(&launch.run, &reopened)?;
        match launch.run.check_density() {
            Err(samplers::Error::Mismatch(_)) if reopened.gave_model => {
                return Err(
                    reopened.misfit("the log density where its chains stand is not the one saved")
                );
            }
            checked => checked?,
        }

        let mut session = self.assemble(launch, request, true, began)?;
        session.books.recorder.name_as(reopened.saved.outline());
        let mut unused = session.books.recorder.clone();
        if let Some(ledger) = ledger {
            session.restore(ledger)?;
        }
        let Session {
            launch,
            books,
            request,
        } = &mut session;
        books.stopping.check_reached(launch.run.drawn())?;
        books.clock.seconds = reopened.saved.run.seconds;
        books.clock.seconds.prepare += loading;
        books.keeper = Some(Keeper::resume(
            reopened,
            launch.run.tuning(),
            request,
            self.interval,
            &mut |chain, count, positions| unused.columns(chain, count, positions),
        )?);
        Ok(session)
    }

    /// Puts what the caller has asked for in place of what `request` says.
    fn assemble(
        &mut self,
        launch: Launch<'a>,
        mut request: Request,
        has_folder: bool,
        began: Instant,
    ) -> Result<Session<'a>, Error> {
        let mut posterior = self.empty_posterior();
        if posterior.outline().width() == 0 {
            return Err(Error::EmptyModel);
        }
        request.length = self.length.unwrap_or(request.length);
        if let Some(names) = &self.csv_variables {
            request.csv_variables = chosen(names, posterior.outline())?;
        }
        posterior.provenance = std::mem::take(&mut self.provenance);
        posterior.provenance.seed = Some(request.settings.seed);
        let recorder = Recorder::new(posterior, self.density.dimension(), &request.settings);
        let size = (request.settings.chains, recorder.numbers_per_draw());
        let books = Books {
            stopping: Stopping::new(request.length, size, has_folder)?,
            recorder,
            clock: Clock::new(Seconds::default(), began),
            keeper: None,
        };
        Ok(Session {
            launch,
            books,
            request,
        })
    }

    fn relaunch(&mut self, state: Option<State>, reopened: &Reopened) -> Result<Launch<'a>, Error> {
        let hierarchy = self.hierarchy();
        let Some(state) = state else {
            let run = self.make_run(Origin::Settings(reopened.request.settings.clone()))?;
            return Ok(Launch::new(run, hierarchy));
        };
        let sampler = state.sampler.into_owned();
        let Some(map) = state.hierarchy_map else {
            return Ok(Launch::new(
                self.make_run(Origin::State(sampler))?,
                hierarchy,
            ));
        };
        let density = (hierarchy
            .as_ref()
            .and_then(|hierarchy| hierarchy.density(&map)))
        .ok_or_else(|| {
            reopened
                .misfit("its saved map of a hierarchy does not fit the effects found in the model")
        })?;
        let mut launch = Launch::new(Run::resume(&density, sampler)?, hierarchy);
        launch.mapped = Some((map.into_owned(), density));
        Ok(launch)
    }

    /// A caller's kernel moves in the model's own coordinates.
    fn hierarchy(&self) -> Option<Hierarchy> {
        let model = self.provenance.model.get();
        Hierarchy::of(model.filter(|_| self.own_kernel.is_none())?)
    }

    fn make_run(&mut self, origin: Origin) -> Result<Run<'a>, samplers::Error> {
        match (self.own_kernel.take(), origin) {
            (Some(make), origin) => make(&self.density, origin),
            (None, Origin::Settings(settings)) => Run::new(&self.density, settings),
            (None, Origin::State(state)) => Run::resume(&self.density, state),
        }
    }

    /// Refuses a setting that was given and is not the saved run's.
    fn check_settings(&self, saved: &Settings) -> Result<(), Error> {
        let (given, default) = (&self.settings, Settings::default());
        macro_rules! first_changed {
            ($($field:ident),*) => {
                None$(.or((given.$field != default.$field && given.$field != saved.$field)
                    .then_some(stringify!($field))))*
            };
        }
        let changed = first_changed!(
            sampler,
            chains,
            warmup,
            starts,
            step_size,
            max_depth,
            target_acceptance
        );
        match changed.or(self.seed.filter(|&seed| seed != saved.seed).map(|_| "seed")) {
            None => Ok(()),
            Some(name) => Err(Error::Setting(format!(
                "`{name}` is not that of the saved run; leave it out, or start a new run"
            ))),
        }
    }
}

impl Session<'_> {
    fn restore(&mut self, ledger: super::Ledger) -> Result<(), Error> {
        let (run, recorder) = (&self.launch.run, &mut self.books.recorder);
        let Approach {
            ascents,
            evaluations,
            is_over,
        } = &ledger.approach;
        let width = recorder.posterior.outline().width();
        let fits = ascents
            .iter()
            .all(|ascent| ascent.fits(run.state().dimension()))
            && *evaluations <= RunState::MAX_COUNT
            && (*is_over || self.launch.mapped.is_none())
            && self.books.stopping.restore(&ledger, width)
            && recorder.restore(ledger.tallies, run.drawn());
        self.launch.approach = ledger.approach;
        fits.then_some(()).ok_or_else(damaged)
    }
}

/// Sees that the sampler's state belongs with the folder's settings and draws.
fn check_state(run: &Run, reopened: &Reopened) -> Result<(), Error> {
    let (found, saved) = (run.settings(), &reopened.request.settings);
    let fits = (found.seed, found.chains) == (saved.seed, saved.chains)
        && (saved.seed, saved.chains) == (reopened.saved.seed(), reopened.saved.chains())
        && run.drawn() == reopened.writer.draws();
    fits.then_some(()).ok_or_else(damaged)
}

fn damaged() -> Error {
    let cause = "its checkpoint does not fit the rest of its folder, so one of them is damaged";
    samplers::Error::Mismatch(cause.into()).into()
}
