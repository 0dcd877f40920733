//! Writes one of callgrind's dumps again, without the calls that only join pieces of one function.
//!
//! A branch leads to a new piece if its target was inlined from another file, since callgrind tells
//! functions apart by name and file. The stub through which a library's function is called is a
//! piece of that function. All pieces are written under the name of the one that is entered.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use bstr::ByteSlice;
use indexmap::IndexMap;

use super::code::Code;
use crate::analysis::calls::graph::Components;
use crate::parse::arm64::REPAIRED;
use crate::source::symbol::Symbol;

/// What stands for a name after its first use, such as `(7)`.
type Number<'a> = &'a [u8];

/// Each kind of name has numbers of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Object,
    File,
    Function,
}

#[derive(Clone, Copy, Default)]
struct Home<'a> {
    object: Number<'a>,
    file: Number<'a>,
}

/// Functions are indexes into [`DumpText::functions`].
enum Line<'a> {
    Function(usize),
    /// A key such as `fi`, with its file.
    File(&'a [u8], Number<'a>),
    Call(Call<'a>),
    Other(&'a [u8]),
}

struct Call<'a> {
    caller: usize,
    callee: usize,
    /// The line that starts with `calls=`.
    count: &'a [u8],
    /// The line after it, which starts with the address of the call.
    cost: &'a [u8],
}

#[derive(Default)]
pub struct DumpText<'a> {
    lines: Vec<Line<'a>>,
    names: HashMap<(Kind, Number<'a>), &'a [u8]>,
    functions: IndexMap<Number<'a>, Home<'a>>,
}

impl<'a> DumpText<'a> {
    pub fn read(text: &'a [u8]) -> Self {
        let mut dump = Self::default();
        let mut home = Home::default();
        let (mut caller, mut callee) = (None, None);
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let (key, value) = line.split_once_str("=").unwrap_or_default();
            let number = dump.define(key, value);
            match (key, caller.zip(callee)) {
                (b"ob", _) => home.object = number,
                (b"fl", _) => home.file = number,
                (b"fi" | b"fe" | b"jfi", _) => dump.lines.push(Line::File(key, number)),
                (b"fn", _) => {
                    let (function, _) = dump.functions.insert_full(number, home);
                    caller = Some(function);
                    dump.lines.push(Line::Function(function));
                }
                (b"cfn", _) => {
                    let entry = dump.functions.entry(number);
                    callee = Some(entry.index());
                    entry.or_insert(home);
                }
                // A callee's own `fn=` line says where it is, and no report needs a jump's target.
                (b"cob" | b"cfi" | b"jfn", _) => {}
                (b"calls", Some((caller, callee))) => dump.lines.push(Line::Call(Call {
                    caller,
                    callee,
                    count: line,
                    cost: lines.next().unwrap_or_default(),
                })),
                _ => dump.lines.push(Line::Other(line)),
            }
        }
        dump
    }

    /// Notes the name in `(7) name`, if there is one, and returns its number.
    fn define(&mut self, key: &[u8], value: &'a [u8]) -> Number<'a> {
        let kind = match key {
            b"ob" | b"cob" => Kind::Object,
            b"fl" | b"fi" | b"fe" | b"cfi" | b"jfi" => Kind::File,
            b"fn" | b"cfn" | b"jfn" => Kind::Function,
            _ => return value,
        };
        let Some((number, name)) = value.split_once_str(" ") else {
            return value;
        };
        self.names.insert((kind, number), name);
        number
    }

    fn name(&self, kind: Kind, number: Number<'a>) -> &'a [u8] {
        self.names.get(&(kind, number)).copied().unwrap_or_default()
    }

    fn function(&self, index: usize) -> (Number<'a>, Home<'a>) {
        let found = self.functions.get_index(index);
        found.map_or_else(Default::default, |(&number, &home)| (number, home))
    }

    /// A function's name, without its callers.
    fn own_name(&self, function: usize) -> &'a str {
        let name = self.name(Kind::Function, self.function(function).0);
        Symbol::split(name.to_str().unwrap_or_default()).name
    }

    fn is_stub(&self, function: usize) -> bool {
        self.own_name(function).ends_with(" [PLT]")
    }

    /// A branch to another function is no such call. It is a tail call, as on every processor.
    fn joins_pieces(&self, call: &Call, code: &mut Code) -> bool {
        let callee = self.own_name(call.callee);
        if self.is_stub(call.caller) {
            // The first time, a stub also calls the loader, which may have no names.
            return !callee.starts_with("_dl_runtime_resolve") && !callee.starts_with("0x");
        }
        let path = self.name(Kind::Object, self.function(call.caller).1.object);
        callee == self.own_name(call.caller)
            && address_of(call.cost).is_some_and(|address| code.is_branch(path, address))
    }

    /// Takes out the calls that join pieces. Returns, for each piece, the one that stands for it.
    fn join_pieces(&mut self, code: &mut Code) -> Vec<usize> {
        let mut joins = Vec::new();
        let mut is_entered = vec![false; self.functions.len()];
        for line in std::mem::take(&mut self.lines) {
            if let Line::Call(call) = &line {
                let is_join = self.joins_pieces(call, code);
                is_entered[call.callee] |= !is_join || self.is_stub(call.caller);
                if is_join {
                    joins.extend([(call.caller, call.callee), (call.callee, call.caller)]);
                    continue;
                }
            }
            self.lines.push(line);
        }

        let groups = Components::new(self.functions.len(), joins.iter().copied());
        let mut leaders = vec![0; self.functions.len()];
        for group in 0..groups.len() {
            let pieces = groups.members(group);
            let rank = |&piece: &usize| (self.is_stub(piece), !is_entered[piece], piece);
            let leader = pieces.iter().copied().min_by_key(rank).unwrap_or_default();
            for &piece in pieces {
                leaders[piece] = leader;
            }
        }
        leaders
    }

    pub fn write_repaired(mut self, code: &mut Code, output: &mut impl Write) -> io::Result<()> {
        let leaders = self.join_pieces(code);
        let mut spelled = HashSet::new();
        let mut name_line = |key: &[u8], kind: Kind, number: Number<'a>| {
            if spelled.insert((kind, number)) {
                return [key, b"=", number, b" ", self.name(kind, number), b"\n"].concat();
            }
            [key, b"=", number, b"\n"].concat()
        };

        for line in &self.lines {
            match line {
                Line::Function(piece) => {
                    let (number, home) = self.function(leaders[*piece]);
                    output.write_all(&name_line(b"ob", Kind::Object, home.object))?;
                    output.write_all(&name_line(b"fl", Kind::File, home.file))?;
                    output.write_all(&name_line(b"fn", Kind::Function, number))?;
                    let own_file = self.function(*piece).1.file;
                    if own_file != home.file {
                        output.write_all(&name_line(b"fi", Kind::File, own_file))?;
                    }
                }
                Line::File(key, file) => output.write_all(&name_line(key, Kind::File, file))?,
                Line::Call(call) => {
                    let (number, home) = self.function(leaders[call.callee]);
                    output.write_all(&name_line(b"cob", Kind::Object, home.object))?;
                    output.write_all(&name_line(b"cfi", Kind::File, home.file))?;
                    output.write_all(&name_line(b"cfn", Kind::Function, number))?;
                    output.write_all(&[call.count, b"\n", call.cost, b"\n"].concat())?;
                }
                Line::Other(text) => {
                    output.write_all(text)?;
                    writeln!(output)?;
                    if text.starts_with(b"creator:") {
                        writeln!(output, "desc: {REPAIRED}")?;
                    }
                }
            }
        }
        Ok(())
    }
}

