//! Parsing a policy, and refusing what the compiler does not take.

use std::str::FromStr;

use cedar_policy::{PolicySet, Schema, ValidationError, ValidationMode, Validator};
use cedar_policy_core::ast::{self, BinaryOp, ExprKind, Literal, UnaryOp, Var};
use zkmcp_facts::{Shown, suggestion};

use crate::{problem::Problem, schema::action_type, vocabulary::Vocabulary};

pub const MAX_SOURCE_BYTES: u64 = 8 << 20;

/// Cedar's parser, validator and destructors recurse. On a stack of this size, they finish with any
/// policy that is within the limits below. Pages that are not touched cost nothing.
pub const STACK_BYTES: usize = 1 << 30;

const MAX_NESTING: usize = 100;
const MAX_OPERATORS: usize = 50_000;

/// The policies, and their syntax trees in the order of the source.
pub(crate) struct Source {
    pub(crate) set: PolicySet,
    pub(crate) policies: Vec<ast::Policy>,
    pub(crate) warnings: Vec<Problem>,
}

pub(crate) fn parse(
    text: &str,
    vocabulary: &Vocabulary,
    schema: &Schema,
) -> Result<Source, Vec<Problem>> {
    check_size(text).map_err(|problem| vec![problem])?;
    let set = PolicySet::from_str(&with_plain_reasons(text)).map_err(|errors| {
        errors
            .iter()
            .map(|error| Problem::from_cedar(error))
            .collect::<Vec<_>>()
    })?;
    let tree: &ast::PolicySet = set.as_ref();
    let mut policies: Vec<_> = tree.policies().cloned().collect();
    policies.sort_by_key(|policy| policy.loc().map(|at| at.start()));

    let mut problems: Vec<_> = tree
        .templates()
        .map(|template| Problem::new("templates are not supported", template.loc()))
        .collect();
    for policy in &policies {
        problems.extend(
            policy
                .condition()
                .subexpressions()
                .filter_map(|part| check_construct(part, policy, vocabulary).err()),
        );
    }
    if !problems.is_empty() {
        return Err(in_order(problems));
    }
    let result = Validator::new(schema.clone()).validate(&set, ValidationMode::Strict);
    problems.extend(
        result
            .validation_errors()
            .map(|error| located(error, &policies)),
    );
    let warnings = in_order(
        result
            .validation_warnings()
            .map(|warning| Problem::from_cedar(warning))
            .collect(),
    );
    if problems.is_empty() {
        Ok(Source {
            set,
            policies,
            warnings,
        })
    } else {
        Err(in_order(problems))
    }
}

/// Cedar takes a text that goes over several lines, unless they end in CRLF. In a `@reason` white space counts
/// for nothing, so there each such CR becomes a space, which moves no position in the source.
fn with_plain_reasons(text: &str) -> String {
    const OPENING: &str = "@reason(\"";
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(OPENING) {
        let mut is_escaped = false;
        let is_closing = |character| {
            let was_escaped = is_escaped;
            is_escaped = character == '\\' && !was_escaped;
            character == '"' && !was_escaped
        };
        let (reason, later) = after.split_at(after.find(is_closing).unwrap_or(0));
        plain.extend([before, OPENING, &reason.replace("\r\n", " \n")]);
        rest = later;
    }
    plain + rest
}

/// Cedar gives no place for a mistake in a policy's scope, so that points at the policy.
fn located(error: &ValidationError, policies: &[ast::Policy]) -> Problem {
    let problem = Problem::from_cedar(error);
    if problem.span.is_some() {
        return problem;
    }
    let policy = policies
        .iter()
        .find(|policy| policy.id().to_string() == error.policy_id().to_string());
    let placed = Problem::new(problem.message, policy.and_then(ast::Policy::loc));
    match error {
        ValidationError::IncompatibleTypes(_) => placed.help(
            "a list of actions holds those of one server, or classes; \
             give the tools a class in facts.toml, or join the tests with `||`",
        ),
        _ => Problem {
            help: problem.help,
            ..placed
        },
    }
}

pub(crate) fn in_order(mut problems: Vec<Problem>) -> Vec<Problem> {
    problems.sort_by_key(|problem| problem.span.as_ref().map(|span| (span.start, span.end)));
    problems.dedup_by(|a, b| a.span == b.span);
    problems
}

