//! A fuzzing harness for Handhold and for extensions of it.
//!
//! Bytes become a payload and a well-typed script, made from the declarations in the registry, so a new transform op is
//! fuzzed without further work. Each [`Target`] then holds the run to one claim.
//!
//! ```
//! use handhold_fuzz::{Fuzzer, Target};
//!
//! let builder = handhold::registry(); // with your own ops added
//! let fuzzer = Fuzzer::new(builder).focus_on(&["transform.loop.unroll"]);
//! assert!(fuzzer.search(Target::Interpret, 0..20).is_none());
//! ```

mod case;
mod choices;
mod differential;
mod faults;
mod model;
mod payloads;
mod scripts;
mod statistics;
mod targets;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use handhold::ir::{Registry, RegistryBuilder};

pub use statistics::Statistics;

/// A claim to hold cases to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    /// Any bytes give IR or an error; what parses prints, and parses back to the same.
    Parse,
    /// Nothing panics, no op is at fault, the payload verifies after each step, and a failed alternative leaves no
    /// trace.
    Interpret,
    /// The findings, and every handle after every step, are those of a slow and independent model.
    Sanitizer,
    /// An injected tracking fault is blamed on its step, with the right code, whenever it touches a tracked op.
    Faults,
    /// What `check` calls certain does happen at run time, if the handle is not empty.
    Static,
    /// The exit status and the verdicts on stale handles are those of `mlir-opt-22`, which must be installed.
    Differential,
    /// Each function of the payload computes the same before and after any script.
    Semantics,
}

impl Target {
    pub const ALL: [Target; 7] = [
        Target::Parse,
        Target::Interpret,
        Target::Sanitizer,
        Target::Faults,
        Target::Static,
        Target::Differential,
        Target::Semantics,
    ];
}

/// Writes a failing case to a new `.mlir` file under `fuzz/artifacts`, and says where.
pub fn save(target: Target, text: &str) -> String {
    let (folder, prefix) = ("fuzz/artifacts", format!("{target:?}-").to_lowercase());
    let saved = std::fs::create_dir_all(folder).and_then(|()| {
        let (_, path) = tempfile::Builder::new().prefix(&prefix).suffix(".mlir").tempfile_in(folder)?.keep()?;
        std::fs::write(&path, text).map(|()| path)
    });
    saved.map_or_else(
        |error| format!("could not save it ({error}):\n{text}"),
        |path| format!("saved as {}", path.display()),
    )
}

/// A claim that did not hold.
#[derive(Debug)]
pub struct Counterexample {
    pub complaint: String,
    /// A file for `handhold run`, with the complaint in a comment at its top.
    pub text: String,
}

/// Makes and tries cases, over the ops of one registry.
pub struct Fuzzer {
    registry: Registry,
    menu: scripts::Menu,
    statistics: Mutex<Statistics>,
}

impl Fuzzer {
    pub fn new(mut builder: RegistryBuilder) -> Fuzzer {
        builder.dialect(&faults::DIALECT);
        let registry = builder.build();
        Fuzzer { menu: scripts::Menu::new(&registry), registry, statistics: Mutex::default() }
    }

    /// For Handhold as it comes.
    pub fn standard() -> &'static Fuzzer {
        static STANDARD: LazyLock<Fuzzer> = LazyLock::new(|| Fuzzer::new(handhold::registry()));
        &STANDARD
    }

    /// Chooses these ops more often, and no others that an extension added. A name that ends in a dot is a prefix.
    pub fn focus_on(mut self, names: &[&str]) -> Fuzzer {
        self.menu.focus_on(names, &Fuzzer::standard().registry);
        self
    }

    /// Tries the case that `bytes` stand for.
    pub fn check(&self, target: Target, bytes: &[u8]) -> Result<(), Counterexample> {
        targets::check(self, target, bytes)
    }

    /// The body of a cargo-fuzz target. On a failure it saves the case under `fuzz/artifacts`, and panics.
    pub fn or_abort(&self, target: Target, bytes: &[u8]) {
        let Err(Counterexample { complaint, text }) = self.check(target, bytes) else { return };
        panic!("{complaint}\n{}", save(target, &text));
    }

    /// Tries one random case for each seed, with no guidance, up to the first failure.
    pub fn search(&self, target: Target, seeds: std::ops::Range<u64>) -> Option<Counterexample> {
        seeds.into_iter().find_map(|seed| {
            let mut bytes = [0; 4096];
            fastrand::Rng::with_seed(seed).fill(&mut bytes);
            self.check(target, &bytes).err()
        })
    }

    /// What the cases so far have reached.
    pub fn statistics(&self) -> MutexGuard<'_, Statistics> {
        self.statistics.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The statistics as text, with the transform ops that never ran.
    pub fn report(&self) -> String {
        self.statistics().report(self.menu.step_names())
    }
}
