//! The `{-# … #-}` section that holds a file's resources.

use super::OpPrinter;

impl OpPrinter<'_> {
    /// Writes items one to a line, one level further in, and then starts the line of the closing bracket.
    fn lines<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        self.indented(|printer| {
            for (index, item) in items.into_iter().enumerate() {
                printer.text(if index > 0 { "," } else { "" });
                printer.newline();
                write(printer, item);
            }
        });
        self.newline();
    }

    fn section<T>(&mut self, key: &str, items: impl IntoIterator<Item = T>, write: impl FnMut(&mut Self, T)) {
        self.keyword_or_string(key);
        self.text(": {");
        self.lines(items, write);
        self.text("}");
    }

    pub(super) fn file_metadata(&mut self) {
        let blobs: Vec<_> =
            self.resources.iter().filter_map(|resource| Some((resource.key(), resource.blob()?))).collect();
        let external = &self.ir.external_resources;
        if blobs.is_empty() && external.is_empty() {
            return;
        }
        self.text("\n{-#");
        let sections = [(!blobs.is_empty()).then_some(false), (!external.is_empty()).then_some(true)];
        self.lines(sections.into_iter().flatten(), |printer, is_external| match is_external {
            false => printer.section("dialect_resources", ["builtin"], |printer, dialect| {
                printer.section(dialect, &blobs, |printer, &(key, blob)| {
                    printer.keyword_or_string(&key);
                    printer.out.extend([": \"", blob, "\""]);
                });
            }),
            true => {
                printer.section("external_resources", external.chunk_by(|a, b| a.group == b.group), |printer, group| {
                    printer.section(&group[0].group, group, |printer, entry| {
                        printer.keyword_or_string(&entry.key);
                        printer.text(": ");
                        printer.attr(entry.value);
                    });
                })
            }
        });
        self.text("#-}\n");
    }
}