/// Bounds the depth of the syntax tree before anything recurses over it.
fn check_size(text: &str) -> Result<(), Problem> {
    let mut nesting = 0usize;
    let mut operators = 0;
    let mut bytes = text.bytes().enumerate().peekable();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => {
                while let Some((_, byte)) = bytes.next() {
                    match byte {
                        b'"' => break,
                        b'\\' => _ = bytes.next(),
                        _ => {}
                    }
                }
            }
            b'/' if bytes.peek().is_some_and(|(_, next)| *next == b'/') => {
                _ = bytes.find(|(_, byte)| matches!(byte, b'\n' | b'\r'))
            }
            b';' => operators = 0,
            b')' | b']' | b'}' => nesting = nesting.saturating_sub(1),
            b'(' | b'[' | b'{' => {
                nesting += 1;
                operators += 1;
            }
            b'&' | b'|' => {
                operators += usize::from(bytes.next_if(|(_, next)| *next == byte).is_some())
            }
            b'.' | b'+' | b'-' | b'*' => operators += 1,
            b'i' if bytes.peek().is_some_and(|(_, next)| *next == b'f') => operators += 4,
            _ => {}
        }
        let message = if nesting > MAX_NESTING {
            format!("brackets are nested more than {MAX_NESTING} deep")
        } else if operators > MAX_OPERATORS {
            format!(
                "one policy has more than {MAX_OPERATORS} operators; \
                 write a long list as [..].contains(..)"
            )
        } else {
            continue;
        };
        return Err(Problem {
            span: Some(at..at + 1),
            ..Problem::new(message, None)
        });
    }
    Ok(())
}

/// Cedar skips a `forbid` that fails, so nothing that can fail is taken.
fn check_construct(
    expr: &ast::Expr,
    policy: &ast::Policy,
    vocabulary: &Vocabulary,
) -> Result<(), Problem> {
    const DECIMAL: [&str; 5] = [
        "decimal",
        "lessThan",
        "lessThanOrEqual",
        "greaterThan",
        "greaterThanOrEqual",
    ];
    let at = expr.source_loc().or(policy.loc());
    let construct = match expr.expr_kind() {
        ExprKind::Lit(Literal::EntityUID(entity)) => {
            return check_entity(entity, vocabulary)
                .map_err(|message| Problem::new(message, entity.loc().or(at)));
        }
        ExprKind::GetAttr { expr, attr }
            if matches!(expr.expr_kind(), ExprKind::Var(Var::Context)) =>
        {
            return match attr.as_str() {
                "time" if !vocabulary.has_time => {
                    Err(Problem::new("`context.time` is off", at)
                        .help("set `time_zone` in facts.toml"))
                }
                _ => Ok(()),
            };
        }
        ExprKind::GetAttr { expr, attr } if is_approved_by(expr) => {
            let groups = vocabulary.approver_groups.iter().map(String::as_str);
            if groups.clone().any(|group| group == attr.as_str()) {
                return Ok(());
            }
            let hint = suggestion(attr, groups);
            let message = format!("there is no group of approvers `{}`{hint}", Shown(attr));
            return Err(
                Problem::new(message, at).help("list it in `approver_groups` in facts.toml")
            );
        }
        ExprKind::BinaryApp {
            op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul,
            ..
        }
        | ExprKind::UnaryApp {
            op: UnaryOp::Neg, ..
        } => "arithmetic".into(),
        ExprKind::BinaryApp {
            op:
                op @ (BinaryOp::ContainsAll
                | BinaryOp::ContainsAny
                | BinaryOp::GetTag
                | BinaryOp::HasTag),
            ..
        } => format!("`{op}`"),
        ExprKind::UnaryApp {
            op: UnaryOp::IsEmpty,
            ..
        } => "`isEmpty`".into(),
        ExprKind::ExtensionFunctionApp { fn_name, .. }
            if !DECIMAL.contains(&fn_name.to_string().as_str()) =>
        {
            format!("`{fn_name}`")
        }
        ExprKind::Record(_) => "a record".into(),
        _ => return Ok(()),
    };
    Err(
        Problem::new(format!("{construct} cannot be compiled"), at).help(
            "a policy compares facts with constants, \
         using ==, !=, <, <=, >, >=, in, has, like and [..].contains(..)",
        ),
    )
}

/// Whether it is `context.approved_by`.
fn is_approved_by(record: &ast::Expr) -> bool {
    matches!(
        record.expr_kind(),
        ExprKind::GetAttr { expr, attr }
            if attr == "approved_by" && matches!(expr.expr_kind(), ExprKind::Var(Var::Context))
    )
}

/// The schema knows the types of entities. This knows their names.
fn check_entity(entity: &ast::EntityUID, vocabulary: &Vocabulary) -> Result<(), String> {
    let kind = entity.entity_type().to_string();
    let id: &str = entity.eid().as_ref();
    let actions = vocabulary.all_actions();
    let of_its_type = actions.clone().filter(|action| action_type(action) == kind);
    let (what, known): (_, Vec<String>) = match kind.as_str() {
        "Group" => ("group", vocabulary.groups.to_vec()),
        "Server" => (
            "server",
            vocabulary
                .servers()
                .into_iter()
                .map(str::to_owned)
                .collect(),
        ),
        "Class::Action" => (
            "class",
            actions.flat_map(|action| action.classes.clone()).collect(),
        ),
        _ if of_its_type.clone().next().is_some() => {
            ("action", of_its_type.map(|action| action.id()).collect())
        }
        "Effect::Action" => return Err("no tool in facts.toml has `effects`".into()),
        _ => return Ok(()),
    };
    if known.iter().any(|name| name == id) {
        return Ok(());
    }
    Err(format!(
        "facts.toml declares no {what} `{}`{}",
        Shown(id),
        suggestion(id, known.iter().map(String::as_str))
    ))
}
