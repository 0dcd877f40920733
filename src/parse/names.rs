//! Follows the lines that name things, such as `ob=`, `fl=`, `fn=` and `cfn=`.
//!
//! A cost line does not say whose cost it is. It belongs to the object, file and function that
//! were named last, and a call leads to the callee that was named last.

use super::arm64;
use super::builder::Builder;
use super::error::Problem;
use super::header::Producer;
use super::id_table::IdTable;
use super::record::{Name, NameKey};
use crate::profile::{Chain, DeclarationId, FileId, Node, NodeId, ObjectId, SymbolId};

#[derive(Default)]
pub struct Names {
    objects: IdTable<ObjectId>,
    files: IdTable<FileId>,
    functions: IdTable<FunctionName>,
    pub current: Current,
    /// One of the objects shows that the program ran on arm64.
    pub is_arm64: bool,
}

/// What a function's compression id stands for.
#[derive(Clone, Copy, Default)]
struct FunctionName {
    symbol: SymbolId,
    chain: Option<Chain>,
    /// In callgrind's own files, an id stands for a whole node and not only for its name. This is
    /// the node that the id's `fn=` line names, or until then the one that a call seemed to name.
    node: Option<NodeId>,
}

/// What an `fn=` or `cfn=` line says.
#[derive(Clone, Copy)]
struct FunctionLine {
    id: Option<u64>,
    function: FunctionName,
}

/// The names that are in effect.
#[derive(Default)]
pub struct Current {
    pub object: ObjectId,
    /// The function's own file, from `fl=`.
    home_file: Option<FileId>,
    /// The file of the next cost lines. In inlined code, `fi=` makes it differ from the home file.
    pub file: FileId,
    function: Option<FunctionLine>,
    /// The function's node, and that node's closure. It is made only when a cost comes, because
    /// yappi also writes `fn=` lines that do nothing but define an id.
    node: Option<(NodeId, Option<DeclarationId>)>,
    /// The closure that an export says the function is.
    pub closure: Option<DeclarationId>,
    callee: Option<FunctionLine>,
    /// These three hold for one call only.
    callee_object: Option<ObjectId>,
    callee_file: Option<FileId>,
    pub callee_closure: Option<DeclarationId>,
}

impl Names {
    pub fn callee_object(&self) -> ObjectId {
        self.current.callee_object.unwrap_or(self.current.object)
    }

    /// Forgets the names in effect. Ids are kept, since callgrind uses them across parts.
    pub fn restart(&mut self) {
        self.current = Current::default();
    }

    #[inline(always)]
    pub fn read(&mut self, key: NameKey, name: Name, builder: &mut Builder) -> Result<(), Problem> {
        match key {
            NameKey::Object => self.current.object = self.expand_object(name, builder)?,
            NameKey::File => {
                self.current.file = self.expand_file(name, builder)?;
                self.current.home_file = Some(self.current.file);
            }
            NameKey::InlinedFile => self.current.file = self.expand_file(name, builder)?,
            NameKey::Function => {
                self.current.function = Some(self.expand_function(name, builder)?);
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
            NameKey::Callee => self.current.callee = Some(self.expand_function(name, builder)?),
            // No report needs the target of a jump, but its line may define an id for later use.
            NameKey::JumpFile => {
                self.expand_file(name, builder)?;
            }
            NameKey::JumpFunction => {
                self.expand_function(name, builder)?;
            }
        }
        Ok(())
    }

    /// Brings into the CPU's cache what a line that names the function `id` will need.
    #[inline(always)]
    pub fn prefetch(&self, id: u64, builder: &Builder) {
        if let Some(function) = self.functions.get(id)
            && let Some(node) = function
                .node
                .or_else(|| builder.nodes.first_of(function.symbol))
        {
            builder.prefetch(node);
        }
    }

    /// Files from Python's lsprof have `fi=` where `fl=` belongs, so the current file stands in.
    fn home_file(&self) -> FileId {
        self.current.home_file.unwrap_or(self.current.file)
    }

    #[inline(always)]
    fn expand_object(&mut self, name: Name, builder: &mut Builder) -> Result<ObjectId, Problem> {
        self.objects.expand(name, |text| {
            self.is_arm64 |= arm64::is_system_library(text);
            builder.budget.intern(&mut builder.objects, text)
        })
    }

    #[inline(always)]
    fn expand_file(&mut self, name: Name, builder: &mut Builder) -> Result<FileId, Problem> {
        self.files
            .expand(name, |text| builder.budget.intern(&mut builder.files, text))
    }

    #[inline(always)]
    fn expand_function(
        &mut self,
        name: Name,
        builder: &mut Builder,
    ) -> Result<FunctionLine, Problem> {
        let function = self.functions.expand(name, |text| {
            let symbol = builder.budget.intern(&mut builder.symbols, text)?;
            Ok(FunctionName {
                symbol,
                chain: name.chain,
                node: None,
            })
        })?;
        Ok(FunctionLine {
            id: name.id,
            function,
        })
    }

    /// The node that the next cost belongs to. `closure` is the one at the cost's address.
    #[inline(always)]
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
        let named = Node {
            object: self.current.object,
            file,
            symbol: line.function.symbol,
            chain: line.function.chain,
            closure,
        };
        let node = match line.function.node {
            Some(known) if builder.nodes.get(known) == named => known,
            _ => builder.node(named)?,
        };
        builder.enter(node)?;
        if let Some(function) = self.function_with_one_node(line.id, producer) {
            if let Some(guessed) = function.node
                && guessed != node
            {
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
            chain: line.function.chain,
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
    ) -> Option<&mut FunctionName> {
        if producer != Producer::Callgrind {
            return None;
        }
        self.functions.get_mut(id?)
    }
}
