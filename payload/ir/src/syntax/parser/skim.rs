//! Reads the ops of one dialect out of a file that may hold anything else, in any syntax.
//!
//! All other ops are passed over token by token. Each pair of braces that holds wanted ops becomes a module. Among the
//! wanted ops, one that is unknown or malformed becomes an unregistered op with its operands, results and symbols.

use super::{Cursor, OpParser, Operand, Source};
use crate::builtin::Module;
use crate::symbols::SYMBOL_NAME;
use crate::syntax::{is_keyword_char, is_keyword_start, is_suffix_char};
use crate::{Attr, BlockId, Diagnostic, Dict, Ir, Loc, Name, NewOp, Op, OpDef, OpId, Point, Result, Type};

/// Reads the ops of `dialect` into a new module, and lists the errors in them. The result is not verified.
/// Of a module's attributes, only unit ones of that dialect are kept.
pub fn skim(ir: &mut Ir, source: Source, dialect: &'static str) -> (OpId, Vec<Diagnostic>) {
    let mut parser = OpParser::new(ir, source, true);
    (parser.recovered, parser.skimmed_dialect) = (Some(Vec::new()), dialect);
    let module = parser.skim_file(&format!("{dialect}."));
    (module, parser.recovered.unwrap_or_default())
}

/// What is known of the op that a pair of braces belongs to.
#[derive(Clone, Copy)]
struct Header {
    loc: Loc,
    attrs: Dict,
}

/// An open pair of braces, and the block that gathers the wanted ops in it, once there is one.
struct Level {
    header: Header,
    block: Option<BlockId>,
}

impl<'a> OpParser<'a> {
    fn skim_file(&mut self, prefix: &str) -> OpId {
        let mut levels = vec![Level { header: Header { loc: self.file, attrs: Dict::EMPTY }, block: None }];
        let mut module: Option<Header> = None;
        while !self.at_end() {
            if self.may_start_statement()
                && self.next_op_name().is_some_and(|name| name.starts_with(prefix))
                && !self.word_is_followed_by(&["}"])
            {
                let block = self.block_of(&mut levels);
                self.recovering_operation(block);
            } else if self.starts_line() && matches!(self.byte(0), b'#' | b'!') {
                self.skim_alias();
            } else if self.at("module") || self.at("builtin.module") {
                module = Some(self.module_header(prefix));
            } else if self.eat("{") {
                // Other braces may be a generic module's, whose attributes follow them.
                let unknown = Header {
                    loc: self.loc(),
                    attrs: Dict::EMPTY.with(format!("{prefix}with_named_sequence").as_str(), Attr::unit()),
                };
                levels.push(Level { header: module.take().unwrap_or(unknown), block: None });
            } else if levels.len() > 1 && self.eat("}") {
                self.close_level(&mut levels);
            } else {
                self.skip_token();
            }
        }
        if levels[1..].iter().any(|level| level.block.is_some()) {
            let unclosed = self.expected("'}'");
            self.recovered.get_or_insert_default().push(unclosed);
        }
        while levels.len() > 1 {
            self.close_level(&mut levels);
        }
        let block = self.block_of(&mut levels);
        self.module_around(block, levels[0].header)
    }

    fn block_of(&mut self, levels: &mut [Level]) -> BlockId {
        let innermost = levels.len() - 1;
        *levels[innermost].block.get_or_insert_with(|| self.ir.create_block())
    }

    fn close_level(&mut self, levels: &mut Vec<Level>) {
        let Some(Level { header, block: Some(block) }) = levels.pop() else { return };
        self.scopes = Default::default();
        let (module, outer) = (self.module_around(block, header), self.block_of(levels));
        self.ir.move_op(module, Point::End(outer));
    }

    fn module_around(&mut self, block: BlockId, header: Header) -> OpId {
        let region = self.ir.create_region();
        self.ir.append_block(region, block);
        self.ir.create_op(NewOp {
            regions: [region][..].into(),
            attrs: header.attrs,
            ..NewOp::new(Module::def(), header.loc)
        })
    }

    fn module_header(&mut self, prefix: &str) -> Header {
        let mut header = Header { loc: self.loc(), attrs: Dict::EMPTY };
        self.skip_token();
        if let Some(name) = self.at("@").then(|| self.symbol_name().ok()).flatten() {
            header.attrs = header.attrs.with(SYMBOL_NAME, Attr::string(name.as_str()));
        }
        if self.eat("attributes") {
            self.skip_statement(false, |parser, depth| {
                let word = parser.next_word();
                if depth == 1 && word.starts_with(prefix) && parser.word_is_followed_by(&[",", "}"]) {
                    header.attrs = header.attrs.with(word, Attr::unit());
                }
            });
        }
        header
    }

    /// An alias that cannot be read is for the payload, and is left undefined.
    fn skim_alias(&mut self) {
        let start = self.cursor;
        if self.alias_definition().is_err() {
            (self.cursor, self.depth) = (start, 0);
            self.skip_token();
        }
    }

    /// Reads one op. If that fails, notes why, unless the op is simply unknown, and keeps what can be made of it.
    pub(super) fn recovering_operation(&mut self, block: BlockId) {
        let (start, depth, dialect, names) = (self.cursor, self.depth, self.default_dialect, self.scopes.checkpoint());
        let name = self.next_op_name().unwrap_or_default();
        let def = self.custom_def(name);
        if def.is_some() || name.is_empty() {
            let transaction = self.ir.begin();
            let Err(error) = self.strict_operation(block) else { return self.ir.commit(transaction) };
            self.ir.rollback(transaction);
            self.recovered.get_or_insert_default().push(error);
            (self.cursor, self.depth, self.default_dialect) = (start, depth, dialect);
            self.scopes.restore(names);
        }
        let name = match def {
            Some(def) if def.dialect() == self.skimmed_dialect => def.name.to_owned(),
            // Verifiers of payload ops know other ops by name, and trust them to have their fields.
            Some(def) => format!("{} (malformed)", def.name),
            None if name.contains('.') => name.to_owned(),
            None => format!("{dialect}.{name}"),
        };
        if let Err(error) = self.opaque_operation(block, OpDef::unregistered(&name)) {
            self.recovered.get_or_insert_default().push(error);
        }
        if self.cursor.offset == start.offset {
            self.skip_token();
        }
    }

