//! The `{-# … #-}` section that holds a file's resources.

use super::Parser;
use super::elements::decode_hex;
use crate::syntax::ExternalResource;
use crate::{Attr, Diagnostic, Name, Result, bail, ensure};

impl Parser<'_> {
    /// Reads `key: ` and hands the key to `value`, for each entry between `open` and `close`.
    fn entries(&mut self, open: &str, close: &str, value: impl Fn(&mut Self, Name) -> Result) -> Result {
        let entry = |parser: &mut Self| {
            let key = parser.keyword_or_string()?;
            parser.expect(":")?;
            value(parser, key)
        };
        self.list_in(open, close, entry).map(drop)
    }

    pub(super) fn file_metadata(&mut self) -> Result {
        self.entries("{-#", "#-}", |parser, section| {
            let external = section.as_str() == "external_resources";
            ensure!(external || section.as_str() == "dialect_resources", parser.loc(), "unknown key '{section}'");
            parser.entries("{", "}", |parser, group| {
                parser.entries("{", "}", |parser, key| match group.as_str() {
                    _ if external => parser.external_resource(group, key),
                    "builtin" => parser.blob(key),
                    "test" => parser
                        .blob_text(key)
                        .and(Err(Diagnostic::unsupported(parser.loc(), "a resource of the `test` dialect"))),
                    _ => bail!(parser.loc(), "unknown 'resource' key '{key}' for dialect '{group}'"),
                })
            })
        })
    }

    fn external_resource(&mut self, group: Name, key: Name) -> Result {
        let is_blob = self.rest().starts_with(b"\"0x");
        let (loc, value) = (self.loc(), if is_blob { Attr::string(self.blob_text(key)?) } else { self.attr()? });
        ensure!(
            value.as_bytes().is_some() || value.as_bool().is_some(),
            loc,
            "expected a string or a boolean for key '{key}'"
        );
        self.external_resources.push(ExternalResource { group, key, value });
        Ok(())
    }

    fn blob(&mut self, key: Name) -> Result {
        let text = self.blob_text(key)?;
        self.resource(key).define(text);
        Ok(())
    }

    fn blob_text(&mut self, key: Name) -> Result<String> {
        let (loc, text) = (self.loc(), self.string()?);
        let digits = text.get(2..).unwrap_or_default();
        let is_hex = digits.len() % 2 == 0 && digits.iter().all(u8::is_ascii_hexdigit);
        let alignment = text.get(..10).and_then(decode_hex).and_then(|bytes| bytes.try_into().ok());
        let Some(alignment) = alignment.map(u32::from_le_bytes).filter(|_| is_hex) else {
            bail!(loc, "expected hex string blob for key '{key}', with its alignment in the first 4 bytes");
        };
        ensure!(alignment.count_ones() <= 1, loc, "the alignment of blob '{key}' is not a power of 2");
        let mut blob = String::from_utf8_lossy(&text).into_owned();
        blob[2..].make_ascii_uppercase();
        Ok(blob)
    }
}
