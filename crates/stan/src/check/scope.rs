//! Which variables are in sight, and what the code at hand may do.

use rustc_hash::FxHashMap;

use super::function::UserFunctions;
use super::tree::{Block, Role, Slot, Type, Variable};
use super::type_error;
use crate::error::{Error, Result};
use crate::source::Span;
use crate::syntax::ast::{self, Name};

/// Where the code at hand stands.
#[derive(Clone, Copy)]
pub enum Context<'a> {
    Block(Block),
    Function(&'a ast::Function<'a>),
}

/// The things that only some blocks and functions may do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Draw,
    AddToTarget,
    /// Calling `target()` or an `_lp` function.
    UseTarget,
    AddToJacobian,
    DropConstants,
}

impl Effect {
    /// The effect that a function's name announces.
    pub fn of_calling(name: &str) -> Option<Effect> {
        match name.rsplit_once('_')?.1 {
            "rng" => Some(Effect::Draw),
            "lp" => Some(Effect::UseTarget),
            "jacobian" => Some(Effect::AddToJacobian),
            "lupdf" | "lupmf" => Some(Effect::DropConstants),
            _ => None,
        }
    }

    /// The blocks, and the suffixes of the functions, that may have this effect.
    fn allowed_in(self) -> (&'static [Block], &'static [&'static str]) {
        match self {
            Effect::Draw => (
                &[Block::TransformedData, Block::GeneratedQuantities],
                &["_rng"],
            ),
            Effect::AddToTarget => (&[Block::Model], &["_lp"]),
            Effect::UseTarget => (&[Block::TransformedParameters, Block::Model], &["_lp"]),
            Effect::AddToJacobian => (&[Block::TransformedParameters], &["_jacobian"]),
            Effect::DropConstants => (&[Block::Model], &["_lpdf", "_lpmf"]),
        }
    }
}

/// Checks the code of one frame: a function, or all blocks together.
pub struct Checker<'a> {
    pub functions: &'a UserFunctions<'a>,
    pub context: Context<'a>,
    pub variables: Vec<Variable>,
    /// How many loops enclose the code at hand.
    pub loops: usize,
    /// Whether the code at hand is a size of a global variable, which is fixed before sampling.
    pub in_global_size: bool,
    visible: FxHashMap<&'a str, Slot>,
    /// The keys of `visible`, oldest first. Stan has no shadowing, so leaving a scope only removes names.
    declared: Vec<&'a str>,
    open_scopes: usize,
}

impl<'a> Checker<'a> {
    pub fn new(functions: &'a UserFunctions<'a>, context: Context<'a>) -> Self {
        Self {
            functions,
            context,
            variables: Vec::new(),
            loops: 0,
            in_global_size: false,
            visible: FxHashMap::default(),
            declared: Vec::new(),
            open_scopes: 0,
        }
    }

    /// Runs `inner`, then forgets the variables that it declared.
    pub fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.declared.len();
        self.open_scopes += 1;
        let result = inner(self);
        self.open_scopes -= 1;
        for name in self.declared.drain(outer..) {
            self.visible.remove(name);
        }
        result
    }

    /// The role of a variable that is declared here.
    pub fn declaration_role(&self) -> Role {
        match self.context {
            Context::Block(block) if self.open_scopes == 0 => Role::Global(block),
            _ => Role::Local,
        }
    }

    /// Whether no real here can carry a gradient.
    pub fn all_data(&self) -> bool {
        matches!(
            self.context,
            Context::Block(Block::Data | Block::TransformedData | Block::GeneratedQuantities)
        )
    }

    pub fn declare(
        &mut self,
        name: Name<'a>,
        ty: Type,
        role: Role,
        data_only: bool,
    ) -> Result<Slot> {
        let slot = self.variables.len();
        if let Some(earlier) = self.visible.insert(name.text, slot) {
            return Err(
                type_error(name.span, format!("`{}` is already declared", name.text))
                    .context(self.variables[earlier].span, "first declared here")
                    .help("choose another name"),
            );
        }
        self.declared.push(name.text);
        let data_only = data_only || self.all_data() || !ty.holds_reals();
        self.variables.push(Variable {
            name: name.text.to_owned(),
            ty,
            span: name.span,
            role,
            data_only,
        });
        Ok(slot)
    }

    pub fn lookup(&self, name: &str, span: Span) -> Result<Slot> {
        let slot = *self
            .visible
            .get(name)
            .ok_or_else(|| self.undeclared(name, span))?;
        let varies =
            matches!(self.variables[slot].role, Role::Global(block) if block >= Block::Parameters);
        if self.in_global_size && varies {
            return Err(type_error(
                span,
                format!("this size depends on `{name}`, which is not data"),
            )
            .help("compute the size in the `transformed data` block"));
        }
        Ok(slot)
    }

    #[cold]
    fn undeclared(&self, name: &str, span: Span) -> Error {
        let error = type_error(span, format!("`{name}` is not declared"));
        if let Some(ended) = self
            .variables
            .iter()
            .rev()
            .find(|variable| variable.name == name)
        {
            return error
                .context(ended.span, "this one has gone out of scope")
                .help("declare it outside the braces or loop, or in `transformed parameters` to use it after `model`");
        }
        match name {
            "pi" | "e" => error.help(format!("the constant is written `{name}()`")),
            "true" | "false" | "TRUE" | "FALSE" => {
                error.help("Stan writes 1 for true and 0 for false")
            }
            "lp__" => error
                .help("write `target += ...` to add to the log density, and `target()` to read it"),
            _ => match self.context {
                Context::Function(_) => {
                    error.help("a function sees only its own arguments and variables")
                }
                Context::Block(_) => {
                    error.help("declare it before this line, in the `data` block if it is an input")
                }
            }
            .did_you_mean(name, &self.declared),
        }
    }

    /// Refuses `what`, which has `effect`, where Stan does not allow that.
    pub fn permit(&self, effect: Effect, what: &str, span: Span) -> Result<()> {
        if self.in_global_size
            && effect == Effect::Draw
            && matches!(self.context, Context::Block(Block::GeneratedQuantities))
        {
            return Err(
                type_error(span, "the size of a generated quantity cannot be random")
                    .help("draw the size in the `transformed data` block"),
            );
        }
        let (blocks, suffixes) = effect.allowed_in();
        let place = match self.context {
            Context::Block(block) if blocks.contains(&block) => return Ok(()),
            Context::Function(function)
                if suffixes.iter().any(|end| function.name.text.ends_with(end)) =>
            {
                return Ok(());
            }
            Context::Block(block) => format!("the `{}` block", block.name()),
            Context::Function(function) => format!("the function `{}`", function.name.text),
        };
        let blocks: Vec<_> = blocks.iter().map(|block| block.name()).collect();
        Err(
            type_error(span, format!("`{what}` cannot be used in {place}")).help(format!(
                "it belongs in `{}`, or in a function whose name ends in `{}`",
                blocks.join("` or `"),
                suffixes.join("` or `")
            )),
        )
    }
}
