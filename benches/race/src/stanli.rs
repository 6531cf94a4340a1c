//! stanli in fast mode, through the C interface of the library in its Python package.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::path::Path;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use libloading::Library;

/// The layouts below are those of this version of the interface, and another would be misread.
const INTERFACE_VERSION: c_int = 2;
/// Room for an error message.
const MESSAGE_BYTES: usize = 4096;
/// The sampler's statistics for each transition, and the places of the two that are read.
const STATISTICS: usize = 7;
const LEAPFROG_STEPS: usize = 4;
const DIVERGENT: usize = 5;

#[repr(C)]
struct ModelOptions {
    seed: u32,
    threads_per_chain: c_int,
    fast_math: c_int,
}

#[repr(C)]
struct SampleOptions {
    seed: u32,
    chains: c_int,
    chain_id: c_int,
    warmup: c_int,
    samples: c_int,
    thin: c_int,
    delta: f64,
    max_depth: c_int,
    save_warmup: c_int,
    init_radius: f64,
    inits: *const f64,
    threads: c_int,
}

#[repr(C)]
struct MetricOptions {
    metric: c_int,
    inverse_metric: *const f64,
    step_size: f64,
    adapt: c_int,
    adapted_step_size: *mut f64,
    adapted_inverse_metric: *mut f64,
}

/// The metric that stanli's own sampler adapts.
#[derive(Clone, Copy)]
pub enum Metric {
    Diagonal = 1,
    Dense = 2,
}

type Handle = *mut c_void;
type New = unsafe extern "C" fn(
    program: *const c_char,
    data: *const c_char,
    options: &ModelOptions,
    message: *mut u8,
    message_bytes: usize,
) -> Handle;
type Gradient = unsafe extern "C" fn(Handle, *const f64, &mut f64, *mut f64) -> c_int;
type Sample = unsafe extern "C" fn(
    model: Handle,
    options: &SampleOptions,
    metric: &MetricOptions,
    refresh: c_int,
    positions: *mut f64,
    statistics: *mut f64,
    generated: *mut f64,
    progress: *const c_void,
    progress_state: *mut c_void,
    poll: *const c_void,
    poll_state: *mut c_void,
    interrupted: *mut c_int,
    reports: *mut c_void,
    message: *mut u8,
    message_bytes: usize,
) -> c_int;

/// The library's functions. It stays loaded until the process ends.
#[derive(Clone, Copy)]
pub struct Stanli {
    new: New,
    free: unsafe extern "C" fn(Handle),
    dimension: unsafe extern "C" fn(Handle) -> i64,
    gradient: Gradient,
    constrained_count: unsafe extern "C" fn(Handle) -> i64,
    constrained_name: unsafe extern "C" fn(Handle, i64) -> *const c_char,
    constrain: unsafe extern "C" fn(Handle, *const f64, *mut f64) -> c_int,
    default_sample_options: unsafe extern "C" fn(*mut SampleOptions),
    default_metric_options: unsafe extern "C" fn(*mut MetricOptions),
    sample: Sample,
}

impl Stanli {
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: the file is stanli's library, which is never unloaded, and the types are those of
        // the version of its interface that is checked first.
        unsafe {
            let library = Library::new(path).context("cannot load stanli's library")?;
            let library = Box::leak(Box::new(library));
            let version = library.get::<unsafe extern "C" fn() -> c_int>(b"stanli_abi_version")?();
            ensure!(
                version == INTERFACE_VERSION,
                "stanli's C interface has version {version}, and not {INTERFACE_VERSION}"
            );
            Ok(Self {
                new: *library.get(b"stanli_model_new_from_stan_with_opts")?,
                free: *library.get(b"stanli_model_free")?,
                dimension: *library.get(b"stanli_n_unconstrained")?,
                gradient: *library.get(b"stanli_grad")?,
                constrained_count: *library.get(b"stanli_n_constrained")?,
                constrained_name: *library.get(b"stanli_constrained_name")?,
                constrain: *library.get(b"stanli_constrain")?,
                default_sample_options: *library.get(b"stanli_sample_opts_init")?,
                default_metric_options: *library.get(b"stanli_metric_opts_init")?,
                sample: *library.get(b"stanli_sample_multi_metric")?,
            })
        }
    }

    /// Compiles a program with its JSON data. Do so on the main thread: stanli can crash on others.
    pub fn model(self, program: &str, data: &str) -> Result<Model> {
        let (program, data) = (CString::new(program)?, CString::new(data)?);
        let options = ModelOptions {
            seed: 1,
            threads_per_chain: 1,
            fast_math: 1,
        };
        let mut message = [0; MESSAGE_BYTES];
        // SAFETY: both texts end in a zero, and the buffer is as long as stated.
        let handle = unsafe {
            let (program, data) = (program.as_ptr(), data.as_ptr());
            (self.new)(program, data, &options, message.as_mut_ptr(), MESSAGE_BYTES)
        };
        ensure!(!handle.is_null(), "stanli: {}", text(&message));
        Ok(Model {
            library: self,
            handle,
            // SAFETY: the handle is live.
            dimension: unsafe { (self.dimension)(handle) } as usize,
        })
    }
}