fn address_of(cost: &[u8]) -> Option<u64> {
    let (digits, _) = cost.strip_prefix(b"0x")?.split_once_str(" ")?;
    u64::from_str_radix(digits.to_str().ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::parse;
    use crate::profile::Detail;

    #[test]
    fn a_call_of_a_stub_is_a_call_of_its_function() {
        let text = "creator: callgrind-3.19.0\npositions: instr line\nevents: Ir\n\
            ob=(1) ???\nfl=(1) ???\nfn=(1) 0x0000000000000800 [PLT]'main\n0x800 0 4\n\
            cob=(2) /lib/aarch64-linux-gnu/libc.so.6\ncfi=(2) malloc.c\n\
            cfn=(2) free'0x0000000000000800 [PLT]'main\ncalls=1 0x90 7\n0x80c 0 30\n\
            ob=(2)\nfl=(2)\nfn=(2)\n0x90 7 30\n\
            ob=(3) /app\nfl=(3) main.c\nfn=(3) main\n0x10 2 1\n\
            cob=(1)\ncfi=(1)\ncfn=(1)\ncalls=1 0x800 0\n0x10 2 34\ntotals: 35\n";
        let mut repaired = Vec::new();
        let dump = DumpText::read(text.as_bytes());
        dump.write_repaired(&mut Code::default(), &mut repaired)
            .unwrap();

        let profile = parse("dump", &repaired[..], Detail::Functions).unwrap();
        assert_eq!(profile.provenance.recording.warnings, []);
        assert_eq!((profile.nodes.len(), profile.calls.len()), (2, 1));
        let callee = profile.nodes[profile.calls[0].callee];
        assert!(profile.symbols.get(callee.symbol).starts_with("free"));
        assert_eq!(profile.files.get(callee.file), "malloc.c");
    }
}
