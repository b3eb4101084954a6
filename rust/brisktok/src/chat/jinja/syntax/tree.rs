//! The statements and expressions of a template.

use crate::chat::jinja::builtins::{Filter, Test};

/// One mention of a variable: an index for [`Variables::slot`](super::Variables::slot).
pub type Mention = usize;

pub struct Statement {
    pub line: u32,
    pub action: Action,
}

pub enum Action {
    Text(String),
    Print(Expr),
    /// Each condition with its statements, and then those of `else`.
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    For(Box<For>),
    Set(AssignTarget, Expr),
    With(Vec<(AssignTarget, Expr)>, ScopedBody),
    Generation(ScopedBody),
    Break,
    Continue,
}

/// Statements whose assignments aren't seen outside them.
#[derive(Default)]
pub struct ScopedBody {
    pub scope: usize,
    pub body: Vec<Statement>,
}

pub struct For {
    pub target: AssignTarget,
    pub items: Expr,
    /// The `if` of the loop, with variables of its own for the item that it tests.
    pub condition: Option<(AssignTarget, Expr)>,
    /// The variable `loop`.
    pub state: Mention,
    pub block: ScopedBody,
    pub otherwise: Option<ScopedBody>,
}

pub enum AssignTarget {
    Variable(Mention),
    /// An attribute of a namespace.
    Attribute(Mention, String),
    Unpack(Vec<AssignTarget>),
}

#[derive(Default)]
pub struct Macro {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// The variables `varargs`, `kwargs` and `caller`, each only if the body reads it.
    pub varargs: Option<Mention>,
    pub kwargs: Option<Mention>,
    pub caller: Option<Mention>,
    pub block: ScopedBody,
}

pub struct Parameter {
    pub name: String,
    pub variable: Mention,
    pub default: Option<Expr>,
}

pub enum Expr {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(String),
    Variable(Mention),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    /// `value.name`, or `value["name"]` where that is sure to mean the same.
    Field(Box<Expr>, String),
    /// `value.name` where the name may be a method's.
    Attribute(Box<Expr>, String),
    Item(Box<Expr>, Box<Expr>),
    /// The value, then the start, stop and step.
    Slice(Box<[Expr; 4]>),
    Call(Box<Expr>, Vec<Argument>),
    Filter(Box<Applied<Filter>>),
    Test(Box<Applied<Test>>),
    Not(Box<Expr>),
    Negative(Box<Expr>),
    /// Flat, as are the next three, since templates make long chains of them.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// `a ~ b`
    Concat(Vec<Expr>),
    /// `a + b`
    Sum(Vec<Expr>),
    Arithmetic(Box<Expr>, Arithmetic, Box<Expr>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    /// The condition, the value if it holds, and the value if it doesn't.
    Choice(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    /// What some statements print.
    Captured(ScopedBody),
    Macro(Box<Macro>),
}

/// A filter or a test with its operands.
pub struct Applied<F> {
    pub name: String,
    /// An unknown one is only an error if it is reached.
    pub function: Option<F>,
    pub value: Expr,
    pub arguments: Vec<Argument>,
}

pub enum Argument {
    Positional(Expr),
    Named(String, Expr),
    /// `*values`
    Spread(Expr),
    /// `**values`
    SpreadNamed(Expr),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
}

#[derive(Clone, Copy)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}