    fn opaque_operation(&mut self, block: BlockId, def: &'static OpDef) -> Result {
        const MOST_RESULTS: u32 = 1 << 20;
        let names = self.result_names()?;
        let mut new = NewOp::new(def, self.loc());
        let (mut operands, mut symbols): (Vec<Operand>, Vec<Name>) = Default::default();
        let mut braces = 0usize;
        self.skip_statement(true, |parser, _| {
            let start = parser.cursor;
            match parser.byte(0) {
                b'{' => braces += 1,
                b'}' => braces = braces.saturating_sub(1),
                b'%' if braces == 0 => operands.extend(parser.operand().ok()),
                b'@' => symbols.extend(parser.symbol_name().ok()),
                _ => {}
            }
            parser.cursor = start;
        });
        new.operands = operands.into_iter().filter_map(|operand| self.lookup(operand)).collect();
        new.attrs = new.attrs.with("symbols", Attr::array(symbols.into_iter().map(Attr::symbol)));
        let count = names.iter().fold(0u32, |total, &(_, count)| total.saturating_add(count));
        crate::ensure!(count <= MOST_RESULTS, new.loc, "an op may have {MOST_RESULTS} results at most");
        new.result_types = std::iter::repeat_n(Type::none(), count as usize).collect();
        let op = self.ir.create_op(new);
        self.ir.move_op(op, Point::End(block));
        self.define_results(op, &names)
    }

    /// Passes over one bracketed group or, if `whole`, all up to the next statement. `visit` sees each token first,
    /// with the number of brackets that are open.
    fn skip_statement(&mut self, whole: bool, mut visit: impl FnMut(&mut Self, usize)) {
        let (start, mut depth) = (self.cursor.offset, 0usize);
        while !self.at_end() {
            let is_over = || depth == 0 && self.cursor.offset != start;
            if is_over() && (!whole || self.at("}") || self.at_next_statement()) {
                return;
            }
            visit(self, depth);
            match self.byte(0) {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.skip_token();
        }
    }

    fn at_next_statement(&mut self) -> bool {
        let has_results = self.at("%");
        let is_op =
            |parser: &mut Self, name: &str| has_results || name.contains('.') || parser.custom_def(name).is_some();
        match self.next_op_name() {
            Some(name) if self.starts_line() => is_op(self, name),
            Some(name) => !has_results && self.byte(0) != b'"' && self.registry.op(name).is_some(),
            None => self.starts_line() && self.at("^"),
        }
    }

    fn starts_line(&self) -> bool {
        // As in `mlir-opt`, a lone carriage return is not counted as a line, but it ends one.
        self.cursor.previous_end.0 != self.cursor.line
            || self.text[..self.cursor.offset].trim_end_matches([' ', '\t']).ends_with('\r')
            || self.cursor.previous_end == (self.cursor.line, self.column())
                && self.text[self.cursor.line_start..self.cursor.offset].trim_end().is_empty()
    }

    /// Cheap, so that most of the payload is passed over without a look ahead.
    fn may_start_statement(&self) -> bool {
        matches!(self.byte(0), b'%' | b'"') || is_keyword_start(self.byte(0))
    }

    /// The name of the op that starts here, after its results if it has any.
    fn next_op_name(&mut self) -> Option<&'a str> {
        let start: Cursor = self.cursor;
        let is_named = self.result_names().is_ok();
        let (is_generic, name) = (self.byte(0) == b'"', self.next_word());
        // In a dictionary, a name is followed by one of these; and a generic op's name always by a parenthesis.
        let is_op = if is_generic { self.word_is_followed_by(&["("]) } else { !self.word_is_followed_by(&["=", ","]) };
        self.cursor = start;
        Some(name).filter(|name| is_named && is_op && !name.is_empty())
    }

    /// The next keyword, or what the next string holds.
    fn next_word(&self) -> &'a str {
        match self.byte(0) {
            b'"' => self.peek(self.run(1, |byte| !matches!(byte, b'"' | b'\n'))).trim_start_matches('"'),
            _ => self.peek_keyword(),
        }
    }

    fn word_is_followed_by(&mut self, tokens: &[&str]) -> bool {
        let start = self.cursor;
        self.skip_token();
        let found = tokens.iter().any(|token| self.at(token));
        self.cursor = start;
        found
    }

    fn skip_token(&mut self) {
        let length = match self.byte(0) {
            b'"' => {
                let mut end = self.run(1, |byte| !matches!(byte, b'"' | b'\\' | b'\n'));
                while self.byte(end) == b'\\' {
                    end = self.run(end + 1 + usize::from(matches!(self.byte(end + 1), b'"' | b'\\')), |byte| {
                        !matches!(byte, b'"' | b'\\' | b'\n')
                    });
                }
                end + usize::from(self.byte(end) == b'"')
            }
            b'%' | b'@' | b'#' | b'!' | b'^' => self.run(1, is_suffix_char),
            byte if is_keyword_char(byte) => self.run(1, is_keyword_char),
            _ => self.run(1, |byte| byte & 0xC0 == 0x80),
        };
        let length = length.min(self.rest().len());
        self.advance(length);
    }
}