/// The kept draws of some chains, in free coordinates.
#[derive(Default)]
pub struct Chains {
    /// For each chain, one position after another.
    pub positions: Vec<Vec<f64>>,
    /// Warm-up included.
    pub gradients: u64,
    pub divergences: usize,
}

/// A program compiled with its data.
pub struct Model {
    library: Stanli,
    handle: Handle,
    dimension: usize,
}

impl Model {
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// Writes the gradient and returns the log density, or negative infinity at a rejected point.
    pub fn gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        assert!(position.len() == self.dimension && gradient.len() == self.dimension);
        let (position, gradient, mut value) = (position.as_ptr(), gradient.as_mut_ptr(), 0.0);
        // SAFETY: the handle is live, and both arrays have the model's dimension.
        match unsafe { (self.library.gradient)(self.handle, position, &mut value, gradient) } {
            0 => value,
            _ => f64::NEG_INFINITY,
        }
    }

    /// The names of the parameters' entries, such as `beta[2,1]`.
    pub fn names(&self) -> Vec<String> {
        let name = |index| {
            // SAFETY: the index is below the count, and the model owns the string.
            let name =
                unsafe { CStr::from_ptr((self.library.constrained_name)(self.handle, index)) };
            let name = name.to_string_lossy();
            match name.split_once('.') {
                Some((variable, indices)) => format!("{variable}[{}]", indices.replace('.', ",")),
                None => name.into_owned(),
            }
        };
        (0..self.constrained_count() as i64).map(name).collect()
    }

    /// The parameters at `position`, in the order of [`Self::names`].
    pub fn constrain(&mut self, position: &[f64]) -> Result<Vec<f64>> {
        assert_eq!(position.len(), self.dimension);
        let mut values = vec![0.0; self.constrained_count()];
        // SAFETY: the handle is live, and each array has the length that the model states.
        let status = unsafe {
            (self.library.constrain)(self.handle, position.as_ptr(), values.as_mut_ptr())
        };
        ensure!(status == 0, "stanli cannot constrain a draw");
        Ok(values)
    }

    /// Runs stanli's own sampler at its default lengths, without generated quantities.
    pub fn sample(
        &mut self,
        metric: Metric,
        seed: u32,
        chains: usize,
        threads: usize,
    ) -> Result<Chains> {
        let (mut options, mut metric_options) = self.default_options();
        (options.seed, options.chains, options.threads) = (seed, chains as _, threads as _);
        // Only the stored transitions tell how many gradients they took.
        options.save_warmup = 1;
        metric_options.metric = metric as c_int;
        let warmup = options.warmup as usize;
        let rows = warmup + options.samples as usize;
        let mut positions = vec![0.0; chains * rows * self.dimension];
        let mut statistics = vec![0.0; chains * rows * STATISTICS];
        let mut message = [0; MESSAGE_BYTES];
        // SAFETY: the arrays have a row for each transition, and the null arguments are optional.
        let failures = unsafe {
            (self.library.sample)(
                self.handle,
                &options,
                &metric_options,
                0,
                positions.as_mut_ptr(),
                statistics.as_mut_ptr(),
                null_mut(),
                null(),
                null_mut(),
                null(),
                null_mut(),
                null_mut(),
                null_mut(),
                message.as_mut_ptr(),
                MESSAGE_BYTES,
            )
        };
        ensure!(failures == 0, "stanli: {}", text(&message));

        let transitions = || statistics.chunks(STATISTICS).enumerate();
        let kept = |chain: &[f64]| chain[warmup * self.dimension..].to_vec();
        Ok(Chains {
            positions: positions.chunks(rows * self.dimension).map(kept).collect(),
            gradients: transitions()
                .map(|(_, row)| row[LEAPFROG_STEPS] as u64)
                .sum(),
            divergences: transitions()
                .filter(|(index, row)| index % rows >= warmup && row[DIVERGENT] != 0.0)
                .count(),
        })
    }

    fn default_options(&self) -> (SampleOptions, MetricOptions) {
        let (mut options, mut metric) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
        // SAFETY: each call fills its structure, for which zeros are valid too.
        unsafe {
            (self.library.default_sample_options)(options.as_mut_ptr());
            (self.library.default_metric_options)(metric.as_mut_ptr());
            (options.assume_init(), metric.assume_init())
        }
    }

    fn constrained_count(&self) -> usize {
        // SAFETY: the handle is live.
        unsafe { (self.library.constrained_count)(self.handle) as usize }
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { (self.library.free)(self.handle) }
    }
}

fn text(message: &[u8]) -> String {
    let message = CStr::from_bytes_until_nul(message).unwrap_or_default();
    message.to_string_lossy().into_owned()
}
