//! Follows the lines that name things, such as `ob=`, `fl=`, `fn=` and `cfn=`.
//!
//! A cost line does not say whose cost it is. It belongs to the object, file and function that
//! were named last, and a call leads to the callee that was named last.

use std::fmt::Write;

use xxhash_rust::xxh3::xxh3_128;

use super::builder::Builder;
use super::error::Problem;
use super::header::Producer;
use super::id_table::IdTable;
use super::record::{Name, NameKey};
use crate::profile::{DeclarationId, FileId, Node, NodeId, ObjectId, SymbolId};
use crate::source::symbol::Symbol;

/// A chain of callers up to this length is kept as it is.
const SHORT_CHAIN_BYTES: usize = 40;

#[derive(Default)]
pub struct Names {
    objects: IdTable<ObjectId>,
    files: IdTable<FileId>,
    functions: IdTable<Function>,
    current: Current,
    /// The latest symbol whose chain of callers was shortened.
    shortened: String,
}

/// What a function's compression id stands for.
#[derive(Clone, Copy)]
struct Function {
    symbol: SymbolId,
    /// In callgrind's own files, an id stands for a whole node and not only for its name. This is
    /// the node that the id's `fn=` line names, or until then the one that a call seemed to name.
    node: Option<NodeId>,
}

/// What an `fn=` or `cfn=` line says.
#[derive(Clone, Copy)]
struct FunctionLine {
    id: Option<u64>,
    function: Function,
}

/// The names that are in effect.
#[derive(Default)]
struct Current {
    object: ObjectId,
    /// The function's own file, from `fl=`.
    home_file: Option<FileId>,
    /// The file of the next cost lines. In inlined code, `fi=` makes it differ from the home file.
    file: FileId,
    function: Option<FunctionLine>,
    /// The function's node, and that node's closure. It is made only when a cost comes, because
    /// yappi also writes `fn=` lines that do nothing but define an id.
    node: Option<(NodeId, Option<DeclarationId>)>,
    /// The closure that an export says the function is.
    closure: Option<DeclarationId>,
    callee: Option<FunctionLine>,
    /// These three hold for one call only.
    callee_object: Option<ObjectId>,
    callee_file: Option<FileId>,
    callee_closure: Option<DeclarationId>,
}

impl Names {
    pub fn object(&self) -> ObjectId {
        self.current.object
    }

    pub fn file(&self) -> FileId {
        self.current.file
    }

    pub fn callee_object(&self) -> ObjectId {
        self.current.callee_object.unwrap_or(self.current.object)
    }

    pub fn set_closure(&mut self, closure: DeclarationId) {
        self.current.closure = Some(closure);
    }

    pub fn set_called_closure(&mut self, closure: DeclarationId) {
        self.current.callee_closure = Some(closure);
    }

    /// Forgets the names in effect. Ids are kept, since callgrind uses them across parts.
    pub fn restart(&mut self) {
        self.current = Current::default();
    }

    #[inline]
    pub fn read(
        &mut self,
        key: NameKey,
        name: Name,
        producer: Producer,
        builder: &mut Builder,
    ) -> Result<(), Problem> {
        match key {
            NameKey::Object => self.current.object = self.expand_object(name, builder)?,
            NameKey::File => {
                self.current.file = self.expand_file(name, builder)?;
                self.current.home_file = Some(self.current.file);
            }
            NameKey::InlinedFile => self.current.file = self.expand_file(name, builder)?,
            NameKey::Function => {
                self.current.function = Some(self.expand_function(name, producer, builder)?);
                self.current.node = None;
                self.current.closure = None;
                self.current.file = self.home_file();
            }
            NameKey::CalleeObject => {
                self.current.callee_object = Some(self.expand_object(name, builder)?);
            }
            NameKey::CalleeFile => {
                self.current.callee_file = Some(self.expand_file(name, builder)?);
            }
            NameKey::Callee => {
                self.current.callee = Some(self.expand_function(name, producer, builder)?)
            }
            // No report needs the target of a jump, but its line may define an id for later use.
            NameKey::JumpFile => {
                self.expand_file(name, builder)?;
            }
            NameKey::JumpFunction => {
                self.expand_function(name, producer, builder)?;
            }
        }
        Ok(())
    }

    /// Files from Python's lsprof have `fi=` where `fl=` belongs, so the current file stands in.
    fn home_file(&self) -> FileId {
        self.current.home_file.unwrap_or(self.current.file)
    }

    #[inline]
    fn expand_object(&mut self, name: Name, builder: &mut Builder) -> Result<ObjectId, Problem> {
        self.objects.expand(name, |text| {
            builder.budget.intern(&mut builder.objects, text)
        })
    }

    #[inline]
    fn expand_file(&mut self, name: Name, builder: &mut Builder) -> Result<FileId, Problem> {
        self.files
            .expand(name, |text| builder.budget.intern(&mut builder.files, text))
    }

