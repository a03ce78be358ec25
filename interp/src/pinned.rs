//! What a step keeps for later while other steps run, tracked like the script's own handles.

use crate::{Contents, HandleId, Handles, Interpreter, Outcome};

/// Entities that follow replacements, and go stale if erased.
#[must_use]
pub(crate) struct Pinned(HandleId);

impl Interpreter<'_> {
    /// Keeps `contents` tracked until [`Interpreter::unpin`], or until the running step ends.
    pub(crate) fn pin(&mut self, contents: Contents) -> Outcome<Pinned> {
        let id = self.handles.insert(contents, None);
        self.owned.push(id);
        self.reserve_entries(0).map(|()| Pinned(id))
    }

    pub(crate) fn unpin(&mut self, pinned: Pinned) -> Contents {
        self.owned.pop_if(|last| *last == pinned.0);
        self.handles.remove(pinned.0).map(|handle| handle.contents).unwrap_or_default()
    }
}

/// What the iterations of a step have yielded so far, tracked until the step ends.
#[derive(Default)]
pub(crate) struct Gathered(Vec<Vec<Pinned>>);

impl Gathered {
    pub(crate) fn add(&mut self, run: &mut Interpreter, yielded: Handles) -> Outcome {
        self.0.resize_with(yielded.len(), Vec::new);
        for (column, contents) in self.0.iter_mut().zip(yielded) {
            column.push(run.pin(contents)?);
        }
        Ok(())
    }

    /// Sets the step's results from position `first` on.
    pub(crate) fn set_results(self, run: &mut Interpreter, first: usize) {
        let mut results = vec![Contents::default(); self.0.len()];
        for (result, column) in results.iter_mut().zip(self.0) {
            column.into_iter().for_each(|part| result.append(run.unpin(part)));
        }
        run.set_results(first, results);
    }
}
