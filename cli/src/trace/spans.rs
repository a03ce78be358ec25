//! `--profile` and `HANDHOLD_LOG`: where the interpreter's `tracing` spans go.

use std::fs::File;
use std::path::Path;

use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing_chrome::{ChromeLayer, ChromeLayerBuilder, EventOrSpan, FlushGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::layer::{Context, Layered};
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry};

use crate::status::Abort;

/// Keeps with each span the op that its `op` field names, since a span's own name is fixed when it is compiled.
struct OpNames;

struct OpName(String);

impl Layer<Registry> for OpNames {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<Registry>) {
        attributes.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            if let Some(span) = context.span(id).filter(|_| field.name() == "op") {
                span.extensions_mut().insert(OpName(format!("{value:?}").replace('"', "")));
            }
        });
    }
}

fn profile_to(file: File) -> (ChromeLayer<Layered<OpNames, Registry>>, FlushGuard) {
    let builder = ChromeLayerBuilder::new().writer(file).include_args(true).include_locations(false);
    let builder = builder.name_fn(Box::new(|entry| match entry {
        EventOrSpan::Event(event) => event.metadata().name().to_owned(),
        EventOrSpan::Span(span) => span.extensions().get().map_or(span.name(), |OpName(name)| name).to_owned(),
    }));
    builder.build()
}

/// Starts the log and the profile, if either is asked for. The profile is complete when the guard is dropped.
pub fn export_spans(profile: Option<&Path>) -> Result<Option<FlushGuard>, Abort> {
    let filter = std::env::var("HANDHOLD_LOG").ok().map(|filter| filter.parse::<Targets>());
    let filter = filter.transpose().map_err(|error| Abort::usage(format_args!("HANDHOLD_LOG: {error}")))?;
    let log = filter.map(|filter| {
        let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_ansi(false);
        layer.with_span_events(FmtSpan::CLOSE).with_filter(filter)
    });
    let file = profile.map(|path| File::create(path).map_err(|error| Abort::io("write", path, error))).transpose()?;
    let (chrome, guard) = file.map(profile_to).unzip();
    if log.is_some() || chrome.is_some() {
        tracing_subscriber::registry().with(OpNames).with(chrome).with(log).try_init().map_err(Abort::usage)?;
    }
    Ok(guard)
}