    #[inline]
    fn expand_function(
        &mut self,
        name: Name,
        producer: Producer,
        builder: &mut Builder,
    ) -> Result<FunctionLine, Problem> {
        // This option builds names out of other ids, as in `fn=(30) (28)'(12)`.
        if name.id.is_some() && matches!(name.text, [b'(', b'0'..=b'9', .., b')']) {
            return Err(Problem::UnsupportedOption("--compress-mangled=yes"));
        }
        let function = self.functions.expand(name, |text| {
            let text = match producer {
                Producer::Callgrind => with_short_chain(text, &mut self.shortened),
                _ => text,
            };
            let symbol = builder.budget.intern(&mut builder.symbols, text)?;
            Ok(Function { symbol, node: None })
        })?;
        Ok(FunctionLine {
            id: name.id,
            function,
        })
    }

    /// The node that the next cost belongs to. `closure` is the one at the cost's address.
    #[inline]
    pub fn node(
        &mut self,
        producer: Producer,
        closure: Option<DeclarationId>,
        builder: &mut Builder,
    ) -> Result<NodeId, Problem> {
        let closure = closure.or(self.current.closure);
        match self.current.node {
            Some((node, its_closure)) if its_closure == closure => Ok(node),
            _ => self.enter_function(producer, closure, builder),
        }
    }

    fn enter_function(
        &mut self,
        producer: Producer,
        closure: Option<DeclarationId>,
        builder: &mut Builder,
    ) -> Result<NodeId, Problem> {
        let Some(line) = self.current.function else {
            return Err(Problem::NoFunction);
        };
        // Cachegrind repeats a function under every file that was inlined into it, and does not
        // say which of those is its own.
        let file = if producer == Producer::Cachegrind {
            FileId::UNKNOWN
        } else {
            self.home_file()
        };
        let node = builder.node(Node {
            object: self.current.object,
            file,
            symbol: line.function.symbol,
            closure,
        })?;
        builder.enter(node)?;
        if let Some(function) = self.function_with_one_node(line.id, producer) {
            if let Some(guessed) = function.node {
                builder.nodes.correct(guessed, node);
            }
            function.node = Some(node);
        }
        self.current.node = Some((node, closure));
        Ok(node)
    }

    /// The node that the next call leads to. `closure` is the one at the address that it calls.
    pub fn take_callee(
        &mut self,
        producer: Producer,
        closure: Option<DeclarationId>,
        builder: &mut Builder,
    ) -> Result<NodeId, Problem> {
        let current = &mut self.current;
        let Some(line) = current.callee else {
            return Err(Problem::NoCallee);
        };
        let object = current.callee_object.take().unwrap_or(current.object);
        let file = current.callee_file.take().unwrap_or(current.file);
        let closure = closure.or(current.callee_closure.take());
        if let Some(known) = line.function.node {
            let node = builder.nodes.get(known);
            if node.closure == closure {
                return Ok(known);
            }
            return builder.node(Node { closure, ..node });
        }
        let node = builder.node(Node {
            object,
            file,
            symbol: line.function.symbol,
            closure,
        })?;
        if let Some(function) = self.function_with_one_node(line.id, producer) {
            function.node = Some(node);
        }
        Ok(node)
    }

    /// The entry of `id`, if the producer is one whose ids each stand for one node.
    fn function_with_one_node(
        &mut self,
        id: Option<u64>,
        producer: Producer,
    ) -> Option<&mut Function> {
        if producer != Producer::Callgrind {
            return None;
        }
        self.functions.get_mut(id?)
    }
}

/// Replaces the callers in `f'2'g'main` with their 128-bit hash.
///
/// Chains can be nine tenths of a file, and serve only to tell one node from another: the calls
/// say who the callers are.
fn with_short_chain<'a>(symbol: &'a str, buffer: &'a mut String) -> &'a str {
    let function = Symbol::without_callers(symbol);
    let chain = &symbol[function.len()..];
    if chain.len() <= SHORT_CHAIN_BYTES {
        return symbol;
    }
    buffer.clear();
    // Writing to a string cannot fail.
    let _ = write!(buffer, "{function}'#{:x}", xxh3_128(chain.as_bytes()));
    buffer
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_chain_is_shortened_and_still_tells_nodes_apart() {
        let shorten = |symbol: &str| with_short_chain(symbol, &mut String::new()).to_owned();
        let callers = "'app::caller".repeat(9);
        let short = shorten(&format!("f'2{callers}'main"));

        assert!(short.len() < SHORT_CHAIN_BYTES);
        assert_eq!(Symbol::split(&short), Symbol::split("f'2'main"));
        assert_eq!(short, shorten(&format!("f'2{callers}'main")));
        assert_ne!(short, shorten(&format!("f'2{callers}'start")));
        assert_eq!(shorten("f'g'main"), "f'g'main");
    }
}
